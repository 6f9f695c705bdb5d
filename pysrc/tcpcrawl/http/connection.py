"""A stream of bytes to an origin: TCP by the `connect` stage, then a proxy's tunnel, then TLS."""

import selectors
from importlib import import_module
from typing import TYPE_CHECKING, Protocol

from tcpcrawl.engines.base import Engine
from tcpcrawl.failures import Cause, Failure
from tcpcrawl.http.dial import Dialer, Line
from tcpcrawl.http.origin import Origin
from tcpcrawl.http.reply import MalformedReplyError, OverLimitError, ReplyReader
from tcpcrawl.report.narrator import Narrator

if TYPE_CHECKING:
    from tcpcrawl.http.tls import TlsClient


class Listener(Protocol):
    def on_open(self, is_http2: bool) -> None: ...

    def on_failure(self, failure: Failure) -> None:
        """It could not be opened."""

    def on_data(self, data: bytes) -> None: ...

    def on_end(self, error: str) -> None:
        """`error` is "" if the server closed in good order."""


class Connection:
    def __init__(
        self,
        origin: Origin,
        engine: Engine,
        selector: selectors.BaseSelector,
        timeout: float,
        listener: Listener,
        narrator: Narrator | None,
    ) -> None:
        self._origin = origin
        self._listener = listener
        self._narrator = narrator
        self._line: Line | None = None
        self._proxy_reply: ReplyReader | None = None  # While the answer to CONNECT is awaited.
        self._is_open = self.closed = False
        self.dialer = Dialer(
            origin.routes, engine, selector, timeout, self._on_line, self._fail, self._on_bytes
        )
        self._tls: TlsClient | None = None
        if origin.way.tls:  # Loaded and set up while the script starts.
            from tcpcrawl.http import tls

            protocols = ["h2", "http/1.1"] if origin.may_try_http2 else ["http/1.1"]
            self._tls = tls.TlsClient(origin.way.tls, protocols, origin.tls_session)

    def send(self, data: bytes) -> None:
        """/dev/tcp leaves Nagle's rule on, so a second small write waits: send all in one."""
        if self._line and (data := self._tls.encrypt(data) if self._tls else data):
            self._line.pipes.send(data)

    def keep_tls_session(self) -> None:
        """For the origin's next handshake. TLS 1.3 sends the ticket with the first reply."""
        if self._tls:
            self._origin.tls_session = self._tls.state.session

    def close(self, is_overdue: bool = False) -> None:
        self.closed = True
        self._tls = None  # Its buffers are large, and should not wait for the garbage collector.
        self.dialer.stop()
        if line := self._line:
            self._line = None
            line.relay.stop(is_overdue)
            line.pipes.close()

    def _on_line(self, line: Line) -> None:
        self._line = line
        self._origin.routes = [line.route]
        tunnel, tls = self._origin.way.tunnel, self._origin.way.tls
        if self._narrator:
            self._narrator.on_connect(line.route)
            if tls:
                self._narrator.on_tls(line.route, tls.server_name, tunnel and tunnel.destination)
        if tunnel:
            # As after a HEAD, no body follows the head.
            self._proxy_reply = ReplyReader("HEAD", lambda head: None, lambda body: None)
            request = f"CONNECT {tunnel.destination} HTTP/1.1\r\nHost: {tunnel.destination}\r\n"
            line.pipes.send(f"{request}{tunnel.headers}\r\n".encode())
        elif tls:
            self._shake_hands()
        else:
            self._open(is_http2=False)

    def _shake_hands(self) -> None:
        self.send(b"")
        if self._origin.may_try_http2:
            import_module("tcpcrawl.http.http2")  # Slow to load, so do it during the round trip.

    def _open(self, is_http2: bool) -> None:
        self._is_open = True
        self._listener.on_open(is_http2)

    def _on_bytes(self, data: bytes) -> None:
        if not data:
            self._on_end()
        elif self._proxy_reply:
            self._read_proxy_reply(self._proxy_reply, data)
        elif self._tls:
            self._decrypt(self._tls, data)
        else:
            self._listener.on_data(data)

    def _read_proxy_reply(self, reader: ReplyReader, data: bytes) -> None:
        try:
            reader.feed(data)
        except (MalformedReplyError, OverLimitError) as error:
            self._fail(f"the proxy failed: {error}")
            return
        if reader.head and reader.head.status >= 300:
            status = reader.head.source.decode("latin-1").partition("\n")[0].partition(" ")[2]
            self._fail(f"the proxy refused: {status.strip()}")
        elif reader.head:
            self._proxy_reply = None
            self._shake_hands()

    def _decrypt(self, tls: "TlsClient", data: bytes) -> None:
        data = tls.decrypt(data)
        if not tls.is_established and not tls.failure:
            self.send(b"")
        elif tls.is_established and not self._is_open:
            self._open(is_http2=tls.state.selected_alpn_protocol() == "h2")
        if data and not self.closed:
            self._listener.on_data(data)
        if (tls.failure or tls.has_ended) and not self.closed:
            self.close()
            if self._is_open:
                self._listener.on_end(tls.failure.reason if tls.failure else "")
            else:
                refusal = Failure(Cause.UNREACHABLE, "TLS failed: the server closed")
                self._listener.on_failure(tls.failure or refusal)

    def _on_end(self) -> None:
        line, self._line = self._line, None
        assert line
        self.close()
        line.pipes.close()
        error = line.relay.finish()
        if self._is_open:
            # TLS ends with a close_notify. Anyone on the way could forge a bare close.
            self._listener.on_end(error or ("connection lost" if self._origin.way.tls else ""))
        else:
            self._fail(f"{'the proxy' if self._proxy_reply else 'TLS'} failed: connection lost")

    def _fail(self, reason: str) -> None:
        self.close()
        self._listener.on_failure(Failure(Cause.UNREACHABLE, reason))
