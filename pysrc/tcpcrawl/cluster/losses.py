"""Decides what becomes of a request whose robot died, or would not take it."""

from collections import Counter

from tcpcrawl.cluster.broker import TRIES
from tcpcrawl.failures import Cause, Failure
from tcpcrawl.http.messages import Request
from tcpcrawl.urls import Url

NOT_SENT = Failure(Cause.UNSENT, "not answered")  # The crawl loop asks again, at the host's pace.


class Losses:
    """A page that kills its robot takes all the robot's other requests with it, each time.

    So the last tries go one at a time, and only the one that is to blame is given up.
    """

    def __init__(self) -> None:
        self._counts: Counter[Url] = Counter()
        self._on_trial: Url | None = None

    def must_wait(self, request: Request) -> bool:
        return self._on_trial is not None and self._is_last_try(request)

    def on_submit(self, request: Request) -> None:
        if self._is_last_try(request):
            self._on_trial = request.url

    def on_return(self, request: Request) -> None:
        if self._on_trial == request.url:
            self._on_trial = None

    def verdict_on(self, request: Request, reason: str) -> Failure:
        if not self._is_last_try(request):
            self._counts[request.url] += 1
            return NOT_SENT
        return Failure(Cause.WORKER_LOST, f"cut off after {TRIES} tries: {reason}")

    def _is_last_try(self, request: Request) -> bool:
        return bool(self._counts) and self._counts[request.url] == TRIES - 1
