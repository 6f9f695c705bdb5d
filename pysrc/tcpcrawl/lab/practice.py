"""`lab serve`: a folder on loopback, with a word on each request."""

import mimetypes
import socket
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NoReturn
from urllib.parse import quote

from tcpcrawl.errors import CommandError
from tcpcrawl.lab.request import BARE_LINE_FEEDS, Request
from tcpcrawl.lab.server import Reply, Server, refusal
from tcpcrawl.lab.submission import STARTER


def site_in(folder: Path | None) -> Path:
    """With no folder named, the current folder's practice site, or else our own."""
    for place in ("site", "student/site", "."):
        if ((folder or Path()) / place / "index.html").is_file() and (folder or place != "."):
            return (folder or Path()) / place
    if folder:
        raise CommandError(f"{folder} has no index.html, and no site/ with one")
    return STARTER / "site"


def serve(site: Path, port: int, say: Callable[[str], None]) -> NoReturn:
    def report(request: Request) -> None:
        say(str(request))
        if request.has_bare_line_feeds:
            say(f"  Note: {BARE_LINE_FEEDS}")

    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise CommandError(f"cannot listen on port {port}: {error.strerror}") from None
    say(f"Serving {site} until you press Ctrl-C. In another terminal, try:")
    say(f"  ./crawler localhost:{listener.getsockname()[1]}/ 2")
    server = Server(listener, partial(_reply_from, site.resolve()), report)
    while True:
        server.handle_events(0.5)


def _reply_from(site: Path, path: str) -> Reply:
    try:
        file = (site / (path[1:] + "index.html" * path.endswith("/"))).resolve()
        if not file.is_relative_to(site):  # Other users of the machine can connect too.
            return refusal(403)
        if file.is_dir():
            return refusal(301, quote(path) + "/")
        return Reply(file.read_bytes(), mimetypes.guess_type(file)[0] or "application/octet-stream")
    except (OSError, ValueError, RuntimeError):
        return refusal(404)
