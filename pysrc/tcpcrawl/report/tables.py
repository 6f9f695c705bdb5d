"""Rows of cells, for a spreadsheet or for a terminal."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

from tcpcrawl.wording import printable


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    """Numbers stay numbers, and no text can pass for a formula or drive a terminal."""
    out = io.StringIO()
    csv.writer(out).writerows([_as_text(cell) for cell in row] for row in rows)
    return out.getvalue()


def as_columns(rows: Iterable[Sequence[object]]) -> Iterator[str]:
    texts = [["" if cell is None else printable(str(cell)) for cell in row] for row in rows]
    widths = [min(max(map(len, column)), 60) for column in zip(*texts, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in texts)


def _as_text(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    text = printable(cell)
    return f"'{text}" if text.lstrip(" ").startswith(tuple("=+-@")) else text
