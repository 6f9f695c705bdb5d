"""The results folder. The records, the overrides and the lab are kept; the rest is made of them."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from tcpcrawl.errors import CommandError
from tcpcrawl.lab.results import gradescope, moodle, overrides, pages
from tcpcrawl.lab.results.likeness import Likeness, close_pairs
from tcpcrawl.lab.results.marks import Grade, grade_of
from tcpcrawl.lab.results.record import Record, read_record
from tcpcrawl.lab.teacher import Lab, read_lab
from tcpcrawl.report.tables import as_csv
from tcpcrawl.shell import open_shell
from tcpcrawl.store.files import write_whole


class Summary(NamedTuple):
    grades: list[Grade]
    pairs: list[Likeness]
    not_in_worksheet: list[str]
    written: list[Path]


class Results:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._lab = root / "graded-with"
        self._submissions = root / "submissions"
        self._overrides = root / "overrides.toml"
        self._table = root / "grades.csv"
        self._page = root / "class.html"
        self._worksheet = root / "moodle-worksheet.csv"
        self._feedback = root / "moodle-feedback.zip"

    def exists(self) -> bool:
        return self._lab.is_dir()

    def lab(self) -> Lab:
        if not self.exists():
            raise CommandError(f"{self.root} holds no results; 'tcpcrawl lab grade' writes them")
        return read_lab(self._lab)

    def begin(self, lab: Lab, coming: Collection[str]) -> None:
        """Find now whatever would spoil the end of a long run."""
        ours = (self._submissions, self._table, self._page, self._worksheet, self._feedback)
        for path in ours if not self.exists() else ():
            if path.exists():
                raise CommandError(f"{path} is there already, and not ours; choose another --out")
        overrides.read_overrides(self._overrides, [*self._names(), *coming], lab.rubric)
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        lab.save(self._lab)

    def keep(self, record: Record) -> None:
        """The record of other files, or of another seed, stays beside it for an appeal."""
        path = self._submissions / record.name / "record.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists():
            earlier = read_record(path)
            record.participant = record.participant or earlier.participant  # Resent by other means.
            if (earlier.sha256, earlier.seed) != (record.sha256, record.seed):
                number = len(list(path.parent.glob("record*.json")))
                write_whole(str(path.with_stem(f"record-{number}")), path.read_bytes())
        write_whole(str(path), record.as_json())

    def override(self, submission: str, item: str, points: float, reason: str) -> str:
        """Return the name of the submission, as it is spelled here."""
        rubric, names = self.lab().rubric, self._names()
        overrides.read_overrides(self._overrides, names, rubric)
        entry = overrides.Override(submission, item, points, reason)._asdict()
        override = overrides.checked(entry, names, rubric, "the override")
        overrides.append_override(self._overrides, override)
        return override.submission

    def report(self, worksheet: moodle.Worksheet | None = None) -> Summary:
        lab, names = self.lab(), self._names()
        if not names:
            raise CommandError(f"nothing has been graded in {self.root} yet")
        by_hand = overrides.read_overrides(self._overrides, names, lab.rubric)
        records = (read_record(self._submissions / name / "record.json") for name in names)
        grades = [grade_of(record, lab, by_hand) for record in records]
        pairs = close_pairs({each.record.name: each.record.fingerprint for each in grades})
        files = dict(self._files(grades, pairs))

        if not worksheet and self._worksheet.exists():
            worksheet = moodle.Worksheet(self._worksheet)
        strangers = worksheet.fill_in(grades) if worksheet else []
        if worksheet:
            files[self._worksheet] = worksheet.as_csv()
        with open_shell(str(self.root)) as shell:
            for path, content in files.items():
                os.replace(shell.scratch_file(content), path)
        return Summary(grades, pairs, strangers, [p for p in files if p.parent == self.root])

    def _files(self, grades: list[Grade], pairs: list[Likeness]) -> Iterator[tuple[Path, bytes]]:
        rows = [[each.record.name, each.score, *(m.points for m in each.marks)] for each in grades]
        heading = ["submission", "score", *(mark.outcome.item for mark in grades[0].marks)]
        yield self._table, as_csv([heading, *rows]).encode()
        yield self._page, pages.class_page(grades, pairs)
        for_moodle = {}
        for grade in grades:
            folder, page = self._submissions / grade.record.name, pages.feedback_page(grade)
            yield folder / "feedback.html", page
            yield folder / "results.json", gradescope.results_json(grade)
            if grade.record.participant:
                for_moodle[grade.record.participant] = page
        if for_moodle:
            yield self._feedback, moodle.feedback_zip(for_moodle)

    def _names(self) -> list[str]:
        return sorted(path.parent.name for path in self._submissions.glob("*/record.json"))
