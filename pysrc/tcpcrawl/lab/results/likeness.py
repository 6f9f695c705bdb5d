"""Finds code that is close to a classmate's or an answer. A reason to look, never a deduction."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from tcpcrawl import paths
from tcpcrawl.lab import shellcode
from tcpcrawl.lab.submission import STARTER, model_answer, starter
from tcpcrawl.lab.teacher import Lab

_LEAST_SHARE = 0.2  # One copied program of the two may be no more of the code than this.
_LEAST_STRETCHES = 100
_MOST_STRETCHES = 10_000
_LEAST_IN_A_PASSAGE = 5
_GAP = 4  # Lines that may differ inside one passage.

Code = Mapping[str, str]  # By path.


class Likeness(NamedTuple):
    share: float  # Of the shorter one.
    name: str
    other: str


class SimilarGroup(NamedTuple):
    answer: str  # What all of them are close to. Empty if they are close to one another.
    members: list[Likeness]  # Each with its closest.


class Excerpt(NamedTuple):
    path: str
    first: int
    last: int


def fingerprint_of(scripts: Iterable[str]) -> str:
    return " ".join(f"{each:x}" for each in sorted(_hashes(scripts))[:_MOST_STRETCHES])


class Comparer:
    def __init__(self, lab: Lab) -> None:
        def texts(files: Mapping[str, bytes]) -> Code:
            return {path: content.decode(errors="replace") for path, content in files.items()}

        library = {
            f"lib/{file.name}": file.read_bytes() for file in sorted(Path(paths.LIB).iterdir())
        }
        self.answers = {
            "tcpcrawl's model answer": texts(model_answer(lab.rubric.names)),
            "tcpcrawl's own scripts": texts(library),
            **({"your answer": lab.answer.code()} if lab.answer else {}),
        }
        handout = texts({"": lab.files.get("handout.md") or (STARTER / "handout.md").read_bytes()})
        self._given = _hashes(
            [*texts(starter(lab.rubric.names)).values(), *handout.values(), *lab.starter.values()]
        )
        self._in_answers = {
            name: _hashes(code.values()) - self._given for name, code in self.answers.items()
        }
        self._common = self._given.union(*self._in_answers.values())

    def groups(self, fingerprints: Mapping[str, str]) -> list[SimilarGroup]:
        """What two students share with the starter or with an answer does not link them."""
        hashes = {
            name: {int(each, 16) for each in text.split()} - self._given
            for name, text in fingerprints.items()
        }
        closest = [
            max(found, key=lambda each: each.share)
            for name, own in hashes.items()
            if (
                found := [
                    m
                    for answer, theirs in self._in_answers.items()
                    for m in _likeness(name, own, answer, theirs)
                ]
            )
        ]
        groups = [
            SimilarGroup(answer, [each for each in closest if each.other == answer])
            for answer in self.answers
        ]

        own = {name: each - self._common for name, each in hashes.items()}
        pairs = [m for a, b in combinations(own, 2) for m in _likeness(a, own[a], b, own[b])]
        group_of: dict[str, list[Likeness]] = {}
        for share, name, other in sorted(pairs, reverse=True):
            first, second = (
                group_of.setdefault(one, [Likeness(share, one, two)])
                for one, two in ((name, other), (other, name))
            )
            if first is not second:
                first += second
                group_of |= {member.name: first for member in second}
        groups += [
            SimilarGroup("", members)
            for members in {id(each): each for each in group_of.values()}.values()
        ]
        return [
            SimilarGroup(answer, sorted(members, key=lambda each: (-each.share, each.name)))
            for answer, members in groups
            if members
        ]

    def passages(self, left: Code, right: Code, with_answer: bool) -> list[tuple[Excerpt, Excerpt]]:
        return list(_passages(left, right, self._given if with_answer else self._common))


def _likeness(name: str, left: set[int], other: str, right: set[int]) -> list[Likeness]:
    """One, if they are close."""
    shared, shorter = len(left & right), min(len(left), len(right))
    is_close = shared >= max(_LEAST_STRETCHES, _LEAST_SHARE * shorter)
    return [Likeness(shared / shorter, name, other)] if is_close else []


def _passages(
    left: Code, right: Code, left_out: Collection[int]
) -> Iterator[tuple[Excerpt, Excerpt]]:
    places: dict[int, list[Excerpt]] = {}
    for path, code in right.items():
        for hash, first, last in shellcode.stretches_of(code):
            places.setdefault(hash, []).append(Excerpt(path, first, last))

    for path, code in left.items():
        runs: list[tuple[Excerpt, Excerpt, int]] = []  # With the number of stretches in each.
        for hash, first, last in shellcode.stretches_of(code):
            if hash in left_out or hash not in places:
                continue
            # A stretch that occurs in several places goes on with the passage that it fits.
            for number, (ours, theirs, size) in list(
                enumerate(runs[-3:], len(runs) - len(runs[-3:]))
            )[::-1]:
                near = (
                    p
                    for p in places[hash][:20]
                    if p.path == theirs.path and theirs.first <= p.first <= theirs.last + _GAP
                )
                if first <= ours.last + _GAP and (place := next(near, None)):
                    runs[number] = (
                        ours._replace(last=last),
                        theirs._replace(last=max(theirs.last, place.last)),
                        size + 1,
                    )
                    break
            else:
                runs.append((Excerpt(path, first, last), places[hash][0], 1))
        yield from ((ours, theirs) for ours, theirs, size in runs if size >= _LEAST_IN_A_PASSAGE)


def _hashes(scripts: Iterable[str]) -> set[int]:
    return {stretch.hash for code in scripts for stretch in shellcode.stretches_of(code)}
