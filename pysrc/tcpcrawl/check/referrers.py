"""Where a page holds a link, as a person would look for it: by line, column and text."""

import html
import re
from collections.abc import Iterable, Iterator

from tcpcrawl.check.report import Referrer
from tcpcrawl.page.places import Place
from tcpcrawl.page.source import Source, attributes_at

_ANCHOR = re.compile(rb"""(?is)<a[\s/](?:"[^"]*"|'[^']*'|[^>])*+>(.*?)(?:</?a[\s>]|\Z)""")
_WITH_ALT = re.compile(rb"(?i)<(?:img|area|input)\s")
_FARTHEST = 3000  # Bytes from a tag's start in which its text is sought.
_LONGEST_TEXT = 60


def referrers_at(
    places: Iterable[Place], source: Source, page: str, file: str | None
) -> Iterator[tuple[str, Referrer]]:
    """Each with its raw link. Counting goes on from the last place, as a page can be one line."""
    line, column, counted = 1, 1, 0
    for place in places:
        passed = source.data[counted : place.start]
        if line_start := max(passed.rfind(b"\n"), passed.rfind(b"\r")) + 1:
            line += passed.count(b"\n")
            line += passed.count(b"\r") - passed.count(b"\r\n") if b"\r" in passed else 0
            column, counted = 1, counted + line_start
        column += len(source.text_at(slice(counted, place.start)).removeprefix("\ufeff"))
        counted = place.start
        yield place.raw, Referrer(page, line, file, column, _text_at(place.tag, source))


def _text_at(tag: int, source: Source) -> str | None:
    """An anchor's words, or else the alt text of the image that it is or holds."""
    if tag < 0:
        return None
    text, image = "", _WITH_ALT.match(source.data, tag)
    if anchor := _ANCHOR.match(source.data, tag, tag + _FARTHEST):
        text = re.sub("<[^>]*>?", "", source.text_at(slice(*anchor.span(1)))).strip()
        image = _WITH_ALT.search(source.data, *anchor.span(1))
    if not text and image and (alt := attributes_at(source.data, image.start()).get(b"alt")):
        text = source.text_at(alt.value)
    text = " ".join(html.unescape(text).encode(errors="replace").decode().split())
    return f"{text[: _LONGEST_TEXT - 1]}…" if len(text) > _LONGEST_TEXT else text or None
