"""Points and a score, from a record, the rubric, by-hand.csv and the overrides."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from tcpcrawl.lab.conduct import HELPER, Finding
from tcpcrawl.lab.items.trial import BASIC_JOBS
from tcpcrawl.lab.outcome import Check, ItemOutcome, Topic, topics_of
from tcpcrawl.lab.results.overrides import CAP, WHOLE_SCORE, Override
from tcpcrawl.lab.results.record import Record
from tcpcrawl.lab.results.spreadsheet import HandMarks
from tcpcrawl.lab.teacher import Lab
from tcpcrawl.lab.wording import Phrase


class Mark(NamedTuple):
    name: str
    outcome: ItemOutcome | None  # None for a manual item.
    points: float | None  # None until a manual item is marked.
    out_of: float
    before: float | None  # The points without the override.
    override: Override | None

    @property
    def lost(self) -> float:
        return 0 if self.points is None else rounded(self.out_of - self.points)


class Step(NamedTuple):
    """One line of the sum that leads to the score."""

    column: str  # In grades.csv.
    label: Phrase
    change: float
    override: Override | None = None


@dataclass
class Grade:
    name: str
    record: Record  # Of the work that counts, which for a member of a group is another's.
    marks: list[Mark] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    is_held: bool = False
    is_undated: bool = False  # Lateness costs points, and nothing says when it came.
    comment: str = ""
    doubts: list[str] = field(default_factory=list)  # Why a person should look at it.
    own_record: Record | None = None

    @property
    def points(self) -> float:
        return rounded(sum(mark.points or 0 for mark in self.marks))

    @property
    def total(self) -> float:
        return rounded(sum(step.change for step in self.steps))

    @property
    def score(self) -> float | None:
        """Out of 100. None if it is held back, or not graded yet."""
        return None if self.is_held or not self.steps else self.total

    @property
    def unmarked(self) -> list[str]:
        return [mark.name for mark in self.marks if mark.points is None]

    @property
    def is_final(self) -> bool:
        return self.score is not None and not self.unmarked

    @property
    def group(self) -> str:
        return self.record.name * (self.record.name != self.name)

    @property
    def offences(self) -> list[Finding]:
        return [finding for finding in self.record.conduct if finding.kind != HELPER]

    @property
    def changes(self) -> list[tuple[Override, float | None, float]]:
        """Each override that counts, with the mark before it and after it."""
        changes = [(m.override, m.before, m.override.points) for m in self.marks if m.override]
        total = 0.0
        for step in self.steps:
            before, total = rounded(total), rounded(total + step.change)
            changes += [(step.override, before, total)] if step.override else []
        return changes

    def topics(self) -> list[Topic]:
        lost = {mark.name: mark.lost for mark in self.marks if mark.outcome and mark.lost}
        return topics_of((m.outcome for m in self.marks if m.outcome and m.name in lost), lost)

    def add(
        self, column: str, label: Phrase, new_total: float, override: Override | None = None
    ) -> None:
        change = rounded(rounded(max(new_total, 0)) - self.total)
        self.steps.append(Step(column, label, change, override))


def grade_of(
    record: Record,
    lab: Lab,
    overrides: Sequence[Override],
    by_hand: HandMarks,
    handed_in: datetime | None,
) -> Grade:
    """`overrides` are this submission's, the oldest first."""
    grade = Grade(record.name, record, comment=by_hand.comment, own_record=record)
    latest = {each.item: each for each in overrides}
    grade.marks = [
        _mark(name, record, lab, by_hand, latest.get(name)) for name in lab.rubric.points
    ]
    most = rounded(lab.rubric.total)
    grade.add(
        "scaled", Phrase("sum-items", points=grade.points, most=most), 100 * grade.points / most
    )
    if by_hand.bonus:
        grade.add("bonus", Phrase("sum-bonus"), grade.total + by_hand.bonus)
    _add_lateness(grade, lab, by_hand, handed_in)
    _add_cap(grade, lab, latest.get(CAP))
    for override in (each for each in overrides if each.item == WHOLE_SCORE):
        _add_override(grade, override)

    whole = latest.get(WHOLE_SCORE)
    if not whole or whole.is_stale(record.sha256):  # If not, the teacher has looked at it.
        grade.doubts += _doubts_on_the_run(record, lab)
    grade.doubts += _doubts_on_the_grading(grade, lab, overrides)
    return grade


def rounded(points: float) -> float:
    """To two decimals, and to none if it is whole."""
    points = round(points, 2)
    return int(points) if points == int(points) else points


def names_of(grades: Sequence[Grade]) -> str:
    return ", ".join(grade.name for grade in grades[:10]) + ", ..." * (len(grades) > 10)


