"""Moodle's grading worksheet and Canvas's gradebook: whose each row is, and its mark filled in."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from tcpcrawl.errors import CommandError
from tcpcrawl.lab import archives, settings
from tcpcrawl.lab.results.marks import Grade, names_of, rounded
from tcpcrawl.lab.results.record import Record
from tcpcrawl.lab.results.spreadsheet import Table, number_in, read_spreadsheet
from tcpcrawl.stages.decode import as_typed

# As Moodle writes a date in its English language packs.
_DATES = ("%A, %d %B %Y, %I:%M %p", "%A, %B %d, %Y, %I:%M %p", "%A, %d %B %Y, %H:%M")
_TICK = "Allow updating records that have been modified more recently in Moodle"


class Gradebook(ABC):
    platform: str
    file_name: str  # In the results folder.
    _identities: tuple[str, ...]  # The columns by which a student may be named.

    def __init__(self, path: Path, needed: set[str], lack: str) -> None:
        self.content = read_spreadsheet(path)
        text = re.sub(r"\r\n?", "\n", as_typed(self.content))
        self._table = Table(path, text, needed.issubset, lack)
        self._most: dict[int, float] = {}  # For the line of each student.
        self._column = 0

    @abstractmethod
    def _lines_of_participant(self, name: str, number: str) -> list[int]: ...

    @abstractmethod
    def _name_at(self, line: int) -> str: ...

    def lines_of(self, name: str, record: Record | None) -> list[int]:
        """By the platform's number if the download gave one, and else by a unique name."""
        if record and record.platform == self.platform:
            return self._lines_of_participant(*record.participant.rpartition("_")[::2])
        lines = [line for line in self._most if _words(name) in self._names_at(line)]
        return lines if len(lines) == 1 else []

    def fill_in(self, grades: list[Grade]) -> dict[str, list[int]]:
        """Return the lines of each grade. Those of one with no final score stay as they came."""
        lines, groups = {}, {grade.group for grade in grades}
        for grade in grades:
            lines[grade.name] = self.lines_of(grade.name, grade.own_record)
            for line in lines[grade.name] if grade.is_final else ():
                self._put(line, grade.total * self._most[line] / 100)
            if grade.steps and not lines[grade.name] and grade.name not in groups:
                grade.doubts.append(f"{self.file_name} has no row with its number and name")
        return lines

    def remarks(self, grades: list[Grade], lines: Mapping[str, list[int]]) -> Iterator[str]:
        if waiting := [each for each in grades if lines[each.name] and not each.is_final]:
            yield f"{self.file_name} gets no mark until it is final, for: {names_of(waiting)}"

    def as_csv(self) -> bytes:
        return self._table.as_csv()

    def _put(self, line: int, points: float) -> None:
        self._table.rows[line][self._column] = str(rounded(points))

    def _names_at(self, line: int) -> list[list[str]]:
        cells = [self._name_at(line), *(self._table.cell(line, each) for each in self._identities)]
        return [_words(name) for cell in cells if cell for name in (cell, cell.partition("@")[0])]


class Worksheet(Gradebook):
    platform, file_name = "moodle", "moodle-worksheet.csv"
    _identities = ("identifier", "email address", "id number", "username")

    def __init__(self, path: Path) -> None:
        super().__init__(
            path,
            {"identifier", "grade", "maximum-grade"},
            "lacks one of the columns Identifier, Grade and Maximum grade; download the grading "
            "worksheet with Moodle set to English, from an assignment graded in points "
            "(Canvas's file goes with --gradebook)",
        )
        table = self._table
        self._column = table.column("grade") or 0
        for line in table.rows:
            who, most = table.cell(line, "identifier"), table.cell(line, "maximum grade")
            if not re.fullmatch(r"\D*\d+", who):
                raise CommandError(f"{path}: line {line} is not a participant's")
            # Moodle writes no thousands separator, and up to five decimals.
            self._most[line] = number_in(most) or 0
            if self._most[line] <= 0:
                raise CommandError(
                    f"{path}: the maximum grade of {who} is {most!r}, not like 20.00"
                )

    def number_at(self, line: int) -> str:
        return re.sub(r"\D", "", self._table.cell(line, "identifier"))

    def _name_at(self, line: int) -> str:
        return self._table.cell(line, "full name")

    def _lines_of_participant(self, name: str, number: str) -> list[int]:
        """In a group assignment the number is the group's, and may be some student's too."""
        cell, name = self._table.cell, _letters(name, str.isalnum)
        if group := [
            line
            for line in self._most
            if name and _letters(cell(line, "group"), str.isalnum) == name
        ]:
            return group
        return [
            line
            for line in self._most
            if self.number_at(line) == number
            # With anonymous marking the name is "Participant", whatever the worksheet shows.
            and (
                _letters(self._name_at(line)) in _letters(name)
                or _letters(cell(line, "identifier")) == name
            )
        ]

    def handed_in(self, record: Record) -> datetime | None:
        """None too if the student has an extension, as the rubric's date does not hold then."""
        for line in self.lines_of(record.name, record)[:1]:
            cell = " ".join(self._table.cell(line, "last modified (submission)").split())
            for form in (
                _DATES if "extension" not in self._table.cell(line, "status").lower() else ()
            ):
                with suppress(ValueError):
                    return datetime.strptime(cell, form)
        return None

    def _put(self, line: int, points: float) -> None:
        super()._put(line, min(points, self._most[line]))  # Moodle passes over a higher one.

    def remarks(self, grades: list[Grade], lines: Mapping[str, list[int]]) -> Iterator[str]:
        yield from super().remarks(grades, lines)
        taken = {line for each in lines.values() for line in each}
        for line in (line for line in self._most if line not in taken):
            if self._table.cell(line, "status").lower().startswith("submitted"):
                who = self._name_at(line) or self._table.cell(line, "identifier")
                yield f"Review {who}: the worksheet says Submitted, but no such work was graded"
        yield f'When you upload {self.file_name}, tick "{_TICK}", or changed marks are skipped.'
        final = [each for each in grades if each.is_final and lines[each.name]]
        if zeros := [each.name for each in final if each.total == 0]:
            yield f"Moodle may skip a mark of 0. If it does, type it in for: {', '.join(zeros)}"
        if above := [each for each in final if each.total > 100]:
            yield f"Moodle takes nothing above the maximum grade, so that is for: {names_of(above)}"


