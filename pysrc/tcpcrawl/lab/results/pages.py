"""The two kinds of page: a student's feedback, and the teacher's view of the class."""

import statistics
from collections import Counter
from typing import NamedTuple
from urllib.parse import quote

from tcpcrawl.lab.results.likeness import Likeness
from tcpcrawl.lab.results.marks import Grade, rounded
from tcpcrawl.report.pages import render


class Bar(NamedTuple):
    label: str
    size: int
    remark: str = ""


def feedback_page(grade: Grade) -> bytes:
    return render("tcpcrawl.lab.results", "feedback.html", grade=grade).encode()


def class_page(grades: list[Grade], pairs: list[Likeness]) -> bytes:
    scores = [grade.score for grade in grades]
    tenths = Counter(min(int(score // 10), 9) for score in scores)
    # An item that was never tried says nothing of what the class found hard.
    outcomes = (mark.outcome for grade in grades for mark in grade.lost)
    failures = Counter((o.item, o.rule) for o in outcomes if not o.passed and not o.blocked_by)
    return render(
        "tcpcrawl.lab.results",
        "class.html",
        grades=grades,
        links={each.record.name: f"submissions/{quote(each.record.name)}" for each in grades},
        mean=rounded(statistics.mean(scores)),
        median=rounded(statistics.median(scores)),
        spread=[Bar(f"{10 * n} to {10 * n + 9 + (n == 9)}", tenths[n]) for n in range(10)],
        failures=[Bar(name, size, rule) for (name, rule), size in failures.most_common()],
        pairs=pairs,
    ).encode()
