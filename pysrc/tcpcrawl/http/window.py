"""How many HTTP/2 requests an origin may have at once, judged from its own time for a reply."""

import math
from collections import deque

from tcpcrawl.http.messages import BUSY
from tcpcrawl.http.reply import Head
from tcpcrawl.urls import Url

MOST_STREAMS = 500  # Over all HTTP/2 connections to the origin.
MOST_FOR_A_PROGRAM = 100  # Its queue may hold no more: uWSGI's does not.
_BUSY_SECONDS = 0.1  # The work that we may ask of a server at once.
_JITTER_SECONDS = 0.01  # A delay that the network, or our own work, can well add to a few replies.
FEWEST_TIMED, _MOST_TIMED = 6, 128  # Replies.
_STATIC_FILES = (
    *(".avif", ".css", ".gif", ".gz", ".ico", ".jpeg", ".jpg", ".js", ".json", ".pdf", ".png"),
    *(".svg", ".ttf", ".txt", ".webp", ".woff", ".woff2", ".xml", ".zip"),
)


class Window:
    """As many as the server answers in a round trip and a tenth of a second more.

    Files are timed apart from pages: quick images say nothing of the program behind the pages.
    """

    def __init__(self) -> None:
        self._round_trip = math.inf
        self._pages, self._files = _Pace(), _Pace()

    def size_for(self, url: Url) -> int:
        """0 until enough replies have been timed."""
        pace = self._files if self._files.rate and is_static_file(url) else self._pages
        most = MOST_STREAMS if pace.files_in_a_row >= _MOST_TIMED else MOST_FOR_A_PROGRAM
        return int(min(pace.rate * (self._round_trip + _BUSY_SECONDS), most)) if pace.rate else 0

    def time_round_trip(self, seconds: float) -> None:
        self._round_trip = min(self._round_trip, seconds)

    def time_reply(self, url: Url, head: Head, sent_at: float, now: float, oldest: float) -> None:
        """`oldest` is when the oldest request that still waits was sent."""
        self.time_round_trip(now - sent_at)
        pace = self._files if is_static_file(url) else self._pages
        if head.status == 200:
            pace.files_in_a_row = pace.files_in_a_row + 1 if head.is_of_a_file else 0
        if head.status < 500 and head.status not in BUSY:  # Refusing is quicker than answering.
            pace.add(sent_at, self._round_trip, now, oldest)


class _Pace:
    """Replies a second, counting only the time in which the server had something to do."""

    def __init__(self) -> None:
        self._seconds: deque[float] = deque(maxlen=_MOST_TIMED)
        self._last_reply = 0.0
        self._trial_ends = 0.0  # When the last of the first few requests was sent.
        self.rate = 0.0
        self.files_in_a_row = _MOST_TIMED  # Until a program shows itself.

    def add(self, sent_at: float, round_trip: float, now: float, oldest: float) -> None:
        if len(self._seconds) < FEWEST_TIMED:
            self._trial_ends = max(self._trial_ends, sent_at)
        self._seconds.append(now - max(sent_at + round_trip, self._last_reply))
        self._last_reply = now
        # Quick replies overtake slow ones, so no rate is set while an earlier request waits.
        if self.rate or (len(self._seconds) >= FEWEST_TIMED and oldest > self._trial_ends):
            self.rate = len(self._seconds) / max(sum(self._seconds) - _JITTER_SECONDS, 1e-6)


def is_static_file(url: Url) -> bool:
    return url.path.lower().endswith(_STATIC_FILES)
