"""The pace at which one host is asked."""

import time
from collections.abc import Sequence

from tcpcrawl.failures import Failure

_FIRST_PENALTY = 0.05  # Seconds between requests, once a host has said that it is busy.
_WORST_PENALTY = 2.0


class Host:
    def __init__(self, delay: Sequence[float]) -> None:
        self._delay = delay
        self._penalty = 0.0
        self._in_flight = 0
        self.slowed_at = 0.0
        self.not_before = 0.0
        self.crawl_delay = 0.0
        self.verdict: Failure | None = None  # If set, every request ends so without being sent.
        self.refusals_in_a_row = 0

    @property
    def has_delay(self) -> bool:
        return bool(self._delay[1] or self.crawl_delay or self._penalty)

    @property
    def is_ready(self) -> bool:
        """A host with any delay gets one request at a time."""
        return not (self._in_flight and self.has_delay) and time.monotonic() >= self.not_before

    def on_request(self) -> None:
        self._in_flight += 1

    def on_reply(self) -> None:
        self._in_flight -= 1
        least, most = self._delay
        if least != most:
            import random

            least = random.uniform(least, most)
        self.hold_off(max(least, self.crawl_delay, self._penalty))

    def hold_off(self, seconds: float) -> None:
        self.not_before = max(self.not_before, time.monotonic() + seconds)

    def slow_down(self) -> None:
        self._penalty = min(max(2 * self._penalty, _FIRST_PENALTY), _WORST_PENALTY)
        self.slowed_at = time.monotonic()
        self.hold_off(self._penalty)

    def speed_up(self) -> None:
        self._penalty = self._penalty * 0.9 if self._penalty > _FIRST_PENALTY / 5 else 0.0
        self.refusals_in_a_row = 0
