"""How many HTTP/2 requests an origin may have at once, judged from its own time for a reply."""

import math
from collections import defaultdict, deque

from tcpcrawl.http.messages import BUSY
from tcpcrawl.http.reply import Head
from tcpcrawl.urls import Url

MOST_STREAMS = 500  # Over all HTTP/2 connections to the origin.
MOST_FOR_A_PROGRAM = 100  # Its queue may hold no more: uWSGI's does not.
_BUSY_SECONDS = 0.1  # The work that we may ask of a server at once.
_JITTER_SECONDS = 0.01  # A delay that the network, or our own work, can well add to a few replies.
FIRST_REQUESTS = 6  # To a server that has not been timed.
_FEWEST_TIMED, _MOST_TIMED = 4, 128  # Replies.
_STATIC_FILES = (
    *(".avif", ".css", ".gif", ".gz", ".ico", ".jpeg", ".jpg", ".js", ".json", ".pdf", ".png"),
    *(".svg", ".ttf", ".txt", ".webp", ".woff", ".woff2", ".xml", ".zip"),
)


class Window:
    """As many as the server answers in a round trip and a tenth of a second more.

    Each shape of URL is timed apart: quick images and a quick manual say nothing of the program
    beside them. Where 500 of one shape fit and 6 of another, so do 250 and 3 together.
    """

    def __init__(self, least: int) -> None:
        """Even a slow server gets `least`, as it would over HTTP/1.1."""
        self._least = least
        self._round_trip = math.inf
        self._paces: defaultdict[str, _Pace] = defaultdict(_Pace)  # By shape.
        self.size = least  # For the shape of which most fit.
        self.under_way = 0

    @property
    def is_full(self) -> bool:
        used = 0.0
        for shape, pace in self._paces.items():
            is_untimed_file = shape == "file" and not pace.size  # No slower than the pages.
            used += pace.under_way / (self.size if is_untimed_file else max(pace.size, self._least))
        return used > 1 - 1e-9  # Six sixths may fall short of 1.

    def on_request(self, url: Url) -> None:
        self._paces[_shape_of(url)].under_way += 1
        self.under_way += 1

    def on_end(self, url: Url) -> None:
        self._paces[_shape_of(url)].under_way -= 1
        self.under_way -= 1

    def time_round_trip(self, seconds: float) -> None:
        self._round_trip = min(self._round_trip, seconds)

    def time_reply(self, url: Url, head: Head, sent_at: float, now: float, oldest: float) -> None:
        """`oldest` is when the oldest request that still waits was sent."""
        self.time_round_trip(now - sent_at)
        if head.status < 500 and head.status not in BUSY:  # Refusing is quicker than answering.
            self._paces[_shape_of(url)].add(head, sent_at, self._round_trip, now, oldest)
            self.size = max([self._least] + [pace.size for pace in self._paces.values()])


class _Pace:
    """Counts only the time in which the server had something to do."""

    def __init__(self) -> None:
        self._seconds: deque[float] = deque(maxlen=_MOST_TIMED)
        self._last_reply = 0.0
        self._trial_ends = 0.0  # When the last of the first few requests was sent.
        self._files_in_a_row = _MOST_TIMED  # Until a program shows itself.
        self.size = 0  # Until enough replies have been timed.
        self.under_way = 0

    def add(self, head: Head, sent_at: float, round_trip: float, now: float, oldest: float) -> None:
        if len(self._seconds) < _FEWEST_TIMED:
            self._trial_ends = max(self._trial_ends, sent_at)
        self._seconds.append(now - max(sent_at + round_trip, self._last_reply))
        self._last_reply = now
        if head.status == 200:
            self._files_in_a_row = self._files_in_a_row + 1 if head.is_of_a_file else 0
        # Quick replies overtake slow ones, so no size is set while an earlier request waits.
        if self.size or (len(self._seconds) >= _FEWEST_TIMED and oldest > self._trial_ends):
            rate = len(self._seconds) / max(sum(self._seconds) - _JITTER_SECONDS, 1e-6)
            most = MOST_STREAMS if self._files_in_a_row >= _MOST_TIMED else MOST_FOR_A_PROGRAM
            self.size = min(math.ceil(rate * (round_trip + _BUSY_SECONDS)), most)


def _shape_of(url: Url) -> str:
    if is_static_file(url):
        return "file"
    return "query" if "?" in url.target else "html" if url.target.endswith(".html") else "other"


def is_static_file(url: Url) -> bool:
    return url.path.lower().endswith(_STATIC_FILES)
