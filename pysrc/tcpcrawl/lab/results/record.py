"""All that grading found out about one submission. Points are no part of it: see marks.py."""

import json
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from tcpcrawl import __version__
from tcpcrawl.errors import CommandError
from tcpcrawl.lab import settings
from tcpcrawl.lab.causes import Cause
from tcpcrawl.lab.conduct import Finding
from tcpcrawl.lab.outcome import Check, Evidence, ItemOutcome


@dataclass
class Record:
    name: str
    source: str = ""
    participant: str = ""  # NAME_NUMBER on its platform.
    sha256: str = ""
    seed: str = ""
    limits: dict[str, int] = field(default_factory=dict)
    terms: str = ""  # The lab's digest.
    platform: str = ""
    handed_in: str = ""  # In ISO 8601, if the download says.
    is_late: bool = False  # By the platform's word, which may come with no date.
    graded_at: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    version: str = __version__
    problem: str = ""  # Why it could not be run, in whole or in part.
    forgiven: list[str] = field(default_factory=list)
    versions: list[str] = field(default_factory=list)  # Where one of several scripts was chosen.
    conduct: list[Finding] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
    outcomes: dict[str, ItemOutcome] = field(default_factory=dict)
    fingerprint: str = ""

    def as_json(self) -> bytes:
        content = {"format": settings.FORMAT, **asdict(self)}
        for name, outcome in self.outcomes.items():  # For people and programs that read the file.
            content["outcomes"][name] |= {"passed": outcome.passed}
        return json.dumps(content, indent=1, ensure_ascii=False).encode() + b"\n"


def read_record(path: Path) -> Record:
    try:
        content = json.loads(path.read_bytes())
        settings.check_format(path, content["format"])
        if content.pop("format") == 1:
            _from_format_1(content)
        content["conduct"] = [Finding(**each) for each in content["conduct"]]
        content["outcomes"] = {name: _outcome(each) for name, each in content["outcomes"].items()}
        return Record(**content)
    except (ValueError, TypeError, KeyError, AttributeError):
        raise CommandError(
            f"{path} is damaged; remove it, and grade that submission again"
        ) from None


def _outcome(content: dict[str, Any]) -> ItemOutcome:
    del content["passed"]
    content["runs"] = [Evidence(**run) for run in content["runs"]]
    content["checks"] = [
        Check(**each | {"cause": each["cause"] and Cause(**each["cause"])})
        for each in content["checks"]
    ]
    return ItemOutcome(**content)


def _from_format_1(content: dict[str, Any]) -> None:
    """There an item was one check, judged on its last run, and only Moodle was known."""
    content |= {"conduct": [], "platform": "moodle" * bool(content["participant"])}
    basics = {each["blocked_by"] for each in content["outcomes"].values()}
    for name, outcome in content["outcomes"].items():
        del outcome["has_bare_line_feeds"]
        basic = outcome["blocked_by"] or name * (name in basics)
        outcome["checks"] = [
            {
                "title": "",
                "passed": outcome["passed"],
                "expected": outcome.pop("expected"),
                "got": outcome.pop("got"),
                "run": len(outcome["runs"]) - 1 if outcome["runs"] else None,
                "cause": {"name": "basic-job", "detail": basic} if basic else None,
            }
        ]
