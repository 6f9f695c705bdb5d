"""--fail-on: which findings make a check fail."""

import re
from argparse import ArgumentTypeError
from typing import NamedTuple

from tcpcrawl.check.baseline import NEW
from tcpcrawl.check.report import Link, Report, Verdict
from tcpcrawl.wording import counted

ORPHAN = "orphan"
_USUAL = frozenset((Verdict.BROKEN, Verdict.MISSING_FRAGMENT))
_KINDS = (*(verdict.value for verdict in Verdict if verdict != Verdict.OK), ORPHAN)


class Gate(NamedTuple):
    kinds: frozenset[str] = _USUAL
    only_new: bool = False

    def fails(self, link: Link) -> bool:
        return link.verdict in self.kinds and (link.baseline == NEW or not self.only_new)

    def objections(self, report: Report) -> list[str]:
        failing = report._replace(links=list(filter(self.fails, report.findings))).counts
        new = "new " if self.only_new else ""
        found = [counted(number, f"{new}{verdict} link") for verdict, number in failing.items()]
        if ORPHAN in self.kinds and report.orphans:
            found.append(counted(len(report.orphans), ORPHAN))
        if report.problems and self != Gate():
            return [*found, "too little was seen, whatever --fail-on says", *report.problems]
        return [*found, *report.problems]


def gate_from(typed: str) -> Gate:
    words = set(re.findall(r"[^,\s]+", typed.lower()))
    if not words or not words <= {*_KINDS, NEW, "none"}:
        raise ArgumentTypeError(f"{typed!r} is not a list of {', '.join(_KINDS)}, new or none")
    return Gate(frozenset(words - {NEW}) or _USUAL, NEW in words)
