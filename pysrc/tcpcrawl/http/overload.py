"""A quick server may still have room for only so many HTTP/2 requests, and fail the rest."""

from tcpcrawl.http.messages import BUSY, Page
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
        self._doubted: dict[str, int] = {}  # By key, the place in which it failed.
        self._asked_again: set[str] = set()  # Those of them that are under way.
        self._limit = MOST_STREAMS
        self._lowered_at = 0.0

    def limit_for(self, url: Url, now: float) -> int:
        return 0 if self._asked_again or url.key in self._doubted else self._limit_at(now)

    def on_request(self, url: Url) -> None:
        if url.key in self._doubted:
            self._asked_again.add(url.key)

    def is_to_blame(self, page: Page, place: int, under_way: int, now: float) -> bool:
        """Call this at the end of each request. If True, drop the page and ask again."""
        key, status = page.request.url.key, page.status
        self._asked_again.discard(key)
        failed_in = None if page.failure else self._doubted.pop(key, None)
        if status in BUSY:
            self._lower_for(place, now)
        elif status < 500 and failed_in is not None:
            self._lower_for(failed_in, now)
        elif status >= 500 and failed_in is None and max(place, under_way) >= _CROWD:
            self._doubted[key] = place
            return True
        return False

    def _limit_at(self, now: float) -> int:
        doublings = min((now - self._lowered_at) / _DOUBLING_SECONDS, 10)
        return int(self._limit * 2**doublings)

    def _lower_for(self, place: int, now: float) -> None:
        self._limit = min(self._limit_at(now), max(place, _CROWD) // 2)
        self._lowered_at = now
