"""What the `connect` stage is told, and what it reports, in either engine."""

import os
from typing import NamedTuple


class Tunnel(NamedTuple):
    """A way through a proxy, by CONNECT."""

    destination: str  # HOST:PORT
    user: str
    password: str


class Tls(NamedTuple):
    server_name: str
    verify: bool
    ca_file: str | None  # None for the system's authorities.
    tunnel: Tunnel | None


class Route(NamedTuple):
    address: str  # Of the server, or of its proxy.
    port: int
    tls: Tls | None = None


class Ending(NamedTuple):
    connected: bool  # If not, no request can have reached the server.
    error: str  # Empty if the server closed in good order, or has not closed.


def basic_auth(user: str, password: str) -> str:
    import base64

    return "Basic " + base64.b64encode(os.fsencode(f"{user}:{password}")).decode()
