"""The links of a page or a stylesheet, each with its kind."""

import re
from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import cached_property, lru_cache
from typing import NamedTuple

from tcpcrawl.http.messages import Page
from tcpcrawl.page import rows
from tcpcrawl.page.css import Span, urls_in_css
from tcpcrawl.page.source import Source
from tcpcrawl.stages.index import LAB_ROWS
from tcpcrawl.stages.references import decode_attribute
from tcpcrawl.stages.resolve import Resolver, Target, UrlRules


class Kind(IntEnum):
    """Of two links with one text, the first kind counts."""

    FRAME = 1  # A page that this one needs in order to be shown.
    PART = 2  # Any other file that it needs: an image, a style, a script.
    PAGE = 3  # Somewhere to go from here.
    ACTION = 4  # Marked as one that changes something.
    NOFOLLOW = 5
    FORM = 6  # Where a form would be sent.

    @property
    def is_part(self) -> bool:
        return self <= Kind.PART


class Link(NamedTuple):
    raw: str  # As a row has it. One that is only part of a value is written like a whole one.
    kind: Kind
    target: Target
    score: float = 0  # These two are for a focused crawl.
    held_keyword: bool = False


_ATTRIBUTES = {
    Kind.PAGE: "a.href area.href meta.content",
    Kind.FORM: "form.action",
    Kind.FRAME: "frame.src iframe.src",
    Kind.PART: """link.href link.imagesrcset script.src style.#text *.style
        img.src img.srcset source.src source.srcset video.src video.poster audio.src track.src
        embed.src object.data input.src body.background table.background td.background
        image.href image.xlink:href use.href use.xlink:href""",
}
KINDS = {pair: kind for kind, pairs in _ATTRIBUTES.items() for pair in pairs.split()}

_BROWSER_ROWS = ("base.href", *KINDS, "link.rel", "link.rev", "meta.http-equiv", "form.method")
_METHODS = ("data-method", "data-turbo-method", "data-ajax-method")
_ACTION_MARKS = (
    *("data-confirm", "data-turbo-confirm", "data-ajax-confirm"),
    *("hx-confirm", "hx-post", "hx-put", "hx-patch", "hx-delete"),
)
_ACTION_ROWS = tuple(f"a.{name}" for name in (*_METHODS, *_ACTION_MARKS, "onclick"))

_PART_RELATION = re.compile("stylesheet|icon|preload|manifest")
# No browser sends a GET for these. They name a server or a service.
_SERVICE_RELATION = re.compile(
    r" *((preconnect|dns-prefetch|pingback|webmention|edituri|profile|openid[\w.]*) *)+"
)
_REFRESH = re.compile(r"""(?is)\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*\S))""")
# A URL runs to the next blank and may hold commas; its descriptor runs to the next comma.
_CANDIDATE = re.compile(r"[\s,]*+(\S*[^\s,])(?:,++|[^,]*+)", re.ASCII)


def rows_for(links: str, has_login: bool) -> tuple[str, ...]:
    """What to ask of the `links` stage, given the value of --links."""
    marks = _ACTION_ROWS if has_login or links == "browser" else ()
    return (*(LAB_ROWS if links == "lab" else _BROWSER_ROWS), *marks, *["a.rel"] * has_login)


