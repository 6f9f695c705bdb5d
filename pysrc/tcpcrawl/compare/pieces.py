"""Cuts a page into pieces, each with the stage that removes it."""

from collections.abc import Container, Iterator
from functools import lru_cache
from typing import NamedTuple

from tcpcrawl.stages.entities import SPECIAL_CHARACTER
from tcpcrawl.stages.fold import words_with_places
from tcpcrawl.stages.html import Tokenizer
from tcpcrawl.stages.text import is_shown

_OUTSIDE = "outside <body>"


class Piece(NamedTuple):
    text: str
    removed_by: str = ""  # A stage's name, or "" if it is left.
    why: str = ""


def pieces_of(page: bytes) -> Iterator[Piece]:
    """As far as `text` and `entities` go. Together they are the whole (decoded) page."""
    stretches = _all_stretches_of(page)
    tags = [tag for tag, _, _ in stretches]
    start = tags.index(b"body") if b"body" in tags else None
    ends = [n for n, tag in enumerate(tags) if tag == b"/body" and start is not None and n > start]
    first_end = ends[0] if ends else len(tags)
    for number, (tag, source, why) in enumerate(stretches):
        in_body = start is not None and start < number < first_end
        is_text = why == _OUTSIDE or (why.startswith("in <") and is_shown(tag[1:], in_body))
        if is_text and (start or 0) <= number < (ends[-1] if ends else len(tags)):
            yield from _around_special_characters(source)
        elif source:
            yield _piece(source, "text", why)


@lru_cache(maxsize=1)  # A lecture's page asks three times.
def _all_stretches_of(page: bytes) -> list[tuple[bytes, bytes, str]]:
    return list(_stretches_of(page))


def _stretches_of(page: bytes) -> Iterator[tuple[bytes, bytes, str]]:
    """Each with its tag, and why `text` would remove it. Raw text has "<" before its tag."""
    tokens = Tokenizer(page)
    yield b"", tokens.text, _OUTSIDE
    start = tokens.bytes_read
    while tokens.next_piece():
        tokens.read_markup()
        end = tokens.bytes_read - len(tokens.text)
        kind = "a comment" if page.startswith(b"<!--", start) else "a declaration"
        yield tokens.tag, page[start:end], "in a tag" if tokens.tag else f"in {kind}"
        if tokens.opens_raw:
            name, raw = tokens.tag, b"".join(tokens.read_raw_text())
            yield b"<" + name, raw, f"in <{name.decode()}>"
            yield b"", page[end + len(raw) : tokens.bytes_read - len(tokens.text)], "in a tag"
        yield b"", tokens.text, _OUTSIDE
        start = tokens.bytes_read
    yield b"", page[start:], "in a tag"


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
