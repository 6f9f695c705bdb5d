"""Which values in a page are links."""

import re

from tcpcrawl.http.messages import Page
from tcpcrawl.stages.index import LAB_ROWS
from tcpcrawl.stages.resolve import Link, resolver_for

_BROWSER_ROWS = (
    *("area.href", "frame.src", "iframe.src", "embed.src", "object.data", "input.src"),
    *("img.src", "img.srcset", "source.src", "source.srcset", "link.imagesrcset"),
    *("video.src", "video.poster", "audio.src", "track.src"),
    *("body.background", "table.background", "td.background"),
    *("meta.http-equiv", "style.#text", "*.style"),
)
LINK_ROWS = {"lab": LAB_ROWS, "all": LAB_ROWS + _BROWSER_ROWS}

_VALUE = r"\t(?:href|src|data|poster|background)="
_WHOLE = re.compile(_VALUE + r"([^\t\n]*)")
# Up to the fragment, so that the many links into one page count as one. "&#38;" starts none.
_NO_FRAGMENT = re.compile(_VALUE + r"([^\t\n#]*(?:(?<=&)#[^\t\n#]*)*)")


def links_of(page: Page, kind: str, with_fragments: bool = False) -> dict[str, Link]:
    """The page's links, in order, each by its raw text."""
    resolver, rows = resolver_for(page.request.url, page.rows.text, page.rows.charset)
    found = (_WHOLE if with_fragments else _NO_FRAGMENT).findall(rows)
    links = {raw: resolver[raw] for raw in dict.fromkeys(found)}
    if kind == "all":
        from tcpcrawl.crawl.embedded import embedded_links

        links |= {text: resolver.of_text(text) for text in embedded_links(page)}
    return links
