"""How one item went, with the evidence for it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from tcpcrawl.lab.causes import Cause

# The share of an item's points that needs every check. Careful teachers take more for the first
# slip in an item than its part of the item.
FOR_ALL_RIGHT = 0.2


@dataclass
class Evidence:
    """One run of a program."""

    call: str
    status: int | None
    output: str
    requests: list[str]
    given: dict[str, str]  # The site or the prepared files. Kept only where a check failed.


@dataclass
class Check:
    """One part of an item."""

    title: str
    passed: bool
    weight: float = 1
    expected: str = ""
    got: str = ""
    run: int | None = None  # Its place in the outcome's runs.
    cause: Cause | None = None


@dataclass
class ItemOutcome:
    item: str
    checks: list[Check]
    command: str = ""  # Reproduces a loss.
    blocked_by: str = ""  # It was not tried, since this basic job does not work at all.
    depends_on_timing: bool = False
    was_run_alone: bool = False
    broke_a_limit: bool = False
    runs: list[Evidence] = field(default_factory=list)

    @property
    def failed(self) -> list[Check]:
        return [check for check in self.checks if not check.passed]

    @property
    def passed(self) -> bool:
        return not self.failed

    @property
    def credit(self) -> float:
        """Its share of the item's points."""
        passed = [check for check in self.checks if check.passed]
        return sum(map(self.share_of, passed)) if self.failed else 1

    def share_of(self, check: Check) -> float:
        return (1 - FOR_ALL_RIGHT) * check.weight / _weight_of(self.checks)

    def evidence(self, check: Check) -> Evidence | None:
        return None if check.run is None else self.runs[check.run]


class Loss(NamedTuple):
    outcome: ItemOutcome
    checks: list[Check]
    points: float


class Topic(NamedTuple):
    """A cause and all that it has cost, or one item whose cause is not known."""

    causes: list[Cause]  # The same slip, on each line where it was found.
    losses: list[Loss]

    @property
    def points(self) -> float:
        return sum(loss.points for loss in self.losses)


def topics_of(outcomes: Iterable[ItemOutcome], lost: Mapping[str, float]) -> list[Topic]:
    """Causes first, and the dearest first. The points add up to those that were `lost`."""
    topics: dict[tuple[str, str], Topic] = {}
    for outcome in outcomes:
        by_topic: dict[tuple[str, str], list[Check]] = {}
        for check in outcome.failed:
            key = (check.cause.name, check.cause.detail) if check.cause else ("", outcome.item)
            by_topic.setdefault(key, []).append(check)
        points, weight = lost[outcome.item], _weight_of(outcome.failed)
        for key, checks in by_topic.items():
            share = round(points * _weight_of(checks) / weight, 2)
            points, weight = points - share, weight - _weight_of(checks)
            topic = topics.setdefault(key, Topic([], []))
            topic.losses.append(Loss(outcome, checks, share))
            for check in checks:
                if check.cause and check.cause not in topic.causes:
                    topic.causes.append(check.cause)
    return sorted(topics.values(), key=lambda topic: (not topic.causes, -topic.points))


def _weight_of(checks: Iterable[Check]) -> float:
    return sum(check.weight for check in checks)
