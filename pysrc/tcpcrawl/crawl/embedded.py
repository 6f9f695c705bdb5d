"""Links that are only part of a value: in srcset, a meta refresh or CSS."""

import re
from collections.abc import Callable
from functools import lru_cache

from tcpcrawl.page.css import Span, urls_in_css
from tcpcrawl.stages.references import decode_attribute

_REFRESH = re.compile(
    r"""\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*\S))""",
    re.IGNORECASE | re.DOTALL,
)
# A URL runs to the next blank and may hold commas; its descriptor runs to the next comma.
_CANDIDATE = re.compile(r"[\s,]*+(\S*[^\s,])(?:,++|[^,]*+)", re.ASCII)


def urls_in_srcset(text: str) -> list[Span]:
    spans, position = [], 0
    while found := _CANDIDATE.match(text, position):
        spans.append(Span(*found.span(1), found[1]))
        position = found.end()
    return spans


def url_in_refresh(text: str) -> list[Span]:
    found = _REFRESH.match(text)
    return [Span(*found.span(found.lastindex or 0), found[found.lastindex or 0])] if found else []


# A field of a row from the `links` stage that may hold such links, and by its name, their finder.
FIELD = re.compile(
    r"\t(srcset|imagesrcset|style|#text|content(?=[^\t\n]*\thttp-equiv= *(?i:refresh)))=([^\t\n]*)"
)
FINDERS: dict[str, Callable[[str], list[Span]]] = {
    "srcset": urls_in_srcset,
    "imagesrcset": urls_in_srcset,
    "style": urls_in_css,
    "#text": urls_in_css,
    "content": url_in_refresh,
}


@lru_cache(maxsize=256)  # The pages of a site repeat their styles.
def spans_in(name: str, raw: str) -> list[Span]:
    return FINDERS[name](decode_attribute(raw))
