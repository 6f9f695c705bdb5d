"""HTTP/2 on one connection: a stream for each request.

ngh2, which is libnghttp2, does the frames and flow control, and checks each reply's form.
"""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from http import HTTPStatus

import ngh2
from ngh2 import ErrorCode, Setting

from tcpcrawl.failures import Cause, Failure
from tcpcrawl.http.connection import Connection
from tcpcrawl.http.exchange import NOT_ANSWERED, REPLY_ERRORS, Exchange, failure_for
from tcpcrawl.http.origin import Origin
from tcpcrawl.http.reply import MAX_HEAD, Head
from tcpcrawl.http.watchdog import Watchdog
from tcpcrawl.http.window import MOST_STREAMS
from tcpcrawl.report.narrator import Narrator

# Bytes that may be on their way to us. More is allowed as they are written to disk.
_STREAM_WINDOW = 4 << 20
_CONNECTION_WINDOW = 16 << 20
_DOWNLOAD_WINDOW = 64 << 20  # Only a wanted body gets this: all of it may come after a reset.
_DOWNLOAD = 1 << 20
_DRAIN = 16 * 1024  # An unwanted body of one frame has been sent before a reset could arrive.
_HTTP1_ONLY = {b"keep-alive", b"proxy-connection", b"te", b"upgrade"}
_SIGNS_OF_A_BROKEN_PEER = (
    *(ErrorCode.PROTOCOL_ERROR, ErrorCode.FLOW_CONTROL_ERROR, ErrorCode.FRAME_SIZE_ERROR),
    *(ErrorCode.COMPRESSION_ERROR, ErrorCode.INADEQUATE_SECURITY, ErrorCode.HTTP_1_1_REQUIRED),
)
_SETTINGS: dict[int, int] = {
    Setting.ENABLE_PUSH: 0,
    Setting.INITIAL_WINDOW_SIZE: _STREAM_WINDOW,
    Setting.MAX_FRAME_SIZE: 1 << 17,
    Setting.MAX_HEADER_LIST_SIZE: MAX_HEAD,
}
_SETTINGS_ACK = bytes.fromhex("000000 04 01 00000000")
_ACK_SECONDS = 0.5
_PHRASES = {status.value: status.phrase.encode() for status in HTTPStatus}
_ReplyPart = ngh2.ResponseReceived | ngh2.DataReceived | ngh2.TrailersReceived


class _Stream:
    head: Head

    def __init__(self, exchange: Exchange) -> None:
        self.exchange = exchange
        self.received = 0
        self.sent_at = self.heard_at = time.monotonic()


