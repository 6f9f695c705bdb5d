"""Serves a folder on loopback, on a free port."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


class _QuietHandler(SimpleHTTPRequestHandler):
    def send_response(self, code: int, message: str | None = None) -> None:
        self.send_response_only(
            code, message
        )  # With no Date, the same request gets the same bytes.

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def serving(folder: str) -> Iterator[str]:
    """Yield the URL at which the folder is served."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
