"""The teacher's own marks, in a file that grading reads and never writes."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from tcpcrawl.errors import CommandError
from tcpcrawl.lab import settings
from tcpcrawl.lab.rubric import Rubric
from tcpcrawl.store.files import write_whole
from tcpcrawl.wording import printable

WHOLE_SCORE = "score"
CAP = "cap"  # In place of the rubric's hold or cap for conduct.
_HEADING = f"""\
# Marks set by hand. Of two for the same submission and item, the later counts.
# One for the score counts as a change, from `before` to `points`, and such changes add up.
# After a change here, run `tcpcrawl lab report`.
format = {settings.FORMAT}
"""


class Override(NamedTuple):
    submission: str
    item: str
    points: float
    reason: str
    before: float | None = None  # What it replaced. Without it, a score stays as it was set.
    files: str = ""  # The start of the SHA-256 of the files that the teacher had in view.

    def is_stale(self, sha256: str) -> bool:
        return self.files not in ("", short_hash(sha256))


def short_hash(sha256: str) -> str:
    return sha256[:12] or "unreadable"


def read_overrides(path: Path, names: Collection[str], rubric: Rubric) -> list[Override]:
    content = settings.read_bytes(path) if path.exists() else b""
    entries = settings.toml_of(content, path, ["override"]).get("override", [])
    if not isinstance(entries, list):
        raise CommandError(f"{path}: each entry must start with [[override]], in two brackets")
    return [
        checked(entry, names, rubric, f"{path}: override {number}")
        for number, entry in enumerate(entries, 1)
    ]


def checked(entry: dict[str, Any], names: Collection[str], rubric: Rubric, place: str) -> Override:
    entry = settings.table(entry, Override._fields, place)
    submission, item, reason = (
        settings.sentence(entry.get(key), f"{place}: its {key}")
        for key in ("submission", "item", "reason")
    )
    item = settings.known_name(item, [*rubric.points, WHOLE_SCORE, CAP], place)
    before = entry.get("before")
    return Override(
        settings.known_name(
            entry["submission"] if entry["submission"] in names else submission, names, place
        ),
        item,
        settings.number(
            entry.get("points"), 0, rubric.points.get(item, 100), f"{place}: the points for {item}"
        ),
        printable(reason),
        None if before is None else settings.number(before, 0, 10_000, f"{place}: before"),
        str(entry.get("files", "")),
    )


def append_override(path: Path, override: Override) -> None:
    text = settings.unicode_text(settings.read_bytes(path)) if path.exists() else _HEADING
    text = re.sub(r"(?im)^format *= *1\b", f"format = {settings.FORMAT}", text, count=1)
    values = override._asdict().items()
    lines = [f"{key} = {settings.as_toml(value)}" for key, value in values if value is not None]
    write_whole(str(path), "\n".join([text.rstrip(), "", "[[override]]", *lines, ""]).encode())
