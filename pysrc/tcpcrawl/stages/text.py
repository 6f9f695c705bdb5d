"""Twin of lib/text.sh and text.awk."""

from functools import lru_cache

from tcpcrawl.stages import html
from tcpcrawl.stages.html import Tokenizer

# Only for speed.
is_ordinary_tag = lru_cache(maxsize=30000)(html.is_ordinary_tag)


def text(page: bytes) -> bytes:
    """The text from the first <body> to the last </body>; each "<" starts a new line."""
    body, tokens = Body(), Tokenizer(page)
    body.emit(tokens.piece)
    while tokens.next_piece():
        # Only for speed: after an ordinary tag, the text is simply what follows the ">".
        markup, is_closed, after = tokens.piece.partition(b">")
        if is_closed and body.in_body and is_ordinary_tag(markup):
            if after:
                body.lines.append(after)
            continue

        body.read_piece(tokens)
    if not body.seen_body:
        body.release()
    return b"\n".join([*body.lines, b""])


class Body:
    def __init__(self) -> None:
        self.lines: list[bytes] = []
        self.held: list[bytes] = []
        self.seen_body = self.in_body = False

    def read_piece(self, tokens: Tokenizer) -> None:
        tokens.read_markup()
        tag = tokens.tag
        if tag == b"body" and not self.seen_body:
            self.seen_body = self.in_body = True
            self.held.clear()
        if tag == b"/body" and self.seen_body:
            self.in_body = False
            self.release()
        raw = tokens.read_raw_text() if tokens.opens_raw else []
        for line in raw if is_shown(tag, self.in_body) else []:
            self.emit(line)
        self.emit(tokens.text)

    def emit(self, line: bytes) -> None:
        """Text outside the body is held back: it counts if no <body> comes, or another </body>."""
        if line:
            (self.lines if self.in_body else self.held).append(line)

    def release(self) -> None:
        self.lines += self.held
        self.held.clear()


def is_shown(tag: bytes, in_body: bool) -> bool:
    return tag not in (b"script", b"style") and (tag != b"title" or in_body)
