"""Keywords and their ranks, as typed after --keyword or saved in a file."""

import csv
import re
from argparse import ArgumentTypeError

from tcpcrawl.cli.start import lines_of

Ranked = list[tuple[str, float]]
# Excel's way to name its separator, or the names of the two columns.
_HEADING = re.compile(r"sep=.?|\W*(key)?words?\W+(rank|weight|score)s?\W*", re.IGNORECASE)


def typed(text: str) -> Ranked:
    return [_ranked(text, *text.split("=", 1))]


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


def number(text: str) -> float | None:
    """With a decimal point or comma, but not 1,000, which could be either one or a thousand."""
    digits = r"[-+]?(?:\d{1,9}(?:\.\d*|,\d{1,2})?|\.\d+)(?:[eE][-+]?\d\d?)?"
    return float(text.replace(",", ".")) if re.fullmatch(digits, text.strip()) else None


def _in_line(line: str) -> Ranked:
    """A spreadsheet's tab, semicolon or comma will do for the "="."""
    unquoted = re.sub(r'"[^"]*"', "", line)
    gap = next((gap for gap in "=\t;," if gap in unquoted), "=")
    cells = list(filter(str.strip, *csv.reader([line], delimiter=gap, skipinitialspace=True)))
    if not cells or _HEADING.fullmatch(line):
        return []
    word, *ranks = cells
    *head, last = word.split()
    if head and gap not in unquoted and number(last) is not None:
        phrase = " ".join(head)
        raise ArgumentTypeError(f"is {last} a rank? Write {phrase}={last} or {phrase} {last}=1")
    return [_ranked(line, "" if line[0] == "=" else word, gap.join(ranks) or "1")]


def _ranked(text: str, word: str, rank: str = "1") -> tuple[str, float]:
    if not word.strip() or (value := number(rank)) is None:
        raise ArgumentTypeError(f"{text!r} is not WORD=RANK, with a number as RANK")
    return " ".join(word.lower().split()), value
