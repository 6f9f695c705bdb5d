"""Twin of lib/fetch.sh."""

import socket

from tcpcrawl.errors import CommandError


def fetch(_stdin: bytes, host: str, port: str, path: str) -> bytes:
    """The lab's own exchange for one URL: send a request, read the status, cut off the head."""
    authority = (f"[{host}]" if ":" in host else host) + ("" if port == "80" else f":{port}")
    with socket.create_connection((host, int(port)), timeout=20) as server:
        # Lines end in CR LF, or Apache answers 400. HTTP/1.0 rules out a body in chunks.
        server.sendall(f"GET {path} HTTP/1.0\r\nHost: {authority}\r\n\r\n".encode())
        reply = server.makefile("rb")
        status = b"".join(reply.readline().split()[1:2]).decode("latin-1")
        if status != "200":
            raise CommandError(f"status {status}" if status else "no reply")
        while (line := reply.readline()) not in (b"\r\n", b"\n"):
            if not line:
                raise CommandError("no reply")
        return reply.read()
