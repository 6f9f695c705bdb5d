"""One connection to a server: requests go out in batches, and replies come back in that order."""

import selectors
import time
from collections import deque
from collections.abc import Callable

from tcpcrawl.engines.base import Engine
from tcpcrawl.failures import Cause, Failure
from tcpcrawl.http.body import BodyWriter, check_size
from tcpcrawl.http.messages import Body, Page, Request, media_type
from tcpcrawl.http.reply import Head, MalformedReplyError, OverLimitError, ReplyReader
from tcpcrawl.http.server import Server
from tcpcrawl.pipes import Pipes
from tcpcrawl.report.narrator import Narrator
from tcpcrawl.stages.route import Ending

SLOWEST_RATE = 1024  # Bytes a second, over any stretch as long as the time-out.
_DRAIN = 256 * 1024  # An unwanted body up to this size costs less than a new connection.
_IDLE_SECONDS = 1.0  # A server with one thread serves nobody else while we hold on.


class _UnwantedBodyError(Exception):
    pass


class Connection:
    def __init__(
        self,
        server: Server,
        engine: Engine,
        selector: selectors.BaseSelector,
        timeout: float,
        deliver: Callable[[int, Page], None],
        narrator: Narrator | None,
    ) -> None:
        self.server = server
        self._shell = engine.shell
        self._timeout = timeout
        self._deliver = deliver
        self._route = server.route
        self._narrator = narrator
        if narrator:
            narrator.on_connect(self._route)
        self._pipes = Pipes(selector, self._on_data)
        self._relay = engine.connect(self._route, self._pipes, timeout)
        self._ending: Ending | None = None
        self._unsent: list[bytes] = []
        self._reader: ReplyReader | None = None
        self._writer: BodyWriter | None = None
        self._drained = 0
        self._arrived = 0  # Bytes since the deadline was last extended.
        self._last_arrival = self._waiting_since = 0.0
        self._is_first_in_line = True
        self.waiting: deque[tuple[int, Request]] = deque()
        self._total_requests = 0
        self._total_replies = 0
        self.deadline = time.monotonic() + _IDLE_SECONDS

    @property
    def closed(self) -> bool:
        return self._pipes.closed

    def takes_more_for(self, server: Server | None) -> bool:
        return (
            server is self.server
            and len(self.waiting) < self.server.depth
            and self._total_requests < self.server.requests_per_connection
        )

    def enqueue(self, ticket: int, request: Request) -> None:
        if not self.waiting:
            self._extend_deadline(self._timeout)
            self._waiting_since, self._is_first_in_line = time.monotonic(), True
        self.waiting.append((ticket, request))
        self._total_requests += 1
        self._unsent.append(self.server.request_bytes(request))
        if self._narrator:
            self._narrator.on_request(self._unsent[-1])

    def flush(self) -> None:
        """One write for the whole batch: a request in two writes would stall on Nagle's rule."""
        if self._unsent:
            self._pipes.send(b"".join(self._unsent))
            self._unsent.clear()

    def expire(self) -> None:
        if not self.waiting:
            self.close()
        elif self._reader and time.monotonic() - self._last_arrival < self._timeout / 2:
            self._fail(Cause.TOO_SLOW, f"reply slower than {SLOWEST_RATE} bytes a second")
        elif self._stop_relay(is_overdue=True).connected:
            self._fail(Cause.CUT, f"no whole reply within {self._timeout:g} s")
        else:
            self._fail_to_connect(f"no connection within {self._timeout:g} s")

    def close(self) -> None:
        """Hand back all that is still waiting, to be asked for again."""
        self._stop_relay()
        self._pipes.close()
        if self._writer:
            self._writer.discard()
        while self.waiting:
            ticket, request = self.waiting.popleft()
            self._deliver(ticket, Page(request, failure=Failure(Cause.UNSENT, "not answered")))

    def _on_data(self, data: bytes) -> None:
        try:
            if data:
                self._read_replies(data)
            else:
                self._on_end()
        except _UnwantedBodyError:
            self._finish_reply(keep_alive=False)
        except OverLimitError as error:
            self._fail(Cause.OVER_LIMIT, str(error))
        except MalformedReplyError as error:
            self._fail(Cause.CUT, str(error))

    def _read_replies(self, data: bytes) -> None:
        self._arrived += len(data)
        self._last_arrival = time.monotonic()
        if not self._reader or self._arrived >= SLOWEST_RATE * self._timeout:
            self._extend_deadline(self._timeout)
        position = 0
        while position < len(data) and not self.closed:
            if not self.waiting:  # Nobody asked for these bytes, so the framing cannot be trusted.
                self.server.stop_pipelining()
                self.close()
                return
            if not self._reader:
                self._reader = ReplyReader(self.waiting[0][1].method, self._on_head, self._on_body)
            position = self._reader.feed(data, position)
            if self._reader.done and self._reader.head:
                self._finish_reply(self._reader.head.keep_alive)

    def _on_head(self, head: Head) -> None:
        if self._narrator:
            self._narrator.on_reply(head.source)
        request = self.waiting[0][1]
        self._drained = 0
        is_page = (head.status == 200 or request.any_status) and request.method == "GET"
        if is_page and media_type(head.headers, request.url).startswith(request.keep):
            check_size(head.length or 0, request.max_size)
            coding = head.headers.get("content-encoding", "")
            self._writer = BodyWriter(self._shell.scratch_name(), coding, request.max_size)
        elif head.length != 0 and (not head.keep_alive or (head.length or 0) > _DRAIN):
            raise _UnwantedBodyError

    def _on_body(self, data: bytes) -> None:
        if self._writer:
            self._writer.write(data)
        else:
            self._drained += len(data)
            if self._drained > _DRAIN:
                raise _UnwantedBodyError

    def _finish_reply(self, keep_alive: bool) -> None:
        assert self._reader and self._reader.head
        head = self._reader.head
        body: Body | None = self._writer.finish() if self._writer else None
        self._reader = self._writer = None
        self._total_replies += 1
        self.server.learn(head, first_on_connection=self._total_replies == 1)
        self.server.time_reply(self._last_arrival - self._waiting_since, self._is_first_in_line)
        self._waiting_since, self._is_first_in_line = self._last_arrival, False
        ticket, request = self.waiting.popleft()
        source = head.source.decode("latin-1")
        self._deliver(ticket, Page(request, head.status, head.headers, body, head=source))
        self._extend_deadline(self._timeout if self.waiting else _IDLE_SECONDS)
        if not keep_alive or self._total_replies >= self.server.requests_per_connection:
            self.close()

    def _on_end(self) -> None:
        self._ending = ending = self._relay.finish()
        if not self.waiting:
            self.close()
        elif not ending.connected:
            self._fail_to_connect(ending.error)
        elif self._reader and self._reader.ends_with_connection and not ending.error:
            self._finish_reply(keep_alive=False)
        else:
            self._fail(Cause.CUT, "reply cut short" if self._reader else "closed with no reply")

    def _fail_to_connect(self, reason: str) -> None:
        if self.server.try_next_route(self._route):
            self.close()
        else:
            is_certificate = reason.startswith("bad certificate")
            self._fail(Cause.BAD_CERTIFICATE if is_certificate else Cause.UNREACHABLE, reason)

    def _fail(self, cause: Cause, reason: str) -> None:
        if cause is Cause.CUT and self._reader and self._reader.head and not self._writer:
            self._finish_reply(keep_alive=False)  # Only a body that nobody wants is missing.
            return
        if cause is Cause.CUT:
            self.server.stop_pipelining()
        ticket, request = self.waiting.popleft()
        self._deliver(ticket, Page(request, failure=Failure(cause, reason)))
        self.close()

    def _extend_deadline(self, seconds: float) -> None:
        self.deadline = time.monotonic() + seconds
        self._arrived = 0

    def _stop_relay(self, is_overdue: bool = False) -> Ending:
        self._ending = self._ending or self._relay.stop(is_overdue)
        return self._ending
