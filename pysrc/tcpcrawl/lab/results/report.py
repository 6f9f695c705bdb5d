"""`lab report`: all that is made from what the results folder keeps."""

from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tcpcrawl.errors import CommandError
from tcpcrawl.lab.results import gradescope
from tcpcrawl.lab.results.folder import CLASS_PAGE, MOODLE_FEEDBACK, SHEET, TABLE, Results
from tcpcrawl.lab.results.gradebooks import Worksheet, moodle_feedback_zip
from tcpcrawl.lab.results.likeness import Code, Comparer, SimilarGroup
from tcpcrawl.lab.results.marks import Grade, names_of, rounded
from tcpcrawl.lab.results.pages import Pages
from tcpcrawl.lab.rubric import REMARKS, TOTALS
from tcpcrawl.lab.teacher import Files, Lab, write_files
from tcpcrawl.report.tables import as_csv
from tcpcrawl.wording import counted


class Report(NamedTuple):
    grades: list[Grade]
    groups: list[SimilarGroup]
    remarks: list[str]
    written: list[Path]


def write_report(results: Results, remarks: Collection[str] = ()) -> Report:
    lab = results.lab()
    grades, sheet = results.grades(lab), results.sheet(lab)
    if not grades:
        raise CommandError(f"nothing has been graded in {results.root} yet")
    files: Files = {}
    remarks = [*remarks, *_remarks_on(grades, results.root / SHEET)]
    remarks += [f"The column {name!r} of {SHEET} is not used." for name in sheet.unused_columns]
    on_moodle = {
        grade.name: [grade.own_record.participant]
        for grade in grades
        if grade.own_record and grade.own_record.platform == "moodle"
    }
    for gradebook in results.gradebooks():
        lines = gradebook.fill_in(grades)
        files[gradebook.file_name] = gradebook.as_csv()
        remarks += gradebook.remarks(grades, lines)
        if isinstance(gradebook, Worksheet):  # It gives the numbers of a group's members.
            for name in lines.keys() - on_moodle:
                on_moodle[name] = [f"{name}_{gradebook.number_at(line)}" for line in lines[name]]

    comparer, pages = Comparer(lab), Pages(lab, results.root)
    records = {grade.name: grade.record for grade in grades if not grade.group}
    groups = comparer.groups({name: record.fingerprint for name, record in records.items()})

    @cache
    def code_of(name: str) -> Code:
        submission = results.submission_of(records[name], lab)
        return submission.code() if submission else {}

    for_moodle: Files = {}
    for grade in (grade for grade in grades if grade.steps):
        folder, feedback = f"submissions/{grade.name}", pages.feedback(grade)
        for_moodle |= dict.fromkeys(on_moodle.get(grade.name, ()), feedback)
        if grade.own_record:
            files[f"{folder}/feedback.html"] = feedback
            files[f"{folder}/review.html"] = pages.review(grade, groups, comparer, code_of)
            files[f"{folder}/results.json"] = gradescope.results_json(grade, lab)
    files |= {TABLE: _table(grades, lab), CLASS_PAGE: pages.whole_class(grades, groups, remarks)}
    if for_moodle:
        files[MOODLE_FEEDBACK] = moodle_feedback_zip(for_moodle)
    if completed := sheet.completed():
        files[SHEET] = completed
    write_files(results.root, files)
    written = sorted(results.root / name for name in files if "/" not in name)
    return Report(grades, groups, remarks, written)


def _remarks_on(grades: list[Grade], sheet: Path) -> Iterator[str]:
    """What may hold for the whole class gets one line, not one for each student."""
    own = [grade for grade in grades if not grade.group]
    if unmarked := [grade for grade in own if grade.unmarked]:
        items = ", ".join(dict.fromkeys(name for grade in unmarked for name in grade.unmarked))
        yield (
            f"Review {counted(len(unmarked), 'submission')} with no mark yet for {items}, which "
            f"counts as 0 until you fill in {sheet}: {names_of(unmarked)}"
        )
    if undated := [grade for grade in own if grade.is_undated]:
        yield (
            f"Review {counted(len(undated), 'submission')} with no date, or with an extension, "
            f"taken to be on time until you give --worksheet or the days late in {sheet}: "
            + names_of(undated)
        )


def _table(grades: list[Grade], lab: Lab) -> bytes:
    heading = ["submission", "score", *lab.rubric.points, *TOTALS, *REMARKS]
    rows = [list(map(_row_of(grade, lab).get, heading)) for grade in grades]
    text = as_csv([heading, *rows])
    return text.encode("ascii" if text.isascii() else "utf-8-sig")  # Excel needs the mark.


def _row_of(grade: Grade, lab: Lab) -> dict[str, object]:
    """score = scaled + bonus + late + cap + override, where scaled = 100 * points / out-of."""
    row: dict[str, object] = {mark.name: mark.points for mark in grade.marks}
    if grade.steps:
        row |= {"points": grade.points, "out-of": rounded(lab.rubric.total)}
    for column in {step.column for step in grade.steps}:
        row[column] = rounded(sum(step.change for step in grade.steps if step.column == column))
    unmarked = [f"not marked yet: {', '.join(grade.unmarked)}"] * bool(grade.unmarked)
    reasons = (
        f"{override.item} from {before or 0} to {rounded(after)}: {override.reason}"
        for override, before, after in grade.changes
    )
    return row | {
        "submission": grade.name,
        "score": grade.score,
        "group": grade.group,
        "review": "; ".join(grade.doubts + unmarked),
        "reasons": "; ".join(reasons),
        "comment": grade.comment,
    }