class Http2:
    idle_seconds = 30.0

    def __init__(
        self, origin: Origin, connection: Connection, watchdog: Watchdog, narrator: Narrator | None
    ) -> None:
        self._origin = origin
        self._connection = connection
        self._watchdog = watchdog
        self._narrator = narrator
        self._frames = ngh2.Connection(ngh2.Role.CLIENT)
        self._frames.initiate_connection(_SETTINGS)
        self._frames.set_local_window_size(_CONNECTION_WINDOW)
        self._stated: dict[int, int] = {}  # The server's settings.
        self._unsent = b""
        self._opened_at = self._last_arrival = time.monotonic()
        self._uncounted = 0  # Bytes of any stream, since the oldest one last had some.
        self._has_answered = False
        self.waiting: dict[int, _Stream] = {}  # By stream ID, oldest first.
        self.capacity = origin.stream_limit
        self._is_retiring = False

    @property
    def is_spent(self) -> bool:
        return self._is_retiring or not self._origin.speaks_http2

    def send(self, exchange: Exchange) -> None:
        if not self.waiting:
            self._watchdog.restart()
        fields = _fields_of(exchange, self._origin.way.headers)
        self.waiting[self._frames.send_request(fields, end_stream=True)] = _Stream(exchange)

    def flush(self) -> None:
        self._advance(b"")
        # Sent by itself, this would make the next request wait for a round trip (Nagle's rule).
        if self._unsent != _SETTINGS_ACK or time.monotonic() > self._opened_at + _ACK_SECONDS:
            self._connection.send(self._unsent)
            self._unsent = b""

    def on_data(self, data: bytes) -> None:
        self._last_arrival = time.monotonic()
        self._advance(data)

    def on_end(self, error: str) -> None:
        """One request takes the blame, so that a server that always hangs up is given up on."""
        if self.waiting:
            self._fail(next(iter(self.waiting)), Failure(Cause.CUT, error or "reply cut short"))
        self._close()

    def expire(self) -> None:
        """The other streams may go on, but no new one is put on a connection that may be dead."""
        self._is_retiring = True
        long_ago = time.monotonic() - self._watchdog.timeout
        self._fail(next(iter(self.waiting)), self._watchdog.failure())
        for number in [n for n, stream in self.waiting.items() if stream.heard_at < long_ago]:
            self._fail(number, self._watchdog.silence)
        self._close_if_done()

    def _advance(self, data: bytes) -> None:
        """Some events come about only as frames are written, such as the end of a bad stream."""
        if self._connection.closed:
            return
        try:
            self._frames.receive_data(data)
            self._unsent += self._frames.data_to_send()
        except ngh2.NGH2Error:
            self._fall_back()
            return
        for event in self._frames.events():
            if not self._connection.closed:
                self._on_event(event)
        self._close_if_done()

    def _on_event(self, event: ngh2.Event) -> None:
        match event:
            case ngh2.DataReceived():
                self._uncounted += len(event.data)
                self._on_reply_part(event)
            case ngh2.ResponseReceived() | ngh2.TrailersReceived():
                self._on_reply_part(event)
            case ngh2.StreamClosed():
                self._on_stream_closed(event.stream_id, event.error_code)
            case ngh2.GoAwayReceived():
                self._on_goaway(event.last_stream_id, event.error_code)
            case ngh2.ConnectionClosed() if event.error_code:
                self._fall_back()
            case ngh2.ConnectionClosed():
                self.on_end("")
            case ngh2.SettingsReceived():
                self._stated |= event.settings
                limit = self._stated.get(Setting.MAX_CONCURRENT_STREAMS, MOST_STREAMS)
                self.capacity = self._origin.stream_limit = max(limit, 1)
            case ngh2.SettingsAcknowledged():  # This takes the server no work.
                self._origin.window.time_round_trip(self._last_arrival - self._opened_at)

    def _on_reply_part(self, event: _ReplyPart) -> None:
        number = event.stream_id
        if not (stream := self.waiting.get(number)):
            return
        stream.heard_at = self._last_arrival
        if number == next(iter(self.waiting)):  # It shares the line, so all bytes count for it.
            self._watchdog.on_bytes(self._uncounted)
            self._uncounted = 0
        try:
            if self._has_all_it_needs(stream, event):
                self._finish(number, stream)
        except REPLY_ERRORS as error:
            self._fail(number, failure_for(error))

    def _has_all_it_needs(self, stream: _Stream, event: _ReplyPart) -> bool:
        exchange = stream.exchange
        match event:
            case ngh2.DataReceived():
                had_wanted_body = exchange.wants_body
                exchange.on_body(event.data)
                before, stream.received = stream.received, stream.received + len(event.data)
                if before < _DOWNLOAD <= stream.received and not event.end_stream:
                    self._widen_for(event.stream_id, exchange.request.max_size)
                return event.end_stream or (had_wanted_body and not exchange.wants_body)
            case ngh2.ResponseReceived():
                head = stream.head = _head_of(event.headers, exchange.request.method)
                if self._narrator:
                    self._narrator.on_reply(head.source)
                exchange.on_head(head)
                is_dear = head.length is None or head.length > _DRAIN
                return event.end_stream or (is_dear and not exchange.wants_body)
        return True

    def _widen_for(self, number: int, max_size: int) -> None:
        """A window is all that can come in one round trip, which holds a large download back."""
        size = max(min(max_size, _DOWNLOAD_WINDOW), _STREAM_WINDOW)
        with suppress(ngh2.ConnectionStateError, ngh2.StreamUnavailableError):  # It has ended.
            self._frames.set_local_window_size(_DOWNLOAD_WINDOW)
            self._frames.set_local_window_size(size, stream_id=number)

    def _finish(self, number: int, stream: _Stream) -> None:
        stream.exchange.finish()
        self._forget(number)
        url = stream.exchange.request.url
        oldest = next(iter(self.waiting.values())).sent_at if self.waiting else math.inf
        self._origin.window.time_reply(url, stream.head, stream.sent_at, self._last_arrival, oldest)
        self.capacity = min(self.capacity + 1, self._origin.stream_limit)
        if not self._has_answered:
            self._has_answered = self._origin.has_answered = True
            self._connection.keep_tls_session()

    def _on_stream_closed(self, number: int, code: int) -> None:
        if number not in self.waiting:
            return
        if code in _SIGNS_OF_A_BROKEN_PEER:
            self._fall_back()
        elif code == ErrorCode.REFUSED_STREAM and len(self.waiting) > 1:
            self._fail(number, NOT_ANSWERED)
            self.capacity = min(self.capacity, len(self.waiting))
        else:
            self._fail(number, Failure(Cause.CUT, "the server reset the stream"))

    def _on_goaway(self, last_number: int, code: int) -> None:
        """Streams up to the last will still be answered, and later ones were never looked at."""
        self._is_retiring = True
        if code in _SIGNS_OF_A_BROKEN_PEER:
            self._fall_back()
        elif not last_number:
            self.on_end("the server takes no request")
        for number in [number for number in self.waiting if number > last_number]:
            self._fail(number, NOT_ANSWERED)

    def _fail(self, number: int, failure: Failure) -> None:
        if failure.cause is Cause.CUT and not self._origin.has_answered:
            self._origin.give_up_http2()
        self._forget(number).exchange.fail(failure)

    def _forget(self, number: int) -> _Stream:
        if number == next(iter(self.waiting)):
            self._watchdog.restart()
        with suppress(ngh2.ConnectionStateError):  # The connection has ended.
            self._frames.reset_stream(number)  # Nothing is sent for a stream that has ended.
        return self.waiting.pop(number)

    def _fall_back(self) -> None:
        if self._origin.may_try_http2 or not self.waiting:
            self._origin.give_up_http2()
            self._close()
        else:  # It speaks HTTP/2 though we no longer offer it, or was opened before that.
            self.on_end("malformed HTTP/2")

    def _close_if_done(self) -> None:
        if self.is_spent and not self.waiting:
            self._close()

    def _close(self) -> None:
        self._connection.close()
        waiting, self.waiting = self.waiting, {}
        for stream in waiting.values():
            stream.exchange.fail(NOT_ANSWERED)


