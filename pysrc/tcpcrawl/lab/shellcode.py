"""Reads shell scripts: roughly, to find functions and compare two, and well, with shellcheck."""

import json
import os
import re
import sys
import zlib
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import sh

_NAME = r"[A-Za-z_][\w:.-]{0,80}+"
# Quoted text is matched too, so that a # inside it starts no comment.
_COMMENT = re.compile(r"""(\\.|'[^'\n]{0,500}'|"[^"\n]{0,500}")|(?<![^\s;])#[^\n]*""")
_DEFINITION = re.compile(
    rf"(?<![^\s;])(?:function[ \t]+({_NAME})|({_NAME})[ \t]*+\([ \t]*+\)(?=\s*+[{{(\[iwfc]))"
)
_VARIABLE = re.compile(r"(?:\$\{?[#!]?)(\w+)")
_STRETCH = 10  # Tokens in a row. Shorter stretches are common to any two bash scripts.
_LONGEST_CHECKED = 50_000  # shellcheck's memory grows much faster than its input.


class Stretch(NamedTuple):
    hash: int
    first_line: int
    last_line: int


class Lint(NamedTuple):
    line: int
    column: int
    level: str
    code: int
    message: str


def functions_used(code: str) -> list[str]:
    """Those that are defined, and named somewhere else too."""
    code = without_comments(code)
    defined = Counter(_functions_in(code))
    mentions = Counter(name.rstrip(":.") for name in re.findall(_NAME, code))
    return [name for name, times in defined.items() if mentions[name] > times]


def recursive_call(code: str) -> int | None:
    """The line at which a function calls itself. A body ends at the indent where it began."""
    code = without_comments(code)
    for found in _DEFINITION.finditer(code):
        first_line = code[code.rfind("\n", 0, found.start()) + 1 : code.find("\n", found.end())]
        indent = first_line[: -len(first_line.lstrip())]
        is_one_line = first_line.rstrip().endswith("}")
        end = code.find("\n" if is_one_line else f"\n{indent}}}", found.end())
        call = re.compile(
            rf"(?:^|[;&|(`]|\b(?:do|then|else) )[ \t]*({re.escape(found[1] or found[2])})[ \t]",
            re.MULTILINE,
        )
        if inner := call.search(code, found.end(), max(end, 0)):
            return code.count("\n", 0, inner.start(1)) + 1
    return None


def stretches_of(code: str) -> list[Stretch]:
    """Every run of tokens in the code, blind to comments, layout, quotes and chosen names."""
    code = without_comments(code)
    chosen = {*_functions_in(code), *_VARIABLE.findall(code)}
    tokens, lines = [], []
    for number, line in enumerate(code.split("\n"), 1):
        for token in re.findall(r"""\w+|[^\w\s;"{}]""", line):
            tokens.append("x" if token in chosen else token)
            lines.append(number)
    return [
        Stretch(zlib.crc32(" ".join(tokens[start:end]).encode()), lines[start], lines[end - 1])
        for start, end in enumerate(range(_STRETCH, len(tokens) + 1))
    ]


@lru_cache(maxsize=16)
def shellcheck(code: str) -> list[Lint]:
    """From stdin and with no settings file, it opens no file that a script names."""
    # pip puts it beside Python or beside tcpcrawl, and neither need be on the PATH.
    folders = [*map(os.path.dirname, (sys.executable, sys.argv[0])), *os.get_exec_path()]
    options = ("--norc", "--shell=bash", "--severity=info", "--format=json", "-")
    with suppress(sh.CommandNotFound, sh.TimeoutException, sh.ErrorReturnCode):
        if code.strip() and len(code) <= _LONGEST_CHECKED:
            program = sh.Command("shellcheck", [each for each in folders if os.path.isabs(each)])
            said = program(
                *options, _in=code.encode(), _ok_code=(0, 1), _timeout=20, _tty_out=False
            )
            return [Lint(*map(each.get, Lint._fields)) for each in json.loads(str(said))]
    return []


def without_comments(code: str) -> str:
    return _COMMENT.sub(r"\1", code)


def _functions_in(code: str) -> list[str]:
    return [first or second for first, second in _DEFINITION.findall(code)]
