"""Reads what a program left in a folder, trusting none of it."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import PurePosixPath

from tcpcrawl.lab.running.job import Tree

MOST_FILES = 5000
_DEEPEST = 30
_LONGEST_READ = 5_000_000
_MOST_READ = 100_000_000  # Files with holes take no room on the disk, but would here.


def read_tree(folder: int, path: str, wanted: Callable[[os.DirEntry[str]], object] = bool) -> Tree:
    """`folder` is an open descriptor, and `path` the name to give it."""
    tree, room = {}, _MOST_READ
    for name, content in islice(_walk(folder, path, _DEEPEST, wanted), MOST_FILES):
        room -= len(content or b"")
        if room < 0:
            break
        tree[name] = content
    return tree


def folders_of(paths: Iterable[str]) -> set[str]:
    return {str(folder) for path in paths for folder in PurePosixPath(path).parents}


def _walk(
    folder: int, path: str, levels: int, wanted: Callable[[os.DirEntry[str]], object] = bool
) -> Iterator[tuple[str, bytes | None]]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in filter(wanted, entries):
            is_folder = entry.is_dir(follow_symlinks=False)
            name, content = f"{path}/{entry.name}", None if is_folder else b""
            if (is_folder and levels) or entry.is_file(follow_symlinks=False):
                with suppress(OSError):  # It may have been made unreadable.
                    opened = os.open(entry.name, os.O_RDONLY | os.O_NOFOLLOW, dir_fd=folder)
                    try:
                        if is_folder:
                            yield from _walk(opened, name, levels - 1)
                        else:
                            content = os.read(opened, min(os.fstat(opened).st_size, _LONGEST_READ))
                    finally:
                        os.close(opened)
            yield name, content
