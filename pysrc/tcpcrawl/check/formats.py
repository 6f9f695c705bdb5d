"""A report as text, JSON, CSV, JUnit XML, GitHub's annotations, Markdown or one HTML page."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from tcpcrawl.check.causes import Cause, causes_in, targets_of
from tcpcrawl.check.gate import ORPHAN, Gate
from tcpcrawl.check.report import NOT_LINKED, Link, Referrer, Report, Verdict
from tcpcrawl.wording import counted, percent_escaped, printable

_FEW = 3  # Places of one target, where not all are listed.
_TOP_CAUSES = 5
_LONGEST_COMMENT = 60_000  # GitHub takes 65,536 characters.
_BY_ENDING = {
    ".html": "html",
    ".htm": "html",
    ".json": "json",
    ".csv": "csv",
    ".xml": "junit",
    ".md": "markdown",
}


class View(NamedTuple):
    gate: Gate
    all_places: bool = False


def format_for(path: str | None) -> str:
    return _BY_ENDING.get(os.path.splitext(path or "")[1].lower(), "text")


def summary(report: Report) -> Iterator[str]:
    if report.partial:
        yield "This report is partial: the walk was cut short."
    verdicts = ", ".join(f"{number:,} {verdict}" for verdict, number in report.counts.items())
    yield f"Checked {counted(len(report.links), 'link')}{verdicts and f': {verdicts}'}."
    findings = report.findings
    if places := [place for link in findings for place in link.referrers]:
        yield (
            f"Not ok: {counted(len(findings), 'link')} to "
            f"{counted(len(targets_of(findings, Gate())), 'target')}, in "
            f"{counted(len(places), 'place')} on {counted(len({p.page for p in places}), 'page')}."
        )
    yield f"Walked {counted(report.pages_walked, 'page')}; skipped {_tally(report.pages_skipped)}."
    if report.links_skipped:
        yield f"Links left unchecked: {_tally(report.links_skipped)}."
    if changes := Counter(link.baseline for link in _all_findings(report) if link.baseline):
        yield f"Against the baseline: {', '.join(f'{n:,} {how}' for how, n in changes.items())}."
    if report.accepted:
        yield f"Accepted by a rule: {counted(len({link.url for link in report.accepted}), 'link')}."
    yield from (f"This rule accepted nothing: {rule}" for rule in report.unused_rules)
    yield from report.hints


def _tally(by_reason: Mapping[str, int]) -> str:
    reasons = ", ".join(f"{number:,} {reason}" for reason, number in by_reason.items())
    return f"{sum(by_reason.values()):,}{reasons and f' ({reasons})'}"


def _all_findings(report: Report) -> list[Link]:
    return [*report.findings, *report.fixed, *report.not_checked]


def _headline(link: Link) -> str:
    change = f" [{link.baseline}]" if link.baseline else ""
    return f"{link.verdict} {link.url} ({link.explanation}){change}"


def _lines(lines: Iterable[str]) -> str:
    return "".join(f"{printable(line)}\n" for line in lines)


def _more(number: int, noun: str) -> list[str]:
    return [f"and {counted(number, f'more {noun}')}"] if number > 0 else []


def _some_places(link: Link, most: int = _FEW) -> list[str]:
    shown = [each.place for each in link.referrers[:most]]
    return shown + _more(len(link.referrers) - most, "place")


def _as_text(report: Report, view: View) -> str:
    """The worst comes last, next to the summary."""
    lines = [f"skipped {each['url']} ({each['reason']})" for each in report.left]
    earlier = (*report.fixed, *report.not_checked)
    lines += (f"{link.baseline} {link.url} (was {link.verdict})" for link in earlier)
    lines += (f"{ORPHAN} {url} ({NOT_LINKED})" for url in report.orphans)
    shown = _worth_showing(report.links) if report.pages_walked else report.links
    targets = targets_of([*shown, *(report.accepted if view.all_places else ())], view.gate)
    for link, _ in reversed(targets):
        places = _some_places(link, len(link.referrers) if view.all_places else _FEW)
        lines += [_headline(link), *(f"    {place}" for place in places)]
    if len(targets) > _TOP_CAUSES and (causes := causes_in(report, view.gate)[:_TOP_CAUSES]):
        lines += ["", "Fix first:"]
        lines += (f"{n}. {c.verdict} {c.title} ({c.size})" for n, c in enumerate(causes, 1))
    return _lines([*lines, *[""] * bool(lines), *summary(report)])


def _worth_showing(links: Iterable[Link]) -> list[Link]:
    """The referrers of an ok link are known only if the user asked for them."""
    return [link for link in links if link.verdict != Verdict.OK or link.referrers]


def _as_csv(report: Report, view: View) -> str:
    from tcpcrawl.report.tables import as_csv

    columns = (*Link._fields[:6], *Referrer._fields, "suggestion", "accepted")
    rows = [
        link._asdict() | place
        for link in (*report.links, *report.fixed, *report.not_checked, *report.accepted)
        for place in [each._asdict() for each in link.referrers] or [{}]
    ]
    rows += ({"url": url, "verdict": ORPHAN, "reason": NOT_LINKED} for url in report.orphans)
    table: list[Iterable[object]] = [columns, *(map(row.get, columns) for row in rows)]
    return as_csv([printable(c) if isinstance(c, str) else c for c in row] for row in table)


def _as_junit(report: Report, view: View) -> str:
    """A test for each link. A finding that does not fail the check is a skipped one."""
    from xml.etree.ElementTree import Element, SubElement, indent, tostring

    def add(group: str, name: str, outcome: str = "", message: str = "", text: str = "") -> None:
        case = SubElement(suite, "testcase", classname=group, name=printable(name))
        if outcome:
            SubElement(case, outcome, message=printable(message)).text = text

    gate, root = view.gate, Element("testsuites")
    suite = SubElement(root, "testsuite", name=f"tcpcrawl check {report.start}")
    for link in report.links:
        outcome = "failure" if gate.fails(link) else "skipped" * (link.verdict != Verdict.OK)
        add("links", link.url, outcome, _headline(link), _lines(r.place for r in link.referrers))
    for link in report.accepted:
        add("accepted", link.url, "skipped", _headline(link))
    for url in report.orphans:
        add("orphans", url, "failure" if ORPHAN in gate.kinds else "skipped", NOT_LINKED)
    for problem in report.problems:
        add("walk", problem, "error", problem)
    suite.set("tests", str(len(suite)))
    for name, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(name, str(len(suite.findall(f"*/{tag}"))))
    indent(root)
    xml = tostring(root, "unicode", xml_declaration=True)
    return re.sub("[\ufffe\uffff]", percent_escaped, xml) + "\n"  # XML has no such characters.


def _as_github(report: Report, view: View) -> str:
    """Workflow commands, which show in a pull request at the file and line.

    GitHub shows only the first ten of a level, so each target gets one before any gets a second.
    """

    def command(level: str, message: str, **properties: object) -> str:
        listed = ",".join(
            f"{name}={re.sub('[%:,]', percent_escaped, printable(str(value)))}"
            for name, value in properties.items()
        )
        return f"::{level} {listed}::{printable(message).replace('%', '%25')}"

    def note(link: Link, number: int) -> str:
        level, message = "error" if view.gate.fails(link) else "warning", _headline(link)
        if not link.referrers:
            return command(level, message, title=link.verdict)
        at, count = link.referrers[number], len(link.referrers)
        message += f", one of {count:,} places" if count > 1 else ""
        if not at.file:
            return command(level, f"{message} at {at.place}", title=link.verdict)
        return command(
            level, message, file=at.file, line=at.line, col=at.column, title=link.verdict
        )

    links = [target.link for target in targets_of(report.findings, view.gate)]
    lines = [command("error", problem, title="check") for problem in report.problems]
    lines += (note(link, 0) for link in links)
    level = "error" if ORPHAN in view.gate.kinds else "warning"
    lines += (command(level, f"{url}: {NOT_LINKED}", title=ORPHAN) for url in report.orphans)
    for link in links:
        further = range(len(link.referrers))[1 : None if view.all_places else _FEW]
        lines += (note(link, number) for number in further)
    return _lines(lines)


def _as_markdown(report: Report, view: View) -> str:
    """For a pull request's comment. Text from the site is code, so it cannot link or mention."""
    objections = view.gate.objections(report)
    lines = [f"## Link check {'failed' if objections else 'passed'}", ""]
    lines += ["```text", *(line[:500] for line in [*objections, *summary(report)][:50]), "```"]
    causes, room = causes_in(report, view.gate), _LONGEST_COMMENT - len(_lines(lines))
    sections = [list(_cause_in_markdown(n, cause)) for n, cause in enumerate(causes, 1)]
    if report.orphans:
        listed = [*map(_code, report.orphans[:10]), *_more(len(report.orphans) - 10, ORPHAN)]
        sections.append(["", "**Orphans**", *(f"- {each}" for each in listed)])
    for number, section in enumerate(sections):
        if (room := room - len(_lines(section))) < 0:
            return _lines([*lines, "", *_more(len(sections) - number, "cause")])
        lines += section
    return _lines(lines)


