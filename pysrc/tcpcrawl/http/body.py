"""Streams a body into a scratch file: decompressed, within its size limit, and with a digest."""

import hashlib
import os
import zlib
from collections.abc import Iterable, Iterator

from tcpcrawl.http.messages import Body
from tcpcrawl.http.reply import MalformedReplyError, OverLimitError
from tcpcrawl.shell import append_to
from tcpcrawl.stages.decode import has_ascii_markup

_PIECE = 1 << 20  # A small gzip stream can hold gigabytes, so it is unpacked a piece at a time.
_MOST_HELD = 1 << 16  # Bytes of one body that wait in memory.
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
_GZIP_MAGIC = b"\x1f\x8b"
_MOST_LAYERS = 5  # As in curl.


class BodyWriter:
    """`coding` is the Content-Encoding to undo.

    The file is not kept open: HTTP/2 has more replies under way than a process may have files.
    """

    def __init__(self, path: str, coding: str, max_size: int) -> None:
        self._layers = [_Inflater(max_size) for _ in range(layers_in(coding))] if coding else ()
        self._path = path
        self._max_size = max_size
        self.received = self._size = 0
        self._ascii_markup = True
        self._hash = hashlib.sha256()
        self._held: list[bytes] = []
        self._held_size = 0

    def write(self, data: bytes) -> None:
        self.received += len(data)
        check_size(self.received, self._max_size)
        pieces: Iterable[bytes] = (data,)
        for layer in self._layers:
            pieces = layer.inflate(pieces)
        for piece in pieces:
            self._held.append(piece)
            self._held_size += len(piece)
            if self._held_size > _MOST_HELD:
                self._flush()

    def finish(self) -> Body:
        if self._layers and self.received and not all(each.has_ended for each in self._layers):
            raise MalformedReplyError("gzip data cut short")
        if self._held or not self._size:
            self._flush()
        return Body(self._path, self._size, self._hash.hexdigest(), self._ascii_markup)

    def discard(self) -> None:
        if self._size:
            os.unlink(self._path)

    def _flush(self) -> None:
        data, self._held, self._held_size = b"".join(self._held), [], 0
        self._size += len(data)
        self._hash.update(data)
        self._ascii_markup &= has_ascii_markup(data)
        append_to(self._path, data)


class _Inflater:
    """Undoes one layer of gzip or deflate."""

    def __init__(self, max_size: int) -> None:
        self._stream = zlib.decompressobj(_GZIP_OR_ZLIB)
        self._max_size = max_size
        self._size = 0

    @property
    def has_ended(self) -> bool:
        return self._stream.eof

    def inflate(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        try:
            for data in pieces:
                yield from self._inflate(data)
        except zlib.error as error:
            raise MalformedReplyError("damaged gzip data") from error

    def _inflate(self, data: bytes) -> Iterator[bytes]:
        while True:
            if self._stream.eof:  # Another gzip member may follow; browsers ignore anything else.
                if not data or not _GZIP_MAGIC.startswith(data[:2]):
                    return
                self._stream = zlib.decompressobj(_GZIP_OR_ZLIB)
            piece = self._stream.decompress(data, _PIECE)
            self._size += len(piece)
            check_size(self._size, self._max_size)
            yield piece
            data = self._stream.unused_data if self._stream.eof else self._stream.unconsumed_tail
            if not data and len(piece) < _PIECE:
                return


def layers_in(coding: str) -> int:
    """How many times a body was compressed. Browsers ignore a name that they do not know."""
    if not coding:
        return 0
    names = coding.lower().replace(",", " ").split()
    for name in names:
        if name in ("br", "zstd", "compress"):
            raise OverLimitError(f"compressed with {name}, which was not asked for")
    layers = sum(name in ("gzip", "x-gzip", "deflate") for name in names)
    if layers > _MOST_LAYERS:
        raise OverLimitError(f"compressed more than {_MOST_LAYERS} times")
    return layers


def inflated_start(start: bytes, layers: int) -> bytes:
    """What the first bytes of a body hold."""
    for _ in range(layers):
        try:
            start = zlib.decompressobj(_GZIP_OR_ZLIB).decompress(start, 1 << 16)
        except zlib.error:
            return b""
    return start


def layers_of_transfer(start: bytes, layers: int) -> int:
    """For a .gz file: a server may count the file's own gzip as a layer, and that one must stay."""
    return layers if inflated_start(start, layers).startswith(_GZIP_MAGIC) else layers - 1


def check_size(size: int, max_size: int) -> None:
    if size > max_size:
        raise OverLimitError(f"body larger than {max_size:,} bytes")
