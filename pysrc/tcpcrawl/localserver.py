"""Serves a folder on loopback, as hosts of static sites do."""

import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from http.server import SimpleHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import quote, unquote

from tcpcrawl.folders import Answer, answer_from


@contextmanager
def serving(
    folder: str, under: str = "/", port: int = 0, moved: Mapping[str, str] = {}, private: str = ""
) -> Iterator[str]:
    """Yield the URL at which the folder is served.

    `moved` has the files of targets that name none. With a `private` subfolder, the folder is a
    user's: that part is not served, and no other site's page may read the rest.
    """

    class Handler(_Handler):
        place = (folder, under, moved, private)

    with _Server(("127.0.0.1", port), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}{under}"
        finally:
            server.shutdown()


# Not HTTPServer, which looks up this machine's name. That takes half a minute on some Macs.
class _Server(ThreadingTCPServer):
    daemon_threads = allow_reuse_address = True
    request_queue_size = 128  # A browser opens many connections at once.


class _Handler(SimpleHTTPRequestHandler):
    place: tuple[str, str, Mapping[str, str], str]
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError):  # A client may hang up on a body that it does not want.
            super().handle()

    def send_head(self) -> Any:
        folder, under, moved, private = self.place
        path, _, query = self.path.partition("?")
        below = path.removeprefix(under) if path.startswith(under) else None
        if private and (private in unquote(path).casefold().split("/") or not self._is_for_us()):
            return self._answer(403)
        found = Answer(404) if below is None else answer_from(folder, self.path[len(under) :])
        # Links in the copy are relative to their file, so the browser must learn its real place.
        file = (query and moved.get(self.path)) or (not found.file and moved.get(path))
        if file and file != unquote(below or ""):
            return self._answer(302, 0, {"Location": under + quote(file, "/@=+")})
        if not found.file:
            return self._answer(
                found.status, 0, {"Location": found.location} if found.location else {}
            )
        self._answer(
            200, os.path.getsize(found.file), {"Content-Type": self.guess_type(found.file)}
        )
        return open(found.file, "rb")

    def _is_for_us(self) -> bool:
        """Any site can point a name of its own at 127.0.0.1, but then Host has that name."""
        return self.headers.get("Host", "localhost").partition(":")[0] in ("127.0.0.1", "localhost")

    def _answer(self, status: int, length: int = 0, headers: dict[str, str] | None = None) -> None:
        self.send_response_only(status)  # With no Date, the same request gets the same bytes.
        for name, value in {**(headers or {}), "Content-Length": str(length)}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        pass
