"""Tries items on one submission. `lab check`, `lab verify` and `lab grade` all come here."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from tcpcrawl.lab import causes, conduct, shellcode
from tcpcrawl.lab.causes import Cause
from tcpcrawl.lab.items.trial import BASIC_JOBS, Attempt, Candidate, Trial, Verdict, over_the_limit
from tcpcrawl.lab.outcome import Check, Evidence, ItemOutcome
from tcpcrawl.lab.probe import Probe
from tcpcrawl.lab.running.job import Venue
from tcpcrawl.lab.submission import Submission
from tcpcrawl.lab.teacher import Lab
from tcpcrawl.lab.wording import PROGRAMS, Phrase
from tcpcrawl.wording import printable

_MOST_REQUESTS = 100
_MOST_GIVEN = 12
_LONGEST_GIVEN = 1200
_LONGEST_TEXT = 4000
_MOST_LINTS = 15  # For each script.


class Examiner:
    def __init__(
        self, lab: Lab, submission: Submission, venue: Venue, granted: Collection[str] = ()
    ) -> None:
        """What needs a `granted` basic job is tried, whether or not that job works."""
        self._lab, self._submission, self._granted = lab, submission, granted
        self.candidate = Candidate(submission, venue, lab.terms)
        self.probe = Probe(self.candidate)
        self._trials: dict[str, Trial] = {}
        self.outcomes: dict[str, ItemOutcome] = {}

    def examine(self, names: Iterable[str]) -> dict[str, ItemOutcome]:
        for name in names:
            self.outcome_of(name)
        return self.outcomes

    def outcome_of(self, name: str) -> ItemOutcome:
        """What blocks an item is tried too, whether or not the rubric gives points for it."""
        if name not in self.outcomes:
            needs = self._lab.item(name).needs
            if not needs or any(job in self._granted or self.probe.works(job) for job in needs):
                self.outcomes[name] = self.try_item(name)
            else:
                self.outcomes[name] = self._blocked(name, self.outcome_of(needs[0]))
        return self.outcomes[name]

    def try_item(self, name: str) -> ItemOutcome:
        trial = self._trial_of(name)
        is_lost = any(verdict.mismatch for verdict in trial.verdicts)
        if is_lost and any(each.run.requests_before_signal for each in trial.attempts):
            trial = self._trial_of(name)  # On a busy machine a signal may come at a bad moment.
        self._trials[name] = trial
        runs = [attempt.run for attempt in trial.attempts]
        breaches = [number for number, run in enumerate(runs) if run.breach]
        for number in breaches[:1]:  # It costs half of what the checks leave.
            mismatch = over_the_limit(runs[number])
            weight = sum(verdict.weight for verdict in trial.verdicts)
            trial.verdicts.append(Verdict(Phrase("check-limits"), mismatch, weight, number, ()))

        checks = [self._check(name, trial, verdict) for verdict in trial.verdicts]
        failed = {check.run for check in checks if not check.passed}
        return ItemOutcome(
            name,
            checks,
            self._lab.command_for(name) if failed else "",
            # An earlier time-out counts too: it may have misled the probe.
            depends_on_timing=bool(failed and self.candidate.time_outs.total()),
            broke_a_limit=bool(breaches),
            runs=[_evidence(each, trial, n in failed) for n, each in enumerate(trial.attempts)],
        )

    def conduct(self) -> list[conduct.Finding]:
        return conduct.findings_on(self.candidate, self.probe.dialect)

    def advice(self) -> list[str]:
        """Remarks that cost no points."""
        wording = self._lab.wording
        attempts = [attempt for trial in self._trials.values() for attempt in trial.attempts]
        requests = [request for attempt in attempts for request in attempt.run.requests]
        advice = [wording.say("bare-line-feeds")] * any(r.has_bare_line_feeds for r in requests)
        if "real-server" not in self._lab.rubric.items:
            advice += [wording.say("no-connection-close")] * any(
                r.asks_to_keep_alive for r in requests
            )

        named = {check.cause for outcome in self.outcomes.values() for check in outcome.checks}
        seen = (each for attempt in attempts for each in causes.symptoms(attempt, self._submission))
        for cause in [each for each in dict.fromkeys(seen) if each not in named and each.file][:5]:
            advice.append(f"{cause.file}:{cause.line}: {self._lab.title_of(cause)}")
        for path, code in self._submission.code_of(*PROGRAMS).items():
            is_shell = path in (each.path for each in self._submission.programs.values())
            lints = (
                shellcode.shellcheck(code) if is_shell or path.endswith((".sh", ".bash")) else []
            )
            for lint in [each for each in lints if each.level != "info"][:_MOST_LINTS]:
                place = f"{path}:{lint.line}:{lint.column}"
                advice.append(
                    printable(f"shellcheck: {place}: {lint.message[:300]} [SC{lint.code}]")
                )
        return advice

    def _trial_of(self, name: str) -> Trial:
        trial = Trial(self._lab.seed_of(name), self.candidate, self.probe.dialect_for(name))
        self._lab.item(name).judge(trial)
        return trial

    def _check(self, name: str, trial: Trial, verdict: Verdict) -> Check:
        wording, title = self._lab.wording, verdict.title
        title = wording[f"items.{name}.{title}"] if isinstance(title, str) else wording.spell(title)
        check = Check(printable(title), not verdict.mismatch, verdict.weight, run=verdict.attempt)
        if verdict.mismatch:
            texts = (trial.as_typed(wording.spell(each)) for each in verdict.mismatch)
            check.expected, check.got = map(_as_text, texts)
            if verdict.attempt is not None:
                check.cause = self._cause_of(name, verdict, trial.attempts[verdict.attempt])
        return check

    def _cause_of(self, name: str, verdict: Verdict, attempt: Attempt) -> Cause | None:
        """The surest explanation comes first."""
        submission, program = self._submission, attempt.program
        symptoms = list(causes.symptoms(attempt, submission))
        if cause := causes.confirmed(self.probe.unpaid_in(name), submission, program):
            problems = (request.problem for request in attempt.run.requests)
            return replace(
                cause, detail=next(filter(None, problems), "") * (cause.name == "bad-request")
            )
        if name in BASIC_JOBS and not self.probe.works(name):
            return next(iter(symptoms), Cause("basic-job", name))
        if program == "crawler" and not self.probe.dialect.link and self._needs_links(verdict):
            return next(iter(symptoms), Cause("no-links"))
        # What it also prints where all goes well, such as a missing `clear`, is not to blame.
        harmless = [
            symptom
            for other, outcome in self.outcomes.items()
            if outcome.passed and other in self._trials
            for each in self._trials[other].attempts
            for symptom in causes.symptoms(each, submission)
        ]
        fresh = (each for each in symptoms if each not in harmless)
        return causes.confirmed(verdict.suspects, submission, program) or next(fresh, None)

    @staticmethod
    def _needs_links(verdict: Verdict) -> bool:
        expected = verdict.mismatch.expected if verdict.mismatch else ""
        return isinstance(expected, Phrase) and expected.key in (
            "a-get-for",
            "a-request-for-either",
        )

    def _blocked(self, name: str, basic: ItemOutcome) -> ItemOutcome:
        cause = next(
            (each.cause for each in basic.failed if each.cause), Cause("basic-job", basic.item)
        )
        check = Check(self._lab.wording.say("not-tried", item=basic.item), False, cause=cause)
        return ItemOutcome(name, [check], basic.command, blocked_by=basic.item)


def _evidence(attempt: Attempt, trial: Trial, is_lost: bool) -> Evidence:
    run = attempt.run
    given = list(attempt.given.items())[: _MOST_GIVEN if is_lost else 0]
    return Evidence(
        attempt.call,
        run.status,
        _as_text(trial.as_typed(run.printed)),
        [str(request) for request in run.requests[:_MOST_REQUESTS]],
        {
            trial.as_typed(path): _as_text(text.decode(errors="replace"), _LONGEST_GIVEN)
            for path, text in given
        },
    )


def _as_text(text: str, longest: int = _LONGEST_TEXT) -> str:
    lines = text[:longest].replace("\r\n", "\n").expandtabs().split("\n")
    return "\n".join(map(printable, lines)) + " ..." * (len(text) > longest)
