"""Lost points in plain text, for `lab check`, `lab verify` and Gradescope."""

from collections.abc import Iterator

from tcpcrawl.lab.causes import Cause
from tcpcrawl.lab.outcome import Check, Evidence, ItemOutcome, Topic
from tcpcrawl.lab.probe import PAID_IN
from tcpcrawl.lab.teacher import Lab
from tcpcrawl.wording import printable

_FIRST_LINES = 3  # Of the output. Often one of them names the fault.


def cause_in_words(topic: Topic, lab: Lab) -> Iterator[str]:
    """All but its title."""
    places = (f"{each.file}:{each.line}: {each.code}" for each in topic.causes if each.file)
    yield from labelled(lab, "line", "\n".join(dict.fromkeys(places)))
    yield from labelled(lab, "why", why(topic.causes[0], lab))
    yield from labelled(lab, "lesson", lesson_place(topic.causes[0].lesson, lab))


def why(cause: Cause, lab: Lab) -> str:
    made_up_for = f" {lab.wording.say('made-up-for')}" if cause.name in PAID_IN else ""
    return lab.title_of(cause, "explanation") + made_up_for


def explanation_of(
    outcome: ItemOutcome, lab: Lab, with_command: bool = True, in_full: bool = False
) -> Iterator[str]:
    yield from labelled(lab, "rule", lab.wording.rule(outcome.item))
    shown = None
    for check in outcome.failed:
        yield from [f"- {check.title}"] * bool(check.title)
        run = outcome.evidence(check)
        yield from check_in_words(check, run if run is not shown else None, lab)
        yield from details_of(run, lab) if in_full and run and run is not shown else ()
        shown = run
    if not outcome.blocked_by:
        yield from labelled(lab, "hint", lab.wording.hint(outcome.item))
        yield from labelled(lab, "lesson", lesson_place(lab.item(outcome.item).lesson, lab))
        yield from labelled(lab, "try-it", outcome.command * with_command)


def check_in_words(check: Check, run: Evidence | None, lab: Lab) -> Iterator[str]:
    if run:
        yield from labelled(lab, "ran", run.call)
        yield from labelled(lab, "printed", "\n".join(run.output.split("\n")[:_FIRST_LINES]))
    yield from labelled(lab, "expected", check.expected)
    yield from labelled(lab, "got", check.got)


def details_of(run: Evidence, lab: Lab) -> Iterator[str]:
    for name, content in run.given.items():
        yield from labelled(lab, "given", f"{name}\n{content}")
    yield from labelled(lab, "requests", "\n".join(run.requests))
    yield from labelled(lab, "output", run.output)
    status = lab.wording.say("was-stopped") if run.status is None else str(run.status)
    yield from labelled(lab, "status", status)


def lesson_place(anchor: str, lab: Lab) -> str:
    return anchor and lab.wording.say("lesson-place", anchor=anchor)


def labelled(lab: Lab, label: str, text: str) -> Iterator[str]:
    label = lab.wording.say(label).lower()
    for number, line in enumerate(text.rstrip().split("\n") if text.strip() else []):
        yield f"{' ' * len(label) if number else label:9} {printable(line)}".rstrip()
