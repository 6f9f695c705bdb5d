"""The time-out of the oldest request on a connection. Those behind it may be waiting for it."""

import time

from tcpcrawl.failures import Cause, Failure

SLOWEST_RATE = 1024  # Bytes a second, over any stretch as long as the time-out.


class Watchdog:
    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self.restart()

    def restart(self) -> None:
        """Another request is now the oldest, or none is left."""
        self.since = time.monotonic()
        self._arrived = 0
        self._last_arrival: float | None = None

    def on_bytes(self, count: int) -> None:
        self._arrived += count
        if self._last_arrival is None or self._arrived >= SLOWEST_RATE * self.timeout:
            self.restart()
        self._last_arrival = time.monotonic()

    def failure(self) -> Failure:
        if self._last_arrival and time.monotonic() - self._last_arrival < self.timeout / 2:
            return Failure(Cause.TOO_SLOW, f"reply slower than {SLOWEST_RATE} bytes a second")
        return self.silence

    @property
    def silence(self) -> Failure:
        return Failure(Cause.CUT, f"no whole reply within {self.timeout:g} s")