class CanvasGradebook(Gradebook):
    platform, file_name = "canvas", "canvas-gradebook.csv"
    _identities = ("id", "sis user id", "sis login id")

    def __init__(self, path: Path, assignment: str) -> None:
        super().__init__(
            path,
            {"id", "section"},
            "lacks one of the columns ID and Section; use Export in Canvas's gradebook "
            "(Moodle's file goes with --worksheet)",
        )
        table = self._table
        # An assignment's column is headed TITLE (NUMBER).
        columns = {
            n: found
            for n, each in enumerate(table.heading)
            if (found := re.fullmatch(r"(.*) \((\d+)\)", each.strip()))
        }
        wanted = settings.plain_name(assignment)
        chosen = [
            n
            for n, found in columns.items()
            if wanted in ("", *map(settings.plain_name, (found[0], *found.groups())))
        ]
        if len(chosen) != 1:
            titles = ", ".join(found[0] for found in columns.values()) or "but it has none"
            raise CommandError(
                f"{path}: name one of its assignments with --assignment: {titles[:600]}"
            )
        self._column, self.assignment = chosen[0], columns[chosen[0]][0]

        possible = (
            row[self._column]
            for row in table.rows.values()
            if "points-possible" in map(settings.plain_name, row)
        )
        # Canvas writes two decimals, so a separator before that one marks thousands.
        most = number_in(re.sub(r"[.,\s](?=\d{3}[.,])", "", next(possible, "")))
        if not most or most < 0:
            raise CommandError(f"{path} has no Points Possible for {self.assignment}")
        self._most = {line: most for line in table.rows if table.cell(line, "id")}

    def _name_at(self, line: int) -> str:
        return " ".join(
            self._table.cell(line, each) for each in ("student", "lastname", "firstname")
        ).strip()

    def _lines_of_participant(self, name: str, number: str) -> list[int]:
        return [
            line
            for line in self._most
            if str(rounded(number_in(self._table.cell(line, "id")) or 0)) == number
        ]

    def _put(self, line: int, points: float) -> None:
        if self._table.rows[line][self._column].strip().upper() not in ("EX", "N/A"):  # Excused.
            super()._put(line, points)


def moodle_feedback_zip(pages: Mapping[str, bytes]) -> bytes:
    """`pages` is by NAME_NUMBER. Moodle finds the student by the number in a file's name."""
    files = {}
    for participant, page in pages.items():
        name, _, number = participant.rpartition("_")
        # Moodle splits at "_" and "/", and passes over names that start with "." or "~".
        name = re.sub("[_/]", " ", name).lstrip(".~")
        files[f"{name}_{number}_assignsubmission_file_feedback.html"] = page
    return archives.as_zip(files)


def _letters(name: str, is_kept: Callable[[str], bool] = str.isalpha) -> str:
    """Moodle drops some punctuation from a name when it makes a file's name of it."""
    return "".join(filter(is_kept, unicodedata.normalize("NFKD", name).casefold()))


def _words(name: str) -> list[str]:
    """The same for "Surname, Name" and name-surname."""
    words = (_letters(word, str.isalnum) for word in re.split(r"[\s,._-]+", name))
    return sorted(filter(None, words))
