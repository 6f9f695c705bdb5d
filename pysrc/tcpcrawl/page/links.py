"""The kinds of link, the rows that hold them, and the links that the lab asks for."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from tcpcrawl.http.messages import Page
from tcpcrawl.page import rows
from tcpcrawl.page.references import decode_attribute
from tcpcrawl.page.resolve import Resolver, UrlRules
from tcpcrawl.page.rows import Tag
from tcpcrawl.stages.index import LAB_ROWS
from tcpcrawl.urls import Target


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


class Span(NamedTuple):
    """A link within a longer text."""

    start: int
    end: int
    link: str  # With that text's own escapes undone.


_ATTRIBUTES = {
    Kind.PAGE: "a.href a.xlink:href area.href meta.content",
    Kind.FORM: "form.action",
    Kind.FRAME: "frame.src iframe.src iframe.data-src",
    Kind.PART: """link.href link.imagesrcset script.src style.#text *.style
        img.src img.srcset source.src source.srcset video.src video.poster audio.src track.src
        img.data-src img.data-srcset source.data-src source.data-srcset video.data-src
        embed.src object.data input.src body.background table.background td.background
        image.href image.xlink:href use.href use.xlink:href""",
}
KINDS = {pair: kind for kind, pairs in _ATTRIBUTES.items() for pair in pairs.split()}

BROWSER_ROWS = (
    *("base.href", "meta.name", *KINDS),
    *("link.rel", "link.rev", "meta.http-equiv", "meta.property", "form.method", "script.type"),
)
_REFRESH_ROWS = ("meta.content", "meta.http-equiv")
ANCHOR_ROWS = ("a.name", "map.name", "img.usemap", "*.id")  # For fragments and image maps.
METHODS = ("data-method", "data-turbo-method", "data-ajax-method")
ACTION_MARKS = (
    *("data-confirm", "data-turbo-confirm", "data-ajax-confirm"),
    *("hx-confirm", "hx-post", "hx-put", "hx-patch", "hx-delete"),
)
_ACTION_ROWS = tuple(f"a.{name}" for name in (*METHODS, *ACTION_MARKS, "onclick"))
_REFRESH = re.compile(r"""(?is)\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*\S))""")


def rows_for(links: str, has_login: bool) -> tuple[str, ...]:
    """What to ask of the `links` stage, given the value of --links."""
    marks = _ACTION_ROWS if has_login or links == "browser" else ()
    wanted = (*LAB_ROWS, *_REFRESH_ROWS) if links == "lab" else BROWSER_ROWS
    return (*wanted, *rows.TEMPLATE_ROWS, *marks, *["a.rel"] * has_login)


def lab_links(page: Page, rules: UrlRules, with_fragments: bool) -> Iterator[Link]:
    """href in <a> and <link>, and src in <script>, in the order of the page."""
    text = rows.outside_templates(page.rows.text)
    raws = dict.fromkeys(rows.lab_links(text, with_fragments), Kind.PAGE)
    resolver = Resolver(page.request.url, rows.base_in(text), page.rows.charset, rules)
    return map(Link, raws, raws.values(), resolver.all_of(raws))


def forwards_of(page: Page) -> list[str]:
    """The raw links, without fragments, that a meta refresh or a Refresh header leads on to."""
    metas = rows.tags_named("meta", rows.outside_templates(page.rows.text))
    values = [decode_attribute(tag.fields.get("content", "")) for tag in metas if is_refresh(tag)]
    spans = map(url_in_refresh, [page.header("refresh"), *values])
    return [as_raw(span.link, False) for each in spans for span in each]


def is_refresh(tag: Tag) -> bool:
    return tag.value("http-equiv") == "refresh"


def as_raw(link: str, with_fragment: bool) -> str:
    link = link if with_fragment else link.partition("#")[0]
    return re.sub("[\t\n\r]", "", link).replace("&", "&amp;")


def url_in_refresh(text: str) -> list[Span]:
    found = _REFRESH.match(text)
    return [Span(*found.span(found.lastindex or 0), found[found.lastindex or 0])] if found else []
