"""Keywords and their ranks, as typed after --keyword or saved in a file."""

import csv
import math
import re
from argparse import ArgumentTypeError
from typing import NamedTuple

from tcpcrawl.cli.start import lines_of
from tcpcrawl.cli.values import number
from tcpcrawl.report.console import Console
from tcpcrawl.wording import counted

Ranked = list[tuple[str, float]]
_HEADING = re.compile(
    r"key ?words?:?|(key ?word|word|term|phrase)s?,(rank|weight|score)s?", re.IGNORECASE
)
# A code fence, a ruled line, or the line in which Excel names its separator.
_DECORATION = re.compile(r"(```|~~~).*|[-=_*+|:\s]{3,}[,;]*|sep=.?")
_TOTAL = re.compile(r"(grand |sub-?)?totals?:?|sum:?")


def typed(text: str) -> Ranked:
    return [_ranked(text, *text.split("="))]


def in_file(path: str) -> Ranked:
    """A row that may be no keyword is passed over or taken, but either way it is named."""
    try:
        rows = [row for row in map(_Row.of, lines_of(path)) if row.cells]
    except csv.Error as error:
        raise ArgumentTypeError(f"{path}: {error}") from None
    found: Ranked = []
    unranked: list[_Row] = []
    title = _title_of(rows)
    for row in title:
        _remark(path, row, "is passed over, as a title")
    for row in rows[len(title) :]:
        if row.is_heading:
            continue
        try:
            word, rank = row.keyword()
        except ArgumentTypeError as error:
            raise ArgumentTypeError(f"{path}, line {row.number}: {error}") from None
        if found and row.has_rank and _TOTAL.fullmatch(word):
            if math.isclose(rank, sum(each for _, each in found)):
                _remark(path, row, "is passed over, as the sum of the ranks")
                continue
            _remark(path, row, "is taken as a keyword; delete it if it is a total")
        found.append((word, rank))
        unranked += [] if row.has_rank else [row]
    if not found:
        raise ArgumentTypeError(f"{path} holds no keyword")
    if 0 < len(unranked) < len(found):
        others = f", as with {counted(len(unranked) - 1, 'later line')}" if unranked[1:] else ""
        fate = f"is taken as a keyword of rank 1{others}; put # before a title or a note"
        _remark(path, unranked[0], fate)
    return found


class _Row(NamedTuple):
    number: int
    line: str
    cells: list[str]  # Without the empty ones at the end.

    @classmethod
    def of(cls, numbered: tuple[int, str]) -> "_Row":
        """A spreadsheet's tab, semicolon or comma will do for the "=", or a table's bars."""
        line = numbered[1]
        if _DECORATION.fullmatch(line):
            return cls(*numbered, [])
        unquoted = re.sub(r'"[^"]*"', "", line)
        gap = next((gap for gap in "=\t;," if gap in unquoted), "=")
        if line.startswith("|"):
            gap, line = "|", line[1:]
        (fields,) = csv.reader([line], delimiter=gap, skipinitialspace=True)
        cells = [cell.strip() for cell in fields]
        while cells and not cells[-1]:
            cells.pop()
        return cls(*numbered, cells)

    @property
    def is_heading(self) -> bool:
        return bool(_HEADING.fullmatch(",".join(self.cells)))

    @property
    def has_rank(self) -> bool:
        return len(self.cells) == 2 and number(self.cells[1]) is not None

    def keyword(self) -> tuple[str, float]:
        phrase, _, last = " ".join(self.cells[0].split()).rpartition(" ")
        if phrase and self.line.strip('"') == self.cells[0] and number(last) is not None:
            raise ArgumentTypeError(f"is {last} a rank? Write {phrase}={last} or {phrase} {last}=1")
        return _ranked(self.line, *self.cells)


def _title_of(rows: list[_Row]) -> list[_Row]:
    """The rows above a heading of two columns, unless one of them has a rank."""
    for index, row in enumerate(rows):
        if row.is_heading and len(row.cells) == 2:
            return rows[:index]
        if row.has_rank:
            break
    return []


def _remark(path: str, row: _Row, fate: str) -> None:
    Console().aside(f"{path}, line {row.number}: {row.cells[0][:60]!r} {fate}.")


def _ranked(text: str, word: str, rank: str = "1", *more: str) -> tuple[str, float]:
    if more or not word.strip() or (value := number(rank)) is None:
        raise ArgumentTypeError(f"{text!r} is not WORD=RANK, with a number as RANK")
    return " ".join(word.lower().split()), value
