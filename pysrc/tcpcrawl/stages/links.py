"""Twin of lib/links.sh and links.awk."""

from functools import lru_cache

from tcpcrawl.stages import html
from tcpcrawl.stages.html import LONGEST, Tokenizer


def links(page: bytes, *wanted: str) -> bytes:
    """A row for each tag with a wanted attribute: OFFSET, TAG and each NAME=VALUE, between tabs."""
    return b"".join(_reader(wanted or ("a.href", "link.href", "script.src")).rows_of(page))


class LinkReader:
    def __init__(self, wanted: tuple[str, ...]) -> None:
        self.always_wanted: set[bytes] = set()
        self.text_wanted: set[bytes] = set()
        self.names_wanted: dict[bytes, list[bytes]] = {b"*": []}
        for tag, _, name in (pair.encode().partition(b".") for pair in wanted):
            if not name:
                self.always_wanted |= {tag, b"/" + tag}
            elif name == b"#text":
                self.text_wanted.add(tag)
            else:
                self.names_wanted.setdefault(tag, []).append(name)
        self.seen: dict[bytes, bytes] = {}

    def rows_of(self, page: bytes) -> list[bytes]:
        rows, tokens = [], Tokenizer(page)
        while tokens.next_piece():
            offset = tokens.bytes_read - len(tokens.piece) - 1

            # Only for speed: a tag that was seen before has the same row again.
            markup, is_closed, _ = tokens.piece.partition(b">")
            if is_closed and (markup in self.seen or self.learn_tag(markup, tokens)):
                if self.seen[markup]:
                    rows.append(b"%d%s\n" % (offset, self.seen[markup]))
                continue

            rows += self.print_rows(offset, tokens)
        return rows

    # Only for speed.
    def learn_tag(self, markup: bytes, tokens: Tokenizer) -> bool:
        if not html.is_ordinary_tag(markup):
            return False
        if len(self.seen) == 30000:
            self.seen.clear()
        tokens.read_markup()
        self.seen[markup] = self.row(tokens)
        return True

    def print_rows(self, start: int, tokens: Tokenizer) -> list[bytes]:
        tokens.read_markup()
        tag, row = tokens.tag, self.row(tokens)
        rows = [b"%d%s\n" % (start, row)] if row else []
        if not tokens.opens_raw:
            return rows
        # Raw text has no references, so none may be read into it.
        raw = b"".join(tokens.read_raw_text()).replace(b"&", b"&amp;")
        if tag in self.text_wanted:
            rows.append(b"%d\t%s\t#text=%s\n" % (start, tag, on_one_line(raw)))
        return rows

    def row(self, tokens: Tokenizer) -> bytes:
        tag, fields = tokens.tag, b""
        names = self.names_wanted.get(tag, []) + self.names_wanted[b"*"]
        for name in names if tag[:1].isalpha() else []:
            if name in tokens.attributes:
                fields += b"\t" + name + b"=" + on_one_line(tokens.attributes[name][:LONGEST])
        return b"\t" + tag + fields if fields or tag in self.always_wanted else b""


_reader = lru_cache(maxsize=4)(LinkReader)  # One serves many pages, as one awk does.


def on_one_line(value: bytes) -> bytes:
    return value.replace(b"\t", b"&#9;").replace(b"\n", b"&#10;").replace(b"\r", b"&#13;")
