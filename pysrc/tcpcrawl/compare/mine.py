"""`--mine STAGE=./my.sh`: a student's own filter in the place of one of our stages."""

import os
import re
import signal
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from tcpcrawl.compare.cases import CASES, STOPLIST, Case
from tcpcrawl.compare.runs import StageRun, Workbench
from tcpcrawl.engines.twins import run_twin
from tcpcrawl.errors import CommandError
from tcpcrawl.programs import Finished, run_program
from tcpcrawl.stages.entities import entities
from tcpcrawl.wording import counted

_SECONDS = 10
_WORD_STAGES = ("text", "entities", "words", "fold", "stopwords", "rank")


class Report(NamedTuple):
    lines: list[str]
    passed: bool


class _Failure(NamedTuple):
    case: Case
    finished: Finished
    depends_on_locale: bool

    @property
    def counts(self) -> bool:
        """A result that depends on the locale may be another on the teacher's machine."""
        return self.depends_on_locale or not self.case.extra


def try_mine(bench: Workbench, runs: dict[str, StageRun], stage: str, script: str) -> Report:
    command, ours = _command_for(script, bench), runs[stage]
    lines = [f"{script} in place of {stage}", ""]

    theirs = run_program(bench.shell, [*command, *ours.step[1:]], ours.given, _SECONDS)
    problem = _problem(stage, ours.output, theirs)
    if problem:
        lines += [f"On this page: {problem[0]}", *problem[1:], *_effect(runs, stage, theirs)]
    elif theirs.output == ours.output:
        lines.append("On this page: the same bytes as ours.")
    else:
        lines.append("On this page: the same as ours, apart from layout.")
    lines.append("")

    extras = []
    for failure in _failures(bench, command, stage):
        if failure.counts:
            lines += ["The smallest test case that it fails:", *_described(failure)]
            return Report(lines, passed=False)
        extras.append(failure)
    if not extras:
        lines.append(f"It passes all {counted(len(CASES[stage]), 'test case')} of this stage.")
        return Report(lines, passed=not problem)

    lines.append("It passes every test case that the handout asks for. Ours also handles these:")
    for failure in extras:
        lines += ["", *_described(failure)]
    page = ours.given.decode(errors="replace")
    is_excused = not _crash(theirs) and any(re.search(each.case.extra, page) for each in extras)
    if problem and is_excused:
        lines += ["", "This page has such a case, which may explain the difference above."]
    return Report(lines, passed=not problem or is_excused)


def _failures(bench: Workbench, command: list[str], stage: str) -> Iterator[_Failure]:
    """The handout's cases come first, and of those the smallest."""
    for case in sorted(CASES[stage], key=lambda case: (bool(case.extra), len(case.given))):
        expected = case.expected.encode()
        finished = _run_case(bench, command, stage, case)
        if _problem(stage, expected, finished):
            in_c = (
                finished if _crash(finished) else _run_case(bench, command, stage, case, LC_ALL="C")
            )
            yield _Failure(case, finished, depends_on_locale=not _problem(stage, expected, in_c))


def _described(failure: _Failure) -> Iterator[str]:
    yield f"  input     {failure.case.given!r}"
    yield f"  expected  {failure.case.expected!r}"
    yield f"  yours     {_shown(failure.finished.output)}"
    if crash := _crash(failure.finished):
        yield f"  {crash}"
    if failure.depends_on_locale:
        yield "Hint: Your locale is the cause. It passes if you begin with: export LC_ALL=C"
    else:
        yield f"Hint: {failure.case.hint}"


def _command_for(script: str, bench: Workbench) -> list[str]:
    """It runs even without a run bit or a #! line, and as saved on Windows."""
    if not os.path.isfile(script):
        raise CommandError(f"no such file: {script}")
    with open(script, "rb") as file:
        source = file.read()
    if b"\0" in source:  # A compiled program.
        return [os.path.abspath(script)]
    clean = source.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
    path = os.path.abspath(script) if clean == source else bench.shell.scratch_file(clean)
    first_line = os.fsdecode(clean.partition(b"\n")[0])
    return [*(first_line[2:].split() if first_line.startswith("#!") else ["bash"]), path]


