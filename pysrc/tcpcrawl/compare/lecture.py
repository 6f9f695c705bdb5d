"""The comparison as one offline page, fit for a lecture."""

from collections.abc import Container, Iterator

from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from tcpcrawl.compare.excerpts import SourceFile, key_steps, matching_functions
from tcpcrawl.compare.exhibits import Exhibit
from tcpcrawl.compare.pieces import Piece, into_words, pieces_of
from tcpcrawl.compare.walk import DEPTH, WALK
from tcpcrawl.report.pages import render
from tcpcrawl.wording import printable

_TOP_WORDS = 15
# A browser opens this much at once, and a lecture has no use for more.
_MOST_PIECES = 12_000
_LONGEST_PIECE = 1500


def lecture_page(
    name: str, exhibits: list[Exhibit], page: bytes, stop_words: Container[str], ranked: bytes
) -> bytes:
    top = (line.split() for line in ranked.decode().split("\n", _TOP_WORDS)[:-1])
    times = [
        (each.name, side, ms)
        for each in exhibits
        for side, ms in each.milliseconds.items()
        if each.name != WALK  # A whole crawl would dwarf the stages.
    ]
    return render(
        "tcpcrawl.compare",
        "lecture.html",
        name=printable(name),
        exhibits=exhibits,
        pieces=_excerpt(page, stop_words),
        top_words=[(word[:40], int(count)) for count, word in top],
        has_result=bool(times),
        times=times,
        longest=max((ms for _, _, ms in times), default=0),
        max_depth=DEPTH,
        key_steps=key_steps,
        matching_functions=matching_functions,
        highlighted=_highlighted,
        code_style=Markup(HtmlFormatter(style="xcode").get_style_defs(".code")),  # type: ignore[no-untyped-call]
    ).encode()


def _highlighted(source: SourceFile) -> Iterator[tuple[int, Markup]]:
    """Each line, with the width of its indent."""
    lexer = get_lexer_by_name(source.language)
    coloured = highlight(source.code, lexer, HtmlFormatter(nowrap=True))
    for plain, line in zip(source.code.splitlines(), coloured.splitlines(), strict=True):
        yield len(plain) - len(plain.lstrip()), Markup(line)


def _excerpt(page: bytes, stop_words: Container[str]) -> Iterator[Piece]:
    total = 0
    for piece in pieces_of(page):
        short = piece._replace(text=piece.text[:_LONGEST_PIECE])
        parts = [short] if piece.removed_by else list(into_words(short, stop_words))
        yield from parts
        if left_out := len(piece.text) - len(short.text):
            yield Piece(f" [{left_out:,} more characters] ", "note")
        total += len(parts) + len(short.text) // 50
        if total > _MOST_PIECES:
            yield Piece(
                "\n[The rest of the page is not shown here. All of it was counted.]", "note"
            )
            return
