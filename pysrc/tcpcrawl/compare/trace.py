"""`--trace WORD`: each place where a word stands in the page, and what became of it there."""

import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Container, Iterator
from itertools import accumulate

from turbohtml import unescape

from tcpcrawl.compare.pieces import Piece, pieces_of
from tcpcrawl.stages.fold import words_in, words_with_places
from tcpcrawl.wording import counted

_COUNTED = "counted"
_MARGIN = 24  # Characters shown on each side.


def trace(page: bytes, typed: str, stop_words: Container[str]) -> Iterator[str]:
    word = unicodedata.normalize("NFC", typed.strip().lower())
    pieces = list(pieces_of(page))
    source = "".join(piece.text for piece in pieces)
    starts = list(accumulate((len(piece.text) for piece in pieces), initial=0))
    places = sorted(
        [*_whole(word, source, pieces, starts, stop_words), *_split(word, pieces, starts)]
    )

    line, last = 1, 0
    for start, fate in places:
        line += source.count("\n", last, start)
        last = start
        before = source[max(0, start - _MARGIN) : start].rpartition("\n")[2]
        around = before + source[start : start + len(word) + _MARGIN].partition("\n")[0]
        yield f"line {line}: {fate}"
        yield f"    {' '.join(around.split())}"

    fates = Counter(fate.partition(":")[0] for _, fate in places)
    others = "".join(f", {total} {fate}" for fate, total in fates.items() if fate != _COUNTED)
    yield f'"{word}" stands in {counted(len(places), "place")}: {fates[_COUNTED]} counted{others}.'
    if (parts := list(words_in(word))) != [word]:
        yield f"Only letters make a word, so this gives {', '.join(parts) or 'none'}."


def _whole(
    word: str, source: str, pieces: list[Piece], starts: list[int], stop_words: Container[str]
) -> Iterator[tuple[int, str]]:
    # An accent may be part of its letter, or follow it.
    spellings = "".join(
        f"(?:{re.escape(c)}|{re.escape(unicodedata.normalize('NFD', c))})" for c in word
    )
    number = -1
    for found in re.finditer(spellings, source, re.IGNORECASE):
        if found.start() >= starts[number + 1]:
            number = bisect_right(starts, found.start()) - 1
            words = (
                [] if pieces[number].removed_by else list(words_with_places(pieces[number].text))
            )
        piece, start = pieces[number], found.start() - starts[number]
        if piece.removed_by:
            yield found.start(), f"dropped by {piece.removed_by}: {piece.why}"
            continue
        index = bisect_right(words, start, key=lambda each: each[0].start) - 1
        place, around = words[index] if index >= 0 else (slice(0, 0), "")
        if place.stop < start + len(found[0]):
            fate = "dropped by words: it holds more than letters"
        elif around != word:
            fate = f'not counted by words: part of "{around[:40]}"'
        else:
            fate = "dropped by stopwords: a stop word" if word in stop_words else _COUNTED
        yield found.start(), fate


def _split(word: str, pieces: list[Piece], starts: list[int]) -> Iterator[tuple[int, str]]:
    """Where a browser shows the word, but a tag or a special character cuts through it."""
    texts = [_as_shown(piece) for piece in pieces]
    offsets = list(accumulate(map(len, texts), initial=0))
    for place, found in words_with_places("".join(texts)):
        if found == word:
            first, last = (
                bisect_right(offsets, each) - 1 for each in (place.start, place.stop - 1)
            )
            if cut := next((piece for piece in pieces[first : last + 1] if piece.removed_by), None):
                start = starts[first] + (
                    0 if pieces[first].removed_by else place.start - offsets[first]
                )
                yield (
                    start,
                    f"split by {cut.removed_by}: {' '.join(cut.text.split())[:40]} is in it",
                )


def _as_shown(piece: Piece) -> str:
    if piece.removed_by == "entities":
        return shown if len(shown := unescape(piece.text)) < len(piece.text) else " "
    return "" if piece.removed_by else piece.text
