"""Serves a folder on loopback, on a free port, as hosts of static sites do."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import SimpleHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from tcpcrawl.paths import file_at


@contextmanager
def serving(folder: str, under: str = "/") -> Iterator[str]:
    """Yield the URL at which the folder is served."""

    class Handler(_Handler):
        place = (folder, under)

    # Not HTTPServer, which looks up this machine's name. That takes half a minute on some Macs.
    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}{under}"
        finally:
            server.shutdown()


class _Handler(SimpleHTTPRequestHandler):
    place: tuple[str, str]
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError):  # A client may hang up on a body that it does not want.
            super().handle()

    def send_head(self) -> Any:
        (folder, under), (path, mark, query) = self.place, self.path.partition("?")
        if not path.startswith(under):
            return self._answer(404)
        if name := file_at(folder, path := path.removeprefix(under)):
            if not os.access(name, os.R_OK):
                return self._answer(403)
            self._answer(200, os.path.getsize(name), {"Content-Type": self.guess_type(name)})
            return open(name, "rb")
        if file_at(folder, f"{path}/"):
            return self._answer(301, 0, {"Location": f"./{path.rpartition('/')[2]}/{mark}{query}"})
        return self._answer(404)

    def _answer(self, status: int, length: int = 0, headers: dict[str, str] | None = None) -> None:
        self.send_response_only(status)  # With no Date, the same request gets the same bytes.
        for name, value in {**(headers or {}), "Content-Length": str(length)}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        pass
