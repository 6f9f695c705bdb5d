"""Finds code that is close to a classmate's or to ours. A reason to look, never a deduction."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import combinations, product
from pathlib import Path
from typing import NamedTuple

from tcpcrawl import paths
from tcpcrawl.lab import shellcode
from tcpcrawl.lab.submission import PROGRAMS, STARTER

_LEAST_SHARE = 0.2  # One copied program of the two may be no more of the code than this.
_LEAST_STRETCHES = 100
_MOST_STRETCHES = 10_000
_MOST_PARTNERS = 3  # Thirty copies of one answer would make 435 pairs.

_Code = tuple[str, set[str]]  # A name, and the fingerprints that go with it.


class Likeness(NamedTuple):
    share: float  # Of the shorter one.
    name: str
    other: str


def fingerprint_of(scripts: Iterable[str]) -> str:
    """Without what the starter scripts give to everybody."""
    own = set().union(*map(shellcode.fingerprints, scripts)) - _in_starter()
    return " ".join(f"{each:x}" for each in sorted(own)[:_MOST_STRETCHES])


def close_pairs(fingerprints: Mapping[str, str]) -> list[Likeness]:
    """Those with our code, and then those among classmates, each with the closest first."""
    ours = {
        "tcpcrawl's model answer": _texts(Path(paths.MODEL_ANSWER, name) for name in PROGRAMS),
        "tcpcrawl's own scripts": _texts(Path(paths.LIB).iterdir()),
    }
    theirs = [(name, set(text.split())) for name, text in fingerprints.items()]
    models = [(name, set(fingerprint_of(texts).split())) for name, texts in ours.items()]
    pairs = _close(product(theirs, models))
    partners: Counter[str] = Counter()
    for pair in _close(combinations(theirs, 2)):
        if min(partners[pair.name], partners[pair.other]) < _MOST_PARTNERS:
            partners.update([pair.name, pair.other])
            pairs.append(pair)
    return pairs


def _close(candidates: Iterable[tuple[_Code, _Code]]) -> list[Likeness]:
    pairs = []
    for (name, left), (other, right) in candidates:
        shared, shorter = len(left & right), min(len(left), len(right))
        if shared >= max(_LEAST_STRETCHES, _LEAST_SHARE * shorter):
            pairs.append(Likeness(shared / shorter, name, other))
    return sorted(pairs, key=lambda pair: -pair.share)


@cache
def _in_starter() -> set[int]:
    return set().union(*map(shellcode.fingerprints, _texts(STARTER / name for name in PROGRAMS)))


def _texts(files: Iterable[Path]) -> list[str]:
    return [file.read_text(errors="replace") for file in files]
