"""What a check found, as plain data. Every format is made from this."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

FORMAT = 1
_LISTS_OF_LINKS = ("links", "fixed", "not_checked", "accepted")
NOT_LINKED = "nothing links to this page"


class Verdict(StrEnum):
    """The worst first."""

    BROKEN = "broken"
    MISSING_FRAGMENT = "missing-fragment"
    SOFT_404 = "soft-404"
    MOVED = "moved"
    UNVERIFIED = "unverified"
    OK = "ok"


class Referrer(NamedTuple):
    page: str
    line: int
    file: str | None = None  # If a folder was checked.
    column: int | None = None  # In characters, from 1.
    text: str | None = None

    @property
    def source(self) -> str:
        return self.file or self.page

    @property
    def place(self) -> str:
        column = f":{self.column}" if self.column else ""
        return f"{self.source}:{self.line}{column}" + (f' "{self.text}"' if self.text else "")


class Link(NamedTuple):
    url: str  # With its fragment. A malformed one stands as written.
    verdict: Verdict
    status: int | None = None
    reason: str | None = None
    moved_to: str | None = None
    baseline: str | None = None  # "new", "still there", "fixed" or "not checked".
    referrers: Sequence[Referrer] = ()
    suggestion: str | None = None  # The working URL that was likely meant.
    accepted: str | None = None  # The reason of the rule that accepts it.

    @property
    def explanation(self) -> str:
        facts = (
            self.reason,
            self.moved_to and f"now at {self.moved_to}",
            self.suggestion and f"did you mean {self.suggestion}",
            self.accepted and f"accepted: {self.accepted}",
        )
        return "; ".join(filter(None, facts)) or f"status {self.status}"


class Report(NamedTuple):
    start: str
    links: Sequence[Link]
    pages_walked: int
    pages_skipped: Mapping[str, int]  # By reason.
    links_skipped: Mapping[str, int]
    problems: Sequence[str]  # Why this check cannot pass, whatever its verdicts.
    orphans: Sequence[str] = ()
    fixed: Sequence[Link] = ()  # Findings of the baseline.
    not_checked: Sequence[Link] = ()  # Those of which this check can say nothing.
    left: Sequence[Mapping[str, str]] = ()  # Each with its "url" and "reason".
    partial: bool = False
    accepted: Sequence[Link] = ()  # Findings that a rule of tcpcrawl.toml covers.
    unused_rules: Sequence[str] = ()
    hints: Sequence[str] = ()
    # These two URL lists only serve to compare with a baseline.
    walked: Sequence[str] = ()
    unasked: Sequence[str] = ()  # Linked, and not asked for.

    @property
    def findings(self) -> list[Link]:
        return [link for link in self.links if link.verdict != Verdict.OK]

    @property
    def counts(self) -> dict[Verdict, int]:
        found = Counter(link.verdict for link in self.links)
        return {verdict: found[verdict] for verdict in Verdict if found[verdict]}

    def as_json(self, whole: bool = False) -> str:
        """Sorted, with a line for each link and nothing of the moment, so that diffs are small."""
        fields = []
        for name, value in {"format": FORMAT, **self._asdict()}.items():
            if name in ("walked", "unasked") and not whole:
                continue
            if name in _LISTS_OF_LINKS and value:
                lines = ",\n".join(
                    f"    {json.dumps(_plain(link))}" for link in getattr(self, name)
                )
                fields.append(f'  "{name}": [\n{lines}\n  ]')
            else:
                fields.append(f'  "{name}": {json.dumps(value)}')
        return "{\n" + ",\n".join(fields) + "\n}\n"

    @classmethod
    def from_json(cls, text: str) -> "Report":
        """Raises ValueError."""
        try:
            fields = json.loads(text) if text.lstrip().startswith("{") else {}
            if fields.pop("format") > FORMAT:
                raise ValueError("it was written by a newer tcpcrawl")
            for name in fields.keys() & _LISTS_OF_LINKS:
                fields[name] = list(map(_link_from, fields[name]))
            return cls(**fields | {"start": str(fields["start"])})
        except json.JSONDecodeError as error:
            raise ValueError(f"its JSON is damaged at line {error.lineno}") from None
        except (LookupError, TypeError, AttributeError, RecursionError):
            raise ValueError("it is not a report of 'tcpcrawl check --format json'") from None


def _plain(link: Link) -> dict[str, Any]:
    def stated(record: Link | Referrer) -> dict[str, Any]:
        pairs = zip(record._fields, record, strict=True)
        return {name: value for name, value in pairs if value is not None or name == "status"}

    return stated(link) | {"referrers": list(map(stated, link.referrers))}


def _link_from(fields: dict[str, Any]) -> Link:
    link = Link(**fields)
    referrers = [Referrer(**each) for each in fields["referrers"]]
    return link._replace(url=str(link.url), verdict=Verdict(link.verdict), referrers=referrers)
