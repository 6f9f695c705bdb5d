"""The teacher's own marks, in a file that grading reads and never writes."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from tcpcrawl.errors import CommandError
from tcpcrawl.lab import settings
from tcpcrawl.lab.rubric import Rubric
from tcpcrawl.store.files import write_whole
from tcpcrawl.wording import printable

WHOLE_SCORE = "score"
_HEADING = f"""\
# Marks set by hand. Of two for the same submission and item, the later counts.
# After a change here, run `tcpcrawl lab report`.
format = {settings.FORMAT}
"""


class Override(NamedTuple):
    submission: str
    item: str
    points: float
    reason: str


def read_overrides(path: Path, names: Collection[str], rubric: Rubric) -> list[Override]:
    entries = settings.read_toml(path, ["override"]).get("override", []) if path.exists() else []
    if not isinstance(entries, list):
        raise CommandError(f"{path}: each entry must start with [[override]], in two brackets")
    return [
        checked(entry, names, rubric, f"{path}: override {number}")
        for number, entry in enumerate(entries, 1)
    ]


def checked(entry: dict[str, Any], names: Collection[str], rubric: Rubric, place: str) -> Override:
    entry = settings.table(entry, Override._fields, place)
    for key in ("submission", "item", "reason"):
        if not isinstance(entry.get(key), str) or not entry[key].strip():
            raise CommandError(f"{place}: its {key} is missing")
    item = settings.known_name(entry["item"], [*rubric.items, WHOLE_SCORE], place)
    most = 100 if item == WHOLE_SCORE else rubric.items[item].points
    return Override(
        settings.known_name(entry["submission"], names, place),
        item,
        settings.number(entry.get("points"), 0, most, f"{place}: the points for {item}"),
        printable(" ".join(entry["reason"].split())),
    )


def append_override(path: Path, override: Override) -> None:
    text = settings.read_text(path) if path.exists() else _HEADING
    values = override._asdict().items()
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in values]
    write_whole(str(path), "\n".join([text.rstrip(), "", "[[override]]", *lines, ""]).encode())
