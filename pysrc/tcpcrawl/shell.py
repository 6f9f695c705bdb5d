"""Starts the scripts in lib/, and sees to it that neither they nor their files outlive us."""

import os
import re
import select
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count

from tcpcrawl.errors import CommandError
from tcpcrawl.paths import LIB
from tcpcrawl.trap import trap

_LAST_SECONDS = 2  # That a script gets to end, once its output has.


@contextmanager
def open_shell(folder: str | None = None) -> Iterator["Shell"]:
    """The scratch folder lies in `folder`, so that one atomic rename puts a result in place."""
    folder = folder or os.path.abspath(os.environ.get("TMPDIR") or "/tmp")
    shell = Shell(f"{folder}/.scratch-{os.urandom(6).hex()}")
    with trap(shell.close):
        os.mkdir(shell.scratch, 0o700)
        yield shell


def remove_scratch(folder: str, name: str) -> None:
    """For the folder of an earlier run whose watcher died with it, as in a power cut."""
    if re.fullmatch(r"\.scratch-\w+", name) and os.path.isdir(f"{folder}/{name}"):
        import shutil

        shutil.rmtree(f"{folder}/{name}", ignore_errors=True)


class Shell:
    """One process group and one scratch folder, both ended by lib/watcher.sh.

    The watcher acts when its stdin closes. The kernel closes it for us if we are killed, so the
    same few lines clean up after a normal end, an error, a signal and kill -9.
    """

    def __init__(self, scratch: str) -> None:
        self.scratch = scratch
        self._numbers = count()
        # No BASH_ENV, no translated messages, and none of the user's secrets.
        self._environment = {"LC_ALL": "C", "TMPDIR": scratch}
        self._environment |= {key: os.environ[key] for key in ("PATH", "AWK") if key in os.environ}
        self._watcher = subprocess.Popen(
            ["bash", f"{LIB}/watcher.sh", scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=self._environment,
            process_group=0,
        )

    def close(self) -> None:
        assert self._watcher.stdin
        self._watcher.stdin.close()
        with suppress(ChildProcessError):  # No child is left in the group.
            while True:
                os.waitpid(-self._watcher.pid, 0)

    def scratch_name(self) -> str:
        """A new name for a temporary file."""
        return f"{self.scratch}/{next(self._numbers)}"

    def scratch_file(self, content: bytes) -> str:
        append_to(name := self.scratch_name(), content)
        return name

    def start(
        self,
        script: str,
        *arguments: str,
        stdin: int,
        stdout: int,
    ) -> subprocess.Popen[bytes]:
        """Start lib/SCRIPT.sh."""
        return subprocess.Popen(
            ["bash", f"{LIB}/{script}.sh", *arguments],
            stdin=stdin,
            stdout=stdout,
            stderr=subprocess.PIPE,
            env=self._environment,
            process_group=self._watcher.pid,
        )

    def join_group(self) -> None:
        """Call this in a new child process, so that the watcher ends it with the others."""
        os.setpgid(0, self._watcher.pid)


def append_to(path: str, data: bytes) -> None:
    """With a third of the system calls that open() and write() make for a small file."""
    file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o666)
    try:
        write_all(file, data)
    finally:
        os.close(file)


def write_all(file: int, data: bytes) -> None:
    while data:
        data = data[os.write(file, data) :]


def can_read(descriptor: int, seconds: float = 0) -> bool:
    waiting = select.poll()
    waiting.register(descriptor, select.POLLIN)
    return bool(waiting.poll(1000 * seconds))


def last_words(child: subprocess.Popen[bytes]) -> str:
    """Wait for a script to end, and return what it wrote to stderr."""
    assert child.stderr
    with child.stderr:
        said, errors = b"", child.stderr.fileno()
        # A tool that it started may live on, and keep stderr open.
        while can_read(errors, _LAST_SECONDS) and (more := os.read(errors, 4096)):
            said += more
    with suppress(subprocess.TimeoutExpired):
        child.wait(_LAST_SECONDS)
    return said.decode(errors="replace")


def failure_of(script: str, said: str) -> CommandError:
    cause = said.strip().partition("\n")[0] or "it stopped without a word"
    return CommandError(f"the {script} stage failed: {cause}")
