"""The URLs in a piece of CSS, and where they stand.

It reads tokens as CSS Syntax Level 3 does, but only those that bear on URLs, and builds no tree.
"""

import re
import sys
from collections.abc import Iterator
from functools import cache

from tcpcrawl.page.links import Span

_MAY_HOLD_URLS = re.compile(r"(?i)url\(|@import|image-set\(|\\")
_TAKES_URLS = ("url(", "image-set(", "-webkit-image-set(")  # A string in these is a URL.
_CLOSERS = {"(": ")", "[": "]", "{": "}"}

_BLANK = r"[ \t\r\n\f]"
_LETTER = r"[^\x01-,./:-@\[-^`{-\x7f]"  # Of a name: also a digit, "-", "_" and all beyond ASCII.
_HEX = rf"[0-9a-fA-F]{{1,6}}(?:\r\n|{_BLANK})?"
_ESCAPE = rf"(?!\\[\r\n\f])\\(?:{_HEX}|.|\Z)"
_STRING_ESCAPE = rf"\\(?:{_HEX}|\r\n|.|\Z)"
# A name is a token here only if it starts with "@", opens a function or holds an escape.
_TOKEN = rf"""(?xs)
    (?P<comment> /\*.*?(?:\*/|\Z) )
  | " (?P<double> (?:[^"\\\r\n\f]++|{_STRING_ESCAPE})*+ ) "?
  | ' (?P<single> (?:[^'\\\r\n\f]++|{_STRING_ESCAPE})*+ ) '?
  | <!--
  | (?P<name> (?: @ | \#? (?:(?<!{_LETTER})|(?<=<!--)) (?={_LETTER}*+[\\(]) )
              (?:{_LETTER}++|{_ESCAPE})++ ) (?P<function> \( )?
"""
# What follows "url(": a quote, or else a bare URL, or else a malformed one up to its ")".
_AFTER_URL = rf"""(?xs) {_BLANK}*+ (?:
    (?P<quote> (?=["']) )
  | (?P<bare> (?:[^\x01-\x20\x7f"'()\\]++|{_ESCAPE})*+ ) {_BLANK}*+ (?:\)|\Z)
  | (?:[^)\\]++|\\.?)*+ \)? )
"""
_compiled = cache(re.compile)  # On first use, as most runs read no CSS.


def urls_in_css(css: str) -> list[Span]:
    if not _MAY_HOLD_URLS.search(css):
        return []
    spans = (Span(start, end, _unescaped(css[start:end])) for start, end in _url_places(css))
    # An empty URL and a fragment alone name nothing to fetch.
    return [span for span in spans if span.link.strip()[:1] not in "#"]


def charset_of_stylesheet(content: bytes, http_charset: str | None) -> str:
    from tinycss2.bytes import decode_stylesheet_bytes

    return str(decode_stylesheet_bytes(content[:1024], http_charset)[1].name)


def _url_places(css: str) -> Iterator[tuple[int, int]]:
    outside, inside = _compiled(_TOKEN), _compiled(_TOKEN + r"| [()\[\]{}]")
    only_names = _compiled(rf"(?:{_LETTER}|{_BLANK})*+")
    opened: list[str] = []  # Brackets, counted only from a function that takes URLs inwards.
    at_rule, position = "", 0
    while token := (inside if opened else outside).search(css, position):
        if at_rule and not only_names.fullmatch(css, position, token.start()):
            at_rule = ""
        position, kind = token.end(), token.lastgroup
        text = _unescaped(token[0]).lower() if kind in ("name", "function") else token[0]
        if kind in ("double", "single"):
            is_whole = position > token.end(kind) or position == len(css)  # No line break cut it.
            if is_whole and (at_rule == "@import" or (opened and opened[-1] in _TAKES_URLS)):
                yield token.span(kind)
        elif kind in ("comment", "name"):
            at_rule = text if token[0].startswith("@") else at_rule
            continue
        elif text == "url(":
            rest = _compiled(_AFTER_URL).match(css, position)
            assert rest
            position = rest.end()
            if rest.lastgroup == "quote":
                opened.append("(" if at_rule == "@namespace" else text)
            elif rest.lastgroup == "bare" and at_rule != "@namespace":  # That is only a name.
                yield rest.span("bare")
        elif text in _TAKES_URLS or (opened and text[-1] in _CLOSERS):
            opened.append(text)
        elif opened and text == _CLOSERS[opened[-1][-1]]:
            opened.pop()
        at_rule = ""


def _unescaped(text: str) -> str:
    if "\\" in text:
        text = _compiled(rf"(?s)\\(?:({_HEX})|\r\n|[\r\n\f]|(.)|\Z)").sub(_character, text)
    return text.replace("\0", "\ufffd")


def _character(escape: re.Match[str]) -> str:
    if not escape[1]:
        return escape[2] or ""
    code = int(escape[1], 16)
    return "\ufffd" if 0xD800 <= code <= 0xDFFF or code > sys.maxunicode else chr(code)
