"""Remarks that cost no points."""

import shutil
import subprocess
from collections.abc import Iterable, Iterator

from tcpcrawl.lab.outcome import Outcome
from tcpcrawl.lab.request import BARE_LINE_FEEDS
from tcpcrawl.lab.submission import Submission
from tcpcrawl.wording import printable

_MOST_FINDINGS = 15  # For each script.
_LONGEST_CHECKED = 50_000  # shellcheck's memory grows much faster than its input.
_SECONDS = 20


def has_shellcheck() -> bool:
    return bool(shutil.which("shellcheck"))


def advice_for(submission: Submission, outcomes: Iterable[Outcome]) -> list[str]:
    advice = [BARE_LINE_FEEDS] * any(outcome.has_bare_line_feeds for outcome in outcomes)
    for script in submission.programs.values() if has_shellcheck() else ():
        findings = list(_findings(submission.files[script.path]))[:_MOST_FINDINGS]
        advice += [printable(f"shellcheck: {script.path}:{each}") for each in findings]
    return advice


def _findings(code: bytes) -> Iterator[str]:
    """From stdin and with no settings file, shellcheck opens no file that a script names."""
    command = ["shellcheck", "--norc", "--shell=bash", "--severity=warning", "--format=gcc", "-"]
    if len(code) > _LONGEST_CHECKED:
        yield " too long to check"
        return
    try:
        said = subprocess.run(command, input=code, capture_output=True, timeout=_SECONDS).stdout
    except subprocess.TimeoutExpired:
        yield " too slow to check"
        return
    yield from (
        line.removeprefix("-:")[:300] for line in said.decode(errors="replace").splitlines()
    )
