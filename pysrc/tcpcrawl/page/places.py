"""The exact bytes at which a page holds its links: for their lines, and for rewriting them."""

import heapq
import re
from collections.abc import Iterator, Set
from typing import NamedTuple

from tcpcrawl.page import rows
from tcpcrawl.page.document import Document, Finder, finder_for, links_in
from tcpcrawl.page.flaws import flaws_of
from tcpcrawl.page.links import Span
from tcpcrawl.page.references import decode_attribute, raw_positions
from tcpcrawl.page.source import WHOLE, Source, value_at

_FRAGMENT = re.compile(rb"#(?<!&#)")


class Place(NamedTuple):
    start: int
    end: int  # Before the fragment, if links are wanted without theirs.
    raw: str
    attribute: str  # Or #text for CSS, #script for a script or JSON, "" if it is only implied.
    tag: int  # Its offset, or -1.


def places_of(wanted: Set[str], links: Document, source: Source) -> Iterator[Place]:
    """Of the wanted raw links, in the order of the page."""
    with_fragments = links.with_fragments

    def places(tag: int, attribute: str, find: Finder | None, raws: list[str]) -> Iterator[Place]:
        """The links are those that the crawl saw. Only their places come from the page's bytes."""
        name = "#text" if attribute == "#script" else attribute
        value = value_at(source.data, tag, name) if tag >= 0 else WHOLE
        ends = _ends_within(source, value, name == "#text", find, with_fragments)
        for start, end, raw in zip(ends, ends, raws, strict=False):
            if raw in wanted:
                yield Place(start, end, raw, attribute, tag)

    others = [
        place
        for offset, row in links.other_rows
        for attribute, raws, _ in links_in(row, with_fragments)
        if not wanted.isdisjoint(raws)
        for place in places(int(offset), attribute, finder_for(rows.tag_in(row), attribute), raws)
    ]
    others += (
        each for code in links.code if not wanted.isdisjoint(code.raws) for each in places(*code)
    )
    others += (Place(0, 0, raw, "", -1) for raw in links.implied if raw in wanted)
    for tag, attribute, text, _ in flaws_of(links):
        others += places(tag, attribute, None, [text])
    anchors = (
        Place(*_whole(source, value_at(source.data, tag, "href"), with_fragments), raw, "href", tag)
        for tag, raw in rows.bare_anchors_among(wanted, links.rows, with_fragments)
    )
    return heapq.merge(sorted(others), anchors)


def _whole(source: Source, value: slice, with_fragments: bool) -> tuple[int, int]:
    """The start and the end of a link that is a value by itself."""
    mark = None if with_fragments else _FRAGMENT.search(source.data, value.start, value.stop)
    return value.start, mark.start() if mark else value.stop


def _ends_within(
    source: Source, value: slice, is_raw_text: bool, find: Finder | None, with_fragments: bool
) -> Iterator[int]:
    """The start and then the end of each link in a value."""
    if not find:
        yield from _whole(source, value, with_fragments)
        return
    written = source.text_at(value)
    text = written if is_raw_text else decode_attribute(written)
    spans = (s if with_fragments else _before_fragment(s, text) for s in find(text))
    positions = (position for each in spans for position in (each.start, each.end))
    last, place = 0, value.start
    for position in positions if text is written else raw_positions(written, positions):
        place += source.size_of(written[last:position])
        last = position
        yield place


def _before_fragment(span: Span, text: str) -> Span:
    mark = re.search(r"\\?#", text[span.start : span.end])
    return span._replace(end=span.start + mark.start()) if mark else span
