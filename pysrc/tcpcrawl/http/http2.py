"""HTTP/2 on one connection: a stream for each request. jh2 does the frames and flow control."""

import math
import re
import time
from contextlib import suppress
from http import HTTPStatus
from typing import Any

import jh2.events as events
from jh2.config import H2Configuration
from jh2.connection import ConnectionState, H2Connection
from jh2.errors import ErrorCodes
from jh2.exceptions import H2Error
from jh2.hyperframe.frame import RstStreamFrame, SettingsFrame
from jh2.settings import SettingCodes, Settings

from tcpcrawl.failures import Cause, Failure
from tcpcrawl.http.connection import Connection
from tcpcrawl.http.exchange import NOT_ANSWERED, REPLY_ERRORS, Exchange, failure_for
from tcpcrawl.http.origin import Origin
from tcpcrawl.http.reply import MAX_HEAD, Head, MalformedReplyError
from tcpcrawl.http.watchdog import Watchdog
from tcpcrawl.report.narrator import Narrator

# Bytes that may be on their way to us. More is allowed as they are written to disk.
_STREAM_WINDOW = 4 << 20
_CONNECTION_WINDOW = 16 << 20
_DRAIN = 16 * 1024  # An unwanted body of one frame has been sent before a reset could arrive.
_HTTP1_ONLY = {b"keep-alive", b"proxy-connection", b"te", b"upgrade"}
_SIGNS_OF_A_BROKEN_PEER = (
    *(ErrorCodes.PROTOCOL_ERROR, ErrorCodes.FLOW_CONTROL_ERROR, ErrorCodes.FRAME_SIZE_ERROR),
    *(ErrorCodes.COMPRESSION_ERROR, ErrorCodes.INADEQUATE_SECURITY, ErrorCodes.HTTP_1_1_REQUIRED),
)
_SETTINGS_ACK = SettingsFrame(0, flags=["ACK"]).serialize()
_ACK_SECONDS = 0.5
_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_LINE_BREAKS = bytes.maketrans(b"\0\r\n", b"   ")


class _Stream:
    def __init__(self, exchange: Exchange) -> None:
        self.exchange = exchange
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
        self._frames = _Frames()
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
        number = self._frames.get_next_available_stream_id()
        fields = _fields_of(exchange, self._origin.way.headers)
        self._frames.send_headers(number, fields, end_stream=True)
        self.waiting[number] = _Stream(exchange)

    def flush(self) -> None:
        self._unsent += self._frames.data_to_send()
        # Sent by itself, this would make the next request wait for a round trip (Nagle's rule).
        if self._unsent != _SETTINGS_ACK or time.monotonic() > self._opened_at + _ACK_SECONDS:
            self._connection.send(self._unsent)
            self._unsent = b""

    def on_data(self, data: bytes) -> None:
        self._last_arrival = time.monotonic()
        try:
            news = self._frames.receive_data(data)
        except (H2Error, AssertionError, ValueError):
            self._fall_back()
            return
        for event in news:
            if not self._connection.closed:
                self._on_event(event)
        self._close_if_done()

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

    def _on_event(self, event: Any) -> None:
        match event:
            case events.DataReceived():
                self._uncounted += len(event.data)
                self._frames.acknowledge_received_data(
                    event.flow_controlled_length, event.stream_id
                )
                self._on_reply_part(event)
            case events.ResponseReceived() | events.StreamEnded():
                self._on_reply_part(event)
            case events.StreamReset() if event.stream_id in self.waiting:
                self._on_reset(event.stream_id, event.error_code)
            case events.ConnectionTerminated():
                self._on_goaway(event.last_stream_id, event.error_code)
            case events.RemoteSettingsChanged():
                self.capacity = self._origin.stream_limit = max(self._frames.stream_limit, 1)
            case events.SettingsAcknowledged():  # This takes the server no work.
                self._origin.window.time_round_trip(self._last_arrival - self._opened_at)

    def _on_reply_part(self, event: Any) -> None:
        number = event.stream_id
        if not (stream := self.waiting.get(number)):
            return
        stream.heard_at = self._last_arrival
        if number == next(iter(self.waiting)):  # It shares the line, so all bytes count for it.
            self._watchdog.on_bytes(self._uncounted)
            self._uncounted = 0
        try:
            if self._has_all_it_needs(stream.exchange, event):
                self._finish(number, stream)
        except REPLY_ERRORS as error:
            self._fail(number, failure_for(error))

    def _has_all_it_needs(self, exchange: Exchange, event: Any) -> bool:
        match event:
            case events.DataReceived():
                had_wanted_body = exchange.wants_body
                exchange.on_body(event.data)
                return had_wanted_body and not exchange.wants_body
            case events.ResponseReceived():
                head = _head_of(event.headers, exchange.request.method)
                if self._narrator:
                    self._narrator.on_reply(head.source)
                exchange.on_head(head)
                return not exchange.wants_body and (head.length is None or head.length > _DRAIN)
        return True

    def _finish(self, number: int, stream: _Stream) -> None:
        stream.exchange.finish()
        self._forget(number)
        url = stream.exchange.request.url
        oldest = next(iter(self.waiting.values())).sent_at if self.waiting else math.inf
        self._origin.window.time_reply(url, stream.sent_at, self._last_arrival, oldest)
        self.capacity = min(self.capacity + 1, self._origin.stream_limit)
        if not self._has_answered:
            self._has_answered = self._origin.has_answered = True
            self._connection.keep_tls_session()

    def _on_reset(self, number: int, code: int) -> None:
        if code in _SIGNS_OF_A_BROKEN_PEER:
            self._fall_back()
        elif code == ErrorCodes.REFUSED_STREAM and len(self.waiting) > 1:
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
        self._frames.cancel(number)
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


