"""Which items count and for how much, under which names and limits, and what lateness costs."""

import math
import re
from collections.abc import Collection
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from tcpcrawl.errors import CommandError
from tcpcrawl.lab import settings
from tcpcrawl.lab.running.job import Limits
from tcpcrawl.lab.settings import as_toml
from tcpcrawl.lab.wording import OPTIONS, OUR_NAMES

BUILT_IN = Path(__file__).with_name("rubric.toml")
OFFENCES = ("other-language", "http-tool")
# The columns of grades.csv that follow the items.
TOTALS = ("points", "out-of", "scaled", "bonus", "late", "cap", "override")
REMARKS = ("group", "review", "reasons", "comment")
_TAKEN = ("submission", "score", "members", "days-late", *TOTALS, *REMARKS)
_LEAST = Limits(seconds=1, memory_mb=32, processes=16, disk_mb=1, output_mb=1)
_MOST = Limits(seconds=600, memory_mb=16_000, processes=2000, disk_mb=2000, output_mb=1000)


class Weight(NamedTuple):
    points: float
    hidden: bool = False
    bonus: bool = False  # Its points come on top of the total.


class ManualItem(NamedTuple):
    points: float
    rule: str


class LatePolicy(NamedTuple):
    due: datetime
    points_per_day: float
    most: float
    grace_minutes: float

    def days_late(self, handed_in: datetime) -> int:
        """A day that has begun counts. A time with no zone is in the zone of `due`."""
        due = self.due if self.due.tzinfo or not handed_in.tzinfo else self.due.astimezone()
        late = handed_in.replace(tzinfo=handed_in.tzinfo or due.tzinfo) - due
        is_late = late >= timedelta(minutes=self.grace_minutes + 1)  # 23:59 lasts a minute.
        return math.ceil(late / timedelta(days=1)) if is_late else 0


class Rubric(NamedTuple):
    items: dict[str, Weight]
    manual: dict[str, ManualItem]
    limits: Limits
    names: dict[str, str]  # The lab's name for each of ours.
    results: list[str]  # Files that the programs may leave, besides those that we know.
    caps: dict[str, float | None]  # For each offence. None holds the mark back.
    late: LatePolicy | None

    @property
    def points(self) -> dict[str, float]:
        automatic = {name: weight.points for name, weight in self.items.items()}
        return automatic | {name: item.points for name, item in self.manual.items()}

    @property
    def total(self) -> float:
        bonuses = sum(weight.points for weight in self.items.values() if weight.bonus)
        return sum(self.points.values()) - bonuses

    @property
    def public(self) -> list[str]:
        return [name for name, weight in self.items.items() if not weight.hidden]

    def for_students(self) -> str:
        lines = ["# The limits for each run, and the items that `tcpcrawl lab check .` tries."]
        lines += [f"format = {settings.FORMAT}", f"results = {as_toml(self.results)}"]
        tables = {
            "limits": self.limits._asdict(),
            "names": {ours: own for ours, own in self.names.items() if own != ours},
            "items": {name: f"{{ points = {self.items[name].points} }}" for name in self.public},
        }
        for heading, table in tables.items():
            lines += ["", f"[{heading}]"] * bool(table)
            for key, value in table.items():
                lines.append(f"{as_key(key)} = {as_toml(value) if heading == 'names' else value}")
        return "\n".join([*lines, ""])


def as_key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else as_toml(name)


def check_item_name(name: str, taken: Collection[str], place: object) -> None:
    if not re.fullmatch(r"\w[\w-]{0,39}", name):
        raise CommandError(f"{place}: an item's name has up to 40 letters, digits and hyphens")
    if settings.plain_name(name) in map(settings.plain_name, (*_TAKEN, *taken)):
        raise CommandError(f"{place}: the name {name} is taken; choose another")


def rubric_of(content: bytes, path: Path, known_items: Collection[str]) -> Rubric:
    keys = ("items", "manual", "limits", "names", "results", "conduct", "late")
    given = settings.toml_of(content, path, keys)

    def table(name: str, keys: Collection[str] | None) -> dict[str, Any]:
        return settings.table(given.get(name, {}), keys, f"{path}: [{name}]")

    limits = table("limits", Limits._fields)
    for name, value in limits.items():
        bounds = getattr(_LEAST, name), getattr(_MOST, name)
        limits[name] = round(settings.number(value, *bounds, f"{path}: {name}"))
    items = {
        name: _weight(value, f"{path}: {name}")
        for name, value in table("items", known_items).items()
    }
    manual: dict[str, ManualItem] = {}
    for name, value in table("manual", None).items():
        check_item_name(name, [*known_items, *manual], f"{path}: [manual]")
        manual[name] = _manual_item(value, f"{path}: {name}")
    conduct = table("conduct", OFFENCES)
    return Rubric(
        items,
        manual,
        Limits(**limits),
        _names(dict(settings.flattened(table("names", None))), f"{path}: [names]"),
        settings.strings(given.get("results", []), f"{path}: results"),
        {name: _cap(conduct.get(name, "hold"), f"{path}: {name}") for name in OFFENCES},
        _late(table("late", LatePolicy._fields), f"{path}: [late]") if "late" in given else None,
    )


def _weight(value: object, place: str) -> Weight:
    given = settings.table(value, Weight._fields, place)
    return Weight(
        settings.number(given.get("points"), 0, 1000, f"{place}: points"),
        *(settings.flag(given.get(key, False), f"{place}: {key}") for key in ("hidden", "bonus")),
    )


def _manual_item(value: object, place: str) -> ManualItem:
    given = settings.table(value, ManualItem._fields, place)
    return ManualItem(
        settings.number(given.get("points"), 0, 1000, f"{place}: points"),
        settings.sentence(given.get("rule"), f"{place}: its rule"),
    )


def _names(given: dict[str, Any], place: str) -> dict[str, str]:
    names = {name: name for name in OUR_NAMES} | settings.table(given, OUR_NAMES, place)
    for ours, own in names.items():
        dashes = "-{0,2}" if ours in OPTIONS else ""
        if not isinstance(own, str) or not re.fullmatch(dashes + r"\w[\w.-]{0,59}", own):
            raise CommandError(f"{place}: {ours} must be one word in quotes, not {own!r}")
        others = [name for pair in names.items() if pair[0] != ours for name in pair]
        if own != ours and own in (*others, "site", "handout.md", "lab.toml", "wording.toml"):
            raise CommandError(f"{place}: {ours} cannot be called {own}, as something else is")
    return names


def _cap(value: object, place: str) -> float | None:
    if str(value).lower() == "hold":
        return None
    return settings.number(value, 0, 100, f'{place}, unless it is "hold",')


def _late(given: dict[str, Any], place: str) -> LatePolicy:
    due = given.get("due")
    if not isinstance(due, date):
        raise CommandError(f"{place}: due must read like 2027-03-01 23:59:00, without quotes")
    return LatePolicy(
        due if isinstance(due, datetime) else datetime.combine(due, time(23, 59)),
        settings.number(given.get("points_per_day"), 0, 100, f"{place}: points_per_day"),
        settings.number(given.get("most", 100), 0, 100, f"{place}: most"),
        settings.number(given.get("grace_minutes", 0), 0, 100_000, f"{place}: grace_minutes"),
    )
