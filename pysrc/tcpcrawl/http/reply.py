"""Finds one HTTP/1 reply in a stream of bytes. It does no I/O, so a test can feed it bytewise."""

import re
from collections.abc import Callable
from typing import NamedTuple

from httptools import HttpParserError, HttpParserUpgrade, HttpResponseParser

MAX_HEAD = 64 * 1024

_BLANK_LINE = re.compile(rb"\n\r?\n")
# A line that is no "Name: value", with the lines that continue it. Browsers pass over it.
_STRAY_LINE = re.compile(rb"\n(?![\w!#$%&'*+.^`|~-]+:|[ \t]|\r?\n).+(?:\n[ \t].*)*")
_SPACE_BEFORE_COLON = re.compile(rb"(\n[\w-]+)[ \t]+:")


class MalformedReplyError(Exception):
    pass


class OverLimitError(Exception):
    pass


class Head(NamedTuple):
    status: int
    headers: dict[str, str]
    keep_alive: bool
    length: int | None  # Of the body; None if it is chunked or runs until the server closes.
    source: bytes

    @property
    def is_of_a_file(self) -> bool:
        """As against a page that a program has just made."""
        return "accept-ranges" in self.headers or "etag" in self.headers


class ReplyReader:
    """httptools does the parsing. It cannot be told that a reply answers a HEAD, nor does it say
    where one ends, so it is only ever given bytes that belong to this reply."""

    def __init__(
        self, method: str, on_head: Callable[[Head], None], on_body: Callable[[bytes], None]
    ) -> None:
        self._method = method
        self._on_head = on_head
        self._on_body = on_body
        self._buffer = b""
        self._overhead = 0  # Bytes since the last byte of body: heads, chunk sizes, trailers.
        self._remaining: int | None = None
        self._chunked = False
        self.head: Head | None = None
        self.done = False

    def feed(self, data: bytes, start: int = 0) -> int:
        """Read from data[start:], and return where the bytes of the next reply begin."""
        while start < len(data) and not self.done:
            if not self.head:
                start = self._read_head(data, start)
            elif self._chunked:
                start = self._read_chunks(data, start)
            else:
                start = self._read_plain_body(data, start)
            if self._overhead > MAX_HEAD:
                raise OverLimitError(f"headers larger than {MAX_HEAD // 1024} KiB")
        return start

    @property
    def ends_with_connection(self) -> bool:
        return self.head is not None and self.head.length is None and not self._chunked

    def _read_head(self, data: bytes, start: int) -> int:
        if self._buffer:
            start -= len(self._buffer)  # Positions stay relative to `data`.
            end = self._take_head(self._buffer + data[start + len(self._buffer) :], 0)
            return start + end
        return self._take_head(data, start)

    def _take_head(self, data: bytes, start: int) -> int:
        self._overhead -= len(self._buffer)
        blank = _BLANK_LINE.search(data, start)
        end = blank.end() if blank else len(data)
        self._overhead += end - start
        text = data[start:end].lstrip(b"\r\n")
        self._buffer = b"" if blank else data[start:end]
        if not b"HTTP/".startswith(text[:5]):
            raise MalformedReplyError("the reply is not HTTP")
        if blank and text and self._overhead <= MAX_HEAD:
            self._parse_head(text)
        return end

    def _parse_head(self, source: bytes) -> None:
        text = source
        if _STRAY_LINE.search(text):
            text = _STRAY_LINE.sub(b"", _SPACE_BEFORE_COLON.sub(rb"\1:", text))
        self._headers: dict[str, str] = {}
        self._parser = HttpResponseParser(self)
        # What browsers accept, and what cannot make one reply pass for another.
        self._parser.set_dangerous_leniencies(
            lenient_headers=True,
            lenient_chunked_length=True,
            lenient_optional_cr_before_lf=True,
            lenient_spaces_after_chunk_size=True,
        )
        if text.lower().count(b"content-length") > 1:  # Stated twice alike, it is still clear.
            text = b"\n".join(dict.fromkeys(text[:-1].split(b"\n"))) + b"\n"
        self._parse(text)
        status, headers = self._parser.get_status_code(), self._headers
        self._headers = {}  # Trailers end up here, unread.
        if status < 200:
            self.done = False  # An interim reply; the real one follows.
            return

        coding = headers.get("transfer-encoding", "").lower()
        self._chunked = coding.endswith("chunked")
        if self._method == "HEAD" or status in (204, 304):
            self._remaining = 0
        elif "content-length" in headers and not coding:
            if not headers["content-length"].isdecimal():
                raise MalformedReplyError("malformed reply: invalid Content-Length")
            self._remaining = int(headers["content-length"])
        keep_alive = self._keep_alive and (self._chunked or self._remaining is not None)
        self.head = Head(status, headers, keep_alive, self._remaining, source)
        self.done = self._remaining == 0
        self._on_head(self.head)

    def _read_plain_body(self, data: bytes, start: int) -> int:
        end = len(data)
        if self._remaining is not None:
            end = min(end, start + self._remaining)
            self._remaining -= end - start
            self.done = self._remaining == 0
        self._on_body(data[start:end])
        return end

    def _read_chunks(self, data: bytes, start: int) -> int:
        # Chunks end with a blank line, which may have begun in the data before this.
        end = data.find(b"\n", start, start + 2) + 1
        if not end:
            end = blank.end() if (blank := _BLANK_LINE.search(data, start)) else len(data)
        self._overhead += end - start
        self._pieces: list[bytes] = []
        self._parse(data[start:end])
        if self._pieces:
            self._overhead = 0
            self._on_body(b"".join(self._pieces))
        return end

    def _parse(self, data: bytes) -> None:
        try:
            self._parser.feed_data(data)
        except (HttpParserError, HttpParserUpgrade) as error:
            raise MalformedReplyError(f"malformed reply: {error}") from error

    # The rest is called by httptools.

    def on_header(self, name: bytes, value: bytes) -> None:
        key, text = name.decode("latin-1").lower(), value.decode("latin-1").strip()
        self._headers[key] = f"{self._headers[key]}\n{text}" if key in self._headers else text

    def on_headers_complete(self) -> None:
        self._keep_alive = self._parser.should_keep_alive()

    def on_body(self, piece: bytes) -> None:
        if not self.done:
            self._pieces.append(piece)

    def on_message_complete(self) -> None:
        self.done = True