def _fields_of(exchange: Exchange, common_headers: str) -> list[tuple[bytes, bytes]]:
    request = exchange.request
    lines = f"{request.headers}{exchange.range_headers}{common_headers}".encode("latin-1")
    parts = (line.partition(b":") for line in lines.splitlines())
    fields = [(name.lower(), value.strip()) for name, _, value in parts]
    return [
        (b":method", request.method.encode()),
        (b":scheme", b"https"),
        (b":authority", request.url.host.encode()),
        (b":path", request.url.target.encode()),
        *(field for field in fields if field[0] not in _HTTP1_ONLY),
    ]


def _head_of(fields: Sequence[ngh2.Header], method: str) -> Head:
    """Its source is worded as HTTP/1.1 would, which is what readers of a WARC file expect."""
    status, lines = int(fields[0][1]), b"".join([b"%s: %s\r\n" % field for field in fields[1:]])
    headers: dict[str, str] = {}
    for raw_name, raw_value in fields[1:]:  # The first is the status.
        name, value = raw_name.decode("latin-1"), raw_value.decode("latin-1")
        headers[name] = f"{headers[name]}\n{value}" if name in headers else value
    length = int(headers["content-length"]) if "content-length" in headers else None
    if method == "HEAD" or status in (204, 304):
        length = 0
    source = b"HTTP/1.1 %d %s\r\n%s\r\n" % (status, _PHRASES.get(status, b""), lines)
    return Head(status, headers, True, length, source)
