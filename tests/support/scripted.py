"""A loopback server that sends exactly the bytes a test tells it to, and logs what it is asked."""

import socket
import socketserver
import ssl
import struct
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

APACHE = "Apache/2.4"  # With this Server header, the crawler pipelines.
_DATE = "Date: Sat, 02 Jan 2027 00:00:00 GMT\r\n"
_RANGES = "Accept-Ranges: bytes\r\n"
# How these two begin a head. Any other name gives a Server line alone.
_SIGNATURES = {
    APACHE: f"{_DATE}Server: {APACHE}\r\n{_RANGES}Keep-Alive: timeout=5, max=9999\r\n",
    "nginx": f"Server: nginx\r\n{_DATE}Connection: keep-alive\r\n{_RANGES}",
}


def reply(body=b"", status=200, type="text/html", **headers):
    """A whole reply with its length. Write Retry-After as retry_after; a list repeats a header."""
    body = body.encode() if isinstance(body, str) else body
    fields = {"content_type": type, "content_length": len(body)} | headers
    lines = [
        f"{name.replace('_', '-').title()}: {each}\r\n"
        for name, value in fields.items()
        if value is not None
        for each in (value if isinstance(value, list) else [value])
    ]
    return f"HTTP/1.1 {status} X\r\n{''.join(lines)}\r\n".encode("latin-1") + body


def redirect(location, status=302, **headers):
    return reply("moved", status, location=location, **headers)


def chunked(*pieces, **headers):
    chunks = b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in pieces)
    return reply(chunks + b"0\r\n\r\n", content_length=None, transfer_encoding="chunked", **headers)


def linking(*links):
    return "".join(f'<a href="{link}">link</a>' for link in links)


def in_turn(*answers):
    """One answer for each request; the last stands for all later ones."""
    remaining = list(answers)
    return lambda request: remaining.pop(0) if len(remaining) > 1 else remaining[0]


def then_close(data):
    return lambda request: request.hang_up(data)


def silence(request):
    request.site.stopping.wait(60)
    request.hang_up()


def after(seconds, answer):
    return lambda request: (time.sleep(seconds), answer)[1]


class HangUpError(Exception):
    pass


@dataclass
class Asked:
    site: "Site"
    socket: socket.socket
    connection: int
    method: str
    target: str
    headers: dict
    time: float
    was_pipelined: bool  # It came in one piece with the request before it.

    def send(self, data):
        self.socket.sendall(data)

    def hang_up(self, data=b"", reset=False):
        self.send(data)
        if reset:
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.socket.close()
        raise HangUpError


class Site:
    """`pages` maps a target to HTML (str), a raw reply (bytes), or a function of the request that
    returns one of these. The key None answers all other targets; without it they get 404."""

    def __init__(self, pages, *, server=None, address="127.0.0.1", tls=None, port=0):
        self.pages = dict(pages)
        self.log = []
        self.stopping = threading.Event()
        self._server_line = _SIGNATURES.get(server, f"Server: {server}\r\n" * bool(server)).encode()
        self._tls = tls
        self._sockets = []

        class Listener(socketserver.ThreadingTCPServer):
            address_family = socket.AF_INET6 if ":" in address else socket.AF_INET
            daemon_threads = allow_reuse_address = True
            request_queue_size = 64

        self._listener = Listener((address, port), lambda client, *_: self._serve(client))
        self.port = self._listener.server_address[1]
        self.host = f"[{address}]:{self.port}" if ":" in address else f"{address}:{self.port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}/"
        threading.Thread(target=self._listener.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self.stopping.set()
        self._listener.shutdown()
        self._listener.server_close()
        for each in self._sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def asked(self, method="GET"):
        """The targets in the order they were asked for, without robots.txt."""
        return [r.target for r in self.log if r.method == method and r.target != "/robots.txt"]

    def requests_for(self, target):
        return [request for request in self.log if request.target == target]

    def _serve(self, client):
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(OSError, HangUpError):
            if self._tls:
                client = self._tls.wrap_socket(client, server_side=True)
            self._sockets.append(client)
            with client:
                self._converse(client, connection=id(client))

    def _converse(self, client, connection):
        buffer = b""
        while data := client.recv(65536):
            *heads, buffer = (buffer + data).split(b"\r\n\r\n")
            for number, head in enumerate(heads):
                first, *lines = head.decode("latin-1").split("\r\n")
                method, target, _ = first.split(" ")
                headers = {k.lower(): v for k, v in (line.split(": ", 1) for line in lines)}
                details = (method, target, headers, time.monotonic(), number > 0)
                self.log.append(request := Asked(self, client, connection, *details))
                self._answer(request)

    def _reply_to(self, request):
        answer = self.pages.get(request.target, self.pages.get(None, reply("no", 404)))
        if request.target == "/robots.txt" and request.target not in self.pages:
            answer = reply("no", 404)
        while callable(answer):
            answer = answer(request)
        return reply(answer) if isinstance(answer, str) else answer

    def _answer(self, request):
        answer = self._reply_to(request).replace(b"\r\n", b"\r\n" + self._server_line, 1)
        request.send(
            b"".join(answer.partition(b"\r\n\r\n")[:2]) if request.method == "HEAD" else answer
        )


def tls_context(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate.configure_cert(context)
    return context


def tunnel_to(site):
    """An answer to CONNECT."""

    def carry(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    def open_tunnel(request):
        server = socket.create_connection(("127.0.0.1", site.port))
        request.send(b"HTTP/1.1 200 Connection established\r\n\r\n")
        threading.Thread(target=carry, args=(server, request.socket), daemon=True).start()
        carry(request.socket, server)
        request.hang_up()

    return open_tunnel


class Application:
    """An answer that takes one of a few workers a while. It counts the requests that wait."""

    def __init__(self, seconds, workers=1000):
        self._seconds = seconds
        self._workers = threading.Semaphore(workers)
        self._waiting = []
        self.most_waiting = 0

    def __call__(self, request):
        self._waiting.append(request)
        self.most_waiting = max(self.most_waiting, len(self._waiting))
        with self._workers:
            time.sleep(self._seconds)
        self._waiting.pop()
        return request.target


def in_pieces(body, size, **headers):
    """An answer that obeys Range and If-Range, and hangs up after `size` bytes of the body."""

    def answer(request):
        is_same = request.headers.get("if-range") in headers.values()
        start = int(request.headers["range"][6:-1]) if is_same else 0
        span = f"bytes {start}-{len(body) - 1}/{len(body)}" if start else None
        data = reply(
            body[start:], 206 if start else 200, "text/plain", content_range=span, **headers
        )
        missing = len(body) - start - size
        return request.hang_up(data[:-missing]) if missing > 0 else data

    return answer
