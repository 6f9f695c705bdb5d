"""The lab's web server. It has no threads: its owner calls `handle_events` in a loop."""

import selectors
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from http import HTTPStatus
from typing import NamedTuple

from tcpcrawl.lab.request import Request, head_in, parse, unfinished

_LONGEST_HEAD = 16_384
_MOST_CLIENTS = 300
_PATIENCE = 5.0  # Seconds, for the rest of a request that has begun.


class Reply(NamedTuple):
    body: bytes
    type: str = "text/html"
    status: int = 200
    location: str = ""

    def head(self) -> bytes:
        lines = [
            f"HTTP/1.1 {self.status} {HTTPStatus(self.status).phrase}",
            "Server: tcpcrawl-lab",
            *([f"Location: {self.location}"] if self.location else []),
            f"Content-Length: {len(self.body)}",
            "Connection: close",
            f"Content-Type: {self.type}",
        ]
        return "\r\n".join([*lines, "", ""]).encode()


def refusal(status: int, location: str = "") -> Reply:
    body = f"<html><body>{HTTPStatus(status).phrase}</body></html>\n"
    return Reply(body.encode(), status=status, location=location)


@dataclass(eq=False)
class _Client:
    socket: socket.socket
    received: bytes = b""
    heard_at: float = 0.0
    request: Request | None = None
    unsent: memoryview = field(default_factory=lambda: memoryview(b""))


class Server:
    """Answers one request on each connection. `answer` may return None to hold a request back."""

    def __init__(
        self,
        listener: socket.socket | None,
        answer: Callable[[str], Reply | None],
        on_request: Callable[[Request], object],
    ) -> None:
        self._answer = answer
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
        for client in self._clients:
            if _is_mid_request(client) and time.monotonic() > client.heard_at + _PATIENCE:
                self._take(client, unfinished(client.received))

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
        self._reply(client)
        self._on_request(request)

    def _reply(self, client: _Client) -> None:
        request = client.request
        assert request
        if request.problem:
            reply: Reply | None = Reply(f"{request.problem}\n".encode(), "text/plain", 400)
        else:
            reply = self._answer(request.path)
        if not reply:
            self.held.append(client)
            return
        request.status = reply.status
        client.unsent = memoryview(reply.head() + (b"" if request.method == "HEAD" else reply.body))
        self._selector.modify(client.socket, selectors.EVENT_WRITE, partial(self._serve, client))

    def _send(self, client: _Client) -> None:
        client.unsent = client.unsent[client.socket.send(client.unsent) :]
        if not client.unsent:
            # A full close would lose the reply if the client still sends, as `echo` does its \n.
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
