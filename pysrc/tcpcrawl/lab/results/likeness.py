"""Finds code that is close to a classmate's or to ours. A reason to look, never a deduction."""

from collections.abc import Iterable, Mapping
from functools import cache
from itertools import combinations, product
from pathlib import Path
from typing import NamedTuple

from tcpcrawl import paths
from tcpcrawl.lab import shellcode
from tcpcrawl.lab.submission import PROGRAMS, STARTER

_LEAST_SHARE = 0.3  # One copied program of the two is about a third of the code.
_LEAST_STRETCHES = 100
_MOST_STRETCHES = 10_000


class Likeness(NamedTuple):
    share: float  # Of the shorter one.
    name: str
    other: str


def fingerprint_of(scripts: Iterable[str]) -> str:
    """Without what the starter scripts give to everybody."""
    own = set().union(*map(shellcode.fingerprints, scripts)) - _in_starter()
    return " ".join(f"{each:x}" for each in sorted(own)[:_MOST_STRETCHES])


def close_pairs(fingerprints: Mapping[str, str]) -> list[Likeness]:
    """Closest first."""
    ours = {
        "tcpcrawl's model answer": _texts(Path(paths.MODEL_ANSWER, name) for name in PROGRAMS),
        "tcpcrawl's own scripts": _texts(Path(paths.LIB).iterdir()),
    }
    theirs = [(name, set(text.split())) for name, text in fingerprints.items()]
    models = [(name, set(fingerprint_of(texts).split())) for name, texts in ours.items()]
    pairs = []
    for (name, left), (other, right) in [*product(theirs, models), *combinations(theirs, 2)]:
        shared, shorter = len(left & right), min(len(left), len(right))
        if shared >= max(_LEAST_STRETCHES, _LEAST_SHARE * shorter):
            pairs.append(Likeness(shared / shorter, name, other))
    return sorted(pairs, key=lambda pair: -pair.share)


@cache
def _in_starter() -> set[int]:
    return set().union(*map(shellcode.fingerprints, _texts(STARTER / name for name in PROGRAMS)))


def _texts(files: Iterable[Path]) -> list[str]:
    return [file.read_text(errors="replace") for file in files]
