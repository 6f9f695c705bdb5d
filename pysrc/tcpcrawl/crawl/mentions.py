"""The exact bytes at which a page mentions its links: for their lines, and for rewriting them."""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from tcpcrawl.crawl.css import Span
from tcpcrawl.crawl.embedded import FIELD, FINDERS
from tcpcrawl.crawl.links import NO_FRAGMENT, WHOLE, as_raw
from tcpcrawl.crawl.source import Source
from tcpcrawl.stages.html import Attribute, attributes_at
from tcpcrawl.stages.references import decode_attribute, raw_positions

_FRAGMENT = re.compile(rb"(?<!&)#")


class Mention(NamedTuple):
    start: int
    end: int  # Before the fragment, if links are wanted without theirs.
    raw: str  # As `raw_links` gives it.
    field: str  # The attribute's name, or #text for a style element or a stylesheet.
    tag: int = 0  # Its offset.


def mentions(
    source: Source, rows: str, wanted: Container[str], with_fragments: bool = False
) -> list[Mention]:
    """Of the wanted raw links, in the order of the page."""
    if source.is_css:
        return list(_within(source, slice(0, None), "#text", wanted, with_fragments))
    found = []
    for field in (WHOLE if with_fragments else NO_FRAGMENT).finditer(rows):
        if field[1] in wanted:
            name = field[0][1:].partition("=")[0]
            tag, attribute = attribute_in(source, field, name)
            start, end = attribute.value.start, attribute.value.stop
            if not with_fragments and (mark := _FRAGMENT.search(source.data, start, end)):
                end = mark.start()
            found.append(Mention(start, end, field[1], name, tag))
    for field in FIELD.finditer(rows):
        if FINDERS[field[1]](decode_attribute(field[2])):
            tag, attribute = attribute_in(source, field, field[1])
            within = _within(source, attribute.value, field[1], wanted, with_fragments)
            found += (each._replace(tag=tag) for each in within)
    return sorted(found)


def attribute_in(source: Source, field: re.Match[str], name: str) -> tuple[int, Attribute]:
    """The offset of the tag in whose row a field was found, and that tag's attribute."""
    rows = field.string
    row = rows.rfind("\n", 0, field.start()) + 1
    tag = int(rows[row : rows.index("\t", row)])
    return tag, attributes_at(source.data, tag)[name.encode()]


def _within(
    source: Source, value: slice, field: str, wanted: Container[str], with_fragments: bool
) -> Iterator[Mention]:
    written = source.text_at(value)
    text = written if field == "#text" else decode_attribute(written)
    spans = [
        each if with_fragments else _before_fragment(each, text) for each in FINDERS[field](text)
    ]
    positions = (position for each in spans for position in (each.start, each.end))
    places = _in_bytes(
        source, written, positions if text is written else raw_positions(written, positions)
    )
    for each, start, end in zip(spans, places, places, strict=False):
        if (raw := as_raw(each.link, with_fragments)) in wanted:
            yield Mention(value.start + start, value.start + end, raw, field)


def _before_fragment(span: Span, text: str) -> Span:
    mark = re.search(r"\\?#", text[span.start : span.end])
    return span._replace(end=span.start + mark.start()) if mark else span


def _in_bytes(source: Source, text: str, positions: Iterator[int]) -> Iterator[int]:
    last = total = 0
    for position in positions:
        total += len(source.bytes_of(text[last:position]))
        last = position
        yield total
