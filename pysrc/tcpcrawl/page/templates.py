"""Where a page's <template> elements are. A browser loads nothing that they hold.

The `links` stage has no row for an end tag, so this looks at the page itself.
"""

import re
from collections.abc import Iterator
from functools import cache

from tcpcrawl.stages.html import RAW

_ANY_TEMPLATE = re.compile(rb"(?i)<template")
_ATTRIBUTES = rb"""(?:[^>=]++|=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))*+"""


def templates_in(page: bytes) -> Iterator[range]:
    """The offsets within each outermost one. One that is a shadow root is shown like any markup."""
    if not _ANY_TEMPLATE.search(page):
        return
    depth = start = position = 0
    while tag := _next_template_tag().match(page, position):
        position = tag.end()
        if not tag["closes"] and (depth or b"shadowrootmode" not in tag["attributes"].lower()):
            start, depth = start if depth else position, depth + 1
        elif tag["closes"] and depth:
            depth -= 1
            if not depth:
                yield range(start, position)
    if depth:
        yield range(start, len(page))


@cache
def _next_template_tag() -> re.Pattern[bytes]:
    """It skips text, comments, elements that hold raw text, and all other tags."""
    raw = (
        rb"<%s(?=[\s/>])%s(?:(?<=/)>|.*?(?=</%s[\s/>]|\Z))" % (name, _ATTRIBUTES, name)
        for name in RAW
    )
    other_tag = rb"<(?!/?template[\s/>])(?:/?[a-z]%s)?" % _ATTRIBUTES
    skipped = b"|".join([rb"[^<]++", rb"<!--(?:-?>|.*?(?:--!?>|\Z))", *raw, other_tag])
    return re.compile(
        rb"(?is)(?>%s)*+<(?P<closes>/)?template(?P<attributes>%s)" % (skipped, _ATTRIBUTES)
    )
