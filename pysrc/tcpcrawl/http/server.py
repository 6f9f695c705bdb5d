"""What is known about one origin: how to reach it, how to word a request, how many to send."""

import math
import re
import sys

from tcpcrawl.http.messages import Request
from tcpcrawl.http.reply import Head
from tcpcrawl.http.routes import Way
from tcpcrawl.stages.route import Route

PIPELINE_DEPTH = 100
_QUEUED_SECONDS = 1.0  # What has been sent cannot be paused, skipped or slowed down.

# Some servers answer pipelined requests in the order they finish, and a client cannot tell.
_KEEPS_ORDER = re.compile(r"(Apache|nginx)(/| |$)")


class Server:
    def __init__(self, way: Way) -> None:
        self._way = way
        self._route_number = 0
        self._is_suspect = False
        self.has_answered = False
        self.pipelines = False
        self.depth = 1  # Requests that may be waiting on one connection.
        self._round_trip = math.inf
        self._seconds_each = 0.0  # A running mean of the server's own time for a reply.
        self.requests_per_connection = sys.maxsize

    @property
    def route(self) -> Route:
        return self._way.routes[self._route_number]

    def try_next_route(self, failed: Route) -> bool:
        """A name may have several addresses, as localhost has ::1 and 127.0.0.1."""
        if failed != self.route:  # Another connection has found that out already.
            return True
        if self.has_answered or self._route_number + 1 == len(self._way.routes):
            return False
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
            self.pipelines = True

    def time_reply(self, seconds: float, was_first_in_line: bool) -> None:
        """A slow server gets a shorter queue. Only the first in line also waits for the network."""
        if was_first_in_line:
            self._round_trip = min(self._round_trip, seconds)
            seconds -= self._round_trip
        self._seconds_each += (seconds - self._seconds_each) / 8
        if self.pipelines:
            self.depth = min(int(_QUEUED_SECONDS / (self._seconds_each + 1e-6)) + 1, PIPELINE_DEPTH)

    def stop_pipelining(self) -> None:
        self._is_suspect = True
        self.pipelines = False
        self.depth = 1