class PageLinks:
    def __init__(self, page: Page, rules: UrlRules, with_fragments: bool = False) -> None:
        self.page = page
        self.with_fragments = with_fragments
        bases = (tag.fields.get("href") for tag in rows.tags_named("base", page.rows.text))
        base = next((href for href in bases if href is not None), None)
        self.resolver = Resolver(page.request.url, base, page.rows.charset, rules)

    def of_the_lab(self, with_marks: bool) -> Iterator[Link]:
        """href in <a> and <link>, and src in <script>, in the order of the page."""
        raws = dict.fromkeys(rows.lab_links(self.page.rows.text, self.with_fragments), Kind.PAGE)
        if with_marks:
            raws = {raw: self.kinds.get(raw, Kind.PAGE) for raw in raws}
        return map(Link, raws, raws.values(), self.resolver.all_of(raws))

    def __iter__(self) -> Iterator[Link]:
        """All that a browser would use, the page's parts first."""
        return map(Link, self.kinds, self.kinds.values(), self.resolver.all_of(self.kinds))

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        """By the link's raw text."""
        kinds: dict[str, Kind] = {}
        for _, row in self.other_rows:
            for _, raws, kind in links_in(row, self.with_fragments):
                for raw in raws:
                    kinds[raw] = min(kind, kinds.get(raw, kind))
        if self.page.body and self.page.media_type == "text/css":
            spans = urls_in_css(Source(self.page).css)
            kinds |= {as_raw(span.link, self.with_fragments): Kind.PART for span in spans}
        anchors = rows.bare_anchors(self.page.rows.text, self.with_fragments)
        parts = {raw: kind for raw, kind in kinds.items() if kind.is_part}
        return kinds | dict.fromkeys(anchors, Kind.PAGE) | parts

    @cached_property
    def other_rows(self) -> list[tuple[str, str]]:
        return rows.other_rows(self.page.rows.text)

    @property
    def forwards(self) -> bool:
        """Whether a meta refresh leads on."""
        return any(row.startswith("meta\t") and links_in(row, True) for _, row in self.other_rows)


@lru_cache(maxsize=1024)
def links_in(row: str, with_fragments: bool) -> list[tuple[str, list[str], Kind]]:
    """For each attribute of a row that holds links: its name, those links, and their kind."""
    tag, found = rows.tag_in(row), []
    for name, value in tag.fields.items():
        if not (kind := _kind_of(tag, name)):
            continue
        if name in FINDERS:
            spans = FINDERS[name](decode_attribute(value))
            raws = [as_raw(span.link, with_fragments) for span in spans]
        else:
            raws = [value if with_fragments else re.split("(?<!&)#", value, maxsplit=1)[0]]
        if raws:
            found.append((name, raws, kind))
    return found


def _kind_of(tag: rows.Tag, attribute: str) -> Kind | None:
    """As the table says, unless another attribute says otherwise."""

    def value(name: str) -> str:
        return tag.fields.get(name, "").strip().lower()

    match tag.name, attribute:
        case "a", "href" if (
            any(value(name) not in ("", "get") for name in _METHODS)
            or tag.fields.keys() & _ACTION_MARKS
            or "confirm(" in value("onclick")
        ):
            return Kind.ACTION
        case "a", "href" if "nofollow" in value("rel"):
            return Kind.NOFOLLOW
        case "link", "href" if "rev" in tag.fields or _SERVICE_RELATION.fullmatch(value("rel")):
            return None
        case "link", "href" if not _PART_RELATION.search(value("rel")):
            return Kind.PAGE
        case "meta", "content" if value("http-equiv") != "refresh":
            return None
        case "form", "action" if value("method") in ("post", "dialog"):
            return None
    return KINDS.get(f"{tag.name}.{attribute}") or KINDS.get(f"*.{attribute}")


def as_raw(link: str, with_fragment: bool) -> str:
    link = link if with_fragment else link.partition("#")[0]
    return re.sub("[\t\n\r]", "", link).replace("&", "&amp;")


def _urls_in_srcset(text: str) -> list[Span]:
    spans, position = [], 0
    while found := _CANDIDATE.match(text, position):
        spans.append(Span(*found.span(1), found[1]))
        position = found.end()
    return spans


def _url_in_refresh(text: str) -> list[Span]:
    found = _REFRESH.match(text)
    return [Span(*found.span(found.lastindex or 0), found[found.lastindex or 0])] if found else []


# For the attributes in which a link is only part of the value.
FINDERS: dict[str, Callable[[str], list[Span]]] = {
    "srcset": _urls_in_srcset,
    "imagesrcset": _urls_in_srcset,
    "style": urls_in_css,
    "#text": urls_in_css,
    "content": _url_in_refresh,
}
