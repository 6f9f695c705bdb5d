"""A quick server may still have room for only so many HTTP/2 requests, and fail the rest."""

from tcpcrawl.http.messages import BUSY
from tcpcrawl.http.window import MOST_STREAMS
from tcpcrawl.urls import Url

_CROWD = 16  # Requests at once. Among no more than these, an error is the page's own.
_DOUBLING_SECONDS = 60  # The trouble may have passed, so a lowered limit rises again.


class Overload:
    """nginx answers 502 once uWSGI has 100 requests queued, just as it does for a broken page.

    Only asking again, in quiet, tells the two apart. A request's place is the number of those
    that were under way when it was sent.
    """

    def __init__(self) -> None:
        self._under_way = 0  # On all connections to the origin.
        self._doubted: dict[str, int] = {}  # By key, the place in which it failed.
        self._asked_again: set[str] = set()  # Those of them that are under way.
        self._limit = MOST_STREAMS
        self._lowered_at = 0.0

    def limit_for(self, url: Url, now: float) -> int:
        return 0 if self._asked_again or url.key in self._doubted else self._limit_at(now)

    def on_request(self, url: Url) -> int:
        """Returns its place."""
        if url.key in self._doubted:
            self._asked_again.add(url.key)
        self._under_way += 1
        return self._under_way - 1

    def on_end(self, url: Url) -> None:
        self._asked_again.discard(url.key)
        self._under_way -= 1

    def is_to_blame(self, url: Url, status: int, place: int, now: float) -> bool:
        """Call this for the head of each reply. If True, drop the reply and ask again."""
        failed_in = self._doubted.pop(url.key, None)
        if status in BUSY:
            self._lower_for(place, now)
        elif status < 500 and failed_in is not None:
            self._lower_for(failed_in, now)
        elif status >= 500 and failed_in is None and max(place, self._under_way) > _CROWD:
            self._doubted[url.key] = place
            return True
        return False

    def _limit_at(self, now: float) -> int:
        doublings = min((now - self._lowered_at) / _DOUBLING_SECONDS, 10)
        return int(self._limit * 2**doublings)

    def _lower_for(self, place: int, now: float) -> None:
        self._limit = min(self._limit_at(now), max(place, _CROWD) // 2)
        self._lowered_at = now
