"""Twin of lib/connect.sh."""

import os
import select
import socket
from contextlib import suppress

from tcpcrawl.stages.route import Route


def connect(requests: bytes, host: str, port: str) -> bytes:
    """All at once. A crawl calls dial() and carry(), so that bytes flow both ways as they come."""
    with dial(Route(host, int(port)), timeout=20) as server:
        server.sendall(requests)
        return server.makefile("rb").read()


def dial(route: Route, timeout: float) -> socket.socket:
    """The first half of the script: exec 5<>/dev/tcp/HOST/PORT."""
    server = socket.create_connection(route, timeout)
    server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return server


def carry(server: socket.socket, requests: int, replies: int) -> None:
    """The two cats: carry bytes both ways until the server closes or nobody reads the replies."""
    waiting = select.poll()
    waiting.register(server, select.POLLIN)
    waiting.register(requests, select.POLLIN)
    waiting.register(replies, 0)  # Reports only that its reader has gone.
    with open(replies, "wb", closefd=False) as output:
        while replies not in (ready := dict(waiting.poll())):
            if requests in ready:
                if data := os.read(requests, 1 << 16):
                    with suppress(OSError):  # Replies may still be there to read.
                        server.sendall(data)
                else:
                    waiting.unregister(requests)
            if server.fileno() in ready:
                if not (data := server.recv(1 << 18)):
                    return
                output.write(data)
                output.flush()
