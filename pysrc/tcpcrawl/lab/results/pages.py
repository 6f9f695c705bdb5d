"""The pages: a student's feedback, and the teacher's views of one submission and of the class."""

import statistics
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from tcpcrawl.lab import feedback
from tcpcrawl.lab.outcome import FOR_ALL_RIGHT
from tcpcrawl.lab.results.likeness import Code, Comparer, Excerpt, Likeness, SimilarGroup
from tcpcrawl.lab.results.marks import Grade, rounded
from tcpcrawl.lab.teacher import Lab
from tcpcrawl.wording import printable, shell_word

_LEXERS = {"awk": "awk", "sed": "sed", "py": "python", "pl": "perl", "js": "javascript", "c": "c"}
_MOST_PASSAGES = 40
_LONGEST_SHOWN = 2000  # Lines of one file.


class Bar(NamedTuple):
    label: str
    size: int
    remark: str = ""


class Comparison(NamedTuple):
    likeness: Likeness
    passages: list[tuple[Excerpt, Excerpt]]
    other: Code


class Pages:
    def __init__(self, lab: Lab, out: Path) -> None:
        self._lab = lab
        # One environment for all the pages of a class, as it compiles each template once.
        self._templates = Environment(
            loader=PackageLoader(__package__, "."),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.globals |= {
            "lab": lab,
            "say": lab.wording.say,
            "out": shell_word(str(out)),
            "FOR_ALL_RIGHT": FOR_ALL_RIGHT,
            "rounded": rounded,
            "printable": printable,
            "shell_word": shell_word,
            "highlighted": _highlighted,
            "details_of": partial(feedback.details_of, lab=lab),
            "why": partial(feedback.why, lab=lab),
            "lesson_place": partial(feedback.lesson_place, lab=lab),
            "folder_of": lambda name: f"submissions/{quote(name, safe='')}",
            "code_style": Markup(HtmlFormatter(style="xcode").get_style_defs(".code")),  # type: ignore[no-untyped-call]
        }

    def feedback(self, grade: Grade) -> bytes:
        return self._render("feedback.html", grade=grade)

    def review(
        self,
        grade: Grade,
        groups: list[SimilarGroup],
        comparer: Comparer,
        code_of: Callable[[str], Code],
    ) -> bytes:
        code, comparisons = code_of(grade.record.name), []
        for answer, members in groups:
            for likeness in (each for each in members if each.name == grade.record.name):
                other = comparer.answers[answer] if answer else code_of(likeness.other)
                passages = comparer.passages(code, other, bool(answer))[:_MOST_PASSAGES]
                comparisons.append(Comparison(likeness, passages, other))
        blamed = {(cause.file, cause.line) for topic in grade.topics() for cause in topic.causes}
        return self._render(
            "review.html",
            grade=grade,
            code=code,
            comparisons=comparisons,
            blamed=blamed,
            answers=comparer.answers,
        )

    def whole_class(
        self, grades: list[Grade], groups: list[SimilarGroup], remarks: list[str]
    ) -> bytes:
        scores = [grade.score for grade in grades if grade.score is not None]
        tenths = Counter(min(int(score // 10), 9) for score in scores)
        causes = Counter(
            title
            for grade in grades
            for title in {
                self._lab.title_of(each.causes[0]) for each in grade.topics() if each.causes
            }
        )
        return self._render(
            "class.html",
            grades=grades,
            scores=scores,
            mean=rounded(statistics.mean(scores or [0])),
            median=rounded(statistics.median(scores or [0])),
            spread=[
                Bar("90 and up" if n == 9 else f"{10 * n} to under {10 * n + 10}", tenths[n])
                for n in range(10)
            ],
            causes=[
                Bar(title, size)
                for title, size in sorted(causes.items(), key=lambda each: (-each[1], each[0]))
            ],
            failures=sorted(self._failures(grades), key=lambda bar: -bar.size),
            groups=groups,
            remarks=remarks,
        )

    def _failures(self, grades: list[Grade]) -> Iterator[Bar]:
        """The rows of grades.csv with less than the full points."""
        for name in self._lab.rubric.points:
            marks = [
                mark for grade in grades for mark in grade.marks if mark.name == name and mark.lost
            ]
            untried = sum(bool(mark.outcome and mark.outcome.blocked_by) for mark in marks)
            if marks:
                yield Bar(name, len(marks), f"({untried} not tried)" * bool(untried))

    def _render(self, template: str, **values: object) -> bytes:
        return self._templates.get_template(template).render(values).encode(errors="replace")


@lru_cache(maxsize=64)
def _highlighted(path: str, code: str) -> list[Markup]:
    """Line by line, with the numbers that bash gives them."""
    lines = code.removesuffix("\n").split("\n")[:_LONGEST_SHOWN]
    text = "\n".join(printable(line[:1000].expandtabs(4)) for line in lines)
    lexer = get_lexer_by_name(_LEXERS.get(path.rpartition(".")[2], "bash"), stripnl=False)
    return list(
        map(
            Markup,
            highlight(text + "\n", lexer, HtmlFormatter(nowrap=True)).split("\n")[: len(lines)],
        )
    )
