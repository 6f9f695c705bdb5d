"""Decides whether a request is tried again, and after how long."""

import time

from tcpcrawl.crawl.pace import Host
from tcpcrawl.failures import NO_CONNECTION, Cause, Failure
from tcpcrawl.http.messages import BUSY, Page, timestamp_of

LONGEST_WAIT = 120  # Seconds of Retry-After that are waited out.
_PAUSES_AFTER_A_CUT = (0.0, 0.5, 2.0)
_PAUSES_WHEN_BUSY = (1.0, 2.0, 4.0)
_REFUSALS_TO_GIVE_UP = 5


class Outages:
    """Tells a host that was never there from one that may only be restarting."""

    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._down_since: dict[str, float | None] = {}  # Origins that have answered at some time.

    def on_answer(self, origin: str) -> None:
        self._down_since[origin] = None

    def pause_for(self, origin: str, host: Host, reason: str) -> float | None:
        if origin not in self._down_since:
            return None
        since = self._down_since[origin] = self._down_since[origin] or time.monotonic()
        down_for = time.monotonic() - since
        if down_for > self._patience:
            host.verdict = Failure(Cause.HOST_LOST, f"{origin} stopped answering: {reason}")
        host.hold_off(min(max(down_for / 2, 0.1), 2))
        return 0.0


class Attempts:
    """The tries of one request."""

    def __init__(self, host: Host, outages: Outages, timeout: float) -> None:
        self._host = host
        self._outages = outages
        self._timeout = timeout
        self._cuts = self._refusals = 0
        self._seconds_lost = 0.0

    def judge(self, page: Page, sent_at: float) -> Page | float:
        """The page that stands, or the seconds to wait before the next try."""
        origin = page.request.url.origin
        if not page.failure:
            self._outages.on_answer(origin)
            if page.status in BUSY:
                return self._after_refusal(page, sent_at)
            self._host.speed_up()
            return page
        match page.failure.cause:
            case Cause.UNSENT:
                return 0.0
            case cause if cause in NO_CONNECTION:
                pause = self._outages.pause_for(origin, self._host, page.failure.reason)
                return page if pause is None else pause
            case Cause.CUT:
                return self._after_cut(page, sent_at)
        return page

    def _after_cut(self, page: Page, sent_at: float) -> Page | float:
        self._cuts += 1
        self._seconds_lost += time.monotonic() - sent_at
        # A time-out is dear, so it gets one more try. After a HEAD, the GET is the next try.
        is_enough = self._cuts > 1 and self._seconds_lost > 1.5 * self._timeout
        if is_enough or self._cuts > len(_PAUSES_AFTER_A_CUT) or page.request.method == "HEAD":
            return page
        return _PAUSES_AFTER_A_CUT[self._cuts - 1]

    def _after_refusal(self, page: Page, sent_at: float) -> Page | float:
        # What was on its way before we slowed down says nothing about the new pace.
        if sent_at > self._host.slowed_at:
            self._host.slow_down()
            self._refusals += 1
        asked = retry_after(page)
        if asked is not None and asked <= LONGEST_WAIT:
            self._host.hold_off(asked)
        if (asked or 0) <= LONGEST_WAIT and self._refusals <= len(_PAUSES_WHEN_BUSY):
            return _PAUSES_WHEN_BUSY[max(self._refusals - 1, 0)] if asked is None else 0.0
        if page.status == 503 and asked is None:
            return page

        reason = "rate-limited" + (f", asked to wait {asked:.0f} s" if asked else "")
        self._host.refusals_in_a_row += 1
        if self._host.refusals_in_a_row >= _REFUSALS_TO_GIVE_UP:
            origin = page.request.url.origin
            self._host.verdict = Failure(Cause.HOST_LOST, f"{origin} turns us away: {reason}")
        return page._replace(failure=Failure(Cause.RATE_LIMITED, reason))


def retry_after(page: Page) -> float | None:
    """Retry-After in seconds. A date is held against the server's own clock, not ours."""
    given = page.header("retry-after")
    if given.isascii() and given.isdigit():
        return float(given)
    until = timestamp_of(given)
    return (
        None
        if until is None
        else max(0, until - (timestamp_of(page.header("date")) or time.time()))
    )