def _mark(
    name: str, record: Record, lab: Lab, by_hand: HandMarks, override: Override | None
) -> Mark:
    out_of, outcome, earned = lab.rubric.points[name], None, by_hand.manual.get(name)
    if name in lab.rubric.items:
        untried = ItemOutcome(name, [Check(lab.wording.say("not-graded"), False)], blocked_by=name)
        outcome = record.outcomes.get(name, untried)
        earned = out_of * outcome.credit
    before = None if earned is None else rounded(earned)
    return Mark(
        name,
        outcome,
        rounded(override.points) if override else before,
        rounded(out_of),
        before,
        override,
    )


def _add_lateness(grade: Grade, lab: Lab, by_hand: HandMarks, handed_in: datetime | None) -> None:
    policy, days = lab.rubric.late, by_hand.days_late
    if not policy:
        grade.doubts += ["by-hand.csv has days late for it, but the rubric has no [late]"] * bool(
            days
        )
        return
    if days is None and handed_in:
        days = policy.days_late(handed_in)
    if days:
        penalty = min(days * policy.points_per_day, policy.most)
        grade.add("late", Phrase("sum-late", days=rounded(days)), grade.total - penalty)
    elif days is None and grade.record.is_late:
        grade.doubts.append("Canvas marks it late, with no date; put the days late in by-hand.csv")
    elif days is None:
        grade.is_undated = grade.record.platform != "canvas"


def _add_cap(grade: Grade, lab: Lab, override: Override | None) -> None:
    if override:
        label = Phrase("sum-cap", cap=rounded(override.points), reason=override.reason)
        cap = override.points if override.points < 100 else grade.total  # Bonuses stay.
        grade.add(CAP, label, min(grade.total, cap), override)
        if not override.is_stale(grade.record.sha256):
            return
    for finding in grade.offences:
        what = finding.phrase
        limit = lab.rubric.caps[finding.kind]
        if limit is None:
            grade.is_held = True
        elif limit < min(grade.total, 100):
            grade.add(CAP, Phrase("sum-cap", cap=rounded(limit), reason=what), limit)
        grade.doubts.append(lab.wording.spell(what))


def _add_override(grade: Grade, override: Override) -> None:
    """A deduction always stays. A raise that was meant for other files stays only as a floor."""
    is_stale = override.is_stale(grade.record.sha256)
    if override.before is None:
        total = override.points
    elif is_stale and override.points > override.before:
        total = max(grade.total, override.points)
    else:
        total = min(grade.total + override.points - override.before, max(grade.total, 100))
    label = Phrase("sum-override", points=rounded(override.points), reason=override.reason)
    grade.add("override", label, total, override)
    if not is_stale:
        grade.is_held = False


def _doubts_on_the_run(record: Record, lab: Lab) -> Iterator[str]:
    outcomes = record.outcomes.values()
    if record.problem:
        yield record.problem
    yield from record.versions
    if basics := [o.item for o in outcomes if o.item in BASIC_JOBS and o.runs and not o.credit]:
        causes = (check.cause for name in basics for check in record.outcomes[name].failed)
        known = {
            lab.title_of(each)
            for each in causes
            if each and each.name not in ("basic-job", "no-script")
        }
        yield f"it fails the basic job: {', '.join(basics)}" + "".join(
            f" ({each})" for each in sorted(known)
        )
    if any(check.cause and check.cause.name == "no-links" for o in outcomes for check in o.failed):
        yield "it follows no link, so its handling of links could not be judged"
    if stopped := [outcome.item for outcome in outcomes if outcome.broke_a_limit]:
        yield f"it was stopped at a limit in {', '.join(stopped)}"


def _doubts_on_the_grading(grade: Grade, lab: Lab, overrides: Sequence[Override]) -> Iterator[str]:
    record = grade.record
    if grade.is_held:
        yield "its score is held back until you override its cap or its score"
    is_current = (record.seed, record.limits) == (lab.seed, lab.rubric.limits._asdict())
    is_current &= (
        record.terms in ("", lab.digest) and record.outcomes.keys() >= lab.rubric.items.keys()
    )
    if not is_current:
        yield "it was graded with another seed, or before a change to the lab; grade it again"
    if jobs := granted_jobs(overrides) & {each.blocked_by for each in record.outcomes.values()}:
        yield f"the items behind {', '.join(sorted(jobs))} are still untried; grade it again"

    for item, override in {each.item: each for each in overrides}.items():
        mark = next((mark for mark in grade.marks if mark.name == item), None)
        what = f'the override of {item} ("{override.reason}")'
        if override.is_stale(record.sha256):
            yield f"{what} was made for other files; make it again, or delete it"
        elif mark and mark.outcome and override.before not in (None, mark.before):
            yield f"{what} replaced {override.before} points, and it now earns {mark.before}"
        elif (
            item == WHOLE_SCORE
            and override.before is None
            and (override != overrides[-1] or record.terms)
        ):
            yield f"{what} fixes the score, whatever has changed since; make it again, or delete it"


def granted_jobs(overrides: Sequence[Override]) -> set[str]:
    latest = {each.item: each for each in overrides}
    return {job for job in BASIC_JOBS if job in latest and latest[job].points}
