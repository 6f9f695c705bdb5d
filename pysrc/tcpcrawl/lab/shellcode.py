"""A rough reading of shell scripts: enough to find functions, and to compare two scripts."""

import re
import zlib
from collections import Counter

_NAME = r"[A-Za-z_][\w:.-]{0,80}+"
# Quoted text is matched too, so that a # inside it starts no comment.
_COMMENT = re.compile(r"""(\\.|'[^'\n]{0,500}'|"[^"\n]{0,500}")|(?<![^\s;])#[^\n]*""")
_DEFINITION = re.compile(
    rf"(?<![^\s;])(?:function[ \t]+({_NAME})|({_NAME})[ \t]*+\([ \t]*+\)(?=\s*+[{{(\[iwfc]))"
)
_VARIABLE = re.compile(r"(?:\$\{?[#!]?)(\w+)")
_STRETCH = 10  # Tokens in a row. Shorter stretches are common to any two bash scripts.


def functions_used(code: str) -> list[str]:
    """Those that are defined, and named somewhere else too."""
    code = _without_comments(code)
    defined = Counter(_functions_in(code))
    mentions = Counter(name.rstrip(":.") for name in re.findall(_NAME, code))
    return [name for name, times in defined.items() if mentions[name] > times]


def fingerprints(code: str) -> set[int]:
    """A hash of every stretch of the code, blind to comments, layout, quotes and chosen names."""
    code = _without_comments(code)
    chosen = {*_functions_in(code), *_VARIABLE.findall(code)}
    tokens = ["x" if each in chosen else each for each in re.findall(r"""\w+|[^\w\s;"{}]""", code)]
    stretches = (tokens[start : start + _STRETCH] for start in range(len(tokens) - _STRETCH + 1))
    return {zlib.crc32(" ".join(stretch).encode()) for stretch in stretches}


def _without_comments(code: str) -> str:
    return _COMMENT.sub(r"\1", code)


def _functions_in(code: str) -> list[str]:
    return [first or second for first, second in _DEFINITION.findall(code)]
