"""Cuts a page into pieces, each with the stage that removes it."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from tcpcrawl.stages.entities import SPECIAL_CHARACTER
from tcpcrawl.stages.fold import words_with_places
from tcpcrawl.stages.html import tokenize
from tcpcrawl.stages.text import places_of_text


class Piece(NamedTuple):
    text: str
    removed_by: str = ""  # A stage's name, or "" if it is left.
    why: str = ""


def pieces_of(page: bytes) -> Iterator[Piece]:
    """As far as `text` and `entities` go. Together they are the whole (decoded) page."""
    shown = {place.start for place in places_of_text(page) if place.stop > place.start}
    end = 0
    for markup in tokenize(page):
        source = page[markup.offset : (markup.raw_text or markup.text).start]
        kind = "a tag" if markup.tag else "a comment" if source[:4] == b"<!--" else "a declaration"
        if source:
            yield _piece(source, "text", f"in {kind}")
        for place, why in (
            (markup.raw_text, f"in <{markup.tag.decode('latin-1')}>"),
            (markup.text, "outside <body>"),
        ):
            if place and place.stop > place.start:
                if place.start in shown:
                    yield from _around_special_characters(page[place])
                else:
                    yield _piece(page[place], "text", why)
        end = markup.text.stop
    if page[end:]:
        yield _piece(page[end:], "text", "in a tag")


def into_words(piece: Piece, stop_words: Container[str]) -> Iterator[Piece]:
    """Takes a piece that is left on through `words` and `stopwords`."""
    end = 0
    for place, word in words_with_places(piece.text):
        if place.start > end:
            yield Piece(piece.text[end : place.start], "words", "no letter")
        is_listed = word in stop_words
        yield (
            Piece(piece.text[place], "stopwords", "a stop word")
            if is_listed
            else Piece(piece.text[place])
        )
        end = place.stop
    if piece.text[end:]:
        yield Piece(piece.text[end:], "words", "no letter")


def _around_special_characters(text: bytes) -> Iterator[Piece]:
    end = 0
    for found in SPECIAL_CHARACTER.finditer(text):
        if found.start() > end:
            yield _piece(text[end : found.start()])
        yield _piece(found[0], "entities", "in a special character")
        end = found.end()
    if text[end:]:
        yield _piece(text[end:])


def _piece(source: bytes, removed_by: str = "", why: str = "") -> Piece:
    return Piece(source.decode(errors="replace"), removed_by, why)
