"""Streams a body into a scratch file: decompressed, within its size limit, and with a digest."""

import hashlib
import os
import zlib

from tcpcrawl.http.messages import Body
from tcpcrawl.http.reply import MalformedReplyError, OverLimitError
from tcpcrawl.shell import write_all
from tcpcrawl.stages.decode import has_ascii_markup

_PIECE = 1 << 20  # A small gzip stream can hold gigabytes, so it is unpacked a piece at a time.
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS


class BodyWriter:
    def __init__(self, path: str, coding: str, max_size: int) -> None:
        coding = coding.lower()
        if coding in ("br", "zstd", "compress"):
            raise OverLimitError(f"compressed with {coding}, which was not asked for")
        is_packed = coding in ("gzip", "x-gzip", "deflate")
        self._unpacker = zlib.decompressobj(_GZIP_OR_ZLIB) if is_packed else None
        self._path = path
        self._max_size = max_size
        self._received = self._size = 0
        self._ascii_markup = True
        self._hash = hashlib.sha256()
        self._file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)

    def write(self, data: bytes) -> None:
        self._received += len(data)
        check_size(self._received, self._max_size)
        if not self._unpacker:
            self._store(data)
            return
        try:
            self._unpack(self._unpacker, data)
        except zlib.error as error:
            raise MalformedReplyError("damaged gzip data") from error

    def finish(self) -> Body:
        if self._unpacker and self._received and not self._unpacker.eof:
            raise MalformedReplyError("gzip data cut short")
        os.close(self._file)
        return Body(self._path, self._size, self._hash.hexdigest(), self._ascii_markup)

    def discard(self) -> None:
        os.close(self._file)
        os.unlink(self._path)

    def _unpack(self, unpacker: "zlib._Decompress", data: bytes) -> None:
        while True:
            if unpacker.eof:  # Another gzip member may follow; browsers ignore anything else.
                if not data or not b"\x1f\x8b".startswith(data[:2]):
                    return
                unpacker = self._unpacker = zlib.decompressobj(_GZIP_OR_ZLIB)
            piece = unpacker.decompress(data, _PIECE)
            self._store(piece)
            data = unpacker.unused_data if unpacker.eof else unpacker.unconsumed_tail
            if not data and len(piece) < _PIECE:
                return

    def _store(self, data: bytes) -> None:
        self._size += len(data)
        check_size(self._size, self._max_size)
        self._hash.update(data)
        self._ascii_markup &= has_ascii_markup(data)
        write_all(self._file, data)


def check_size(size: int, max_size: int) -> None:
    if size > max_size:
        raise OverLimitError(f"body larger than {max_size:,} bytes")
