"""Points, from a record, the rubric and the overrides."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tcpcrawl.lab.items import ITEMS
from tcpcrawl.lab.outcome import Outcome
from tcpcrawl.lab.results.overrides import WHOLE_SCORE, Override
from tcpcrawl.lab.results.record import Record
from tcpcrawl.lab.teacher import Lab


class Mark(NamedTuple):
    outcome: Outcome
    points: float
    out_of: float
    hidden: bool
    reason: str  # For an override.


class Grade(NamedTuple):
    record: Record
    marks: list[Mark]
    score: float  # Out of 100.
    reason: str  # For an override of the whole score.
    doubts: list[str]  # Why a person should look at it.

    @property
    def lost(self) -> list[Mark]:
        return [mark for mark in self.marks if mark.points < mark.out_of]


def grade_of(record: Record, lab: Lab, overrides: Iterable[Override]) -> Grade:
    by_hand = {each.item: each for each in overrides if each.submission == record.name}
    marks = []
    for name, (out_of, hidden) in lab.rubric.items.items():
        outcome = record.outcomes.get(name) or Outcome(name, False, got="it was not tried")
        points, reason = by_hand[name][2:] if name in by_hand else (out_of * outcome.passed, "")
        marks.append(Mark(outcome, rounded(points), rounded(out_of), hidden, reason))
    scaled = 100 * sum(mark.points for mark in marks) / sum(mark.out_of for mark in marks)
    score, reason = by_hand[WHOLE_SCORE][2:] if WHOLE_SCORE in by_hand else (scaled, "")
    doubts = [] if reason else list(_doubts(record, lab))
    return Grade(record, marks, rounded(score), reason, doubts)


def rounded(points: float) -> float:
    """To two decimals, and to none if it is whole."""
    points = round(points, 2)
    return int(points) if points == int(points) else points


def _doubts(record: Record, lab: Lab) -> Iterator[str]:
    outcomes = record.outcomes.values()
    if record.problem:
        yield record.problem
    if basics := [o.item for o in outcomes if o.runs and not o.passed and not ITEMS[o.item].needs]:
        yield f"it fails the basic job: {', '.join(basics)}"
    if stopped := [outcome.item for outcome in outcomes if outcome.broke_a_limit]:
        yield f"it was stopped at a limit in {', '.join(stopped)}"
    is_current = (record.seed, record.limits) == (lab.seed, lab.rubric.limits._asdict())
    if not is_current or not record.outcomes.keys() >= lab.rubric.items.keys():
        yield "it was graded with another seed, other limits or fewer items; grade it again"
