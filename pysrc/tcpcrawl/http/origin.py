"""What is known about one origin: how to reach it, what it speaks, how many requests it takes."""

import math
import re
import sys
import time
from typing import TYPE_CHECKING

from tcpcrawl.failures import Failure
from tcpcrawl.http.exchange import NOT_ANSWERED, Exchange
from tcpcrawl.http.messages import BUSY, Page
from tcpcrawl.http.overload import Overload
from tcpcrawl.http.reply import Head
from tcpcrawl.http.routes import Way
from tcpcrawl.http.window import Window
from tcpcrawl.urls import Url

if TYPE_CHECKING:
    from ssl import SSLSession

PIPELINE_DEPTH = 100
_QUEUED_SECONDS = 1.0  # What has been sent cannot be paused, skipped or slowed down.

# Other servers work on pipelined requests all at once, and some answer them out of order. A proxy
# may pass on the Server header, so these are the very lines that Apache and nginx write.
_TAKES_REQUESTS_IN_TURN = re.compile(
    rb"""(?sx) [^\n]*\n (?:
        Date:[^\n]*\n Server:\ Apache[/\ \r] .*\nKeep-Alive:\ timeout=\d+,\ max=\d
      | Server:\ nginx[/\ \r][^\n]*\n Date: (?!.*\nKeep-Alive:) .*\nConnection:\ keep-alive\r
    )"""
)


class Origin:
    def __init__(self, way: Way, connections: int) -> None:
        self.way = way
        self.routes = way.routes  # Only the one that worked, once there is one.
        self.tls_session: SSLSession | None = None
        self.has_answered = False
        self.early_failure: Failure | None = None  # Of a connection that had no request yet.
        self.may_try_http2 = True
        self.speaks_http2 = False  # As of the last handshake.
        self.stream_limit = 1  # Of one HTTP/2 connection, as the server last stated it.
        self.pipeline = Pipeline(way)
        self.window = Window(connections)
        self._overload = Overload()
        self._connections = connections

    def most_streams(self, url: Url) -> int:
        limit = self._overload.limit_for(url, time.monotonic())
        return max(min(self.window.size, limit), self._connections)

    def takes_stream_for(self, url: Url) -> bool:
        return self.window.under_way < self.most_streams(url) and not self.window.is_full

    def on_stream(self, url: Url) -> int:
        """Returns how many others are under way. Give that to on_stream_end()."""
        self.window.on_request(url)
        self._overload.on_request(url)
        return self.window.under_way - 1

    def on_stream_end(self, page: Page, place: int) -> Page:
        """The page that stands."""
        self.window.on_end(page.request.url)
        others = self.window.under_way
        if self._overload.is_to_blame(page, place, others, time.monotonic()):
            return Page(page.request, failure=NOT_ANSWERED)
        return page

    def give_up_http2(self) -> None:
        self.may_try_http2 = self.speaks_http2 = False

    def request_bytes(self, exchange: Exchange) -> bytes:
        """As HTTP/1.1 words it."""
        request, url = exchange.request, exchange.request.url
        target = str(url) if self.way.is_plain_proxy else url.target
        return (
            f"{request.method} {target} HTTP/1.1\r\nHost: {url.host}\r\n{request.headers}"
            f"{exchange.range_headers}{self.way.headers}Connection: keep-alive\r\n\r\n"
        ).encode("latin-1")


class Pipeline:
    """How many requests may wait on one HTTP/1.1 connection."""

    def __init__(self, way: Way) -> None:
        self._is_suspect = way.is_plain_proxy
        self._serves_files = False
        self._round_trip = math.inf
        self._seconds_each = 0.0  # A running mean of the server's own time for a reply.
        self.is_safe = False
        self.depth = 1
        self.requests_per_connection = sys.maxsize

    def learn(self, head: Head, first_on_connection: bool) -> None:
        # A program's pages gain little by it, and a proxy before that program might be flooded.
        self._serves_files |= head.is_of_a_file
        if head.status in BUSY:
            self.stop()
        if not (first_on_connection and head.keep_alive):
            return
        # Apache says how many more it will answer, which spares sending any in vain.
        if more := re.search(r"max=(\d{1,9})\b", head.headers.get("keep-alive", "")):
            self.requests_per_connection = int(more[1]) + 1
        if not self._is_suspect and "via" not in head.headers:
            self.is_safe |= bool(_TAKES_REQUESTS_IN_TURN.match(head.source))

    def time_reply(self, seconds: float, was_first_in_line: bool) -> None:
        """A slow server gets a shorter queue. Only the first in line also waits for the network."""
        if was_first_in_line:
            self._round_trip = min(self._round_trip, seconds)
            seconds -= self._round_trip
        self._seconds_each += (seconds - self._seconds_each) / 8
        if self.is_safe and self._serves_files:
            self.depth = min(int(_QUEUED_SECONDS / (self._seconds_each + 1e-6)) + 1, PIPELINE_DEPTH)

    def stop(self) -> None:
        self._is_suspect = True
        self.is_safe = False
        self.depth = 1
