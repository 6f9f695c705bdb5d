"""The URLs in a piece of CSS."""

from collections.abc import Iterable, Iterator
from typing import Any

import tinycss2


def urls_in_css(css: str) -> list[str]:
    return list(_urls_in(tinycss2.parse_stylesheet(f"{css} {{}}", skip_comments=True)))


def urls_in_stylesheet(content: bytes, http_charset: str | None) -> list[str]:
    rules, _ = tinycss2.parse_stylesheet_bytes(content, http_charset, skip_comments=True)
    return list(_urls_in(rules))


def _urls_in(rules: Iterable[Any]) -> Iterator[str]:
    # A stack, not recursion, as brackets can nest without limit.
    stack = [(rule, False) for rule in reversed(list(rules))]
    while stack:
        node, strings_are_urls = stack.pop()
        if node.type == "url" or (node.type == "string" and strings_are_urls):
            yield node.value
        elif node.type == "function":
            takes_urls = node.lower_name in ("url", "image-set", "-webkit-image-set")
            stack += [(child, takes_urls) for child in reversed(node.arguments)]
        elif (keyword := getattr(node, "lower_at_keyword", "")) != "namespace":
            stack += [(child, False) for child in reversed(getattr(node, "content", None) or ())]
            prelude = reversed(getattr(node, "prelude", ()))
            stack += [(child, keyword == "import") for child in prelude]
