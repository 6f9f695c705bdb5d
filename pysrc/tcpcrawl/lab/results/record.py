"""All that grading found out about one submission. Points are no part of it: see marks.py."""

import json
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from tcpcrawl import __version__
from tcpcrawl.errors import CommandError
from tcpcrawl.lab import settings
from tcpcrawl.lab.outcome import Evidence, Outcome


@dataclass
class Record:
    name: str
    source: str
    participant: str  # Moodle's NAME_NUMBER, if it came from there.
    sha256: str
    seed: str
    limits: dict[str, int]
    graded_at: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    version: str = __version__
    problem: str = ""  # Why it could not be run, in whole or in part.
    forgiven: list[str] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    fingerprint: str = ""

    def as_json(self) -> bytes:
        content = {"format": settings.FORMAT, **asdict(self)}
        return json.dumps(content, indent=1, ensure_ascii=False).encode() + b"\n"


def read_record(path: Path) -> Record:
    try:
        content = json.loads(path.read_bytes())
        settings.check_format(path, content.pop("format"))
        for name, outcome in content["outcomes"].items():
            outcome["runs"] = [Evidence(**run) for run in outcome["runs"]]
            content["outcomes"][name] = Outcome(**outcome)
        return Record(**content)
    except (ValueError, TypeError, KeyError, AttributeError):
        raise CommandError(
            f"{path} is damaged; remove it, and grade that submission again"
        ) from None
