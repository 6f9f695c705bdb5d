"""The Fetcher of this process: a few connections to each host, and the `links` stage after them."""

import resource
import selectors
import time
from functools import partial

from tcpcrawl.engines.base import Engine
from tcpcrawl.engines.rows import RowReader, Rows
from tcpcrawl.failures import Failure
from tcpcrawl.http.connection import Connection
from tcpcrawl.http.lookups import Lookups
from tcpcrawl.http.messages import HTML_TYPES, Page, Request
from tcpcrawl.http.routes import Router
from tcpcrawl.http.server import Server
from tcpcrawl.pipes import serve_pipes
from tcpcrawl.report.narrator import Narrator
from tcpcrawl.urls import Url

# Over all hosts. Each may take ten descriptors, with a look-up and a relay that is still ending.
MAX_CONNECTIONS = min(100, resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 10)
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
        self._timeout = timeout
        self._selector = selectors.DefaultSelector()
        self._lookups = Lookups(self._selector, timeout)
        self._being_found: set[str] = set()  # Hosts whose first request waits for a look-up.
        self._failures: dict[str, tuple[float, Failure]] = {}  # By origin, with their expiry.
        self._servers: dict[str, Server] = {}  # By origin.
        self._connections: dict[str, list[Connection]] = {}  # The open ones, by lane.
        self._busy: set[Connection] = set()
        self._readers: dict[tuple[str, ...], RowReader] = {}
        self._ready: list[tuple[int, Page]] = []

    def has_room(self, request: Request, lane: str = "") -> bool:
        url = request.url
        # Which addresses are allowed depends on the first host, not on the fastest name server.
        is_undecided = self._being_found and self._router.started_in_public is None
        if is_undecided or url.host in self._being_found:
            return False
        server = self._servers.get(url.origin)
        connections = self._connections.get(lane or url.host, [])
        # The first request goes by itself: its reply tells what the server can take.
        if server and not server.has_answered and any(c.server is server for c in connections):
            return False
        if self._may_add_to(connections):
            return True
        # An idle connection will not do: a look-up that is under way may count on its place.
        return not request.alone and any(c.takes_more_for(server) for c in connections if c.waiting)

    def awaits_replies(self) -> bool:
        return bool(self._ready or self._being_found or self._busy)

    def submit(self, ticket: int, request: Request, lane: str = "") -> None:
        url = request.url
        expiry, failure = self._failures.get(url.origin, (0, None))
        if server := self._servers.get(url.origin):
            connection = self._connection_for(request, server, lane or url.host)
            connection.enqueue(ticket, request)
            self._busy.add(connection)
        elif expiry > time.monotonic():
            self._ready.append((ticket, Page(request, failure=failure)))
        else:
            self._being_found.add(url.host)
            on_addresses = partial(self._on_addresses, ticket, request, lane)
            self._lookups.start(self._router.name_to_find(url), on_addresses)
        if request.rows:
            self._reader_for(request)  # It starts up while the first page is on its way.

    def warm_up(self, url: Url) -> None:
        server, connections = self._servers.get(url.origin), self._connections.get(url.host, [])
        for connection in connections:
            connection.flush()
        # A server that we know nothing good of may have one thread, and wait on an idle line.
        if server and server.pipelines and connections:
            for _ in range(min(self._max_connections - len(connections), self._spare())):
                self._connect(server, url.host)

    def hang_up(self, lane: str) -> None:
        """Close a lane's connections, once all its requests are answered."""
        for connection in self._connections.pop(lane, []):
            connection.close()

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
        connections = self._open()
        for connection in connections:
            connection.flush()
        for reader in self._readers.values():
            reader.flush(more_is_coming=bool(self._busy))
        # Time spent elsewhere is not the server's: only what was overdue before this look expires.
        now = time.monotonic()
        serve_pipes(self._selector, 0 if self._ready else timeout)
        self._lookups.expire(now)
        for connection in connections:
            if not connection.closed and connection.deadline < now:
                connection.expire()
        self._forget_closed()
        ready, self._ready = self._ready, []
        return ready

    def _on_addresses(
        self, ticket: int, request: Request, lane: str, addresses: list[str] | None
    ) -> None:
        url = request.url
        self._being_found.remove(url.host)
        way = self._router.way_to(url, addresses)
        if isinstance(way, Failure):
            self._failures[url.origin] = (time.monotonic() + _FAILURE_SECONDS, way)
        else:
            self._servers[url.origin] = Server(way)
        self._forget_closed()  # This may be the middle of a poll.
        self.submit(ticket, request, lane)

    def _may_add_to(self, connections: list[Connection]) -> bool:
        """Whether a lane may have a new connection, if need be in place of an idle one."""
        if len(self._busy) + self._lookups.threads >= MAX_CONNECTIONS:
            return False
        return len(connections) < self._max_connections or any(not c.waiting for c in connections)

    def _connection_for(self, request: Request, server: Server, lane: str) -> Connection:
        """An idle connection, else a new one, else the one with the shortest queue."""
        connections = self._connections.get(lane, [])
        is_full = len(connections) >= self._max_connections
        may_add = self._may_add_to(connections)
        usable = [c for c in connections if c.takes_more_for(server) and (may_add or c.waiting)]
        if usable and not request.alone:
            best = min(usable, key=lambda connection: len(connection.waiting))
            if is_full or not best.waiting or not may_add:
                return best
        if is_full or self._spare() <= 0:
            idle = (each for each in (connections if is_full else self._open()) if not each.waiting)
            min(idle, key=lambda connection: connection.deadline).close()
            self._forget_closed()
        return self._connect(server, lane)

    def _connect(self, server: Server, lane: str) -> Connection:
        connection = Connection(
            server, self._engine, self._selector, self._timeout, self.extract, self._narrator
        )
        self._connections.setdefault(lane, []).append(connection)
        return connection

    def _open(self) -> list[Connection]:
        return [each for of_lane in self._connections.values() for each in of_lane]

    def _spare(self) -> int:
        return MAX_CONNECTIONS - len(self._open())

    def _forget_closed(self) -> None:
        self._connections = {
            lane: still_open
            for lane, of_lane in self._connections.items()
            if (still_open := [each for each in of_lane if not each.closed])
        }
        self._busy = {connection for connection in self._busy if connection.waiting}

    def _reader_for(self, request: Request) -> RowReader:
        if request.rows not in self._readers:
            self._readers[request.rows] = RowReader(self._engine, request.rows, self._selector)
        return self._readers[request.rows]

    def _add_rows(self, ticket: int, page: Page, rows: Rows) -> None:
        self._ready.append((ticket, page._replace(rows=rows)))
