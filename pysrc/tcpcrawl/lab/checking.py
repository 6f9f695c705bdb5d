"""`lab check`: the public items, on a student's own code."""

import getpass
import re
from collections.abc import Callable
from pathlib import Path

from tcpcrawl import paths
from tcpcrawl.errors import CommandError
from tcpcrawl.lab import sandbox, settings
from tcpcrawl.lab.advice import advice_for
from tcpcrawl.lab.examiner import Examiner
from tcpcrawl.lab.items import ITEMS
from tcpcrawl.lab.outcome import Outcome
from tcpcrawl.lab.rubric import BUILT_IN, read_rubric
from tcpcrawl.lab.running.job import Limits, Venue
from tcpcrawl.lab.running.unboxed import Unboxed
from tcpcrawl.lab.sources import Source
from tcpcrawl.lab.submission import Submission, load
from tcpcrawl.lab.teacher import read_stop_words
from tcpcrawl.wording import counted

Say = Callable[[str], None]


def check(path: Path, item: str | None, seed: str, may_use_sandbox: bool, say: Say) -> None:
    rubric = read_rubric(_own_or(path / "lab.toml", BUILT_IN))
    stop_words = read_stop_words(_own_or(path / "stopwords.txt", Path(paths.STOPWORDS)))
    item = item and settings.known_name(item, ITEMS, "--item")
    submission = load(Source("", path))
    if submission.problem or not submission.programs:
        raise CommandError(f"{path}: {submission.problem or 'no crawler or analyzer is in it'}")
    venue = _venue_for(submission, rubric.limits, may_use_sandbox, say)
    examiner = Examiner(submission, venue, stop_words, lambda _: seed)

    outcomes = []
    for name in [item] if item else rubric.public:
        outcomes.append(examiner.try_item(name) if item else examiner.outcome_of(name))
        _show(outcomes[-1], say, in_full=bool(item))
    for line in submission.forgiven:
        say(f"Forgiven: {line}")
    for line in advice_for(submission, outcomes):
        say(f"Advice: {line}")
    passed = sum(outcome.passed for outcome in outcomes)
    if passed < len(outcomes):
        raise CommandError(f"{passed} of {counted(len(outcomes), 'item')} passed")
    say(f"{passed} of {counted(len(outcomes), 'item')} passed.")


def _own_or(own: Path, ours: Path) -> Path:
    return own if own.is_file() else ours


def _venue_for(submission: Submission, limits: Limits, may_use_sandbox: bool, say: Say) -> Venue:
    if may_use_sandbox and not sandbox.problem():
        return sandbox.Sandbox(limits)
    own_results = f"/tmp/{getpass.getuser()}"
    for path, code in submission.scripts().items():
        if re.search(rf"^[^#\n]*{re.escape(own_results)}\b", code, re.MULTILINE):
            raise CommandError(
                f"{path} names {own_results}, so a check would overwrite your results; "
                "write /tmp/$USER, as grading needs that too"
            )
    say("With no sandbox, URL has a port, and litter is seen only in $TMPDIR, /tmp/$USER and here.")
    return Unboxed(limits)


def _show(outcome: Outcome, say: Say, in_full: bool) -> None:
    if outcome.passed:
        say(f"ok    {outcome.item}")
    elif outcome.blocked_by:
        say(f"wait  {outcome.item}: needs {outcome.blocked_by}")
    else:
        say(f"FAIL  {outcome.item}")
        for line in [*outcome.explanation(), *(outcome.details() if in_full else [])]:
            say(f"      {line}".rstrip())
