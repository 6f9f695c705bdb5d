"""Two-way talk with a long-lived worker, without ever blocking on it."""

import fcntl
import os
import selectors
from collections.abc import Callable
from contextlib import suppress

_READ_SIZE = 1 << 18


class Pipes:
    """Our ends of a worker's stdin and stdout. `on_data` gets its output, and b"" at the end."""

    def __init__(self, selector: selectors.BaseSelector, on_data: Callable[[bytes], None]) -> None:
        self._selector = selector
        self._on_data = on_data
        self._unsent = bytearray()
        self.closed = False
        self.their_stdin, self._outgoing = os.pipe()
        self._incoming, self.their_stdout = os.pipe()
        os.set_blocking(self._outgoing, False)
        with suppress(AttributeError, OSError):  # Linux only: a wide pipe saves process switches.
            fcntl.fcntl(self._incoming, fcntl.F_SETPIPE_SZ, _READ_SIZE)
        selector.register(self._incoming, selectors.EVENT_READ, self._read)

    def release_their_ends(self) -> None:
        os.close(self.their_stdin)
        os.close(self.their_stdout)

    def send(self, data: bytes) -> None:
        was_waiting = bool(self._unsent)
        self._unsent += data
        if not was_waiting:
            self._write()
            if self._unsent:
                self._selector.register(self._outgoing, selectors.EVENT_WRITE, self._write_rest)

    def close(self) -> None:
        self.closed = True
        self._selector.unregister(self._incoming)
        if self._unsent:
            self._selector.unregister(self._outgoing)
        os.close(self._incoming)
        os.close(self._outgoing)

    def _read(self) -> None:
        if not self.closed:
            self._on_data(os.read(self._incoming, _READ_SIZE))

    def _write(self) -> None:
        try:
            del self._unsent[: os.write(self._outgoing, self._unsent)]
        except BlockingIOError:
            pass
        except BrokenPipeError:  # The worker is gone; the end of its output will tell the caller.
            self._unsent.clear()

    def _write_rest(self) -> None:
        if not self.closed:
            self._write()
            if not self._unsent:
                self._selector.unregister(self._outgoing)


def serve_pipes(selector: selectors.BaseSelector, timeout: float | None) -> None:
    """Wait until some pipes are ready, and read or write each of them once."""
    for key, _ in selector.select(timeout):
        key.data()
