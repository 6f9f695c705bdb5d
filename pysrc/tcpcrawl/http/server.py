"""What is known about one origin: how to reach it, how to word a request, how many to send."""

import re
import sys

from tcpcrawl.http.messages import Request
from tcpcrawl.http.reply import Head
from tcpcrawl.http.routes import Way
from tcpcrawl.stages.route import Route

PIPELINE_DEPTH = 64

# Some servers answer pipelined requests in the order they finish, and a client cannot tell.
_KEEPS_ORDER = re.compile(r"(Apache|nginx)(/| |$)")


class Server:
    def __init__(self, way: Way) -> None:
        self._way = way
        self._route_number = 0
        self._is_suspect = False
        self.has_answered = False
        self.depth = 1  # Requests that may be waiting on one connection.
        self.requests_per_connection = sys.maxsize

    @property
    def route(self) -> Route:
        return self._way.routes[self._route_number]

    def try_next_route(self, failed: Route) -> bool:
        """A name may have several addresses, as localhost has ::1 and 127.0.0.1."""
        if self.has_answered or self._route_number + 1 == len(self._way.routes):
            return failed != self.route
        self._route_number += 1
        return True

    def request_bytes(self, request: Request) -> bytes:
        url = request.url
        target = str(url) if self._way.is_plain_proxy else url.target
        return (
            f"{request.method} {target} HTTP/1.1\r\nHost: {url.host}\r\n"
            f"{request.headers}{self._way.headers}Connection: keep-alive\r\n\r\n"
        ).encode("latin-1")

    def learn(self, head: Head, first_on_connection: bool) -> None:
        self.has_answered = True
        if not (first_on_connection and head.keep_alive):
            return
        # Apache says how many more it will answer, which spares sending any in vain.
        if more := re.search(r"max=(\d{1,9})\b", head.headers.get("keep-alive", "")):
            self.requests_per_connection = int(more[1]) + 1
        # Behind a proxy or a cache, the Server header is not that of whoever we talk to.
        is_direct = not self._way.is_plain_proxy and "via" not in head.headers
        if (
            is_direct
            and not self._is_suspect
            and _KEEPS_ORDER.match(head.headers.get("server", ""))
        ):
            self.depth = PIPELINE_DEPTH

    def stop_pipelining(self) -> None:
        self._is_suspect = True
        self.depth = 1
