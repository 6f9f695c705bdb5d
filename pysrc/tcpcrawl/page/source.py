"""The bytes of a file that holds links, as the offsets in its rows count them."""

import codecs
import re
from enum import Enum, auto
from functools import cache, cached_property
from typing import NamedTuple

from tcpcrawl.http.messages import ANY_TYPE, HTML_TYPES, Page
from tcpcrawl.page.css import charset_of_stylesheet
from tcpcrawl.stages.decode import charset_of, decode, has_ascii_markup
from tcpcrawl.stages.html import ATTRIBUTE, RAW, TAG_NAME
from tcpcrawl.urls import Url


class Format(Enum):
    HTML = auto()
    SVG = auto()
    CSS = auto()
    SCRIPT = auto()
    MANIFEST = auto()


SCRIPT_TYPES = ("text/javascript", "application/javascript", "application/x-javascript")
_FORMATS = {
    **dict.fromkeys(HTML_TYPES, Format.HTML),
    "image/svg+xml": Format.SVG,
    "text/css": Format.CSS,
    **dict.fromkeys(SCRIPT_TYPES, Format.SCRIPT),
    "application/manifest+json": Format.MANIFEST,
}
WHOLE = slice(0, None)
TYPES_WITH_LINKS = tuple(_FORMATS)
_MANIFEST_NAME = re.compile(r"(?:manifest\.json|\.webmanifest)$")  # Few servers know its type.


def format_of(page: Page) -> Format | None:
    """None if it has no body, or one that can hold no links."""
    if not page.body:
        return None
    by_type = _FORMATS.get(page.media_type)
    return by_type or (Format.MANIFEST if _MANIFEST_NAME.search(page.request.url.path) else None)


def types_with_links(url: Url) -> tuple[str, ...]:
    """The types of reply that are worth reading at this URL."""
    return ANY_TYPE if _MANIFEST_NAME.search(url.path) else TYPES_WITH_LINKS


class Attribute(NamedTuple):
    whole: slice
    value: slice


class Source:
    def __init__(self, page: Page) -> None:
        assert page.body
        self.original = page.body.read()
        self._http_charset = page.charset
        self.format = format_of(page)
        self._is_utf_8 = self.format in (Format.SCRIPT, Format.MANIFEST)  # As modules and JSON are.
        self._is_transcoded = not (self._is_utf_8 or has_ascii_markup(self.original))
        self.data = decode(self.original, page.charset) if self._is_transcoded else self.original

    @property
    def is_ascii(self) -> bool:
        return self.data is self.original and self.data.isascii()

    @cached_property
    def charset(self) -> str:
        if self._is_utf_8:
            return "UTF-8"
        read = charset_of_stylesheet if self.format is Format.CSS else charset_of
        return read(self.original, self._http_charset)

    def text(self, place: slice = WHOLE) -> str:
        piece = self.data[place]
        return piece.decode() if piece.isascii() else piece.decode(self._codec, "replace")

    def text_at(self, place: slice) -> str:
        """With a character of its own for each stray byte, so that `size_of` can undo it."""
        piece = self.data[place]
        return piece.decode() if piece.isascii() else piece.decode(self._codec, "surrogateescape")

    def size_of(self, text: str) -> int:
        return len(text if text.isascii() else text.encode(self._codec, "surrogateescape"))

    def as_original(self, data: bytes) -> bytes:
        """An edited copy of `data`, in the charset that the server sent."""
        if not self._is_transcoded:
            return data
        marks = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF8)
        text = data.decode(errors="replace")
        if self.original.startswith(marks):
            text = "\ufeff" + text.removeprefix("\ufeff")
        return text.encode(_codec_for(self.charset), "xmlcharrefreplace")

    @cached_property
    def _codec(self) -> str:
        return "utf-8" if self._is_transcoded else _codec_for(self.charset)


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


def value_at(page: bytes, offset: int, name: str) -> slice:
    """As attributes_at() has it, but quicker for the usual tag."""
    if name != "#text" and (usual := _usual_tag(name).match(page, offset)):
        return slice(*usual.span(1))
    return attributes_at(page, offset)[name.encode()].value


@cache
def _usual_tag(name: str) -> re.Pattern[bytes]:
    """Up to that attribute, all is in lower case and in double quotes."""
    return re.compile(rf'<\w++(?: [a-z-]++="[^"]*+")*? {name}="([^"]*+)"'.encode())


def _codec_for(charset: str) -> str:
    import webencodings

    name: str = webencodings.lookup(charset).codec_info.name
    return "latin-1" if name in ("replacement", "x-user-defined") else name
