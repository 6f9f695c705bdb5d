"""The results folder: /tmp/$USER unless the user names another."""

import fcntl
import os
import pwd
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import BinaryIO

from tcpcrawl.errors import CommandError
from tcpcrawl.shell import Shell, open_shell
from tcpcrawl.wording import shell_word


class Workspace:
    def __init__(self, chosen: str | None) -> None:
        folder = chosen or os.environ.get("TCPCRAWL_DIR")
        self.root = os.path.abspath(os.path.expanduser(folder)) if folder else f"/tmp/{_user()}"
        if "\n" in self.root:
            raise CommandError(f"the folder's name has a line break: {self.root}")
        self.data = f"{self.root}/data"
        self.catalog = f"{self.root}/crawl.db"
        self._chosen = chosen
        self._is_default = not folder
        self._check_owner()

    def create(self) -> None:
        try:
            os.makedirs(self.root, mode=0o700, exist_ok=True)
        except FileExistsError:
            raise CommandError(f"cannot write to {self.root}: it is not a folder") from None
        except OSError as error:
            raise CommandError(f"cannot create {self.root}: {error.strerror}") from None
        self._check_owner()
        if not os.access(self.root, os.W_OK | os.X_OK):
            raise CommandError(f"cannot write to {self.root}; choose another folder with --dir")

    def resume_command(self, command: str) -> str:
        return f"{command} --resume{f' --dir {shell_word(self._chosen)}' if self._chosen else ''}"

    def publish(self, name: str, content: bytes, shell: Shell) -> str:
        """Write a result so that it appears whole or not at all, and return its path."""
        path = f"{self.root}/{name}"
        os.replace(shell.scratch_file(content), path)
        return path

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The lock is on the folder itself, so it leaves no file and ends with the process."""
        with self._opened() as folder:
            if not _try_lock(folder, fcntl.LOCK_EX):
                time.sleep(0.1)  # `tcpcrawl status` holds it for an instant.
                if not _try_lock(folder, fcntl.LOCK_EX):
                    raise CommandError(
                        f"another crawl is running in {self.root}; "
                        "see 'tcpcrawl status', or choose another folder with --dir"
                    )
            yield

    def is_locked(self) -> bool:
        with self._opened() as folder:
            return not _try_lock(folder, fcntl.LOCK_SH)

    @contextmanager
    def _opened(self) -> Iterator[int]:
        folder = os.open(self.root, os.O_RDONLY)
        try:
            yield folder
        finally:
            os.close(folder)

    def _check_owner(self) -> None:
        """Anyone on a shared machine can guess /tmp/$USER, and make it first."""
        if self._is_default and os.path.lexists(self.root):
            status = os.lstat(self.root)
            if stat.S_ISLNK(status.st_mode) or status.st_uid != os.geteuid():
                what = "a symbolic link" if stat.S_ISLNK(status.st_mode) else "another user's"
                raise CommandError(f"{self.root} is {what}; choose another folder with --dir")


def _user() -> str:
    try:
        name = os.environ.get("USER") or pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:  # As in a container that runs under a bare number.
        name = str(os.geteuid())
    if "/" in name or name in (".", ".."):
        raise CommandError(f"USER is {name!r}, which cannot name a folder; give one with --dir")
    return name


def _try_lock(folder: int, kind: int) -> bool:
    try:
        fcntl.flock(folder, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def whole_file(path: str | None) -> Iterator[BinaryIO]:
    """A file that the user names, which appears only if the block ends well. None is stdout."""
    if path is None or path == "-":
        yield sys.stdout.buffer
        return
    real = os.path.realpath(path)
    with ExitStack() as stack:
        try:
            is_special = os.path.exists(path) and not os.path.isfile(path)  # /dev/stdout, say.
            shell = None if is_special else stack.enter_context(open_shell(os.path.dirname(real)))
            file = stack.enter_context(open(shell.scratch_name() if shell else path, "wb"))
        except OSError as error:
            raise CommandError(f"cannot write {path}: {error.strerror}") from None
        yield file
        file.flush()
        if shell:
            os.replace(file.name, real)


def write_whole(path: str, content: bytes) -> None:
    with whole_file(path) as file:
        file.write(content)
