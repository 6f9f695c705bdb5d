"""The URLs in a piece of CSS, and where they stand."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

_MAY_HOLD_URLS = re.compile(r"(?i)url\(|@import|image-set\(|\\")
_LINE_END = re.compile(r"\r\n|[\r\n\f]")
# tinycss2 says where a token starts. This finds its inside, given that it is a string or a url().
_INSIDE = re.compile(
    r"""(?x) "((?:[^"\\]|\\[\s\S])*+) | '((?:[^'\\]|\\[\s\S])*+)
    | [^(]*\( \s* ((?:\\[0-9a-fA-F]{1,6}(?:\r\n|\s)? | \\. | [^)\s])*+)""",
    re.ASCII,
)


class Span(NamedTuple):
    """A link within a longer text."""

    start: int
    end: int
    link: str  # With that text's own escapes undone.


@lru_cache(maxsize=32)  # A mirror reads a stylesheet again, to rewrite it.
def urls_in_css(css: str) -> list[Span]:
    if not _MAY_HOLD_URLS.search(css):
        return []
    import tinycss2

    line_starts = [0, *(end.end() for end in _LINE_END.finditer(css))]
    spans = []
    for token in _url_tokens(tinycss2.parse_component_value_list(css, skip_comments=True)):
        inside = _INSIDE.match(css, line_starts[token.source_line - 1] + token.source_column - 1)
        assert inside
        if token.value.strip()[:1] not in "#":  # These two name nothing to fetch.
            spans.append(Span(*inside.span(inside.lastindex or 0), token.value))
    return sorted(spans)


def charset_of_stylesheet(content: bytes, http_charset: str | None) -> str:
    from tinycss2.bytes import decode_stylesheet_bytes

    return str(decode_stylesheet_bytes(content[:1024], http_charset)[1].name)


def _url_tokens(top: Iterable[Any]) -> Iterator[Any]:
    # A stack, not recursion, as brackets can nest without limit.
    stack = [(top, False)]
    while stack:
        tokens, strings_are_urls = stack.pop()
        keyword = ""  # Of an at-rule, up to its first URL.
        for token in tokens:
            is_url = token.type == "url" or getattr(token, "lower_name", "") == "url"
            if token.type == "at-keyword":
                keyword = token.lower_value
            elif keyword == "namespace" and is_url:
                keyword = ""
            elif token.type == "function":
                takes_urls = token.lower_name in ("url", "image-set", "-webkit-image-set")
                stack.append((token.arguments, takes_urls))
            elif is_url or (token.type == "string" and (strings_are_urls or keyword == "import")):
                yield token
            elif hasattr(token, "content"):
                stack.append((token.content, False))
            if token.type not in ("at-keyword", "whitespace", "ident"):
                keyword = ""
