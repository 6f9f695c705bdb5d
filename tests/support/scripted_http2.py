"""The scripted server over HTTP/2. It writes frames itself, so that it can break any rule."""

import select
import ssl
import threading
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

from jh2.frame_buffer import FrameBuffer
from jh2.hpack import Decoder, Encoder
from jh2.hyperframe import frame as frames

from support.scripted import Asked, HangUpError, Site, tls_context

NO_ERROR, PROTOCOL_ERROR, INTERNAL_ERROR, REFUSED_STREAM, HTTP_1_1_REQUIRED = 0, 1, 2, 7, 13
_MAX_STREAMS, _INITIAL_WINDOW, _FRAME = 3, 4, 16384


def reset(code, after=b""):
    """An answer: the start of a reply, if any, then RST_STREAM."""

    def answer(request):
        request.send(after)
        request.peer.close_stream(request.stream)
        request.peer.write(frames.RstStreamFrame(request.stream, error_code=code))

    return answer


@dataclass
class AskedOnStream(Asked):
    peer: "_Peer"
    stream: int
    has_head: bool = False
    body_sent: int = 0

    def send(self, data):
        """Takes the bytes of an HTTP/1.1 reply that is not chunked, the head in one piece."""
        if data and not self.has_head:
            head, _, data = data.partition(b"\r\n\r\n")
            first, *lines = head.split(b"\r\n")
            fields = [line.split(b": ", 1) for line in lines]
            self.peer.write_head(self.stream, first.split()[1], fields)
            self.has_head = True
        for start in range(0, len(data) * (self.method != "HEAD"), _FRAME):
            self.peer.write_data(self.stream, piece := data[start : start + _FRAME])
            self.body_sent += len(piece)

    def hang_up(self, data=b"", reset=False):
        self.send(data)
        self.peer.is_over = True
        raise HangUpError


class Http2Site(Site):
    """Takes `pages` as Site does; a function may also return None, to leave its stream as it is.

    Each request has a thread. A client that does not ask for HTTP/2 gets HTTP/1.1.
    """

    def __init__(self, pages, certificate, streams=250, requests_per_connection=None):
        self.streams = streams
        self.requests_per_connection = requests_per_connection
        self.most_open = 0  # Streams of one connection.
        self.cancelled = []
        context = tls_context(certificate)
        context.set_alpn_protocols(["h2", "http/1.1"])
        super().__init__(pages, tls=context)

    def _converse(self, client, connection):
        if client.selected_alpn_protocol() == "h2":
            _Peer(self, client).converse()
        else:
            super()._converse(client, connection)

    def answer_on_stream(self, request):
        with suppress(OSError, ValueError, HangUpError):
            if (answer := self._reply_to(request)) is not None:
                request.send(answer)
                request.peer.write_data(request.stream, b"", last=True)


class _Peer:
    def __init__(self, site, client):
        self.is_over = False
        self._site = site
        self._client = client
        self._turn = threading.Condition()  # A TLS socket is for one thread at a time.
        self._encoder, self._decoder = Encoder(), Decoder()
        self._open = {}
        self._credit = defaultdict(int, {0: 65535})  # Beyond the initial window, by stream.
        self._initial_window = 65535
        self._last_stream = None  # As GOAWAY has said.

    def converse(self):
        buffer = FrameBuffer(server=True)
        buffer.max_frame_size = _FRAME
        self.write(frames.SettingsFrame(0, {_MAX_STREAMS: self._site.streams}))
        try:
            while not self.is_over:
                select.select([self._client], [], [], 0.05)
                with self._turn:
                    buffer.add_data(self._read())
                    for frame in buffer:
                        self._on_frame(frame)
                    self._turn.notify_all()
        finally:
            with self._turn:
                self.is_over = True
                self._turn.notify_all()

    def write(self, frame):
        with self._turn:
            self._client.sendall(frame if isinstance(frame, bytes) else frame.serialize())

    def go_away(self, last_stream, code=NO_ERROR):
        self._last_stream = last_stream
        self.write(frames.GoAwayFrame(0, last_stream, code))

    def close_stream(self, stream):
        self._open.pop(stream, None)

    def write_head(self, stream, status, fields):
        # Servers mark cookies as never to be kept in HPACK's table.
        fields = [(name.lower(), value, name.lower() == b"set-cookie") for name, value in fields]
        self.write_fields(stream, [(b":status", status), *fields])

    def write_fields(self, stream, fields, last=False):
        with self._turn:
            block = self._encoder.encode(fields, huffman=False)
            flags = ["END_HEADERS", *["END_STREAM"] * last]
            self.write(frames.HeadersFrame(stream, block, flags=flags))

    def window_of(self, stream):
        return min(self._credit[0], self._initial_window + self._credit[stream])

    def write_data(self, stream, data, last=False):
        def is_gone():
            return self.is_over or stream not in self._open

        with self._turn:
            self._turn.wait_for(lambda: is_gone() or len(data) <= self.window_of(stream))
            if is_gone():
                raise HangUpError
            self._credit[0] -= len(data)
            self._credit[stream] -= len(data)
            if last:
                self.close_stream(stream)
            self.write(frames.DataFrame(stream, data, flags=["END_STREAM"] * last))

    def _read(self):
        self._client.setblocking(False)
        try:
            return self._client.recv(65536) or self._end()
        except ssl.SSLWantReadError:
            return b""
        finally:
            self._client.setblocking(True)

    def _end(self):
        raise HangUpError

    def _on_frame(self, frame):
        match frame:
            case frames.SettingsFrame() if "ACK" not in frame.flags:
                self._initial_window = frame.settings.get(_INITIAL_WINDOW, self._initial_window)
                self.write(frames.SettingsFrame(0, flags=["ACK"]))
            case frames.WindowUpdateFrame():
                self._credit[frame.stream_id] += frame.window_increment
            case frames.RstStreamFrame() if frame.stream_id in self._open:
                self._site.cancelled.append(self._open.pop(frame.stream_id).target)
            case frames.HeadersFrame():
                self._on_request(frame.stream_id, dict(self._decoder.decode(frame.data)))

    def _on_request(self, stream, headers):
        if self._last_stream is not None and stream > self._last_stream:
            return
        if (stream + 1) // 2 == self._site.requests_per_connection:
            self.go_away(stream)
        details = (headers[":method"], headers[":path"], headers, time.monotonic(), False)
        request = AskedOnStream(self._site, self._client, id(self._client), *details, self, stream)
        self._open[stream] = request
        self._site.log.append(request)
        self._site.most_open = max(self._site.most_open, len(self._open))
        threading.Thread(target=self._site.answer_on_stream, args=(request,), daemon=True).start()
