"""The lab's web server. It has no threads: its owner calls `handle_events` in a loop."""

import mimetypes
import os
import selectors
import socket
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from tcpcrawl.folders import answer_from
from tcpcrawl.lab.request import Request, head_in, make_sense_of, parse, unfinished

_LONGEST_HEAD = 16_384
_MOST_CLIENTS = 300
_PATIENCE = 3.0  # Seconds, for the rest of a request that has begun, or for the next one.
_SHORT_PATIENCE = 0.2
_CHUNK = 37  # Bytes. So few that a chunk ends inside words and tags.
_APACHE_HEADERS = (
    "Date: Mon, 01 Mar 2027 09:15:31 GMT",
    "Last-Modified: Fri, 15 Jan 2027 16:52:07 GMT",
    'ETag: "6b1-5f3c9a7d81e67"',
    "Accept-Ranges: bytes",
)
_TYPES = mimetypes.MimeTypes()  # Python's own table, which is the same on every machine.


class Manner(NamedTuple):
    """The ways in which one server differs from another."""

    line_end: str = "\r\n"
    has_long_head: bool = False
    keeps_alive: bool = False
    forgives: bool = False  # It answers a malformed request as it was meant.


class Reply(NamedTuple):
    body: bytes
    type: str = "text/html"
    status: int = 200
    location: str = ""
    chunked: bool = False

    def head(self, manner: Manner, closes: bool) -> bytes:
        lines = [
            f"HTTP/1.1 {self.status} {HTTPStatus(self.status).phrase}",
            "Server: tcpcrawl-lab",
            *(_APACHE_HEADERS if manner.has_long_head else ()),
            *([f"Location: {self.location}"] if self.location else []),
            "Transfer-Encoding: chunked" if self.chunked else f"Content-Length: {len(self.body)}",
            "Connection: close" if closes else "Connection: keep-alive",
            f"Content-Type: {self.type}",
        ]
        return manner.line_end.join([*lines, "", ""]).encode()

    def framed_body(self) -> bytes:
        if not self.chunked:
            return self.body
        chunks = [self.body[start : start + _CHUNK] for start in range(0, len(self.body), _CHUNK)]
        return b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in [*chunks, b""])


Site = Callable[[str], Reply]  # The reply for a path.


def refusal(status: int, location: str = "") -> Reply:
    body = f"<html><body>{status} {HTTPStatus(status).phrase}</body></html>\n"
    return Reply(body.encode(), status=status, location=location)


def type_of(name: str) -> str:
    return _TYPES.guess_type(f"/{name}")[0] or "application/octet-stream"


def reply_from_pages(pages: Mapping[str, Reply], host: str, path: str) -> Reply:
    """A folder and its index.html are one page, whichever of the two is in `pages`."""
    folder = path.removesuffix("index.html")
    if f"{path}/" in pages or f"{path}/index.html" in pages:
        return refusal(301, f"http://{host}{path}/")
    return pages.get(path) or pages.get(folder) or pages.get(f"{folder}index.html") or refusal(404)


def reply_from_folder(site: Path, path: str) -> Reply:
    """`site` has no symbolic link in it."""
    status, file, _ = answer_from(str(site), quote(os.fsencode(path[1:])), adds_html=False)
    if not file:
        return refusal(status, quote(path) + "/" if status == 301 else "")
    if not Path(file).resolve().is_relative_to(site):  # Other users of the machine can connect too.
        return refusal(403)
    return Reply(Path(file).read_bytes(), type_of(file))


@dataclass(eq=False)
class _Client:
    socket: socket.socket
    received: bytes = b""
    heard_at: float = 0.0
    request: Request | None = None
    is_kept: bool = False  # Alive, after its reply.
    unsent: memoryview = field(default_factory=lambda: memoryview(b""))


