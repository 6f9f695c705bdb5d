"""What the `connect` stage is told, in either engine."""

import os
from typing import NamedTuple


class Route(NamedTuple):
    address: str  # Of the server, or of its proxy.
    port: int


def basic_auth(user: str, password: str) -> str:
    import base64

    return "Basic " + base64.b64encode(os.fsencode(f"{user}:{password}")).decode()
