"""Twin of lib/html.awk: the tokenizer under `links` and `text`. It cuts a page at each "<":

    Hi <a href="x">there</a>!     gives     Hi     a href="x">there     /a>!

Most pieces are one tag and the text after it. But a comment, a quoted value or a script may hold
a "<", and then it goes on in the next pieces.
"""

import re
from itertools import pairwise

LONGEST = 65536
RAW = (b"script", b"style", b"textarea", b"title", b"xmp")  # These hold text, never tags.
NAME = rb"[^ \t\n\f\r/][^ \t\n\f\r/>=]*"
EQUALS = rb"[ \t\n\f\r]*=[ \t\n\f\r]*"
VALUE = rb""""[^"]*"?|'[^']*'?|[^ \t\n\f\r>"'][^ \t\n\f\r>]*"""
ATTRIBUTE = re.compile(rb"(%s)(?:%s(%s)?)?" % (NAME, EQUALS, VALUE))
BEFORE_VALUE = re.compile(rb"^[ \t\n\f\r/]*%s(?:%s)?" % (NAME, EQUALS))
END_OF_TAG = re.compile(rb"^[ \t\n\f\r/]*>")
END_OF_WORD = rb"[ \t\n\f\r>]"
TAG_NAME = re.compile(rb"(.[^ \t\n\f\r/>]*)")


class Tokenizer:
    """Its fields are awk's variables, and `piece` is $0."""

    def __init__(self, page: bytes) -> None:
        # awk cannot see a "<" that nothing follows.
        self._pieces = iter(page.removesuffix(b"<").split(b"<"))
        self.piece = self.text = next(self._pieces)
        self.bytes_read = len(self.piece)

    def next_piece(self) -> bool:
        if (piece := next(self._pieces, None)) is None:
            return False
        self.piece = piece
        self.bytes_read += 1 + len(piece)
        return True

    def read_markup(self) -> None:
        """Sets `tag` (b"a", b"/a" or b""), its `attributes`, `opens_raw`, and the `text` after."""
        self.tag, self.opens_raw = b"", False
        self.attributes: dict[bytes, bytes] = {}
        if re.match(rb"/?[a-zA-Z]", self.piece):
            self.read_tag()
        elif re.match(rb"!---?>", self.piece):
            self.skip_past(rb">")
        elif self.piece.startswith(b"!--"):
            self.piece = self.piece.removeprefix(b"!--")
            self.skip_past(rb"--!?>")
        elif re.match(rb"[!?/]", self.piece):
            self.skip_past(rb">")
        else:
            self.text = b"<" + self.piece  # As in "a < b".

    def skip_past(self, end: bytes) -> None:
        while not (found := re.search(end, self.piece)) and self.next_piece():
            continue
        self.text = self.piece[found.end() :] if found else b""

    def read_tag(self) -> None:
        self.text = self.piece
        if not re.search(END_OF_WORD, self.text):
            self.join_pieces(END_OF_WORD)
        _, name, self.text = TAG_NAME.split(self.text, maxsplit=1)
        self.tag = name.lower()
        if not END_OF_TAG.match(self.text):
            self.read_attributes()
        while not END_OF_TAG.match(self.text) and self.join_pieces(end_of(self.text)):
            self.read_attributes()
        if not (end := END_OF_TAG.match(self.text)):  # The page ended inside the tag.
            self.tag = self.text = b""
            return
        self.opens_raw = self.tag in RAW and b"/>" not in end[0]  # <title/> is empty, as in SVG.
        self.text = self.text[end.end() :]

    def read_attributes(self) -> None:
        """Takes attributes off the front of `text`. The last match stays: it may be cut short."""
        used = 0
        for found, _ in pairwise(ATTRIBUTE.finditer(self.text)):
            if found[0].startswith(b">"):
                break
            name, value, used = found[1].lower(), found[2] or b"", found.end()
            if value.startswith((b'"', b"'")):
                value = value[1:-1]
            self.attributes.setdefault(name, value)  # Of two, the first counts.
        self.text = self.text[used:]

    def join_pieces(self, end: bytes) -> bool:
        """Adds pieces to `text`, up to one that holds `end`. Of a huge value, the start is kept."""
        added = 0
        while self.next_piece():
            has_end = re.search(end, self.piece)
            if has_end or added < LONGEST:
                self.text += b"<" + self.piece
            if has_end:
                return True
            added += 1 + len(self.piece)
        return False

    def read_raw_text(self) -> list[bytes]:
        """Reads on past the end tag. In a script, <!-- <script></script> --> is only text."""
        raw, self.text, name = [self.text], b"", self.tag + rb"[ \t\n\f\r/>]"
        in_comment = nested = False
        while self.next_piece():
            if re.match(b"/" + name, self.piece.lower()) and not nested:
                self.read_markup()
                break
            if self.tag == b"script" and self.piece.startswith(b"!--"):
                in_comment = True
            if re.match(b"/?" + name, self.piece.lower()):
                nested = in_comment and not self.piece.startswith(b"/")
            if b"-->" in self.piece:
                in_comment = nested = False
            raw.append(b"<" + self.piece)
        return raw


def end_of(attribute: bytes) -> bytes:
    value = BEFORE_VALUE.sub(b"", attribute)
    return value[:1] if re.fullmatch(rb""""[^"]*|'[^']*""", value) else END_OF_WORD


# Only for speed: an ordinary tag ends at its first ">", and changes nothing for what follows.
def is_ordinary_tag(markup: bytes) -> bool:
    return bool(
        re.match(rb"/?[a-zA-Z]", markup)
        and not re.search(rb"""=[ \t\n\f\r]*("[^"]*|'[^']*)\Z""", markup)
        and not re.match(rb"/?body|script|style|textarea|title|xmp", markup.lower())
    )
