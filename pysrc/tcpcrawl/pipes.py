"""Two-way talk with a running script, without ever blocking on it."""

import os
import selectors
import socket
from collections.abc import Callable
from contextlib import suppress

from tcpcrawl.shell import can_read

_READ_SIZE = 1 << 18


class Pipes:
    """Our ends of a script's stdin and stdout. `on_data` gets its output, and b"" at the end.

    They are socket pairs. A `cat` that splices, as busybox's does, would keep a real pipe locked
    for as long as it waits for the server, and our next read with it.
    """

    def __init__(self, selector: selectors.BaseSelector, on_data: Callable[[bytes], None]) -> None:
        self._selector = selector
        self._on_data = on_data
        self._unsent = bytearray()
        self._has_sent_all = False
        self.closed = False
        self._outgoing, theirs = socket.socketpair()
        self.their_stdin = theirs.detach()
        self._incoming, theirs = socket.socketpair()
        theirs.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _READ_SIZE)
        self.their_stdout = theirs.detach()
        self._outgoing.setblocking(False)
        selector.register(self._incoming, selectors.EVENT_READ, self._read)

    def release_their_ends(self) -> None:
        os.close(self.their_stdin)
        os.close(self.their_stdout)

    def send(self, data: bytes, last: bool = False) -> None:
        """After the last data, the script sees end of file."""
        was_waiting = bool(self._unsent)
        self._unsent += data
        self._has_sent_all = last
        if not was_waiting:
            self._write()
            if self._unsent:
                self._selector.register(self._outgoing, selectors.EVENT_WRITE, self._write_rest)

    def has_output(self) -> bool:
        return can_read(self._incoming.fileno())

    def close(self) -> None:
        self.closed = True
        self._selector.unregister(self._incoming)
        if self._unsent:
            self._selector.unregister(self._outgoing)
        self._incoming.close()
        self._outgoing.close()

    def _read(self) -> None:
        if not self.closed:
            self._on_data(self._incoming.recv(_READ_SIZE))

    def _write(self) -> None:
        try:
            del self._unsent[: self._outgoing.send(self._unsent)]
        except BlockingIOError:
            pass
        except ConnectionError:  # The script is gone; the end of its output will tell the caller.
            self._unsent.clear()
        if self._has_sent_all and not self._unsent:
            with suppress(OSError):
                self._outgoing.shutdown(socket.SHUT_WR)

    def _write_rest(self) -> None:
        if not self.closed:
            self._write()
            if not self._unsent:
                self._selector.unregister(self._outgoing)


def serve_pipes(selector: selectors.BaseSelector, timeout: float) -> bool:
    """Wait until some pipes are ready, and read or write each of them once. False if none was."""
    ready = selector.select(timeout)
    for key, _ in ready:
        key.data()
    return bool(ready)
