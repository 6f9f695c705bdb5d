"""The slips behind most lost points, and the line of the student's code where each one sits.

An item or the probe names a suspect from what happened. The code is searched only to confirm it
and to find its line.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from tcpcrawl.lab import shellcode
from tcpcrawl.lab.items.trial import Attempt
from tcpcrawl.lab.submission import Submission
from tcpcrawl.wording import printable

_MODIFIED_IN_SUBSHELL = 2030  # shellcheck's code.


@dataclass(frozen=True)
class Cause:
    name: str  # Its title and its explanation are in the wording.
    detail: str = ""
    file: str = ""
    line: int = 0
    code: str = ""  # That line.

    @property
    def lesson(self) -> str:
        return _SIGNS[self.name].lesson if self.name in _SIGNS else ""


class _Sign(NamedTuple):
    line_in: Callable[[str], int | None]
    lesson: str = ""  # An anchor in the tutorial.
    is_needed: bool = False  # With no such line, the suspect is cleared.
    name: str = ""  # Of the cause, if it is not the suspect's own.


def _first_match(patterns: Iterable[str], code: str) -> int | None:
    code = shellcode.without_comments(code)
    matches = (re.search(pattern, code, re.IGNORECASE) for pattern in patterns)
    return next((code.count("\n", 0, found.start()) + 1 for found in matches if found), None)


def _line_with(*patterns: str) -> Callable[[str], int | None]:
    return partial(_first_match, patterns)


def _lost_variable(code: str) -> int | None:
    lints = shellcode.shellcheck(code)
    return next((each.line for each in lints if each.code == _MODIFIED_IN_SUBSHELL), None)


def _subshell(code: str) -> int | None:
    return _lost_variable(code) or _first_match(
        [r"(?<!\|)\|\s*(while|mapfile|readarray|read|\{)"], code
    )


def _greedy(pattern: str, lesson: str) -> _Sign:
    return _Sign(_line_with(pattern), lesson, True, "greedy")


_ANY = r"\.[*+](?!\?)"
_HEAD, _TRAP = "cutting-off-the-head", "cleaning-up-trap-and-signal-handlers"
_SIGNS = {
    "bad-request": _Sign(_line_with(r"(GET|HEAD) .*HTTP/", r"HTTP/1"), "connect"),
    "keep-alive": _Sign(_line_with(r"HTTP/1\.1"), "connect"),
    "blank-line": _Sign(
        _line_with(
            r"\^\$/",
            r"RS *= *(\"\"|'')",
            r"-z +\"?\$\{?(line|l|h\w*)\b",
            r"== *(\"\"|'')",
            r"\\n\\n",
        ),
        _HEAD,
    ),
    "headers-left-in": _Sign(_line_with(r"cat *(<& *|/dev/fd/)", r"<&"), _HEAD),
    "head-length": _Sign(_line_with(r"tail +(-n *)?\+", r"1, *\d+ *d", r"NR *>"), _HEAD),
    "exact-type": _Sign(_line_with(r"text/html(?!\S*\*)", r"content-type"), "fetch"),
    "subshell": _Sign(_subshell, "the-subshell-trap"),
    "lost-in-subshell": _Sign(_lost_variable, "the-subshell-trap", True),
    "recursion": _Sign(shellcode.recursive_call, "the-queue", True),
    "substring": _Sign(
        _line_with(
            r"grep(?!.* -\w*x).*(seen|visit|done|crawled|known|fetched)",
            r"(seen|visit|done|crawled|known).*(== *\*|=~|grep)",
            r"grep +-\w*q.*\$",
            r"== *\*\"?\$|=~ *\"?\$",
        ),
        "the-seen-set",
    ),
    "fragments": _Sign(_line_with(), "relative-links"),
    "greedy": _Sign(_line_with(), "text"),
    "greedy-links": _greedy(rf"{_ANY}.{{0,30}}href|href.{{0,20}}{_ANY}", "links"),
    "greedy-value": _greedy(rf"href=.{{0,8}}{_ANY}", "links"),
    "greedy-tags": _greedy(rf"<{_ANY}>", "text"),
    "greedy-comments": _greedy(rf"<\\?!--.{{0,3}}{_ANY}.{{0,3}}-->", "text"),
    "greedy-entities": _greedy(rf"&{_ANY}\\?;", "entities"),
    "trap-goes-on": _Sign(
        _line_with(r"\btrap\b(?!.*\bexit \d).*(INT|TERM|HUP| 2\b)", r"\btrap\b"), _TRAP, True
    ),
    "no-trap": _Sign(_line_with(r"\btrap\b", r"\brm\b(?!.*(broken|data))"), _TRAP),
    "appends": _Sign(_line_with(r">>.*(broken|outgoing|token)", r">>")),
    "no-mkdir": _Sign(_line_with(r"mkdir(?! +-p)", r"> *\"?(/tmp|\$)")),
    "never-ends": _Sign(_line_with(r"while +(true|:)", r"^ *(while|until)\b"), "the-queue"),
    "sleeps": _Sign(_line_with(r"\bsleep\b")),
    "stop-list-place": _Sign(_line_with(r"/tmp.*stop", r"stop\w*\.txt"), "stopwords"),
}
_MISSING_COMMAND = re.compile(r"(?m)^(?:\./)?(\S+): line (\d+): (.{1,60}?): command not found")
_SYNTAX_ERROR = re.compile(
    r"(?m)^(?:\./)?(\S+): line (\d+): ((?:syntax error(?!:| in)|unexpected EOF).*)"
)


def confirmed(suspects: Iterable[str], submission: Submission, program: str) -> Cause | None:
    """The first of the suspects that the code does not clear."""
    for suspect in suspects:
        sign = _SIGNS[suspect]
        for file, code in submission.code_of(program).items():
            if line := sign.line_in(code):
                return _at(sign.name or suspect, "", file, code, line)
        if not sign.is_needed:
            return Cause(suspect)
    return None


def symptoms(attempt: Attempt, submission: Submission) -> Iterator[Cause]:
    """What went wrong in a run, whatever it was to show."""
    if attempt.program not in submission.programs:
        yield Cause("no-script", attempt.call.split()[0].removeprefix("./"))
    for name, pattern in (("syntax-error", _SYNTAX_ERROR), ("missing-command", _MISSING_COMMAND)):
        for file, line, detail in dict.fromkeys(pattern.findall(attempt.run.printed)):
            own = submission.code_of(attempt.program).items()
            found = (each for each in own if each[0].rpartition("/")[2] == file.rpartition("/")[2])
            yield _at(name, detail, *next(found, ("", "")), int(line[:9]))


def _at(name: str, detail: str, file: str, code: str, line: int) -> Cause:
    text = "".join(code.split("\n")[line - 1 : line]).strip()
    return Cause(
        name,
        printable(detail[:200]),
        printable(file),
        line if file else 0,
        printable(text[:200].expandtabs(2)),
    )
