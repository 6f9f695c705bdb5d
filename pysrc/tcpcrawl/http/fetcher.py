"""The Fetcher of this process: a few connections to each host, and the `links` stage after them."""

import selectors
import time
from functools import partial

from tcpcrawl.engines.base import Engine
from tcpcrawl.engines.rows import RowReader, Rows
from tcpcrawl.http.connection import Connection
from tcpcrawl.http.lookups import Lookups
from tcpcrawl.http.messages import HTML_TYPES, Failure, Page, Request
from tcpcrawl.http.routes import Router
from tcpcrawl.http.server import Server
from tcpcrawl.pipes import serve_pipes
from tcpcrawl.report.narrator import Narrator
from tcpcrawl.urls import Url

_FAILURE_SECONDS = 2  # So that a host's queue shares one failed look-up, yet the host may recover.


class LocalFetcher:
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
        self._connections: dict[str, list[Connection]] = {}  # By host: http and https share it.
        self._readers: dict[tuple[str, ...], RowReader] = {}
        self._ready: list[tuple[int, Page]] = []

    def has_room(self, request: Request) -> bool:
        url, alone = request.url, request.alone
        # Which addresses are allowed depends on the first host, not on the fastest name server.
        is_undecided = self._being_found and self._router.started_in_public is None
        if is_undecided or url.host in self._being_found:
            return False
        server = self._servers.get(url.origin)
        connections = self._connections.get(url.host, [])
        # The first request goes by itself: its reply tells what the server can take.
        if server and not server.has_answered and any(c.server is server for c in connections):
            return False
        if len(connections) < self._max_connections:
            return True
        return any(not c.waiting or (not alone and c.takes_more_for(server)) for c in connections)

    def awaits_replies(self) -> bool:
        hosts = self._connections.values()
        is_asking = any(each.waiting for of_host in hosts for each in of_host)
        return bool(self._ready or self._being_found or is_asking)

    def submit(self, ticket: int, request: Request) -> None:
        url = request.url
        expiry, failure = self._failures.get(url.origin, (0, None))
        if server := self._servers.get(url.origin):
            self._connection_for(request, server).enqueue(ticket, request)
        elif expiry > time.monotonic():
            self._ready.append((ticket, Page(request, failure=failure)))
        else:
            self._being_found.add(url.host)
            on_addresses = partial(self._on_addresses, ticket, request)
            self._lookups.start(self._router.name_to_find(url), on_addresses)
        if request.rows:
            self._reader_for(request)  # It starts up while the first page is on its way.

    def warm_up(self, url: Url) -> None:
        server, connections = self._servers.get(url.origin), self._connections.get(url.host, [])
        for connection in connections:
            connection.flush()
        # A server that we know nothing good of may have one thread, and wait on an idle line.
        while server and server.pipelines and 0 < len(connections) < self._max_connections:
            connections.append(self._connect(server))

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
        connections = [each for of_host in self._connections.values() for each in of_host]
        for connection in connections:
            connection.flush()
        for reader in self._readers.values():
            reader.flush()
        # Time spent elsewhere is not the server's: only what was overdue before this look expires.
        now = time.monotonic()
        serve_pipes(self._selector, 0 if self._ready else timeout)
        self._lookups.expire(now)
        for connection in connections:
            if not connection.closed and connection.deadline < now:
                connection.expire()
        self._connections = {
            host: still_open
            for host, of_host in self._connections.items()
            if (still_open := [each for each in of_host if not each.closed])
        }
        ready, self._ready = self._ready, []
        return ready

    def _on_addresses(self, ticket: int, request: Request, addresses: list[str] | None) -> None:
        url = request.url
        self._being_found.remove(url.host)
        way = self._router.way_to(url, addresses)
        if isinstance(way, Failure):
            self._failures[url.origin] = (time.monotonic() + _FAILURE_SECONDS, way)
        else:
            self._servers[url.origin] = Server(way)
        self.submit(ticket, request)

    def _connection_for(self, request: Request, server: Server) -> Connection:
        """An idle connection, else a new one, else the one with the shortest queue."""
        connections = self._connections.setdefault(request.url.host, [])
        is_full = len(connections) >= self._max_connections
        if not request.alone and (usable := [c for c in connections if c.takes_more_for(server)]):
            best = min(usable, key=lambda connection: len(connection.waiting))
            if is_full or not best.waiting:
                return best
        if is_full:
            idle = next(connection for connection in connections if not connection.waiting)
            idle.close()
            connections.remove(idle)
        connections.append(self._connect(server))
        return connections[-1]

    def _connect(self, server: Server) -> Connection:
        return Connection(
            server, self._engine, self._selector, self._timeout, self.extract, self._narrator
        )

    def _reader_for(self, request: Request) -> RowReader:
        if request.rows not in self._readers:
            self._readers[request.rows] = RowReader(self._engine, request.rows, self._selector)
        return self._readers[request.rows]

    def _add_rows(self, ticket: int, page: Page, rows: Rows) -> None:
        self._ready.append((ticket, page._replace(rows=rows)))
