"""Runs code with no sandbox, and gives it the same surroundings by editing the copy that runs.

$USER is made up, so that /tmp/$USER is new. Other files in /tmp move to a folder of ours, and a
connection to port 80 of a made-up host goes to our server.
"""

import os
import re
import socket
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import sh

from tcpcrawl.lab.running.job import SANDBOX_USER, Job, Limits, Started, Supervisor, Tree
from tcpcrawl.lab.running.supervisor import (
    environment_for,
    files_for,
    installed,
    supervising,
    witness_for,
)
from tcpcrawl.lab.running.tree import read_tree
from tcpcrawl.trap import trap

# The other ways in which a script learns the user's name.
_NAME_TOOLS = {
    "whoami": 'echo "$USER"',
    "logname": 'echo "$USER"',
    "id": 'if [[ $* == *n* ]]; then echo "$USER"; else exec id "$@"; fi',
}
# Any other address becomes one that bash refuses, since the sandbox has no network either.
_ADDRESS_TOOL = """case $* in
  {ours}) echo /dev/tcp/127.0.0.1/{port} ;;
  /dev/tcp/*) echo /dev/tcp/127.0.0.1/no-such-host-or-port ;;
  *) echo "$*" ;;
esac"""
_EXPANSION = r"\$\{[^}\n]*+\}|\$\([^)\n]*+\)|`[^`\n]*+`"
_WORD = rf"""(?:"[^"\n]*+"|{_EXPANSION}|[^\s;&|<>()"'`])++"""
# The word after <>, as in exec 5<>/dev/tcp/$host/80 or exec {fd}<>"$socket".
_CONNECTION = re.compile(rf"((?:[\s;(](?:\d++|\{{\w++\}})<>|<>(?= *\"?/dev/tcp/)) *+)({_WORD})")
# /tmp/ before anything but a name that is all one variable, which may be the user's.
_OTHER_TMP = re.compile(
    rf"(?<![\w.}})/~])/tmp/(?![\"']{{0,2}}(?:\$\w++|{_EXPANSION})(?![\"']?[\w.$-]))"
)
_USERS_TMP = re.compile(r"/tmp\"?/[\"']{0,2}(\$\{?(USER|LOGNAME)\b|(\$\(|`) *(whoami|id|logname))")


def connects_otherwise(scripts: Iterable[str]) -> bool:
    """Whether a crawler may connect in a way that cannot be led to our server."""
    code = "\n".join(scripts)
    sign = r"(?m)^[^#\n]*(/dev/tcp|/inet|\b(python3?|perl|node|ruby|nc|socat|telnet|getent)\b)"
    return bool(re.search(sign, _CONNECTION.sub("", code)))


def can_see_all_litter(scripts: Iterable[str]) -> bool:
    rests = (_USERS_TMP.sub("", _OTHER_TMP.sub("", code)) for code in scripts)
    return not any(re.search(r"(?m)^[^#\n]*(?<!TMPDIR:-)(/tmp|/dev/shm)\b", rest) for rest in rests)


class Unboxed:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.user = f"lab-check-{os.urandom(6).hex()}"
        self.home = f"{tempfile.gettempdir()}/{self.user}-home"
        self._results = f"/tmp/{self.user}"
        self._temporary = f"{self.home}/.tmp"
        self._ulimit = f"ulimit -c 0 -f {limits.disk_mb * 1000}"
        self._account: dict[str, Any] = {}

    @contextmanager
    def start(self, job: Job) -> Iterator[Started]:
        with ExitStack() as stack:
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=512))
            port = listener.getsockname()[1]
            os.mkdir(self.home, 0o700)
            stack.enter_context(trap(self._clear_away))
            self._lay_out(job, port)
            environment = environment_for(job, self, os.environ["PATH"])
            environment |= {"TMPDIR": self._temporary, "http_proxy": f"http://127.0.0.1:{port}"}
            before = ["bash", "-c", f'{self._ulimit}; exec "$@"', "lab"]
            supervisor = stack.enter_context(
                supervising(job, before, env=environment, cwd="/", **self._account)
            )
            stack.enter_context(trap(lambda: self._stop(supervisor)))

            def finish() -> Tree:
                self._stop(supervisor)
                tree = self._read()
                tree.pop(self._temporary, None)
                return {path.replace(self._temporary, "/tmp"): tree[path] for path in tree}

            yield Started(supervisor, listener if job.site else None, lambda: None, finish)

    def _lay_out(self, job: Job, port: int) -> None:
        ours = (f"/dev/tcp/{host}/{name}" for host in job.hosts for name in ("80", "http", "www"))
        address = _ADDRESS_TOOL.format(ours=" | ".join(["''", *ours]), port=port)
        watched = installed(job.watched, os.environ["PATH"])
        tools = {name: witness_for(name, path, self) for name, path in watched.items()}
        tools |= _NAME_TOOLS | {"lab-address": address} | job.tools
        files = files_for(replace(job, tools=tools), self)
        if any(path.startswith(self._results) for path in (*files, *job.folders)):
            os.mkdir(self._results, 0o700)
        for folder in (self._temporary, *job.folders):
            os.makedirs(folder, exist_ok=True)
        for path, content in files.items():
            is_given = path in job.files and path.startswith(self.home) and b"\0" not in content
            if is_given or os.path.basename(path) in job.tools:
                content = os.fsencode(self._edited(os.fsdecode(content), [*watched, *job.banned]))
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            Path(path).write_bytes(content)
            Path(path).chmod(0o755)

    def _edited(self, code: str, stand_ins: list[str]) -> str:
        """Every line keeps its number, so that bash's messages still fit the student's file."""
        tools = f"{self.home}/.tools"
        code = re.sub(rf"/tmp/{SANDBOX_USER}(?![\w.-])", "/tmp/${USER}", code)
        code = _OTHER_TMP.sub(lambda _: f"{self._temporary}/", code)
        code = _CONNECTION.sub(lambda found: f"{found[1]}$({tools}/lab-address {found[2]})", code)
        return re.sub(
            r"(?<![\w/])(?:/usr(?:/local)?)?/bin/([\w.+-]+)",
            lambda found: f"{tools}/{found[1]}" if found[1] in stand_ins else found[0],
            code,
        )

    def _stop(self, supervisor: Supervisor) -> None:
        supervisor.orders.close()
        supervisor.process.wait()

    def _read(self) -> Tree:
        return read_folder(self.home) | read_folder(self._results)

    def _clear_away(self) -> None:
        remove(self.home, self._results)


def read_folder(path: str, **options: Any) -> Tree:
    with suppress(OSError):  # It may be gone, or have become a link.
        folder = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            return read_tree(folder, path, **options)
        finally:
            os.close(folder)
    return {}


def remove(*paths: str) -> None:
    """Even a folder that was made read-only."""
    sh.Command("bash")(
        "-c", 'rm -rf -- "$@" || { chmod -R u+rwx "$@"; rm -rf -- "$@"; }', "lab", *paths
    )
