"""Which items count, for how many points, and within which limits."""

from pathlib import Path
from typing import NamedTuple

from tcpcrawl.errors import CommandError
from tcpcrawl.lab import settings
from tcpcrawl.lab.items import ITEMS
from tcpcrawl.lab.running.job import Limits

BUILT_IN = Path(__file__).with_name("rubric.toml")
_LEAST = Limits(seconds=1, memory_mb=32, processes=16, disk_mb=1, output_mb=1)
_MOST = Limits(seconds=600, memory_mb=16_000, processes=2000, disk_mb=2000, output_mb=1000)


class Weight(NamedTuple):
    points: float
    hidden: bool


class Rubric(NamedTuple):
    items: dict[str, Weight]
    limits: Limits

    @property
    def total(self) -> float:
        return sum(weight.points for weight in self.items.values())

    @property
    def public(self) -> list[str]:
        return [name for name, weight in self.items.items() if not weight.hidden]

    def for_students(self) -> str:
        lines = ["# The limits for each run, and the items that `tcpcrawl lab check .` tries."]
        lines += [f"format = {settings.FORMAT}", "", "[limits]"]
        lines += [f"{name} = {value}" for name, value in self.limits._asdict().items()]
        lines += ["", "[items]"]
        lines += [f"{name} = {{ points = {self.items[name].points} }}" for name in self.public]
        return "\n".join([*lines, ""])


def read_rubric(path: Path) -> Rubric:
    content = settings.read_toml(path, ("items", "limits"))
    items = settings.table(content.get("items", {}), ITEMS, f"{path}: [items]")
    limits = settings.table(content.get("limits", {}), Limits._fields, f"{path}: [limits]")
    for name, value in limits.items():
        bounds = getattr(_LEAST, name), getattr(_MOST, name)
        limits[name] = round(settings.number(value, *bounds, f"{path}: {name}"))
    weights = {name: _weight(value, f"{path}: {name}") for name, value in items.items()}
    return Rubric(weights, Limits(**limits))


def _weight(value: object, place: str) -> Weight:
    given = settings.table(value, Weight._fields, place)
    if not isinstance(given.get("hidden", False), bool):
        raise CommandError(f"{place}: hidden must be true or false, without quotes")
    points = settings.number(given.get("points"), 0, 1000, f"{place}: points")
    return Weight(points, given.get("hidden", False))
