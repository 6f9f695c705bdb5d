"""Tries items on one submission. `lab check` and `lab grade` both come here."""

from collections.abc import Callable, Sequence

from tcpcrawl.lab.items import ITEMS
from tcpcrawl.lab.items.trial import Attempt, Miss, Trial
from tcpcrawl.lab.outcome import Evidence, Outcome
from tcpcrawl.lab.running.job import Venue
from tcpcrawl.lab.submission import Submission
from tcpcrawl.wording import printable

_MOST_REQUESTS = 100
_MOST_GIVEN = 10
_LONGEST_GIVEN = 700
_LONGEST_TEXT = 4000


class Examiner:
    def __init__(
        self,
        submission: Submission,
        venue: Venue,
        stop_words: Sequence[str],
        seed_of: Callable[[str], str],
    ) -> None:
        self._submission, self._venue = submission, venue
        self._stop_words, self._seed_of = stop_words, seed_of
        self.outcomes: dict[str, Outcome] = {}

    def outcome_of(self, name: str) -> Outcome:
        """What an item needs is tried first, whether or not the rubric gives points for it."""
        if name not in self.outcomes:
            needs = ITEMS[name].needs
            if not needs or any(self.outcome_of(need).passed for need in needs):
                self.outcomes[name] = self.try_item(name)
            else:
                self.outcomes[name] = _blocked(name, self.outcomes[needs[0]])
        return self.outcomes[name]

    def try_item(self, name: str) -> Outcome:
        seed = self._seed_of(name)
        trial = Trial(seed, self._stop_words, self._submission, self._venue)
        outcome = Outcome(name, True, f"tcpcrawl lab check . --item {name} --seed {seed}")
        try:
            ITEMS[name].judge(trial)
        except Miss as miss:
            outcome.passed = False
            outcome.expected, outcome.got = _as_text(miss.expected), _as_text(miss.got)
            outcome.depends_on_timing = trial.depends_on_timing
        runs = [attempt.run for attempt in trial.attempts]
        outcome.broke_a_limit = any(run.breach for run in runs)
        outcome.has_bare_line_feeds = any(
            r.has_bare_line_feeds for run in runs for r in run.requests
        )
        outcome.runs = [_evidence(each, trial, not outcome.passed) for each in trial.attempts]
        return outcome


def _blocked(name: str, basic: Outcome) -> Outcome:
    expected, got = f"the basic job, {basic.item}, works", "it does not, so this was not tried"
    return Outcome(name, False, basic.command, expected, got, blocked_by=basic.item)


def _evidence(attempt: Attempt, trial: Trial, is_lost: bool) -> Evidence:
    run = attempt.run
    given = list(attempt.given.items())[: _MOST_GIVEN if is_lost else 0]
    return Evidence(
        attempt.call,
        run.status,
        _as_text(run.output.decode(errors="replace")),
        [str(request) for request in run.requests[:_MOST_REQUESTS]],
        {trial.as_typed(path): _as_text(text.decode(), _LONGEST_GIVEN) for path, text in given},
    )


def _as_text(text: str, longest: int = _LONGEST_TEXT) -> str:
    lines = text[:longest].replace("\r\n", "\n").expandtabs().split("\n")
    return "\n".join(map(printable, lines)) + " ..." * (len(text) > longest)
