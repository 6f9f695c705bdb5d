"""The results folder: /tmp/$USER unless the user names another."""

import fcntl
import os
import pwd
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager

from tcpcrawl.errors import CommandError
from tcpcrawl.shell import Shell
from tcpcrawl.wording import shell_word

MIRROR_OWN = ".tcpcrawl"  # In a mirror, this folder holds the catalog and the original pages.


def is_mirror(folder: str) -> bool:
    return os.path.isfile(f"{folder}/{MIRROR_OWN}/crawl.db")


class Workspace:
    def __init__(self, chosen: str | None, for_mirror: bool = False) -> None:
        folder = chosen or os.environ.get("TCPCRAWL_DIR")
        self.root = os.path.abspath(os.path.expanduser(folder)) if folder else f"/tmp/{_user()}"
        self.mirror = self.root if for_mirror or (folder and is_mirror(self.root)) else None
        if self.mirror:
            self.root += f"/{MIRROR_OWN}"
        if "\n" in self.root:
            raise CommandError(f"the folder's name has a line break: {self.root}")
        self.data = f"{self.root}/data"
        self.catalog = f"{self.root}/crawl.db"
        self._chosen = chosen
        self._is_default = not folder
        self._check_owner()

    def create(self) -> None:
        try:
            os.makedirs(self.root, mode=0o777 if self.mirror else 0o700, exist_ok=True)
        except (FileExistsError, NotADirectoryError):
            folder = self.mirror or self.root
            raise CommandError(f"cannot write to {folder}: it is not a folder") from None
        except OSError as error:
            raise CommandError(f"cannot create {self.root}: {error.strerror}") from None
        self._check_owner()
        if not os.access(self.root, os.W_OK | os.X_OK):
            raise CommandError(f"cannot write to {self.root}; choose another folder with --dir")

    def existing_catalog(self) -> str:
        if not os.path.exists(self.catalog):
            raise CommandError(f"there has been no crawl in {self.root}")
        return self.catalog

    def resume_command(self, command: str) -> str:
        if self.mirror:
            return f"{command} --resume {shell_word(self._chosen or self.mirror)}"
        return f"{command} --resume{f' --dir {shell_word(self._chosen)}' if self._chosen else ''}"

    def view_command(self) -> str:
        return f"tcpcrawl view {shell_word(self._chosen or self.root)}"

    def undo_command(self) -> str:
        return f"tcpcrawl mirror --undo {shell_word(self._chosen or self.root)}"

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
