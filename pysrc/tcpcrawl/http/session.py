"""A connection with its requests. They are held until the handshake has chosen HTTP/1.1 or 2."""

import selectors
from typing import TYPE_CHECKING

from tcpcrawl.engines.base import Engine
from tcpcrawl.failures import Cause, Failure
from tcpcrawl.http.connection import Connection
from tcpcrawl.http.exchange import NOT_ANSWERED, Exchange
from tcpcrawl.http.http1 import Http1
from tcpcrawl.http.origin import Origin
from tcpcrawl.http.watchdog import Watchdog
from tcpcrawl.report.narrator import Narrator

if TYPE_CHECKING:
    from tcpcrawl.http.http2 import Http2


class Session:
    def __init__(
        self,
        origin: Origin,
        engine: Engine,
        selector: selectors.BaseSelector,
        timeout: float,
        narrator: Narrator | None,
    ) -> None:
        self.origin = origin
        self._narrator = narrator
        self._held: list[Exchange] = []
        self._http: Http1 | Http2 | None = None
        self._is_reserved = False  # For a request that must go alone.
        self._connection = Connection(origin, engine, selector, timeout, self, narrator)
        self._watchdog = Watchdog(timeout)

    @property
    def is_open(self) -> bool:
        return self._http is not None

    @property
    def closed(self) -> bool:
        return self._connection.closed

    @property
    def load(self) -> int:
        """The requests that wait for a reply."""
        return len(self._http.waiting if self._http else self._held)

    @property
    def is_usable(self) -> bool:
        """Whether it takes more requests, now or once it has room."""
        return not (self._is_reserved and self.load) and not (self._http and self._http.is_spent)

    @property
    def has_room(self) -> bool:
        if self._http:
            return len(self._http.waiting) < self._http.capacity
        origin, pipeline = self.origin, self.origin.pipeline
        depth = min(pipeline.depth, pipeline.requests_per_connection)
        return len(self._held) < (origin.stream_limit if origin.speaks_http2 else depth)

    @property
    def deadline(self) -> float:
        """When to call expire()."""
        if not self._http:
            given_up_at = self._watchdog.since + self._watchdog.timeout
            return min(given_up_at, self._connection.dialer.next_try)
        seconds = self._watchdog.timeout if self._http.waiting else self._http.idle_seconds
        return self._watchdog.since + seconds

    def add(self, exchange: Exchange) -> None:
        self._is_reserved = exchange.request.alone
        if not self._http:
            self._held.append(exchange)
            return
        if self._narrator:
            self._narrator.on_request(self.origin.request_bytes(exchange))
        self._http.send(exchange)

    def flush(self) -> None:
        if self._http:
            self._http.flush()

    def expire(self) -> None:
        if not self._http and self.deadline == self._connection.dialer.next_try:
            self._connection.dialer.try_next()
        elif not self.load:
            self.close()
        elif self._http:
            self._http.expire()
        else:
            self._connection.close(is_overdue=True)
            reason = f"no connection within {self._watchdog.timeout:g} s"
            self.on_failure(Failure(Cause.UNREACHABLE, reason))

    def close(self) -> None:
        """For one that has no load."""
        self._connection.close()

    # The rest is called by the connection.

    def on_open(self, is_http2: bool) -> None:
        self.origin.speaks_http2 = is_http2 and self.origin.may_try_http2
        parts = (self.origin, self._connection, self._watchdog, self._narrator)
        if is_http2:
            from tcpcrawl.http import http2

            self._http = http2.Http2(*parts)
            if self._narrator:
                self._narrator.on_http2()
        else:
            self._http = Http1(*parts)
        self._watchdog.restart()
        held, self._held = self._held, []
        for exchange in held:
            if self.has_room:
                self.add(exchange)
            else:
                exchange.fail(NOT_ANSWERED)
        self.flush()
        self._connection.send(b"")  # The end of the handshake, if no request took it along.

    def on_failure(self, failure: Failure) -> None:
        held, self._held = self._held, []
        if not held and not self.origin.has_answered:
            self.origin.early_failure = failure
        for exchange in held:
            exchange.fail(failure if exchange is held[0] else NOT_ANSWERED)

    def on_data(self, data: bytes) -> None:
        assert self._http
        self._http.on_data(data)

    def on_end(self, error: str) -> None:
        assert self._http
        self._http.on_end(error)
