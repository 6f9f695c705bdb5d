"""Holds a report against an earlier one: which findings are new, still there, or fixed."""

import re

from tcpcrawl.check.report import Link, Report, Verdict
from tcpcrawl.errors import UsageError
from tcpcrawl.stages.decode import as_typed

NEW, STILL_THERE, FIXED = "new", "still there", "fixed"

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
    earlier = {(_name(link, baseline), link.verdict): link for link in baseline.findings}
    findings = [
        link._replace(
            baseline=STILL_THERE if (_name(link, report), link.verdict) in earlier else NEW
        )
        for link in report.findings
    ]
    fine = [link for link in report.links if link.verdict == Verdict.OK]
    still_bad = {_name(link, report) for link in findings}
    # A link that is gone was only mended if the walk would have come across it.
    seen = {_name(link, report) for link in fine} if report.problems else None
    fixed = [
        link._replace(baseline=FIXED)
        for (name, _), link in earlier.items()
        if name not in still_bad and (seen is None or name in seen)
    ]
    return report._replace(links=findings + fine, fixed=fixed)


def _name(link: Link, report: Report) -> str:
    """The URL, without what a local server changes from run to run."""
    origin = _LOOPBACK.match(link.url)
    if not origin:
        return link.url
    is_the_site = report.start.startswith(f"{origin[0]}/")
    return f"{'site' if is_the_site else 'loopback'} {link.url[origin.end() :]}"