class _Frames(H2Connection):  # type: ignore[misc]
    """A client's side of the protocol, with its preface ready to send."""

    def __init__(self) -> None:
        # Requests are of our own making, and replies are read as leniently as over HTTP/1.1.
        checks = (
            "validate_outbound",
            "normalize_outbound",
            "validate_inbound",
            "normalize_inbound",
        )
        super().__init__(H2Configuration(**{f"{check}_headers": False for check in checks}))
        wishes = {
            SettingCodes.ENABLE_PUSH: 0,
            SettingCodes.INITIAL_WINDOW_SIZE: _STREAM_WINDOW,
            SettingCodes.MAX_HEADER_LIST_SIZE: MAX_HEAD,
        }
        self.local_settings = Settings(client=True, initial_values=wishes)
        self.initiate_connection()
        self.increment_flow_control_window(_CONNECTION_WINDOW)

    @property
    def stream_limit(self) -> int:
        return int(self.remote_settings.max_concurrent_streams)

    @property
    def open_outbound_streams(self) -> int:
        """jh2 would count them all anew for each request. Http2 keeps to the limit itself."""
        if self.highest_outbound_stream_id % 128 == 1:
            self._open_streams(1)  # This also drops the closed ones.
        return -1

    def cancel(self, number: int) -> None:
        if (stream := self.streams.get(number)) and stream.open:
            with suppress(H2Error):  # The connection has failed.
                self.reset_stream(number, ErrorCodes.CANCEL)

    def _handle_data_on_closed_stream(self, *details: Any) -> Any:
        """jh2 resets the stream again for each frame that was on its way: a flood, to a server."""
        frames, news = super()._handle_data_on_closed_stream(*details)
        return [frame for frame in frames if not isinstance(frame, RstStreamFrame)], news

    def _receive_goaway_frame(self, frame: Any) -> Any:
        """jh2 takes GOAWAY for the end, but replies may follow it (RFC 9113, 6.8)."""
        unsent = self.data_to_send()
        result = super()._receive_goaway_frame(frame)
        self.state_machine.state = ConnectionState.CLIENT_OPEN
        self._data_to_send += unsent
        return result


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


def _head_of(fields: list[tuple[bytes, bytes]], method: str) -> Head:
    """Its source is worded as HTTP/1.1 would, which is what readers of a WARC file expect."""
    headers: dict[str, str] = {}
    lines = []
    for raw_name, raw_value in fields:
        name = raw_name.translate(_LINE_BREAKS).decode("latin-1").lower()
        value = raw_value.translate(_LINE_BREAKS).decode("latin-1").strip()
        headers[name] = f"{headers[name]}\n{value}" if name in headers else value
        if not name.startswith(":"):
            lines.append(f"{name}: {value}\r\n")
    if not re.fullmatch("[2-9][0-9][0-9]", stated := headers.pop(":status", "")):
        raise MalformedReplyError("malformed reply: no status")
    status, size = int(stated), headers.get("content-length", "")
    length = int(size) if size.isdecimal() else None
    if method == "HEAD" or status in (204, 304):
        length = 0
    source = f"HTTP/1.1 {status} {_PHRASES.get(status, '')}\r\n{''.join(lines)}\r\n"
    return Head(status, headers, True, length, source.encode("latin-1"))
