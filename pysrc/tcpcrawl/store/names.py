"""Gives each page its own file under data/HOST, in the server's own tree where that is possible."""

import hashlib
import os
import re
import stat
import sys
from collections.abc import Callable, Iterable
from itertools import count

from tcpcrawl.stages.filetypes import HTML_ENDINGS
from tcpcrawl.urls import Url
from tcpcrawl.wording import percent_escaped

_LONGEST_NAME = 255  # Bytes.
_LONGEST_FOLDER = 600  # A whole path must fit in 1024 bytes on macOS.
_MOST_FOLDERS = 2000  # That are kept in mind. Many sites have one for each page.
_ESCAPES = re.compile(r"(?:%[0-9A-Fa-f]{2})+")
# A slash would change the tree. The others are control characters, and bytes that are not UTF-8.
_UNSAFE = re.compile("[/\x00-\x1f\x7f-\x9f\udc80-\udcff]")


def plain_name(url: Url, is_html: bool) -> list[str]:
    """The folders and the file name that a page gets unless they clash or are too long."""
    path, mark, query = url.target.partition("?")
    *folders, name = path.split("/")[1:]
    name = _decoded((name or "index.html") + mark + query)
    if is_html and not name.lower().endswith(HTML_ENDINGS):
        name += ".html"
    return [url.host, *(map(_decoded, folders) if "%" in path else folders), name]


class Namer:
    def __init__(self, data: str, taken: Iterable[str], is_shared: bool = False) -> None:
        """A shared folder also holds the user's own files, and may be moved to any disk."""
        self._data = data
        self._is_shared = is_shared
        ignores_case = is_shared or sys.platform == "darwin"
        self._as_compared: Callable[[str], str] = str.casefold if ignores_case else str
        self._taken = set(map(self._as_compared, taken))
        self._folders: dict[tuple[str, ...], str] = {(): ""}
        self._in_the_way: dict[str, set[str]] = {}  # Names on disk, by folder.

    def name(self, parts: list[str], seed: str) -> str:
        """A free path relative to data/, whose folders exist. It is not given out again."""
        if len(self._folders) > _MOST_FOLDERS:
            self._forget_folders()
        *folders, name = parts
        folder = self._folder(tuple(folders))
        path = folder + _first_fit(name, seed, lambda name: self._is_free(folder, name))
        self._taken.add(self._as_compared(path))
        return path

    def release(self, path: str) -> None:
        """For a file that has been removed, perhaps with its folders."""
        self._taken.discard(self._as_compared(path))
        self._forget_folders()

    def _forget_folders(self) -> None:
        """The disk can tell all that again."""
        self._folders, self._in_the_way = {(): ""}, {}

    def _is_free(self, folder: str, name: str) -> bool:
        if folder not in self._in_the_way:
            entries = os.scandir(f"{self._data}/{folder}")
            names = (entry.name for entry in entries if self._is_shared or entry.is_dir())
            self._in_the_way[folder] = set(map(self._as_compared, names))
        is_taken = self._as_compared(folder + name) in self._taken
        return not is_taken and self._as_compared(name) not in self._in_the_way[folder]

    def _folder(self, parts: tuple[str, ...]) -> str:
        if parts not in self._folders:
            folder = self._folder(parts[:-1])
            if len(os.fsencode(folder + parts[-1][:_LONGEST_NAME])) < _LONGEST_FOLDER:
                seed = "/".join(parts)
                folder += _first_fit(parts[-1], seed, lambda name: self._make(folder + name)) + "/"
            self._folders[parts] = folder
        return self._folders[parts]

    def _make(self, folder: str) -> bool:
        """False if a page has that name, or a symbolic link, which could lead out of data/."""
        if self._as_compared(folder) in self._taken:
            return False
        path = f"{self._data}/{folder}"
        try:
            os.makedirs(path)
        except FileExistsError:
            return stat.S_ISDIR(os.lstat(path).st_mode)
        parent, slash, name = folder.rpartition("/")
        self._in_the_way.get(parent + slash, set()).add(self._as_compared(name))
        self._in_the_way[f"{folder}/"] = set()
        return True


def _first_fit(name: str, seed: str, is_free: Callable[[str], bool]) -> str:
    """The name itself, or else the name with a short hash before its ending."""
    if name not in ("", ".", "..") and len(name.encode()) <= _LONGEST_NAME and is_free(name):
        return name
    ending = found[0] if (found := re.search(r"\.[A-Za-z0-9]{1,10}$", name)) else ""
    stem = name.removesuffix(ending).encode()[: _LONGEST_NAME - 20].decode(errors="ignore")
    digests = (hashlib.sha256(f"{attempt} {seed}".encode()).hexdigest() for attempt in count())
    return next(filter(is_free, (f"{stem}-{digest[:8]}{ending}" for digest in digests)))


def _decoded(part: str) -> str:
    if "%" in part:
        part = _ESCAPES.sub(
            lambda run: bytes.fromhex(run[0].replace("%", "")).decode(errors="surrogateescape"),
            part,
        )
    return _UNSAFE.sub(percent_escaped, part)
