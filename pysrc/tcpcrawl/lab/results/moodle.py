"""Moodle's grading worksheet, and the zip for "Upload multiple feedback files in a zip"."""

import csv
import io
import re
import unicodedata
import zipfile
from collections import UserString
from collections.abc import Iterable, Mapping
from pathlib import Path

from tcpcrawl.errors import CommandError
from tcpcrawl.lab import settings
from tcpcrawl.lab.results.marks import Grade, rounded
from tcpcrawl.report.tables import as_csv

_NEEDED = ("identifier", "grade", "maximum grade")
# Moodle's date for "never" must go back as it came, and as_csv puts a mark before a plain "-".
_NEVER = UserString("-")


def feedback_zip(pages: Mapping[str, bytes]) -> bytes:
    """`pages` is by NAME_NUMBER. Moodle finds the student by the number in a file's name."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for participant, page in pages.items():
            name, _, number = participant.rpartition("_")
            # Moodle splits at "_", and passes over names that start with "." or "~".
            name = name.replace("_", " ").lstrip(".~")
            archive.writestr(f"{name}_{number}_assignsubmission_file_feedback.html", page)
    return packed.getvalue()


class Worksheet:
    def __init__(self, path: Path) -> None:
        self._heading, *self._rows = _table_in(path)
        self._columns = {_plain(name): place for place, name in enumerate(self._heading)}
        self._by_number: dict[str, list[str]] = {}
        for row in self._rows:
            who, most = self._cell(row, "identifier"), self._cell(row, "maximum grade")
            number = re.fullmatch(r"\D*(\d+)", who)
            if not number or len(row) > len(self._heading):
                raise CommandError(
                    f"{path}: the row that starts with {row[0]!r} is not a participant's"
                )
            if not re.fullmatch(r"\d{1,5}([.,](\d\d?|\d{4,5}))?", most):
                raise CommandError(
                    f"{path}: the maximum grade of {who} is {most!r}, not like 20.00"
                )
            row += [""] * (len(self._heading) - len(row))
            self._by_number[number[1]] = row

    def fill_in(self, grades: Iterable[Grade]) -> list[str]:
        """Return the names of the submissions that have no row."""
        strangers = []
        for grade in grades:
            name, _, number = grade.record.participant.rpartition("_")
            row = self._by_number.get(number)
            # In a group assignment the number is the group's, and may be some other student's too.
            if row and _letters(self._cell(row, "full name")) in _letters(name):
                most = float(self._cell(row, "maximum grade").replace(",", "."))
                row[self._columns["grade"]] = str(rounded(grade.score * most / 100))
            else:
                strangers.append(grade.record.name)
        return strangers

    def as_csv(self) -> bytes:
        """With the byte order mark that Moodle writes too."""
        rows = ([_NEVER if cell == "-" else cell for cell in row] for row in self._rows)
        return as_csv([self._heading, *rows]).encode("utf-8-sig")

    def _cell(self, row: list[str], column: str) -> str:
        place = self._columns.get(column, len(row))
        return row[place].strip() if place < len(row) else ""


def _table_in(path: Path) -> list[list[str]]:
    """From the heading on, with whichever separator a spreadsheet has saved it."""
    text = settings.read_text(path)
    for separator in ",;\t":
        try:
            reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
            rows = [row for row in reader if "".join(row).strip()]
        except csv.Error as error:
            raise CommandError(f"{path} is not a CSV file: {error}") from None
        for place, row in enumerate(rows):
            if set(map(_plain, row)) >= set(_NEEDED):
                return rows[place:]
    raise CommandError(
        f"{path} lacks one of the columns Identifier, Grade and Maximum grade; download the "
        "grading worksheet with Moodle set to English, from an assignment graded in points"
    )


def _plain(heading: str) -> str:
    return " ".join(heading.lower().replace("_", " ").split())


def _letters(name: str) -> str:
    """Moodle drops some punctuation from a name when it makes a file's name of it."""
    return "".join(filter(str.isalpha, unicodedata.normalize("NFKD", name).casefold()))
