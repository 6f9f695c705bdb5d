"""A report as text, JSON, CSV, JUnit XML, GitHub's annotations or one HTML page."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping

from tcpcrawl.check.gate import ORPHAN, Gate
from tcpcrawl.check.report import Link, Report, Verdict
from tcpcrawl.wording import counted, percent_escaped, printable

_NOT_LINKED = "nothing links to this page"


def summary(report: Report) -> Iterator[str]:
    if report.partial:
        yield "This report is partial: the walk was cut short."
    verdicts = ", ".join(f"{number:,} {verdict}" for verdict, number in report.counts.items())
    yield f"Checked {counted(len(report.links), 'link')}{verdicts and f': {verdicts}'}."
    yield f"Walked {counted(report.pages_walked, 'page')}; skipped {_tally(report.pages_skipped)}."
    if report.links_skipped:
        yield f"Links left unchecked: {_tally(report.links_skipped)}."
    if changes := Counter(link.baseline for link in _all_findings(report) if link.baseline):
        yield f"Against the baseline: {', '.join(f'{n:,} {how}' for how, n in changes.items())}."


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


def _as_text(report: Report, gate: Gate) -> str:
    """The worst comes last, next to the summary."""
    lines = [f"skipped {each['url']} ({each['reason']})" for each in report.left]
    earlier = (*report.fixed, *report.not_checked)
    lines += (f"{link.baseline} {link.url} (was {link.verdict})" for link in earlier)
    lines += (f"{ORPHAN} {url} ({_NOT_LINKED})" for url in report.orphans)
    shown = _worth_showing(report.links) if report.pages_walked else report.links
    for link in sorted(_by_target(shown), key=lambda link: -list(Verdict).index(link.verdict)):
        lines += [_headline(link), *(f"    {each.place}" for each in link.referrers)]
    return _lines([*lines, *[""] * bool(lines), *summary(report)])


def _worth_showing(links: Iterable[Link]) -> list[Link]:
    """The referrers of an ok link are known only if the user asked for them."""
    return [link for link in links if link.verdict != Verdict.OK or link.referrers]


def _by_target(links: Iterable[Link]) -> Iterator[Link]:
    """A dead page is one thing to mend, however many of its fragments are linked."""
    groups: dict[tuple[str, Verdict, str | None], list[Link]] = {}
    for link in links:
        is_about_page = link.verdict != Verdict.MISSING_FRAGMENT
        url = link.url.partition("#")[0] if is_about_page else link.url
        groups.setdefault((url, link.verdict, link.baseline), []).append(link)
    for (url, *_), (first, *others) in groups.items():
        if others:
            referrers = sorted(each for link in (first, *others) for each in link.referrers)
            moved_to = first.moved_to and first.moved_to.partition("#")[0]
            first = first._replace(url=url, moved_to=moved_to, referrers=referrers)
        yield first


def _as_csv(report: Report, gate: Gate) -> str:
    from tcpcrawl.report.tables import as_csv

    rows: list[Iterable[object]] = [(*Link._fields[:-1], "page", "line", "file")]
    for link in (*report.links, *report.fixed, *report.not_checked):
        rows += [(*link[:-1], *each) for each in link.referrers] or [(*link[:-1], *[None] * 3)]
    rows += ((url, ORPHAN, None, _NOT_LINKED, *[None] * 5) for url in report.orphans)
    return as_csv([printable(c) if isinstance(c, str) else c for c in row] for row in rows)


def _as_junit(report: Report, gate: Gate) -> str:
    """A test for each link. A finding that does not fail the check is a skipped one."""
    from xml.etree.ElementTree import Element, SubElement, indent, tostring

    def add(group: str, name: str, outcome: str = "", message: str = "", text: str = "") -> None:
        case = SubElement(suite, "testcase", classname=group, name=printable(name))
        if outcome:
            SubElement(case, outcome, message=printable(message)).text = text

    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name=f"tcpcrawl check {report.start}")
    for link in report.links:
        outcome = "failure" if gate.fails(link) else "skipped" * (link.verdict != Verdict.OK)
        add("links", link.url, outcome, _headline(link), _lines(r.place for r in link.referrers))
    for url in report.orphans:
        add("orphans", url, "failure" if ORPHAN in gate.kinds else "skipped", _NOT_LINKED)
    for problem in report.problems:
        add("walk", problem, "error", problem)
    suite.set("tests", str(len(suite)))
    for name, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(name, str(len(suite.findall(f"*/{tag}"))))
    indent(root)
    xml = tostring(root, "unicode", xml_declaration=True)
    return re.sub("[\ufffe\uffff]", percent_escaped, xml) + "\n"  # XML has no such characters.


def _as_github(report: Report, gate: Gate) -> str:
    """Workflow commands, which show in a pull request at the file and line."""

    def command(level: str, message: str, **properties: object) -> str:
        listed = ",".join(
            f"{name}={re.sub('[%:,]', percent_escaped, printable(str(value)))}"
            for name, value in properties.items()
        )
        return f"::{level} {listed}::{printable(message).replace('%', '%25')}"

    lines = [command("error", problem, title="check") for problem in report.problems]
    for link in report.findings:
        level, title = "error" if gate.fails(link) else "warning", link.verdict
        lines += [
            command(level, _headline(link), file=each.file, line=each.line, title=title)
            if each.file
            else command(level, f"{_headline(link)} at {each.place}", title=title)
            for each in link.referrers
        ] or [command(level, _headline(link), title=title)]
    level = "error" if ORPHAN in gate.kinds else "warning"
    lines += (command(level, f"{url}: {_NOT_LINKED}", title=ORPHAN) for url in report.orphans)
    return _lines(lines)


def _as_html(report: Report, gate: Gate) -> str:
    from tcpcrawl.report.pages import render

    shown = _by_target(_worth_showing([*report.links, *report.fixed, *report.not_checked]))
    rows = [(*link[:2], link.explanation, link.baseline, link.referrers) for link in shown]
    orphans = [(url, ORPHAN, _NOT_LINKED, None, ()) for url in report.orphans]
    return render(
        "tcpcrawl.check",
        "report.html",
        start=report.start,
        summary=list(summary(report)),
        objections=gate.objections(report),
        rows=[*rows, *orphans],
    )


FORMATS: dict[str, Callable[[Report, Gate], str]] = {
    "text": _as_text,
    "json": lambda report, gate: report.as_json(),
    "csv": _as_csv,
    "junit": _as_junit,
    "github": _as_github,
    "html": _as_html,
}
