"""A new bubblewrap sandbox for each run: the system's programs, small empty disks, no network."""

import io
import json
import os
import shutil
import signal
import sys
import tarfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from tcpcrawl import paths
from tcpcrawl.lab.running.job import SANDBOX_USER, Job, Limits, Started, Tree
from tcpcrawl.lab.running.linux import breach_of, listen_in_network_of
from tcpcrawl.lab.running.sandbox_hints import INSTALL, hint_for
from tcpcrawl.lab.running.supervisor import (
    StartError,
    environment_for,
    files_for,
    installed,
    supervising,
    witness_for,
)
from tcpcrawl.lab.running.tree import read_tree
from tcpcrawl.lab.running.watch import run_job
from tcpcrawl.lab.server import Reply

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
_PATH = "/usr/local/bin:/usr/bin:/bin"
_NOBODY = 65534
_REAL = "/.real"  # Where the system is seen with no witness in front of any program.
_SPARE_PROCESSES = 16  # The kernel's limit lies above ours, so that a breach can be seen and named.
_ENTER = """tar -xmC / <&{archive} && exec {archive}<&- &&
  ulimit -c 0 -n 1024 -u {processes} -v {kilobytes} && exec "$@" """


def problem() -> str | None:
    """None if the sandbox works here. Otherwise what is wrong, and how to put it right."""
    if sys.platform != "linux":
        return "the sandbox needs Linux; grade on a Linux machine, or in a virtual one"
    if not shutil.which("bwrap"):
        return f"the sandbox needs bubblewrap, which is not installed; {INSTALL}"
    try:
        run_job(Job(["true"], "/", {}, site=lambda _: Reply(b"")), Sandbox(Limits()))
    except (StartError, OSError) as error:
        return f"the sandbox cannot start ({error}). {hint_for(str(error))}"
    return None


