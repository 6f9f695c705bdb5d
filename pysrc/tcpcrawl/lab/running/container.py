"""Runs one submission in a throwaway container, where there can be no sandbox.

Root gives each run an account that owns nothing, and closes the teacher's files to it.
"""

import os
import pwd
import secrets
import stat
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from tcpcrawl import paths
from tcpcrawl.lab.running.job import Job, Limits, Supervisor, Tree
from tcpcrawl.lab.running.unboxed import Unboxed, read_folder, remove
from tcpcrawl.trap import trap

_SHARED_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm")


@contextmanager
def closed_to_others(files: Iterable[Path]) -> Iterator[None]:
    """With tcpcrawl itself, which holds the model answer. Their modes come back afterwards."""
    with ExitStack() as stack:
        for path in {each.resolve() for each in (Path(paths.ROOT), *files) if each.exists()}:
            stack.enter_context(trap(partial(path.chmod, stat.S_IMODE(path.stat().st_mode))))
            path.chmod(0o700)
        yield


class Container(Unboxed):
    def __init__(self, limits: Limits) -> None:
        super().__init__(limits)
        self._uid = _unused_uid()
        self._account = {"user": self._uid, "group": self._uid, "extra_groups": []}
        self._ulimit += f" -n 1024 -u {limits.processes} -v {2000 * limits.memory_mb}"

    def _lay_out(self, job: Job, port: int) -> None:
        super()._lay_out(job, port)
        for top in filter(Path.exists, map(Path, (self.home, self._results))):
            for path in (*top.rglob("*"), top):
                os.lchown(path, self._uid, self._uid)

    def _stop(self, supervisor: Supervisor) -> None:
        # -1 is every process of the account, also one that has left its process group.
        subprocess.run(["bash", "-c", "kill -KILL -1 2>&-"], env={}, cwd="/", **self._account)
        super()._stop(supervisor)

    def _read(self) -> Tree:
        tree = super()._read()
        for folder in _SHARED_FOLDERS:
            tree |= read_folder(folder, wanted=self._is_stray)
        return tree

    def _clear_away(self) -> None:
        folders = filter(os.path.isdir, _SHARED_FOLDERS)
        strays = [
            each.path for path in folders for each in os.scandir(path) if self._is_stray(each)
        ]
        remove(self.home, self._results, *strays)

    def _is_stray(self, entry: os.DirEntry[str]) -> bool:
        with suppress(FileNotFoundError):
            is_own = entry.stat(follow_symlinks=False).st_uid == self._uid
            return is_own and entry.name not in (self.user, os.path.basename(self.home))
        return False


def _unused_uid() -> int:
    used = {account.pw_uid for account in pwd.getpwall()}
    for path in (path for folder in ("/proc", *_SHARED_FOLDERS) for path in Path(folder).glob("*")):
        with suppress(OSError):  # It has just gone.
            used.add(path.lstat().st_uid)
    return secrets.choice(sorted(set(range(50_000, 60_000)) - used))
