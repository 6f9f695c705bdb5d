"""Twin of lib/connect.sh."""

import os
import select
import socket
import ssl
from contextlib import suppress
from functools import cache

from tcpcrawl.stages.route import Route, Tunnel, basic_auth


def connect(requests: bytes, host: str, port: str) -> bytes:
    """All at once. A crawl calls dial() and carry(), so that bytes flow both ways as they come."""
    with dial(Route(host, int(port)), timeout=20) as server:
        server.sendall(requests)
        return server.makefile("rb").read()


def dial(route: Route, timeout: float) -> socket.socket:
    """The first half of the script: exec 5<>/dev/tcp/HOST/PORT, or openssl s_client."""
    server = socket.create_connection((route.address, route.port), timeout)
    if not route.tls:
        return server
    with server:  # wrap_socket() takes the descriptor over, so this closes it on failure only.
        if route.tls.tunnel:
            _open_tunnel(server, route.tls.tunnel)
        return _context(route.tls.verify, route.tls.ca_file).wrap_socket(
            server, server_hostname=route.tls.server_name, suppress_ragged_eofs=False
        )


def carry(server: socket.socket, requests: int, replies: int) -> None:
    """The two cats: carry bytes both ways until the server closes or nobody reads the replies."""
    timeout = server.gettimeout()
    waiting = select.poll()
    waiting.register(server, select.POLLIN)
    waiting.register(requests, select.POLLIN)
    waiting.register(replies, 0)  # Reports only that its reader has gone.
    with open(replies, "wb", closefd=False) as output:
        while replies not in (ready := dict(waiting.poll())):
            if requests in ready:
                if data := os.read(requests, 1 << 16):
                    server.settimeout(timeout)
                    with suppress(OSError):  # Replies may still be there to read.
                        server.sendall(data)
                else:
                    waiting.unregister(requests)
            if server.fileno() in ready:
                server.setblocking(False)  # What arrived may be TLS's own, with no data in it.
                with suppress(ssl.SSLWantReadError):
                    if not (data := server.recv(1 << 18)):
                        return
                    output.write(data)
                    output.flush()


@cache
def _context(verify: bool, ca_file: str | None) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=ca_file)
    context.verify_flags = ssl.VERIFY_X509_TRUSTED_FIRST  # As strict as openssl s_client.
    context.options &= ~ssl.OP_IGNORE_UNEXPECTED_EOF  # A bare close may be a body cut short.
    if not verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    return context


def _open_tunnel(proxy: socket.socket, tunnel: Tunnel) -> None:
    request = f"CONNECT {tunnel.destination} HTTP/1.0\r\n"
    if tunnel.user:
        request += f"Proxy-Authorization: {basic_auth(tunnel.user, tunnel.password)}\r\n"
    proxy.sendall(f"{request}\r\n".encode())
    with proxy.makefile("rb") as reply:
        status = reply.readline(1024).decode("latin-1").partition(" ")[2].strip()
        if not status.startswith("2"):
            raise OSError(f"the proxy refused: {status}")
        while reply.readline(1024).strip():
            pass
