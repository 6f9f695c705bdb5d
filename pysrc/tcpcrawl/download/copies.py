"""The saved copies under data/, kept in step with the catalog."""

import hashlib
import os
from contextlib import suppress

from tcpcrawl.http.messages import HTML_TYPES, Body, Page, Request
from tcpcrawl.store.catalog import Catalog, SavedFile
from tcpcrawl.store.names import Namer


class Copies:
    def __init__(self, data: str, catalog: Catalog) -> None:
        self._data = data
        self._catalog = catalog
        paths = {saved.key: saved.path for saved in catalog.files()}
        self._namer = Namer(data, paths.values())
        self._known = set(paths)  # Spares most URLs a query.

    def record_of(self, key: str) -> SavedFile | None:
        return self._catalog.file(key) if key in self._known else None

    def put(self, saved: SavedFile) -> None:
        self._known.add(saved.key)
        self._catalog.put_file(saved)

    def forget(self, saved: SavedFile) -> None:
        self._catalog.forget_file(saved.key)

    def intact(self, key: str) -> SavedFile | None:
        """The URL's copy, unless it has been edited or deleted."""
        saved = self.record_of(key)
        return saved if saved and _digest_of(f"{self._data}/{saved.path}") == saved.digest else None

    def as_page(self, saved: SavedFile, request: Request) -> Page:
        """The page as the server once sent it."""
        headers = {
            "content-type": saved.content_type,
            "etag": saved.etag,
            "last-modified": saved.last_modified,
            "date": saved.date,
            "x-robots-tag": saved.robots_tag,
        }
        body = Body(f"{self._data}/{saved.path}", saved.size, saved.digest)
        return Page(request, 200, headers, body)

    def place(self, page: Page, body: Body, earlier: SavedFile | None) -> tuple[str, Body]:
        """Move a body to the name that it had, or to a new one. Returns the name and the body."""
        if earlier and body.path == f"{self._data}/{earlier.path}":  # After a 304.
            return earlier.path, body
        if earlier:
            name = earlier.path
            os.makedirs(os.path.dirname(f"{self._data}/{name}"), exist_ok=True)
        else:
            name = self._namer.name(page.request.url, page.media_type in HTML_TYPES)
        path = f"{self._data}/{name}"
        os.replace(body.path, path)
        return name, Body(path, body.size, body.digest)

    def remove(self, saved: SavedFile) -> None:
        with suppress(FileNotFoundError):
            os.unlink(f"{self._data}/{saved.path}")
        self.forget(saved)
        folder = saved.path
        with suppress(OSError):  # Up to the first folder that is not empty.
            while folder := os.path.dirname(folder):
                os.rmdir(f"{self._data}/{folder}")


def _digest_of(path: str) -> str | None:
    digest = hashlib.sha256()
    try:
        with open(path, "rb", buffering=0) as file:
            while piece := file.read(1 << 16):
                digest.update(piece)
    except OSError:
        return None
    return digest.hexdigest()
