"""`lab check`: the public items, or one case from the feedback, on a student's own code."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from tcpcrawl.errors import CommandError
from tcpcrawl.lab import feedback, sandbox, settings
from tcpcrawl.lab.conduct import HELPER
from tcpcrawl.lab.examiner import Examiner
from tcpcrawl.lab.items import ITEMS
from tcpcrawl.lab.items.general import LITTER_ITEMS
from tcpcrawl.lab.items.trial import CRAWLER
from tcpcrawl.lab.outcome import ItemOutcome, Topic, topics_of
from tcpcrawl.lab.running import unboxed
from tcpcrawl.lab.running.job import Venue
from tcpcrawl.lab.submission import HandIn, load
from tcpcrawl.lab.teacher import Lab
from tcpcrawl.report.console import Console


def examiner_for(path: Path, lab: Lab, may_use_sandbox: bool, console: Console) -> Examiner:
    names = lab.rubric.names
    submission = load(HandIn("", path), names)
    if submission.problem or not submission.programs:
        nothing = f"no {names['crawler']} or {names['analyzer']} is in it"
        raise CommandError(f"{path}: {submission.problem or nothing}")
    venue: Venue = sandbox.Sandbox(lab.rubric.limits)
    if not may_use_sandbox or sandbox.problem():
        venue = unboxed.Unboxed(lab.rubric.limits)
        console.say(lab.wording.say("no-sandbox"))
    return Examiner(lab, submission, venue)


def public_item(name: str, lab: Lab) -> str:
    hidden = {settings.plain_name(each) for each in ITEMS if each not in lab.rubric.public}
    if settings.plain_name(name) in hidden:
        raise CommandError(
            f"{name} is not among your lab's public items; if you lost points for it, copy the "
            "whole command from your feedback, with its --code"
        )
    return settings.known_name(name, lab.rubric.public, "--item")


def check(examiner: Examiner, lab: Lab, item: str | None, console: Console) -> None:
    """One `item` is tried whatever it needs, and shown in full."""
    names, wording = [item] if item else lab.rubric.public, lab.wording
    judged, unjudged = [], []
    for number, name in enumerate(names, 1):
        console.show_progress(f"{number}/{len(names)} {name}")
        outcome = examiner.try_item(name) if item else examiner.outcome_of(name)
        if why := _why_unjudged(outcome, examiner, lab):
            unjudged.append(f"?     {name}: {wording.say(why)}")
        else:
            judged.append(outcome)
    findings = [] if item else examiner.conduct()
    lost = {each.item: lab.rubric.items[each.item].points * (1 - each.credit) for each in judged}
    causes = [topic for topic in topics_of(judged, lost) if topic.causes]
    submission = examiner.candidate.submission

    lines = [
        f"{'note' if f.kind == HELPER else 'STOP'}  {wording.spell(f.phrase)}" for f in findings
    ]
    for topic in causes:
        lines += _cause_lines(topic, lab, with_losses=not item)
    for outcome in judged:
        if any(item or not check.cause for check in outcome.failed):
            lines += [f"FAIL  {outcome.item}"]
            lines += _indented(feedback.explanation_of(outcome, lab, not item, bool(item)))
    lines += [f"ok    {outcome.item}" for outcome in judged if outcome.passed] + unjudged
    notes = dict.fromkeys(map(wording.spell, (*submission.versions, *submission.forgiven)))
    lines += [f"{wording.say('forgiven')}: {note}" for note in notes]
    lines += [f"{wording.say('advice')}: {line}" for line in examiner.advice()]
    if causes and not item:  # The first lines may have scrolled away.
        lines += [wording.say("start-with", cause=lab.title_of(causes[0].causes[0]))]
    for line in lines:
        console.say(line)

    passed = sum(outcome.passed for outcome in judged)
    summary = wording.say("items-passed", passed=passed, all=len(names))
    if passed < len(names) or any(each.kind != HELPER for each in findings):
        raise CommandError(summary)
    console.say(f"{summary}.")


def _cause_lines(topic: Topic, lab: Lab, with_losses: bool) -> Iterator[str]:
    """Only the first consequence is spelled out."""
    yield f"CAUSE {lab.title_of(topic.causes[0])}"
    yield from _indented(feedback.cause_in_words(topic, lab))
    losses = sorted(topic.losses * with_losses, key=lambda loss: loss.outcome.blocked_by)
    for number, (outcome, (check, *_), _) in enumerate(losses):
        if outcome.blocked_by:
            yield f"wait  {outcome.item}: {lab.wording.say('needs', item=outcome.blocked_by)}"
            continue
        yield f"FAIL  {outcome.item}: {check.title}"
        if not number:
            yield from _indented(feedback.check_in_words(check, outcome.evidence(check), lab))
            yield from _indented(feedback.labelled(lab, "try-it", outcome.command))
    yield ""


def _indented(lines: Iterable[str]) -> Iterator[str]:
    return (f"      {line}" for line in lines)


def _why_unjudged(outcome: ItemOutcome, examiner: Examiner, lab: Lab) -> str:
    """Where the verdict with no sandbox may not be the grader's, the phrase that says why."""
    name, code_of = outcome.item, examiner.candidate.submission.code_of
    if not isinstance(examiner.candidate.venue, unboxed.Unboxed):
        return ""
    crawls = name in (*CRAWLER, "second-run") or lab.item(name).needs == CRAWLER
    is_cut_off = crawls and not examiner.probe.works("first-page")
    if is_cut_off and unboxed.connects_otherwise(code_of("crawler").values()):
        return "cannot-connect"
    code = code_of("analyzer" if name == "analyzer-litter" else "crawler").values()
    if name in LITTER_ITEMS and outcome.passed and not unboxed.can_see_all_litter(code):
        return "cannot-see-litter"
    return ""
