"""Where a page's <template> elements are. A browser loads nothing that they hold.

The `links` stage has no row for an end tag, so the few pages that have one go through the twin.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from tcpcrawl.stages.html import Tokenizer, is_ordinary_tag

_ANY_TEMPLATE = re.compile(rb"(?i)<template")
_is_ordinary = lru_cache(maxsize=30000)(is_ordinary_tag)


def templates_in(page: bytes) -> Iterator[range]:
    """The offsets within each outermost one. One that is a shadow root is shown like any markup."""
    if not _ANY_TEMPLATE.search(page):
        return
    tokens, depth, start = Tokenizer(page), 0, 0
    while tokens.next_piece():
        markup, is_closed, _ = tokens.piece.partition(b">")
        if is_closed and b"template" not in markup[:9].lower() and _is_ordinary(markup):
            continue
        tokens.read_markup()
        end = tokens.bytes_read - len(tokens.text)
        if tokens.opens_raw:
            tokens.read_raw_text()
        elif tokens.tag == b"template" and (depth or b"shadowrootmode" not in tokens.attributes):
            start, depth = start if depth else end, depth + 1
        elif tokens.tag == b"/template" and depth:
            depth -= 1
            if not depth:
                yield range(start, end)
    if depth:
        yield range(start, len(page))
