"""How files are shared out among scripts that run in batch mode."""

import os
from collections.abc import Callable
from typing import TypeVar

from tcpcrawl.shell import Shell
from tcpcrawl.stages.index import Step

T = TypeVar("T")

_CORES = min(os.cpu_count() or 1, 8)
_SHARE = 1 << 18  # With fewer bytes than this ahead of a page, another awk does not pay.
_LONGEST_RECORD = 1 << 21


def in_batch_mode(step: Step) -> Step:
    return (step[0], "--batch", *step[1:])


def would_stall_awk(path: str, size: int) -> bool:
    """mawk's time grows with the square of a record's length: 50 MB without a "<" take it 15 s.

    The rare page with such a record goes to the twin, which gives the same bytes.
    """
    if size < _LONGEST_RECORD:
        return False
    with open(path, "rb") as file:
        blocks = iter(lambda: file.read(_LONGEST_RECORD), b"")
        return any(len(block) == _LONGEST_RECORD and b"<" not in block for block in blocks)


def name_line(path: str, shell: Shell) -> bytes:
    if "\n" in path:  # It would read as two names.
        os.symlink(path, path := shell.scratch_name())
    return os.fsencode(path) + b"\n"


def least_loaded(loads: dict[T, int], start: Callable[[], T]) -> T:
    if not loads or (len(loads) < _CORES and min(loads.values()) > _SHARE):
        loads[start()] = 0
    return min(loads, key=loads.__getitem__)
