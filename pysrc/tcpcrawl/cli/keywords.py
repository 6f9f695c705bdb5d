"""Keywords and their ranks, as typed after --keyword or saved in a file."""

import csv
import re
from argparse import ArgumentTypeError

from tcpcrawl.cli.start import lines_of
from tcpcrawl.cli.values import number

Ranked = list[tuple[str, float]]
_HEADING = re.compile(r"(key)?words?,(rank|weight|score)s?", re.IGNORECASE)


def typed(text: str) -> Ranked:
    return [_ranked(text, *text.split("="))]


def in_file(path: str) -> Ranked:
    found = []
    for line_number, line in lines_of(path):
        try:
            found += _in_line(line)
        except (ArgumentTypeError, csv.Error) as error:
            raise ArgumentTypeError(f"{path}, line {line_number}: {error}") from None
    if not found:
        raise ArgumentTypeError(f"{path} holds no keyword")
    return found


def _in_line(line: str) -> Ranked:
    """A spreadsheet's tab, semicolon or comma will do for the "="."""
    unquoted = re.sub(r'"[^"]*"', "", line)
    gap = next((gap for gap in "=\t;," if gap in unquoted), "=")
    (row,) = csv.reader([line], delimiter=gap, skipinitialspace=True)
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    # Excel may name its separator in a line of its own.
    if not cells or re.fullmatch("sep=.?", line) or _HEADING.fullmatch(",".join(cells)):
        return []
    phrase, _, last = " ".join(cells[0].split()).rpartition(" ")
    if phrase and len(row) == 1 and number(last) is not None:
        raise ArgumentTypeError(f"is {last} a rank? Write {phrase}={last} or {phrase} {last}=1")
    return [_ranked(line, *cells)]


def _ranked(text: str, word: str, rank: str = "1", *more: str) -> tuple[str, float]:
    if more or not word.strip() or (value := number(rank)) is None:
        raise ArgumentTypeError(f"{text!r} is not WORD=RANK, with a number as RANK")
    return " ".join(word.lower().split()), value
