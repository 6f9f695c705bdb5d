"""HTTP/1.1 on one connection: requests go out in batches, and replies come back in that order."""

import time
from collections import deque

from tcpcrawl.failures import Cause, Failure
from tcpcrawl.http.connection import Connection
from tcpcrawl.http.exchange import NOT_ANSWERED, REPLY_ERRORS, Exchange, failure_for
from tcpcrawl.http.origin import Origin
from tcpcrawl.http.reply import Head, ReplyReader
from tcpcrawl.http.watchdog import Watchdog
from tcpcrawl.report.narrator import Narrator

_DRAIN = 256 * 1024  # An unwanted body up to this size costs less than a new connection.


class _UnwantedBodyError(Exception):
    pass


class Http1:
    idle_seconds = 1.0  # A server with one thread serves nobody else while we hold on.

    def __init__(
        self, origin: Origin, connection: Connection, watchdog: Watchdog, narrator: Narrator | None
    ) -> None:
        self._origin = origin
        self._pipeline = origin.pipeline
        self._connection = connection
        self._watchdog = watchdog
        self._narrator = narrator
        self._unsent: list[bytes] = []
        self._reader: ReplyReader | None = None
        self._drained = 0
        self._last_arrival = self._waiting_since = 0.0
        self._is_first_in_line = True
        self._total_requests = self._total_replies = 0
        self.waiting: deque[Exchange] = deque()

    @property
    def is_spent(self) -> bool:
        return self._total_requests >= self._pipeline.requests_per_connection

    @property
    def capacity(self) -> int:
        return self._pipeline.depth

    def send(self, exchange: Exchange) -> None:
        if not self.waiting:
            self._watchdog.restart()
            self._waiting_since, self._is_first_in_line = time.monotonic(), True
        self.waiting.append(exchange)
        self._total_requests += 1
        self._unsent.append(self._origin.request_bytes(exchange))

    def flush(self) -> None:
        if self._unsent:
            self._connection.send(b"".join(self._unsent))
            self._unsent.clear()

    def on_data(self, data: bytes) -> None:
        try:
            self._read_replies(data)
        except _UnwantedBodyError:
            self._finish_reply(keep_alive=False)
        except REPLY_ERRORS as error:
            self._fail(failure_for(error))

    def on_end(self, error: str) -> None:
        if not self.waiting:
            return
        if not self._reader:
            self._fail(Failure(Cause.CUT, error or "closed with no reply"))
        elif error or not self._reader.ends_with_connection:
            self._fail(Failure(Cause.CUT, "reply cut short"))
        else:
            try:
                self._finish_reply(keep_alive=False)
            except REPLY_ERRORS as problem:
                self._fail(failure_for(problem))

    def expire(self) -> None:
        self._connection.close(is_overdue=True)
        self._fail(self._watchdog.failure())

    def _read_replies(self, data: bytes) -> None:
        self._last_arrival = time.monotonic()
        position = 0
        while position < len(data) and not self._connection.closed:
            if not self.waiting:  # Nobody asked for these bytes, so the framing cannot be trusted.
                self._pipeline.stop()
                self._close()
                return
            self._watchdog.on_bytes(len(data) - position)
            if not self._reader:
                method = self.waiting[0].request.method
                self._reader = ReplyReader(method, self._on_head, self._on_body)
            position = self._reader.feed(data, position)
            if self._reader.done and self._reader.head:
                self._finish_reply(self._reader.head.keep_alive)

    def _on_head(self, head: Head) -> None:
        if self._narrator:
            self._narrator.on_reply(head.source)
        self._drained = 0
        self.waiting[0].on_head(head)
        is_dear = head.length != 0 and (not head.keep_alive or (head.length or 0) > _DRAIN)
        if is_dear and not self.waiting[0].wants_body:
            raise _UnwantedBodyError

    def _on_body(self, data: bytes) -> None:
        if self.waiting[0].wants_body:
            self.waiting[0].on_body(data)
        else:
            self._drained += len(data)
            if self._drained > _DRAIN:
                raise _UnwantedBodyError

    def _finish_reply(self, keep_alive: bool) -> None:
        assert self._reader and self._reader.head
        self.waiting[0].finish()
        self.waiting.popleft()
        head, self._reader = self._reader.head, None
        self._total_replies += 1
        if is_first := self._total_replies == 1:
            self._origin.has_answered = True
            self._connection.keep_tls_session()
        self._pipeline.learn(head, is_first)
        self._pipeline.time_reply(self._last_arrival - self._waiting_since, self._is_first_in_line)
        self._waiting_since, self._is_first_in_line = self._last_arrival, False
        self._watchdog.restart()
        if not keep_alive or self._total_replies >= self._pipeline.requests_per_connection:
            self._close()

    def _fail(self, failure: Failure) -> None:
        exchange = self.waiting.popleft()
        if failure.cause is Cause.CUT and exchange.wants_body:
            self._pipeline.stop()
        exchange.fail(failure)
        self._close()

    def _close(self) -> None:
        """Hand back all that is still waiting, to be asked for again."""
        self._connection.close()
        while self.waiting:
            self.waiting.popleft().fail(NOT_ANSWERED)
