"""`lab serve`: a folder on loopback, with a word on each request."""

import socket
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NoReturn

from tcpcrawl.errors import CommandError
from tcpcrawl.lab.request import Request
from tcpcrawl.lab.server import LabServer, Manner, reply_from_folder
from tcpcrawl.lab.submission import STARTER
from tcpcrawl.lab.teacher import students_lab


def site_in(folder: Path | None) -> Path:
    """With no folder named, the current folder's practice site, or else our own."""
    for place in ("site", "student/site", "."):
        if ((folder or Path()) / place / "index.html").is_file() and (folder or place != "."):
            return (folder or Path()) / place
    if folder:
        raise CommandError(f"{folder} has no index.html, and no site/ with one")
    return STARTER / "site"


def serve(site: Path, port: int, say: Callable[[str], None]) -> NoReturn:
    lab = students_lab(site.parent)

    def report(request: Request) -> None:
        say(str(request))
        if request.has_bare_line_feeds:
            say(f"  Note: {lab.wording.say('bare-line-feeds')}")
        if request.asks_to_keep_alive:
            say(f"  Note: {lab.wording.say('no-connection-close')}")

    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise CommandError(f"cannot listen on port {port}: {error.strerror}") from None
    say(f"Serving {site} until you press Ctrl-C. In another terminal, try:")
    say(f"  ./{lab.rubric.names['crawler']} localhost:{listener.getsockname()[1]}/ 2")
    server = LabServer(listener, partial(reply_from_folder, site.resolve()), report, Manner())
    while True:
        server.handle_events(0.5)