class LabServer:
    """`answer` may return None to hold a request back."""

    def __init__(
        self,
        listener: socket.socket | None,
        answer: Callable[[str], Reply | None],
        on_request: Callable[[Request], object],
        manner: Manner,
    ) -> None:
        self._answer = answer
        self._manner = manner
        self._on_request = on_request
        self._selector = selectors.DefaultSelector()
        self._clients: list[_Client] = []
        self.held: list[_Client] = []
        if listener:
            listener.setblocking(False)
            self.watch(listener.fileno(), partial(self._accept, listener))

    def watch(self, descriptor: int, on_input: Callable[[], object]) -> None:
        self._selector.register(descriptor, selectors.EVENT_READ, on_input)

    def unwatch(self, descriptor: int) -> None:
        self._selector.unregister(descriptor)

    def handle_events(self, seconds: float) -> None:
        for key, _ in self._selector.select(seconds):
            key.data()
        patience = _SHORT_PATIENCE if self._manner.forgives else _PATIENCE
        for client in self._clients.copy():
            silence = time.monotonic() - client.heard_at
            if _is_mid_request(client) and silence > patience:
                self._take(client, unfinished(client.received))
            elif client.request and client.is_kept and silence > _PATIENCE:
                client.request.was_waited_on = True
                self._drop(client)

    def answer_held(self) -> None:
        waiting, self.held = self.held, []
        for client in waiting:
            self._reply(client)

    def close(self) -> None:
        self.handle_events(0)  # The last hang-ups.
        for client in self._clients.copy():
            self._drop(client)
        self._selector.close()

    def _accept(self, listener: socket.socket) -> None:
        with suppress(BlockingIOError, ConnectionError):
            client = _Client(listener.accept()[0])
            client.socket.setblocking(False)
            self._clients.append(client)
            self.watch(client.socket.fileno(), partial(self._serve, client))
            if len(self._clients) > _MOST_CLIENTS:
                self._drop(client)

    def _serve(self, client: _Client) -> None:
        try:
            if client.unsent:
                self._send(client)
            else:
                self._receive(client)
        except BlockingIOError:
            pass
        except OSError:  # Closing a socket with unread data resets the connection.
            if client.request:
                client.request.is_cut_short = True
            self._drop(client)

    def _receive(self, client: _Client) -> None:
        data = client.socket.recv(_LONGEST_HEAD)
        if client.is_kept and data.strip():
            client.request, client.received, client.is_kept = None, b"", False
        if not data:
            self._drop(client)
        elif not client.request:
            client.received += data
            client.heard_at = time.monotonic()
            if head := head_in(client.received):
                self._take(client, parse(head))
            elif len(client.received) > _LONGEST_HEAD:
                self._take(client, unfinished(client.received))

    def _take(self, client: _Client, request: Request) -> None:
        client.request = request
        if self._manner.forgives:
            make_sense_of(request)
        self._reply(client)
        self._on_request(request)

    def _reply(self, client: _Client) -> None:
        request = client.request
        assert request
        if not request.method:
            reply: Reply | None = Reply(f"{request.problem}\n".encode(), "text/plain", 400)
        else:
            reply = self._answer(request.path)
        if not reply:
            self.held.append(client)
            return
        request.status = reply.status
        client.is_kept = self._manner.keeps_alive and request.asks_to_keep_alive
        body = b"" if request.method == "HEAD" else reply.framed_body()
        client.unsent = memoryview(reply.head(self._manner, not client.is_kept) + body)
        self._selector.modify(client.socket, selectors.EVENT_WRITE, partial(self._serve, client))

    def _send(self, client: _Client) -> None:
        client.unsent = client.unsent[client.socket.send(client.unsent) :]
        if not client.unsent:
            # A full close would lose the reply if the client still sends, as `echo` does its \n.
            if not client.is_kept:
                client.socket.shutdown(socket.SHUT_WR)
            self._selector.modify(client.socket, selectors.EVENT_READ, partial(self._serve, client))

    def _drop(self, client: _Client) -> None:
        if _is_mid_request(client):
            self._on_request(unfinished(client.received))
        if client in self.held:
            self.held.remove(client)
        self._clients.remove(client)
        self._selector.unregister(client.socket)
        client.socket.close()


def _is_mid_request(client: _Client) -> bool:
    return not client.request and bool(client.received.strip())