def _cause_in_markdown(number: int, cause: Cause) -> Iterator[str]:
    yield from ("", f"**{number}. {cause.verdict}** {_code(cause.title)} ({cause.size})")
    for link, _ in cause.targets[:_FEW]:
        url = f"{_code(link.url)}: " if link.url != cause.title else ""
        yield f"- {url}{_code(link.explanation)}" + (f" **{link.baseline}**" * bool(link.baseline))
        yield from (f"  - {_code(each.place)}" for each in link.referrers[:_FEW])
        yield from (f"  - {more}" for more in _more(len(link.referrers) - _FEW, "place"))
    yield from (f"- {more}" for more in _more(len(cause.targets) - _FEW, "target"))


def _code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text[:500])), default=0))
    return f"{fence} {text[:500]} {fence}" if "`" in text else f"`{text[:500]}`"


def _as_html(report: Report, view: View) -> str:
    from tcpcrawl.report.pages import render

    def row(links: Sequence[Link], link: Link, cause: str, kind: str) -> dict[str, object]:
        places = [(each.url, *place) for each in links for place in each.referrers]
        return {
            "cause": _readable(cause),
            "url": link.url,
            "name": _readable(link.url),
            "verdict": kind,
            "change": link.baseline,
            "reason": _readable(link.explanation),
            "places": places or [(link.url,)],
        }

    rows = [
        row(links, link, cause.title, link.verdict)
        for cause in causes_in(report, view.gate)
        for link, links in cause.targets
    ]
    orphans = [Link(url, Verdict.OK, reason=NOT_LINKED) for url in report.orphans]
    fine = [link for link in report.links if link.verdict == Verdict.OK and link.referrers]
    for title, kind, others in (
        ("pages that nothing links to", ORPHAN, orphans),
        ("findings of the baseline", "earlier", [*report.fixed, *report.not_checked]),
        ("findings that a rule accepts", "accepted", report.accepted),
        ("links that work", "ok", fine),
    ):
        rows += (row(links, link, title, kind) for link, links in targets_of(others, view.gate))
    return render(
        "tcpcrawl.check",
        "report.html",
        start=report.start,
        summary=list(summary(report)),
        objections=view.gate.objections(report),
        rows=rows,
    )


def _readable(text: str) -> str:
    """café, not caf%C3%A9."""
    return printable(unquote(text, errors="surrogateescape"))


FORMATS: dict[str, Callable[[Report, View], str]] = {
    "text": _as_text,
    "json": lambda report, view: report.as_json(),
    "csv": _as_csv,
    "junit": _as_junit,
    "github": _as_github,
    "markdown": _as_markdown,
    "html": _as_html,
}
