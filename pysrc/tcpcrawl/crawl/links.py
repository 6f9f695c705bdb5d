"""Which values in a page are links."""

import re

from tcpcrawl.http.messages import Page
from tcpcrawl.stages.index import LAB_ROWS
from tcpcrawl.stages.references import decode_attribute
from tcpcrawl.stages.resolve import Link, Resolver, resolver_for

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

_VALUE = r"\t(?:href|src|data|poster|background|xlink:href|action)="
WHOLE = re.compile(_VALUE + r"([^\t\n]*)")
# Up to the fragment, so that the many links into one page count as one. "&#38;" starts none.
NO_FRAGMENT = re.compile(_VALUE + r"([^\t\n#]*(?:(?<=&)#[^\t\n#]*)*)")

# A browser never asks for these URLs with a GET: they name a server, a service or an author.
_SERVICES = r"preconnect|dns-prefetch|pingback|webmention|edituri|profile|openid[\w.]*"
_NO_LINK = re.compile(
    rf"\tlink\thref=[^\t\n]*\t(?:rev=|rel= *(?i:(?:{_SERVICES}) *)+(?=[\t\n]))"
    r"|\tform\taction=[^\t\n]*\tmethod= *(?i:post|dialog)"
)
_FORM = re.compile(r"\tform\taction=[^\t\n]*")
_PART_ROW = re.compile(
    r"\t(?:link\t[^\n]*rel=[^\t\n]*(?i:stylesheet|icon|preload|manifest)"
    r"|(?!(?:a|area|form|link|meta)\t)[a-z]++\t|(?=style=))[^\n]*"
)


def links_of(page: Page, kind: str, with_fragments: bool = False) -> dict[str, Link]:
    """The page's links, each by its raw text."""
    resolver, rows = read_rows(page, kind)
    return {raw: resolver[raw] for raw in raw_links(page, rows, kind, with_fragments)}


def parts_of(page: Page) -> set[str]:
    """The raw text of the links that the page needs in order to be shown."""
    rows = "\n".join(_PART_ROW.findall(read_rows(page, "browser")[1]))
    return set(raw_links(page, rows, "browser"))


def without_forms(rows: str) -> str:
    return _FORM.sub("", rows)


def read_rows(page: Page, kind: str) -> tuple[Resolver, str]:
    """The page's resolver, good until the next call, and the rows in which all URLs are links."""
    url, (rows, charset) = page.request.url, page.rows
    resolver, rows = resolver_for(url, rows, charset, lab_rules=kind != "browser")
    return resolver, rows if kind == "lab" else _NO_LINK.sub("", rows)


def raw_links(page: Page, rows: str, kind: str, with_fragments: bool = False) -> dict[str, None]:
    """Each once, in order. One that is part of a value is written as if it were a whole one."""
    found = dict.fromkeys((WHOLE if with_fragments else NO_FRAGMENT).findall(rows))
    if kind == "lab":
        return found
    from tcpcrawl.crawl.embedded import FIELD, FINDERS
    from tcpcrawl.crawl.source import Source

    texts = [(name, decode_attribute(raw)) for name, raw in dict.fromkeys(FIELD.findall(rows))]
    if page.body and page.media_type == "text/css":
        texts.append(("#text", Source(page).css))
    for name, text in texts:
        found |= dict.fromkeys(as_raw(each.link, with_fragments) for each in FINDERS[name](text))
    return found


def as_raw(link: str, with_fragment: bool) -> str:
    link = link if with_fragment else link.partition("#")[0]
    return re.sub("[\t\n\r]", "", link).replace("&", "&amp;")
