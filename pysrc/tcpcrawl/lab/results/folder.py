"""What the results folder keeps: the records, the lab, and the teacher's own marks and files."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from tcpcrawl.errors import CommandError
from tcpcrawl.lab.intake import find_hand_ins
from tcpcrawl.lab.results import overrides
from tcpcrawl.lab.results.gradebooks import CanvasGradebook, Gradebook, Worksheet
from tcpcrawl.lab.results.marks import Grade, grade_of, granted_jobs
from tcpcrawl.lab.results.overrides import Override
from tcpcrawl.lab.results.record import Record, read_record
from tcpcrawl.lab.results.spreadsheet import HandMarks, HandSheet
from tcpcrawl.lab.running.job import Limits
from tcpcrawl.lab.submission import HandIn, Submission, load
from tcpcrawl.lab.teacher import Lab, read_lab, write_files

TABLE, CLASS_PAGE, SHEET = "grades.csv", "class.html", "by-hand.csv"
MOODLE_FEEDBACK = "moodle-feedback.zip"
_GIVEN = "as-given"  # The gradebooks, before they were filled in.
_OURS = ("submissions", _GIVEN, TABLE, CLASS_PAGE, MOODLE_FEEDBACK)
# In a submission's folder:
_RECORD, _FILES = "record.json", "handed-in.zip"
_PENDING = "pending"  # Its grading has begun, and has not ended.


class Results:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._lab = root / "graded-with"
        self._submissions = root / "submissions"
        self._overrides = root / "overrides.toml"
        self._assignment = root / _GIVEN / "assignment"

    def exists(self) -> bool:
        return self._lab.is_dir()

    def lab(self) -> Lab:
        if not self.exists():
            raise CommandError(f"{self.root} holds no results; 'tcpcrawl lab grade' writes them")
        return read_lab(self._lab)

    def check(self, lab: Lab, coming: Collection[str]) -> None:
        """Find now whatever would spoil the end of a long run."""
        ours = (*_OURS, Worksheet.file_name, CanvasGradebook.file_name)
        for path in (self.root / name for name in ours if not self.exists()):
            if path.exists():
                raise CommandError(f"{path} is there already, and not ours; choose another --out")
        self.sheet(lab, coming)
        self._overrides_by_name(lab, coming)

    def begin(self, lab: Lab, coming: Collection[str], gradebooks: list[Gradebook]) -> None:
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        lab.save(self._lab)
        files = {f"submissions/{name}/{_PENDING}": b"" for name in coming}
        for each in gradebooks:
            files[f"{_GIVEN}/{each.file_name}"] = each.content
            if isinstance(each, CanvasGradebook):
                files[f"{_GIVEN}/{self._assignment.name}"] = each.assignment.encode()
        write_files(self.root, files)

    def keep(self, record: Record, packed_files: bytes) -> None:
        """The record and the files of an earlier version or seed stay, for an appeal."""
        folder = self._submissions / record.name
        files = {}
        if (folder / _RECORD).exists():
            earlier = read_record(folder / _RECORD)
            if not record.participant:  # Sent again by other means.
                record.participant, record.platform = earlier.participant, earlier.platform
                record.handed_in = record.handed_in or earlier.handed_in
                record.is_late = earlier.is_late
            if (earlier.sha256, earlier.seed) != (record.sha256, record.seed):
                number = len(list(folder.glob("record*.json")))
                for path in filter(Path.exists, (folder / _RECORD, folder / _FILES)):
                    files[f"{path.stem}-{number}{path.suffix}"] = path.read_bytes()
        write_files(folder, files | {_FILES: packed_files, _RECORD: record.as_json()})
        (folder / _PENDING).unlink(missing_ok=True)

    def submission_of(self, record: Record, lab: Lab) -> Submission | None:
        """Results of format 1 have no copy, but the download may still be where it was."""
        names, copy = lab.rubric.names, self._submissions / record.name / _FILES
        if copy.exists():
            return load(HandIn(record.name, copy), names)
        with suppress(CommandError):
            hand_ins = find_hand_ins([Path(record.source)], [], names).hand_ins
            found = (load(each, names) for each in hand_ins if each.name == record.name)
            return next((each for each in found if each.sha256 == record.sha256), None)
        return None

    def override(self, submission: str, item: str, points: float, reason: str) -> Record:
        """Save it with the mark that it replaces, and return the submission's record."""
        lab = self.lab()
        grades = {grade.name: grade for grade in self.grades(lab)}
        entry = {"submission": submission, "item": item, "points": points, "reason": reason}
        override = overrides.checked(entry, grades, lab.rubric, "the override")
        grade = grades[override.submission]
        if grade.group:
            raise CommandError(f"{grade.name} gets the mark of {grade.group}; override that")
        if not grade.steps:
            raise CommandError(f"{grade.name} is not graded yet")
        before = {mark.name: mark.before for mark in grade.marks}.get(override.item, grade.total)
        override = override._replace(before=before, files=overrides.short_hash(grade.record.sha256))
        overrides.append_override(self._overrides, override)
        return grade.record

    def granted(self, lab: Lab, coming: Collection[str] = ()) -> dict[str, set[str]]:
        """For each submission, the basic jobs that the teacher has given points for."""
        by_name = self._overrides_by_name(lab, coming)
        return {name: granted_jobs(each) for name, each in by_name.items()}

    def sheet(self, lab: Lab, coming: Collection[str] = ()) -> HandSheet:
        return HandSheet(self.root / SHEET, self._names(coming), lab.rubric)

    def gradebooks(self) -> list[Gradebook]:
        """Results of format 1 have only the worksheet that was filled in."""
        given = self.root / _GIVEN
        worksheets = [folder / Worksheet.file_name for folder in (given, self.root)]
        found: list[Gradebook] = [Worksheet(p) for p in [*filter(Path.exists, worksheets)][:1]]
        if (given / CanvasGradebook.file_name).exists():
            found.append(CanvasGradebook(given / CanvasGradebook.file_name, self.assignment()))
        return found

    def assignment(self) -> str:
        """The column of Canvas's gradebook that was chosen last time."""
        return self._assignment.read_text(encoding="utf-8") if self._assignment.exists() else ""

    def grades(self, lab: Lab) -> list[Grade]:
        """One for each row of grades.csv."""
        sheet, by_hand = self.sheet(lab), self._overrides_by_name(lab)
        worksheet = next((each for each in self.gradebooks() if isinstance(each, Worksheet)), None)
        grades = {}
        for name in self._names():
            folder, grade = self._submissions / name, Grade(name, Record(name))
            if (folder / _RECORD).exists():
                record = _read_with_commands(folder / _RECORD, lab)
                date = worksheet.handed_in(record) if worksheet else None
                date = datetime.fromisoformat(record.handed_in) if record.handed_in else date
                row = sheet.rows.get(name, HandMarks({}))
                grade = grade_of(record, lab, by_hand[name], row, date)
            if (folder / _PENDING).exists():
                what = "this is its earlier mark" if grade.steps else "it has no mark"
                grade.doubts.insert(
                    0, f"grading stopped before its turn, so {what}; grade it again"
                )
            grades[name] = grade
        for member, name in sheet.groups.items():
            own = grades[member].own_record if member in grades else None
            grades[member] = replace(grades[name], name=member, own_record=own, doubts=[])
        return [grades[name] for name in sorted(grades)]

    def _overrides_by_name(
        self, lab: Lab, coming: Collection[str] = ()
    ) -> dict[str, list[Override]]:
        names = self._names(coming)
        found = overrides.read_overrides(self._overrides, names, lab.rubric)
        return {name: [each for each in found if each.submission == name] for name in names}

    def _names(self, coming: Collection[str] = ()) -> list[str]:
        paths = [*self._submissions.glob(f"*/{_RECORD}"), *self._submissions.glob(f"*/{_PENDING}")]
        return sorted({*coming, *(path.parent.name for path in paths)})


def _read_with_commands(path: Path, lab: Lab) -> Record:
    """In format 1, the command that reproduces a loss had no code."""
    record = read_record(path)
    if not record.terms:
        rubric = lab.rubric._replace(limits=Limits(**record.limits))
        lab = replace(lab, seed=record.seed, rubric=rubric)
        for outcome in (each for each in record.outcomes.values() if not each.passed):
            outcome.command = lab.command_for(outcome.blocked_by or outcome.item)
    return record
