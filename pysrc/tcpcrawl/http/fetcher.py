"""The Fetcher of this process: a few connections to each host, and the `links` stage after them."""

import resource
import selectors
import time
from collections.abc import Callable
from functools import partial

from tcpcrawl.engines.base import Engine
from tcpcrawl.engines.rows import RowReader, Rows
from tcpcrawl.failures import Failure
from tcpcrawl.http.exchange import Exchange
from tcpcrawl.http.lookups import Lookups
from tcpcrawl.http.messages import HTML_TYPES, Page, Request
from tcpcrawl.http.origin import Origin
from tcpcrawl.http.routes import Router
from tcpcrawl.http.session import Session
from tcpcrawl.pipes import serve_pipes
from tcpcrawl.report.narrator import Narrator
from tcpcrawl.urls import Url

# Over all hosts. Each may take ten descriptors, with a look-up and a relay that is still ending.
MAX_CONNECTIONS = min(100, resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 10)
_LULL = 0.004  # Seconds of silence, after which pages wait no longer for others to join a batch.
_FAILURE_SECONDS = 2  # So that a host's queue shares one failed look-up, yet the host may recover.


class LocalFetcher:
    """`connections` is the limit for one lane. Unless the caller names one, a host is a lane."""

    def __init__(
        self,
        engine: Engine,
        router: Router,
        connections: int,
        timeout: float,
        narrator: Narrator | None = None,
    ) -> None:
        self._narrator = narrator
        self._engine = engine
        self._router = router
        self._max_connections = connections
        self.one_at_a_time = connections == 1  # No pipelining, and a single stream.
        self._timeout = timeout
        self._selector = selectors.DefaultSelector()
        self._lookups = Lookups(self._selector, timeout)
        self._being_found: set[str] = set()  # Hosts whose first request waits for a look-up.
        self._failures: dict[str, tuple[float, Failure]] = {}  # By origin, with their expiry.
        self._origins: dict[str, Origin] = {}
        self._sessions: dict[str, list[Session]] = {}  # Those not closed, by lane.
        self._busy: set[Session] = set()
        self._resumed: list[tuple[str, Exchange]] = []  # Cut downloads, each with its lane.
        self._readers: dict[tuple[str, ...], RowReader] = {}
        self._ready: list[tuple[int, Page]] = []
        self._was_idle = False

    def has_room(self, request: Request, lane: str = "") -> bool:
        url = request.url
        # Which addresses are allowed depends on the first host, not on the fastest name server.
        is_undecided = self._being_found and self._router.started_in_public is None
        if is_undecided or url.host in self._being_found:
            return False
        origin, sessions = self._origins.get(url.origin), self._sessions.get(lane or url.host, [])
        own = [session for session in sessions if session.origin is origin]
        if origin and own:
            load = sum(session.load for session in own)
            # The first request goes by itself: its reply tells what the server can take.
            if load and (not origin.has_answered or self.one_at_a_time):
                return False
            if load and origin.speaks_http2 and not origin.takes_stream_for(url):
                return False
        may_add = self._may_add_to(sessions)
        usable = self._usable(request, own)
        if may_add and not (origin and origin.speaks_http2 and usable):
            return True
        # An idle connection may not do: a look-up that is under way may count on its place.
        return any(session.has_room and (may_add or session.load) for session in usable)

    def awaits_replies(self) -> bool:
        return bool(self._ready or self._being_found or self._busy or self._resumed)

    def submit(self, ticket: int, request: Request, lane: str = "") -> None:
        url = request.url
        if origin := self._origins.get(url.origin):
            deliver, resend = partial(self.extract, ticket), partial(self._resume_later, lane)
            if origin.speaks_http2:
                deliver = partial(self._on_stream_end, ticket, origin, origin.on_stream(url))
            self._send(Exchange(request, self._engine.shell, deliver, resend), origin, lane)
        elif (lost := self._failures.get(url.origin)) and lost[0] > time.monotonic():
            self._ready.append((ticket, Page(request, failure=lost[1])))
        else:
            self._find(url, then=partial(self.submit, ticket, request, lane))
        if request.rows:
            self._reader_for(request)  # It starts up while the first page is on its way.

    def connect_ahead(self, url: Url, connections: int) -> None:
        """Before the first request, so that handshakes go on while the caller sets itself up."""

        def connect() -> None:
            if origin := self._origins.get(url.origin):
                for _ in range(min(connections, self._max_connections, self._spare())):
                    self._connect(origin, url.host)

        self._find(url, then=connect)
        if url.scheme == "https":  # TLS can begin once the script has connected.
            self.poll(_LULL)

    def warm_up(self, url: Url) -> None:
        origin, sessions = self._origins.get(url.origin), self._sessions.get(url.host, [])
        for session in sessions:
            session.flush()
        # A server that we know nothing good of may have one thread, and wait on an idle line.
        if origin and origin.pipeline.is_safe and sessions:
            for _ in range(min(self._max_connections - len(sessions), self._spare())):
                self._connect(origin, url.host)

    def hang_up(self, lane: str) -> None:
        """Close a lane's connections, once all its requests are answered."""
        for session in self._sessions.pop(lane, []):
            session.close()

    def extract(self, ticket: int, page: Page) -> None:
        body = page.body
        if not (body and page.request.rows and page.media_type in HTML_TYPES):
            self._ready.append((ticket, page))
            return
        reader, on_rows = self._reader_for(page.request), partial(self._add_rows, ticket, page)
        if body.ascii_markup:
            reader.submit_ascii(body.path, body.size, page.charset, on_rows)
        else:
            reader.submit(body.path, page.charset, on_rows)

    def poll(self, timeout: float) -> list[tuple[int, Page]]:
        sessions = self._open()
        for session in sessions:
            session.flush()
        for reader in self._readers.values():
            if reader.flush(more_is_coming=bool(self._busy) and not self._was_idle):
                timeout = min(timeout, _LULL)
        # Time spent elsewhere is not the server's: only what was overdue before this look expires.
        now = time.monotonic()
        timeout = min([timeout, *(session.deadline - now for session in sessions)])
        timeout = 0 if self._ready else max(timeout, 0)
        self._was_idle = not serve_pipes(self._selector, timeout) and timeout >= _LULL
        self._lookups.expire(now)
        for session in sessions:
            if not session.closed and session.deadline < now:
                session.expire()
        self._forget_closed()
        self._resume()
        ready, self._ready = self._ready, []
        return ready

    def _find(self, url: Url, then: Callable[[], None]) -> None:
        self._being_found.add(url.host)
        self._lookups.start(self._router.name_to_find(url), partial(self._on_addresses, url, then))

    def _on_addresses(
        self, url: Url, then: Callable[[], None], addresses: list[str] | None
    ) -> None:
        self._being_found.remove(url.host)
        way = self._router.way_to(url, addresses)
        if isinstance(way, Failure):
            self._failures[url.origin] = (time.monotonic() + _FAILURE_SECONDS, way)
        else:
            self._origins[url.origin] = Origin(way, self._max_connections)
        self._forget_closed()  # This may be the middle of a poll.
        then()

    def _on_stream_end(self, ticket: int, origin: Origin, place: int, page: Page) -> None:
        self.extract(ticket, origin.on_stream_end(page, place))

    def _resume_later(self, lane: str, exchange: Exchange) -> None:
        self._resumed.append((lane, exchange))

    def _resume(self) -> None:
        resumed, self._resumed = self._resumed, []
        for lane, exchange in resumed:
            if self.has_room(exchange.request, lane):
                self._send(exchange, self._origins[exchange.request.url.origin], lane)
            else:
                self._resume_later(lane, exchange)

    def _send(self, exchange: Exchange, origin: Origin, lane: str) -> None:
        url = exchange.request.url
        lane = lane or url.host
        failure, origin.early_failure = origin.early_failure, None
        if failure and lane not in self._sessions:
            exchange.fail(failure)
            return
        session = self._session_for(exchange.request, origin, lane)
        session.add(exchange)
        self._busy.add(session)
        # Well before this one is full, as a handshake takes several round trips.
        if origin.speaks_http2 and 4 * session.load >= origin.stream_limit:
            self._widen(origin, url, lane)

    def _session_for(self, request: Request, origin: Origin, lane: str) -> Session:
        """An idle one, else a new one, else the least busy. HTTP/2 needs no new one to be quick."""
        sessions = self._sessions.get(lane, [])
        is_full = len(sessions) >= self._max_connections
        may_add = self._may_add_to(sessions)
        usable = self._usable(request, [each for each in sessions if each.origin is origin])
        if with_room := [each for each in usable if each.has_room and (may_add or each.load)]:
            best = min(with_room, key=lambda session: session.load)
            if origin.speaks_http2 or is_full or not best.load or not may_add:
                return best
        if is_full or self._spare() <= 0:
            idle = (each for each in (sessions if is_full else self._open()) if not each.load)
            min(idle, key=lambda session: session.deadline).close()
            self._forget_closed()
        return self._connect(origin, lane)

    def _usable(self, request: Request, of_origin: list[Session]) -> list[Session]:
        usable = [] if request.alone else [each for each in of_origin if each.is_usable]
        # A stream is free sooner than a handshake ends.
        if usable and usable[0].origin.speaks_http2:
            return [each for each in usable if each.is_open] or usable
        return usable

    def _widen(self, origin: Origin, url: Url, lane: str) -> None:
        """Open one more HTTP/2 connection, if the server is quicker than its streams allow."""
        sessions = self._sessions[lane]
        streams = origin.stream_limit * sum(s.origin is origin and s.is_usable for s in sessions)
        may_open = len(sessions) < self._max_connections and self._spare() > self._lookups.threads
        if origin.has_answered and may_open and streams < origin.most_streams(url):
            self._connect(origin, lane)

    def _may_add_to(self, sessions: list[Session]) -> bool:
        """Whether a lane may have a new connection, if need be in place of an idle one."""
        if len(self._busy) + self._lookups.threads >= MAX_CONNECTIONS:
            return False
        return len(sessions) < self._max_connections or any(not each.load for each in sessions)

    def _connect(self, origin: Origin, lane: str) -> Session:
        session = Session(origin, self._engine, self._selector, self._timeout, self._narrator)
        self._sessions.setdefault(lane, []).append(session)
        return session

    def _open(self) -> list[Session]:
        return [each for of_lane in self._sessions.values() for each in of_lane]

    def _spare(self) -> int:
        return MAX_CONNECTIONS - len(self._open())

    def _forget_closed(self) -> None:
        self._sessions = {
            lane: still_open
            for lane, of_lane in self._sessions.items()
            if (still_open := [each for each in of_lane if not each.closed])
        }
        self._busy = {session for session in self._busy if session.load}

    def _reader_for(self, request: Request) -> RowReader:
        if request.rows not in self._readers:
            self._readers[request.rows] = RowReader(self._engine, request.rows, self._selector)
        return self._readers[request.rows]

    def _add_rows(self, ticket: int, page: Page, rows: Rows) -> None:
        self._ready.append((ticket, page._replace(rows=rows)))
