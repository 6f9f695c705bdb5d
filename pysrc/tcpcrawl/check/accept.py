"""The [[check.accept]] rules of tcpcrawl.toml: findings that an owner has chosen to live with."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple
from urllib.parse import unquote

from tcpcrawl.check.report import NOT_LINKED, Link, Referrer, Report, Verdict

_CONDITIONS = ("url", "page", "host", "status", "fragment")
_PARTS = re.compile(r"(?s)(?:https?://([^/]*))?(.*)")


class Rule(NamedTuple):
    conditions: dict[str, list[str]]  # Each must hold, by any of its patterns.
    reason: str

    def __str__(self) -> str:
        return ", ".join(f"{key} = {' or '.join(each)}" for key, each in self.conditions.items())

    def covers(self, link: Link, place: Referrer | None) -> bool:
        page, mark, fragment = link.url.partition("#")
        host = _host_and_path(page)[0]
        facts: dict[str, list[str | None]] = {
            "url": [link.url, page, _host_and_path(link.url)[1], _host_and_path(page)[1]],
            "page": [place.page, _host_and_path(place.page)[1], place.file] if place else [],
            "host": [host, re.sub(r":\d+$", "", host)],
            "status": [str(link.status or "")],
            "fragment": [fragment] if link.verdict == Verdict.MISSING_FRAGMENT and mark else [],
        }
        return all(_any_matches(each, facts[key]) for key, each in self.conditions.items())


def rules_from(tables: Any) -> list[Rule]:
    """Raises ValueError."""
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise ValueError("start each rule with [[check.accept]], in double brackets")
    return [_rule_from(table, f"rule {number}") for number, table in enumerate(tables, 1)]


def _rule_from(table: dict[str, Any], name: str) -> Rule:
    reason, conditions = table.pop("reason", None), {}
    for key, value in table.items():
        patterns = value if isinstance(value, list) else [value]
        if key not in _CONDITIONS:
            raise ValueError(f"{name} has {key}, which is not reason, {', '.join(_CONDITIONS)}")
        if not patterns or any(type(each) not in (str, int) for each in patterns):
            raise ValueError(f"in {name}, give {key} a text in quotes, a number, or a list of them")
        conditions[key] = [str(each).strip() for each in patterns]
    if not conditions:
        raise ValueError(f"{name} needs one of {', '.join(_CONDITIONS)}")
    if not isinstance(reason, str) or not reason.strip():
        raise ValueError(f'{name} needs a reason = "..."')
    return Rule(conditions, reason.strip())


def with_accepted(report: Report, rules: Sequence[Rule]) -> Report:
    """Moves what the rules cover out of the findings. A link may be accepted on some pages only."""
    used: set[int] = set()

    def reason_for(link: Link, place: Referrer | None) -> str | None:
        numbers = [number for number, rule in enumerate(rules) if rule.covers(link, place)]
        used.update(numbers)
        return rules[numbers[0]].reason if numbers else None

    links, accepted, orphans = [], [], []
    for link in report.links:
        if link.verdict == Verdict.OK:
            links.append(link)
            continue
        by_reason: dict[str | None, list[Referrer]] = {}
        for place in link.referrers:
            by_reason.setdefault(reason_for(link, place), []).append(place)
        for reason, places in (by_reason or {reason_for(link, None): []}).items():
            if reason:
                accepted.append(link._replace(referrers=places, accepted=reason, baseline=None))
            else:
                links.append(link._replace(referrers=places))
    for url in report.orphans:
        orphan = Link(url, Verdict.OK, reason=NOT_LINKED)
        if reason := reason_for(orphan, None):
            accepted.append(orphan._replace(accepted=reason))
        else:
            orphans.append(url)
    unused = [str(rule) for number, rule in enumerate(rules) if number not in used]
    return report._replace(links=links, accepted=accepted, orphans=orphans, unused_rules=unused)


def _host_and_path(url: str) -> tuple[str, str]:
    parts = _PARTS.match(url)
    assert parts
    return parts[1] or "", parts[2]


def _any_matches(patterns: list[str], texts: Iterable[str | None]) -> bool:
    """Only * is special, since ? and [ are common in URLs."""
    globs = [re.sub(r"[?[]", r"[\g<0>]", unquote(pattern)) for pattern in patterns]
    return any(fnmatchcase(unquote(text), glob) for text in texts if text for glob in globs)
