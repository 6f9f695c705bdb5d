"""The bytes of a page or a stylesheet, as the offsets in its rows count them."""

import codecs
from functools import cached_property

from tcpcrawl.http.messages import Page
from tcpcrawl.page.css import charset_of_stylesheet
from tcpcrawl.stages.decode import charset_of, decode, has_ascii_markup


class Source:
    def __init__(self, page: Page) -> None:
        assert page.body
        with open(page.body.path, "rb", buffering=0) as file:
            self.original = file.read()
        self._http_charset = page.charset
        self.is_css = page.media_type == "text/css"
        self._is_transcoded = not has_ascii_markup(self.original)
        self.data = decode(self.original, page.charset) if self._is_transcoded else self.original

    @property
    def is_ascii(self) -> bool:
        return self.data is self.original and self.data.isascii()

    @cached_property
    def charset(self) -> str:
        return (charset_of_stylesheet if self.is_css else charset_of)(
            self.original, self._http_charset
        )

    @property
    def css(self) -> str:
        return self.data.decode("ascii" if self.is_ascii else self._codec, "replace")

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


def _codec_for(charset: str) -> str:
    import webencodings

    name: str = webencodings.lookup(charset).codec_info.name
    return "latin-1" if name in ("replacement", "x-user-defined") else name
