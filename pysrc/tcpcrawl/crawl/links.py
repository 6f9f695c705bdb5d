"""Which values in a page are links."""

import re

from tcpcrawl.http.messages import Page
from tcpcrawl.stages.index import LAB_ROWS
from tcpcrawl.stages.resolve import Link, resolver_for

_BROWSER_ROWS = (
    *LAB_ROWS,
    *("area.href", "frame.src", "iframe.src", "embed.src", "object.data", "input.src"),
    *("img.src", "img.srcset", "source.src", "source.srcset", "link.rel", "link.rev"),
    *("link.imagesrcset", "video.src", "video.poster", "audio.src", "track.src"),
    *("image.href", "image.xlink:href", "use.href", "use.xlink:href"),
    *("body.background", "table.background", "td.background"),
    *("meta.content", "meta.http-equiv", "style.#text", "*.style"),
)
LINK_ROWS = {"lab": LAB_ROWS, "all": _BROWSER_ROWS, "browser": _BROWSER_ROWS}

_VALUE = r"([^\t\n]*)"
# Up to the fragment, so that the many links into one page count as one. "&#38;" starts none.
_ADDRESS = r"([^\t\n#]*(?:(?<=&)#[^\t\n#]*)*)"


def fields_after(start: str) -> dict[bool, re.Pattern[str]]:
    """Patterns for a link in a row, by whether its fragment is wanted."""
    return {True: re.compile(start + _VALUE), False: re.compile(start + _ADDRESS)}


_LAB = fields_after(r"\t(?:href|src)=")


def links_of(page: Page, kind: str, with_fragments: bool = False) -> dict[str, Link]:
    """The page's links, each by its raw text."""
    if kind == "lab":
        resolver, rows = resolver_for(page.request.url, *page.rows)
        return resolver.all_of(_LAB[with_fragments].findall(rows))
    from tcpcrawl.crawl.browser_links import BrowserLinks

    links = BrowserLinks(page, with_fragments)
    return links.resolver(lab_rules=kind == "all").all_of(links.raws)