def _run_case(
    bench: Workbench, command: list[str], stage: str, case: Case, **variables: str
) -> Finished:
    given = case.given.encode()
    arguments: tuple[str, ...] = ()
    if stage == "fetch":
        given, arguments = b"", bench.fetch_step(given)[1:]
    elif stage == "stopwords":
        arguments = (bench.shell.scratch_file(STOPLIST),)
    return run_program(bench.shell, [*command, *arguments], given, _SECONDS / 2, variables)


def _crash(finished: Finished) -> str | None:
    if finished.status is None:
        return "it did not end in time."
    if finished.status in (-signal.SIGXFSZ, 128 + signal.SIGXFSZ):
        return "it wrote without end."
    said = finished.said.strip().partition("\n")[0]
    # grep ends with 1 when it finds nothing, which is no fault.
    if finished.status and (finished.status != 1 or said):
        return f"it ended with status {finished.status}{said and ': '}{said}"
    return None


def _problem(stage: str, expected: bytes, finished: Finished) -> list[str]:
    """What is wrong, in a few lines; none if nothing is."""
    if crash := _crash(finished):
        return [crash]
    ours, theirs = _items(stage, expected), _items(stage, finished.output)
    pairs = enumerate(zip_longest(ours, theirs))
    first = next((number for number, (left, right) in pairs if left != right), None)
    if first is None:
        return []
    is_text = stage in ("text", "entities")
    around = slice(max(0, first - 3), first + 4) if is_text else slice(first, first + 1)
    return [
        f"the first difference is at {'word' if is_text else 'line'} {first + 1:,}.",
        f"  ours   {_shown(b' '.join(ours[around]))}",
        f"  yours  {_shown(b' '.join(theirs[around]))}",
    ]


def _items(stage: str, output: bytes) -> list[bytes]:
    """An output without what no later stage can see: blanks, padding, the order of counts."""
    if stage == "fetch":
        return output.splitlines(keepends=True)
    if stage == "text":  # It may do the next stage's work as well.
        output = entities(output)
    if stage in ("text", "entities"):
        return output.replace(b"<", b" <").split()
    if stage == "links":  # The value alone will do, with or without its line breaks.
        return [
            re.sub(rb"^\d+\t\w+\t\w+=|&#(9|10|13);|\s", b"", line) for line in output.splitlines()
        ]
    lines = [b" ".join(line.split()) for line in output.splitlines()]
    return sorted(lines, key=lambda line: line.partition(b" ")[2]) if stage == "words" else lines


def _effect(runs: dict[str, StageRun], stage: str, theirs: Finished) -> Iterator[str]:
    """Sends their output through the rest of the pipeline."""
    if stage not in _WORD_STAGES[:-1] or _crash(theirs):
        return
    data = theirs.output
    try:
        for name in _WORD_STAGES[_WORD_STAGES.index(stage) + 1 :]:
            data = run_twin(runs[name].step, data)
    except (ValueError, IndexError):
        yield 'The next stage cannot read that: each line must be "COUNT WORD".'
        return
    ours, mine = (_counts(ranked) for ranked in (runs["rank"].output, data))
    wrong = [word for word in ours | mine if ours.get(word) != mine.get(word)]
    examples = ", ".join(
        f"{word[:30]} {mine.get(word, 0)} (ours {ours.get(word, 0)})" for word in wrong[:3]
    )
    yield f"In the end, {counted(len(wrong), 'count')} would differ{examples and ': '}{examples}."


def _counts(ranked: bytes) -> dict[str, int]:
    pairs = (line.split(None, 1) for line in ranked.splitlines())
    return {word.decode(errors="replace"): int(count) for count, word in pairs}


def _shown(data: bytes) -> str:
    return (
        repr(data[:200].decode(errors="replace")) + "..." * (len(data) > 200)
        if data
        else "(nothing)"
    )