class Sandbox:
    user = SANDBOX_USER
    home = f"/home/{user}"

    def __init__(self, limits: Limits, secrets: Iterable[str | Path] = ()) -> None:
        """`secrets` are hidden even if they lie among the system's programs, as tcpcrawl may."""
        self.limits = limits
        self._hidden = _in_view([paths.ROOT, *secrets])
        self._disks = ("/tmp", "/var/tmp", "/dev/shm", self.home)

    @contextmanager
    def start(self, job: Job) -> Iterator[Started]:
        with ExitStack() as stack:

            def owned(descriptor: int) -> int:
                stack.callback(os.close, descriptor)
                return descriptor

            archive = owned(_in_memory(_as_tar(files_for(job, self), job.folders)))
            etc = {name: owned(_in_memory(text.encode())) for name, text in self._etc(job).items()}
            witnesses = {path: owned(_in_memory(code)) for path, code in self._witnesses(job)}
            info = owned(_in_memory(b""))
            # The kernel does not limit root's processes, so root grades as nobody.
            account = {"user": _NOBODY, "group": _NOBODY, "extra_groups": []}
            supervisor = stack.enter_context(
                supervising(
                    job,
                    [
                        *self._bwrap(job, etc, witnesses, info),
                        "bash",
                        "-c",
                        self._enter(archive),
                        "lab",
                    ],
                    env=environment_for(job, self, _PATH),
                    cwd="/",
                    pass_fds=(archive, info, *etc.values(), *witnesses.values()),
                    **(account if os.geteuid() == 0 else {}),
                )
            )
            pid = json.loads(os.pread(info, 4096, 0))["child-pid"]
            first_process = owned(os.pidfd_open(pid))

            def stop() -> None:
                with suppress(ProcessLookupError):  # With the first process, all the others die.
                    signal.pidfd_send_signal(first_process, signal.SIGKILL)
                supervisor.process.wait()

            stack.callback(stop)
            # An open folder keeps its disk alive when the sandbox is gone.
            proc, *disks = (
                owned(os.open(f"/proc/{pid}/root{path}", os.O_RDONLY))
                for path in ("/proc", *self._disks)
            )

            def finish() -> Tree:
                stop()
                trees = map(read_tree, disks, self._disks)
                return {path: content for tree in trees for path, content in tree.items()}

            listener = stack.enter_context(listen_in_network_of(pid, 80)) if job.site else None
            breach = partial(breach_of, self.limits, proc, disks)
            yield Started(supervisor, listener, breach, finish)

    def _bwrap(
        self, job: Job, etc: dict[str, int], witnesses: dict[str, int], info: int
    ) -> Iterator[str]:
        yield shutil.which("bwrap") or "bwrap"
        yield from ("--unshare-all", "--unshare-user", "--disable-userns", "--die-with-parent")
        yield from ("--uid", "1000", "--gid", "1000", "--hostname", "lab", "--as-pid-1")
        yield from ("--info-fd", str(info), "--proc", "/proc", "--dev", "/dev")
        for path in _SYSTEM:
            is_link = os.path.islink(path)
            yield from ("--symlink", os.readlink(path)) if is_link else ("--ro-bind-try", path)
            yield path
        banned = (f"{folder}/{name}" for folder in _PATH.split(":") for name in job.banned)
        yield from _covers_for([*self._hidden, *_in_view(banned)])
        if witnesses:
            yield from ("--ro-bind", "/usr", f"{_REAL}/usr")
            yield from _covers_for(
                [each for each in self._hidden if each.startswith("/usr/")], _REAL
            )
        for path, descriptor in witnesses.items():
            yield from ("--perms", "0755", "--ro-bind-data", str(descriptor), path)
        for name, descriptor in etc.items():
            yield from ("--file", str(descriptor), f"/etc/{name}")
        for disk in self._disks:
            yield from ("--size", str(self.limits.disk_mb * 10**6), "--tmpfs", disk)
        yield from ("--remount-ro", "/dev", "--remount-ro", "/")

    def _witnesses(self, job: Job) -> Iterable[tuple[str, bytes]]:
        """Each goes over the program itself, so that a link to it or a copy of it is seen too."""
        programs = installed(job.watched, _PATH)
        # Of python3 and python3.11, which are one file, the shorter name comes last and stays.
        names = {os.path.realpath(programs[name]): name for name in sorted(programs, key=len)[::-1]}
        return [
            (path, witness_for(name, _REAL + path, self).encode())
            for path, name in names.items()
            if path.startswith("/usr/") and not any(map(Path(path).is_relative_to, self._hidden))
        ]

    def _etc(self, job: Job) -> dict[str, str]:
        return {
            "hosts": f"127.0.0.1 localhost lab {' '.join(job.hosts)}\n",
            "passwd": f"{self.user}:x:1000:1000::{self.home}:/bin/bash\n",
            "group": f"{self.user}:x:1000:\n",
            "services": "http 80/tcp www\n",
            "nsswitch.conf": "hosts: files\n",
        }

    def _enter(self, archive: int) -> str:
        # Set inside the sandbox, the limit on processes counts this sandbox's alone.
        return _ENTER.format(
            archive=archive,
            processes=self.limits.processes + _SPARE_PROCESSES,
            kilobytes=2000 * self.limits.memory_mb,
        )


def _in_view(secrets: Iterable[str | Path]) -> list[str]:
    """Those that lie among the system's programs, and not inside one another."""
    real = {Path(path).resolve() for path in secrets}
    in_view = {path for path in real if path.exists() and any(map(path.is_relative_to, _SYSTEM))}
    return [str(path) for path in in_view if in_view.isdisjoint(path.parents)]


def _covers_for(secrets: list[str], root: str = "") -> Iterator[str]:
    """bwrap's options that put something empty over each path."""
    for path in secrets:
        if os.path.isdir(path):
            yield from ("--tmpfs", root + path, "--remount-ro", root + path)
        else:
            yield from ("--ro-bind", "/dev/null", root + path)


def _as_tar(files: dict[str, bytes], folders: Iterable[str]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for path, content in {**dict.fromkeys(folders), **files}.items():
            member = tarfile.TarInfo(path[1:])
            member.type = tarfile.DIRTYPE if content is None else tarfile.REGTYPE
            member.mode, member.size = 0o755, len(content or b"")
            archive.addfile(member, io.BytesIO(content or b""))
    return packed.getvalue()


def _in_memory(content: bytes) -> int:
    descriptor = os.memfd_create("lab")
    os.pwrite(descriptor, content, 0)
    return descriptor
