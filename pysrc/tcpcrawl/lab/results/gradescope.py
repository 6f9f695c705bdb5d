"""results.json, as Gradescope's autograder specification has it, and a submission's date."""

import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from tcpcrawl.lab import feedback
from tcpcrawl.lab.outcome import topics_of
from tcpcrawl.lab.results.marks import Grade, Mark, rounded
from tcpcrawl.lab.teacher import Lab


def handed_in(submission: Path) -> str:
    """Gradescope puts submission_metadata.json beside the submission's folder."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        metadata = json.loads(submission.with_name("submission_metadata.json").read_bytes())
        return datetime.fromisoformat(metadata["created_at"]).isoformat()
    return ""


def results_json(grade: Grade, lab: Lab) -> bytes:
    scale = 100 / lab.rubric.total * (grade.score is not None)
    results = {
        "score": grade.score or 0,
        "output": "\n".join(_summary(grade, lab)),
        "output_format": "text",  # A program's output must not be taken for HTML.
        "test_output_format": "text",
        "test_name_format": "text",
        "tests": [_test(mark, scale, lab) for mark in grade.marks if mark.outcome],
    }
    return json.dumps(results, indent=1).encode() + b"\n"


def _summary(grade: Grade, lab: Lab) -> Iterator[str]:
    """Students see this at once, so it gives no hidden item away."""
    record, wording = grade.record, lab.wording
    yield from [wording.say("held")] * grade.is_held
    yield from (wording.spell(each.phrase) for each in record.conduct)
    yield from [wording.say("not-all-run", problem=record.problem)] * bool(record.problem)
    public = [mark for mark in grade.marks if mark.name in lab.rubric.public and mark.lost]
    lost = {mark.name: mark.lost for mark in public}
    for topic in topics_of((mark.outcome for mark in public if mark.outcome), lost):
        if topic.causes:
            yield lab.title_of(topic.causes[0])
            yield from (f"  {line}" for line in feedback.cause_in_words(topic, lab))
    yield from (f"{wording.spell(step.label)}: {step.change:+g}" for step in grade.steps[1:])
    yield from [grade.comment] * bool(grade.comment)
    yield from (
        f"{wording.say('forgiven')}: {line}" for line in (*record.versions, *record.forgiven)
    )
    yield from (f"{wording.say('advice')}: {line}" for line in record.advice)


def _test(mark: Mark, scale: float, lab: Lab) -> dict[str, object]:
    assert mark.outcome
    lines = []
    if mark.override:
        values = {"before": mark.before, "points": mark.points, "reason": mark.override.reason}
        lines.append(lab.wording.say("set-by-teacher", **values))
    lines += [] if mark.outcome.passed else feedback.explanation_of(mark.outcome, lab)
    is_bonus = lab.rubric.items[mark.name].bonus
    return {
        "name": mark.name,
        "score": rounded((mark.points or 0) * scale),
        "max_score": 0 if is_bonus else rounded(mark.out_of * 100 / lab.rubric.total),
        "status": "failed" if mark.lost or not (mark.outcome.passed or mark.override) else "passed",
        "output": "\n".join(lines),
        "visibility": "visible" if mark.name in lab.rubric.public else "after_published",
    }
