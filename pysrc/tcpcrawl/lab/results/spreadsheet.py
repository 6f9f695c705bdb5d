"""A CSV file as spreadsheets save it, and by-hand.csv, in which the teacher adds to the marks."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from tcpcrawl.errors import CommandError
from tcpcrawl.lab import settings
from tcpcrawl.lab.rubric import Rubric
from tcpcrawl.report.tables import as_csv
from tcpcrawl.wording import printable

_COLUMNS = ("bonus", "days late", "members", "comment")


def read_spreadsheet(path: Path) -> bytes:
    content = settings.read_bytes(path)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise CommandError(f"{path} is a workbook; save it as CSV UTF-8")
    return content


class Table:
    """From its heading on, with whichever separator. Columns are found by their plain names."""

    def __init__(
        self, path: Path, text: str, is_heading: Callable[[set[str]], object], lack: str
    ) -> None:
        self.path = path
        for self.separator in ",;\t|":
            reader = csv.reader(io.StringIO(text), delimiter=self.separator)
            try:
                rows = [(reader.line_num, row) for row in reader if "".join(row).strip()]
            except csv.Error as error:
                raise CommandError(f"{path} is not a CSV file: {error}") from None
            start = next(
                (n for n, (_, row) in enumerate(rows) if is_heading(set(map(_plain, row)))), None
            )
            if start is not None:
                break
        else:
            raise CommandError(f"{path} {lack}")
        self.above = [row for _, row in rows[:start]]
        self.heading = rows[start][1]
        self.rows: dict[int, list[str]] = {}  # By line.
        for line, row in rows[start + 1 :]:
            if "".join(row[len(self.heading) :]).strip():
                raise CommandError(f"{path}: line {line} has more cells than the heading")
            self.rows[line] = (row + [""] * len(self.heading))[: len(self.heading)]

    def column(self, name: str) -> int | None:
        return next(
            (n for n, each in enumerate(self.heading) if _plain(each) == _plain(name)), None
        )

    def cell(self, line: int, name: str) -> str:
        column = self.column(name)
        return "" if column is None else self.rows[line][column].strip()

    def as_csv(self, separator: str = ",", above: Iterable[list[str]] = ()) -> bytes:
        """The cells go back as they came. The byte order mark tells Excel that this is UTF-8."""
        out = io.StringIO()
        csv.writer(out, delimiter=separator).writerows([*above, self.heading, *self.rows.values()])
        return out.getvalue().encode("utf-8-sig")


def _plain(heading: str) -> str:
    return re.sub(r"-?\(of-[\d.,]+\)", "", settings.plain_name(heading))


def number_in(cell: str) -> float | None:
    """With a decimal point or a decimal comma."""
    text = settings.plain_name(cell).replace("\u2212", "-").replace(",", ".")
    is_number = re.fullmatch(r"[+-]?(\d{1,15}\.?\d*|\.\d+)(e[+-]\d\d)?", text, re.ASCII)
    return float(text) if is_number else None


class HandMarks(NamedTuple):
    """One row of by-hand.csv."""

    manual: dict[str, float]
    bonus: float = 0
    days_late: float | None = None
    members: tuple[str, ...] = ()
    comment: str = ""


class HandSheet:
    def __init__(self, path: Path, names: Collection[str], rubric: Rubric) -> None:
        text = settings.text_of(read_spreadsheet(path), path) if path.exists() else "submission"
        self._table = Table(
            path, text, lambda cells: "submission" in cells, "has no column named submission"
        )
        self._names, self._rubric = names, rubric
        self.rows: dict[str, HandMarks] = {}
        used = [
            _plain(each)
            for each in self._table.heading
            if _plain(each) in map(_plain, self._columns())
        ]
        if twice := next((each for each in used if used.count(each) > 1), None):
            raise CommandError(f"{path} has two columns named {twice}")
        for line in self._table.rows:
            name = self._name_at(line)
            if name in self.rows:
                raise CommandError(f"{path}: line {line} is a second row for {name}")
            self.rows[name] = self._row_at(line)
        self.groups = self._groups()

    @property
    def unused_columns(self) -> list[str]:
        known = set(map(_plain, self._columns()))
        columns = enumerate(self._table.heading)
        filled = (
            name for n, name in columns if any(row[n].strip() for row in self._table.rows.values())
        )
        return [name for name in filled if _plain(name) not in known]

    def completed(self) -> bytes | None:
        """With a row for each submission and a column for each manual item. None if it has them."""
        table = self._table
        columns = [name for name in self._columns() if table.column(name) is None]
        names = [name for name in self._names if name not in self.rows]
        table.heading += columns
        for row in table.rows.values():
            row += [""] * len(columns)
        for line, name in enumerate(names, max(table.rows, default=0) + 1):
            (as_text,) = next(csv.reader([as_csv([[name]])]))
            table.rows[line] = [as_text * (_plain(each) == "submission") for each in table.heading]
        return table.as_csv(table.separator, table.above) if columns or names else None

    def _columns(self) -> list[str]:
        manual = (f"{name} (of {item.points:g})" for name, item in self._rubric.manual.items())
        return ["submission", *manual, *_COLUMNS]

    def _name_at(self, line: int) -> str:
        """A spreadsheet shows 007 as 7, and keeps the ' that we put in front of =1+1."""
        cell = self._table.cell(line, "submission")
        same = [name for name in self._names if cell in (name, f"'{name}")]
        same = same or [name for name in self._names if name.isdigit() and name.lstrip("0") == cell]
        place = f"{self._table.path}: line {line}"
        return same[0] if len(same) == 1 else settings.known_name(cell, self._names, place)

    def _row_at(self, line: int) -> HandMarks:
        def number(column: str, least: float, most: float) -> float | None:
            cell, place = (
                self._table.cell(line, column),
                f"{self._table.path}: line {line}: {column}",
            )
            found = number_in(cell)
            return (
                settings.number(cell if found is None else found, least, most, place)
                if cell
                else None
            )

        manual = {name: number(name, 0, item.points) for name, item in self._rubric.manual.items()}
        members = map(str.strip, re.split(r"[;\n]", self._table.cell(line, "members")))
        return HandMarks(
            {name: points for name, points in manual.items() if points is not None},
            number("bonus", -100, 100) or 0,
            number("days late", 0, 1000),
            tuple(printable(member) for each in members for member in self._split(each)),
            "\n".join(map(printable, self._table.cell(line, "comment").expandtabs().split("\n"))),
        )

    def _split(self, text: str) -> list[str]:
        """A comma separates too, unless it is that of "Surname, Name"."""
        parts = [part.strip() for part in text.split(",")]
        is_list = len(parts) > 2 or all(
            part in self._names or re.search(r"[\d@]", part) for part in parts
        )
        return list(filter(None, parts if is_list else [text]))

    def _groups(self) -> dict[str, str]:
        """For each member, the submission whose mark they get."""
        path = self._table.path
        by_plain = {settings.plain_name(name): name for name in self._names}
        groups: dict[str, str] = {}
        for name, row in self.rows.items():
            for member in (by_plain.get(settings.plain_name(each), each) for each in row.members):
                if member != name and groups.setdefault(member, name) != name:
                    raise CommandError(f"{path}: {member} is in both {groups[member]} and {name}")
        for member, name in groups.items():
            if name in groups:
                raise CommandError(
                    f"{path}: {name} is a member of {groups[name]}, and has the member {member}; "
                    "list a group's members in one row, that of the work which counts"
                )
        return groups
