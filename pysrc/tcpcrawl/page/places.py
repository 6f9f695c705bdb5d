"""The exact bytes at which a page holds its links: for their lines, and for rewriting them."""

import heapq
import re
from collections.abc import Iterator, Set
from typing import NamedTuple

from tcpcrawl.page import rows
from tcpcrawl.page.css import Span, urls_in_css
from tcpcrawl.page.links import FINDERS, PageLinks, as_raw, links_in
from tcpcrawl.page.source import Source
from tcpcrawl.stages.html import ATTRIBUTE, RAW, TAG_NAME
from tcpcrawl.stages.references import decode_attribute, raw_positions

_ALL = slice(0, None)
_FRAGMENT = re.compile(rb"(?<!&)#")


class Place(NamedTuple):
    start: int
    end: int  # Before the fragment, if links are wanted without theirs.
    raw: str
    attribute: str  # Or #text, for a style element or a stylesheet.
    tag: int  # Its offset.


def places_of(wanted: Set[str], links: PageLinks, source: Source) -> Iterator[Place]:
    """Of the wanted raw links, in the order of the page."""
    with_fragments = links.with_fragments

    def places(tag: int, attribute: str, raws: list[str]) -> Iterator[Place]:
        """The links are those that the crawl saw. Only their places come from the page's bytes."""
        value = attributes_at(source.data, tag)[attribute.encode()].value if tag >= 0 else _ALL
        ends = _ends_within(source, value, attribute, with_fragments)
        for start, end, raw in zip(ends, ends, raws, strict=False):
            if raw in wanted:
                yield Place(start, end, raw, attribute, tag)

    if source.is_css:
        raws = [as_raw(span.link, with_fragments) for span in urls_in_css(source.css)]
        return places(-1, "#text", raws)
    others = sorted(
        place
        for offset, row in links.other_rows
        for attribute, raws, _ in links_in(row, with_fragments)
        if not wanted.isdisjoint(raws)
        for place in places(int(offset), attribute, raws)
    )
    anchors = rows.bare_anchors_among(wanted, links.page.rows.text, with_fragments)
    return heapq.merge(
        others, (p for offset, raw in anchors for p in places(offset, "href", [raw]))
    )


class Attribute(NamedTuple):
    whole: slice
    value: slice


def attributes_at(page: bytes, offset: int) -> dict[bytes, Attribute]:
    """Where the attributes of the tag at this offset are. As in a row, its raw text is #text."""
    name = TAG_NAME.match(page, offset + 1)
    assert name
    found: dict[bytes, Attribute] = {}
    for each in ATTRIBUTE.finditer(page, name.end()):
        if each[0].startswith(b">"):
            break
        start, end = each.span(2) if each[2] else (each.end(), each.end())
        quotes = page[start : start + 1] in (b'"', b"'") and start < end
        value = slice(start + quotes, end - quotes)
        found.setdefault(each[1].lower(), Attribute(slice(*each.span()), value))
    if name[0].lower() in RAW:
        end_tag = re.compile(rb"(?i)</%s[ \t\n\f\r/>]|\Z" % name[0]).search(page, each.start())
        assert end_tag
        found[b"#text"] = Attribute(*[slice(each.start() + 1, end_tag.start())] * 2)
    return found


def _ends_within(source: Source, value: slice, field: str, with_fragments: bool) -> Iterator[int]:
    """The start and then the end of each link in a value."""
    if field not in FINDERS:
        mark = None if with_fragments else _FRAGMENT.search(source.data, value.start, value.stop)
        yield from (value.start, mark.start() if mark else value.stop)
        return
    written = source.text_at(value)
    text = written if field == "#text" else decode_attribute(written)
    spans = (s if with_fragments else _before_fragment(s, text) for s in FINDERS[field](text))
    positions = (position for each in spans for position in (each.start, each.end))
    last, place = 0, value.start
    for position in positions if text is written else raw_positions(written, positions):
        place += source.size_of(written[last:position])
        last = position
        yield place


def _before_fragment(span: Span, text: str) -> Span:
    mark = re.search(r"\\?#", text[span.start : span.end])
    return span._replace(end=span.start + mark.start()) if mark else span
