"""Holds a report against an earlier one: which findings are new, still there, or fixed."""

import os
import re

from tcpcrawl.check.report import Link, Report, Verdict
from tcpcrawl.errors import UsageError
from tcpcrawl.stages.decode import as_typed

NEW, STILL_THERE, FIXED, NOT_CHECKED = "new", "still there", "fixed", "not checked"

_LOOPBACK = re.compile(r"https?://(?:localhost|127\.[\d.]+|\[::1\])(?::\d+)?(?=/)")


def read_baseline(path: str) -> Report:
    try:
        with open(path, "rb") as file:
            return Report.from_json(as_typed(file.read()))
    except OSError as error:
        raise UsageError(f"cannot read the baseline {path}: {error.strerror}") from None
    except ValueError as error:
        raise UsageError(f"cannot use the baseline {path}: {error}") from None


def held_against(report: Report, baseline: Report) -> Report:
    """A finding is its URL and its verdict. Pages and lines change with every edit."""
    earlier = {(_subject(link, baseline), link.verdict) for link in baseline.findings}
    findings = [
        link._replace(
            baseline=STILL_THERE if (_subject(link, report), link.verdict) in earlier else NEW
        )
        for link in report.findings
    ]
    fine = [link for link in report.links if link.verdict == Verdict.OK]
    still_bad = {_subject(link, report) for link in findings}
    mended = {_name(url, report) for link in fine for url in (link.url, _page_of(link.url))}
    unasked = {_name(url, report) for url in report.unasked}
    unasked |= {_name(_page_of(e.url), report) for e in findings if e.verdict == Verdict.UNVERIFIED}
    walked = {_name(url, report) for url in report.walked}

    def was_removed(link: Link) -> bool:
        """Only a page that was read, or a file that was deleted, is known to have lost a link."""
        if _name(_page_of(link.url), baseline) in unasked:
            return False
        if not link.referrers:
            return not report.problems
        return all(
            _name(each.page, baseline) in walked or (each.file and not os.path.exists(each.file))
            for each in link.referrers
        )

    fixed, not_checked = [], []
    for link in baseline.findings:
        if (subject := _subject(link, baseline)) in still_bad:
            continue
        if subject in mended or was_removed(link):
            fixed.append(link._replace(baseline=FIXED))
        else:
            not_checked.append(link._replace(baseline=NOT_CHECKED))
    return report._replace(links=findings + fine, fixed=fixed, not_checked=not_checked)


def _subject(link: Link, report: Report) -> str:
    """A dead page is one finding, whichever of its fragments is linked."""
    is_about_fragment = link.verdict == Verdict.MISSING_FRAGMENT
    return _name(link.url if is_about_fragment else _page_of(link.url), report)


def _page_of(url: str) -> str:
    return url.partition("#")[0]


def _name(url: str, report: Report) -> str:
    """The URL, without what a local server changes from run to run."""
    origin = _LOOPBACK.match(url)
    if not origin:
        return url
    is_the_site = report.start.startswith(f"{origin[0]}/")
    return f"{'site' if is_the_site else 'loopback'} {url[origin.end() :]}"
