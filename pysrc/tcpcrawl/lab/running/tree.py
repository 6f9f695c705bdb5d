"""Reads what a program left in a folder, trusting none of it."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import PurePosixPath

from tcpcrawl.lab.running.job import Tree

MOST_FILES = 5000
_DEEPEST = 30
_LONGEST_READ = 65_536  # No right answer is longer.


def read_tree(folder: int, path: str) -> Tree:
    """`folder` is an open descriptor, and `path` the name to give it."""
    return dict(islice(_walk(folder, path, _DEEPEST), MOST_FILES))


def folders_of(paths: Iterable[str]) -> set[str]:
    return {str(folder) for path in paths for folder in PurePosixPath(path).parents}


def _walk(folder: int, path: str, levels: int) -> Iterator[tuple[str, bytes | None]]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            is_folder = entry.is_dir(follow_symlinks=False)
            name, content = f"{path}/{entry.name}", None if is_folder else b""
            if (is_folder and levels) or entry.is_file(follow_symlinks=False):
                with suppress(OSError):  # It may have been made unreadable.
                    opened = os.open(entry.name, os.O_RDONLY | os.O_NOFOLLOW, dir_fd=folder)
                    try:
                        if is_folder:
                            yield from _walk(opened, name, levels - 1)
                        else:
                            content = os.read(opened, _LONGEST_READ)
                    finally:
                        os.close(opened)
            yield name, content
