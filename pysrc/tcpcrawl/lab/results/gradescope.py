"""results.json, as Gradescope's autograder specification describes it."""

import json

from tcpcrawl.lab.results.marks import Grade, Mark, rounded


def results_json(grade: Grade) -> bytes:
    record = grade.record
    scale = 100 / sum(mark.out_of for mark in grade.marks)
    remarks = [
        *([f"Not all could be run: {record.problem}."] if record.problem else []),
        *([f"The score was set by your teacher: {grade.reason}"] if grade.reason else []),
        *(f"Forgiven: {line}" for line in record.forgiven),
        *(f"Advice: {line}" for line in record.advice),
    ]
    results = {
        "score": grade.score,
        "output": "\n".join(remarks),
        "output_format": "text",  # A program's output must not be taken for HTML.
        "test_output_format": "text",
        "test_name_format": "text",
        "tests": [_test(mark, scale) for mark in grade.marks],
    }
    return json.dumps(results, indent=1).encode() + b"\n"


def _test(mark: Mark, scale: float) -> dict[str, object]:
    is_full = mark.points == mark.out_of and (mark.outcome.passed or mark.reason)
    lines = [f"Set by your teacher: {mark.reason}"] if mark.reason else []
    lines += [] if mark.outcome.passed else mark.outcome.explanation()
    return {
        "name": mark.outcome.item,
        "score": rounded(mark.points * scale),
        "max_score": rounded(mark.out_of * scale),
        "status": "passed" if is_full else "failed",
        "output": "\n".join(lines),
        "visibility": "after_published" if mark.hidden else "visible",
    }
