"""The code on show: whole files, and excerpts of both languages that do the same thing."""

import os
import re
import textwrap
import tomllib
from functools import cache
from typing import NamedTuple

from tcpcrawl.paths import ROOT

_HERE = os.path.dirname(__file__)
_ONLY_FOR_SPEED = re.compile(r"(?m)^ *# Only for speed.*\n(?:.+\n)*\n?")
_CLOSER = re.compile(r"[})\]]|(done|fi|esac)\b")


class SourceFile(NamedTuple):
    name: str
    language: str
    code: str


class Pair(NamedTuple):
    title: str
    shell: list[SourceFile]
    python: list[SourceFile]


def whole_file(name: str) -> SourceFile:
    """Its name is as in lib/rank.sh, stages/rank.py or examples/crawler.py."""
    folder = os.path.dirname(_HERE) if name.startswith("stages/") else ROOT
    language = {".awk": "awk", ".py": "python"}.get(os.path.splitext(name)[1], "bash")
    with open(f"{folder}/{name}", encoding="utf-8") as file:
        return SourceFile(name, language, file.read().rstrip())


def key_steps(stage: str) -> list[Pair]:
    return [
        Pair(
            title, *([_excerpt(each) for each in sides.get(side, [])] for side in Pair._fields[1:])
        )
        for title, sides in _places()[stage].items()
    ]


def matching_functions(shell: list[SourceFile], python: list[SourceFile]) -> list[Pair]:
    """Each awk function beside the Python function of the same name."""
    return [
        Pair(name, [_cut(awk, f"function {name}(")], [_cut(twin, f"def {name}(")])
        for awk in shell
        for name in re.findall(r"(?m)^function (\w+)\(", _essentials(awk))
        for twin in python
        if f"def {name}(" in _essentials(twin)
    ]


@cache
def _places() -> dict[str, dict[str, dict[str, list[str]]]]:
    with open(f"{_HERE}/excerpts.toml", "rb") as file:
        return tomllib.load(file)


def _excerpt(place: str) -> SourceFile:
    name, _, span = place.partition(": ")
    source = whole_file(name)
    try:
        return _cut(source, *span.split(" ... "))
    except StopIteration:  # Students and teachers may edit these files.
        return source


def _essentials(source: SourceFile) -> str:
    return _ONLY_FOR_SPEED.sub("", source.code + "\n")


def _cut(source: SourceFile, start: str, end: str | None = None) -> SourceFile:
    lines = _essentials(source).splitlines()
    code = [number for number, line in enumerate(lines) if line.strip() and not _is_comment(line)]
    first = next(number for number in code if start in lines[number])
    if end:
        last = next(number for number in code if number >= first and end in lines[number])
    else:
        last = _end_of_block(lines, first)
    while first > code[0] and _is_comment(lines[first - 1]):
        first -= 1
    return source._replace(code=textwrap.dedent("\n".join(lines[first : last + 1])))


def _end_of_block(lines: list[str], first: int) -> int:
    last = first
    for number, line in enumerate(lines[first + 1 :], first + 1):
        deeper = _indent(line) - _indent(lines[first])
        if line and deeper <= 0 and not (deeper == 0 and _CLOSER.match(line.lstrip())):
            break
        last = number if line else last
    return last


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#")
