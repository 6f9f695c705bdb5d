"""The exact bytes at which a page mentions its links: for their lines, and for rewriting them."""

import re
from collections.abc import Iterator, Set
from typing import NamedTuple

from tcpcrawl.crawl.browser_links import ANCHOR, OTHER, BrowserLinks, as_raw
from tcpcrawl.crawl.embedded import FIELD, FINDERS, spans_in
from tcpcrawl.crawl.source import Source
from tcpcrawl.page.css import Span, urls_in_css
from tcpcrawl.stages.html import ATTRIBUTE, RAW, TAG_NAME
from tcpcrawl.stages.references import decode_attribute, raw_positions

_FEW = 5
_FRAGMENT = re.compile(rb"(?<!&)#")


class Mention(NamedTuple):
    start: int
    end: int  # Before the fragment, if links are wanted without theirs.
    raw: str  # As BrowserLinks has it.
    field: str  # The attribute's name, or #text for a style element or a stylesheet.
    tag: int  # Its offset.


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


def mentions(source: Source, links: BrowserLinks, wanted: Set[str]) -> list[Mention]:
    """Of the wanted raw links, in the order of the page."""
    with_fragments = links.with_fragments
    if source.is_css:
        places = _places_within(source, slice(0, None), "#text", with_fragments)
        return _wanted(urls_in_css(source.css), places, "#text", 0, wanted, with_fragments)

    found, fields = [], _anchors(links, wanted & links.anchors.keys())
    if not wanted.isdisjoint(links.others):
        fields += OTHER[with_fragments].finditer(links.other_rows)
        for field in FIELD.finditer(links.other_rows):
            if spans := spans_in(field[1], field[2]):
                tag, attribute = attribute_in(source, field, field[1])
                places = _places_within(source, attribute.value, field[1], with_fragments)
                found += _wanted(spans, places, field[1], tag, wanted, with_fragments)
    for field in fields:
        if field[1] in wanted:
            name = field[0].partition("=")[0].rpartition("\t")[2]
            tag, attribute = attribute_in(source, field, name)
            start, end = attribute.value.start, attribute.value.stop
            if not with_fragments and (mark := _FRAGMENT.search(source.data, start, end)):
                end = mark.start()
            found.append(Mention(start, end, field[1], name, tag))
    return sorted(found)


def _anchors(links: BrowserLinks, raws: Set[str]) -> list[re.Match[str]]:
    """Searching for a few links is quicker than reading all."""
    rows, pattern = links.page.rows.text, ANCHOR[links.with_fragments]
    if len(raws) > _FEW:
        return list(pattern.finditer(rows))
    found = []
    for raw in raws:
        place = -1
        while (place := rows.find(f"\ta\thref={raw}", place + 1)) >= 0:
            if (field := pattern.match(rows, place)) and field[1] == raw:
                found.append(field)
    return found


def attribute_in(source: Source, field: re.Match[str], name: str) -> tuple[int, Attribute]:
    """The offset of the tag in whose row a field was found, and that tag's attribute."""
    rows = field.string
    row = rows.rfind("\n", 0, field.start()) + 1
    tag = int(rows[row : rows.index("\t", row)])
    return tag, attributes_at(source.data, tag)[name.encode()]


def _wanted(
    spans: list[Span],
    places: Iterator[int],
    field: str,
    tag: int,
    wanted: Set[str],
    with_fragments: bool,
) -> list[Mention]:
    """The links are those that the crawl saw. Only their places come from the page's own bytes."""
    raws = (as_raw(each.link, with_fragments) for each in spans)
    found = zip(places, places, raws, strict=False)
    return [Mention(start, end, raw, field, tag) for start, end, raw in found if raw in wanted]


def _places_within(source: Source, value: slice, field: str, with_fragments: bool) -> Iterator[int]:
    """The start and then the end of each link in a value."""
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
