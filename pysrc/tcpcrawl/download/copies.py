"""The saved copies under data/, kept in step with the catalog."""

import os
from functools import cached_property

from tcpcrawl.http.messages import HTML_TYPES, Body, Page, Request
from tcpcrawl.store.catalog import Catalog, SavedFile
from tcpcrawl.store.files import digest_of, remove_file
from tcpcrawl.store.names import Namer, plain_name


class Copies:
    def __init__(self, data: str, catalog: Catalog) -> None:
        self._data = data
        self._catalog = catalog
        # Where the catalog starts empty, this spares most URLs a query.
        self._known: set[str] | None = None if catalog.total_files() else set()

    @cached_property
    def _namer(self) -> Namer:
        """It holds every path, and most updates name no file."""
        return Namer(self._data, (saved.path for saved in self._catalog.files()))

    def record_of(self, key: str) -> SavedFile | None:
        return self._catalog.file(key) if self._known is None or key in self._known else None

    def path_of(self, saved: SavedFile) -> str:
        return f"{self._data}/{saved.path}"

    def put(self, saved: SavedFile) -> None:
        if self._known is not None:
            self._known.add(saved.key)
        self._catalog.put_file(saved)

    def forget(self, saved: SavedFile) -> None:
        self._catalog.forget_file(saved.key)

    def intact(self, key: str) -> SavedFile | None:
        """The URL's copy, unless it has been edited or deleted."""
        saved = self.record_of(key)
        return saved if saved and digest_of(self.path_of(saved)) == saved.digest else None

    def as_page(self, saved: SavedFile, request: Request) -> Page:
        """The page as the server once sent it."""
        headers = {
            "content-type": saved.content_type,
            "etag": saved.etag,
            "last-modified": saved.last_modified,
            "date": saved.date,
            "x-robots-tag": saved.robots_tag,
        }
        body = Body(self.path_of(saved), saved.size, saved.digest)
        return Page(request, 200, headers, body)

    def place(self, page: Page, body: Body, earlier: SavedFile | None) -> tuple[str, Body]:
        """Move a body to the name that it had, or to a new one. Returns the name and the body."""
        if earlier and body.path == self.path_of(earlier):  # After a 304.
            return earlier.path, body
        url, is_html = page.request.url, page.media_type in HTML_TYPES
        if earlier and is_html != (earlier.media_type in HTML_TYPES):  # The ending must tell.
            self.remove(earlier)
            self._namer.release(earlier.path)
            earlier = None
        name = earlier.path if earlier else self._namer.name(plain_name(url, is_html), url.key)
        path = f"{self._data}/{name}"
        if earlier:
            if earlier.digest != body.digest:
                self._before_losing(earlier)
            os.makedirs(os.path.dirname(path), exist_ok=True)
        os.replace(body.path, path)
        return name, Body(path, body.size, body.digest)

    def end_placing(self) -> None:
        vars(self).pop("_namer", None)
        self._known = None

    def remove(self, saved: SavedFile) -> None:
        self._before_losing(saved)
        remove_file(self._data, saved.path)
        self.forget(saved)

    def _before_losing(self, saved: SavedFile) -> None:
        """A mirror keeps what it replaces."""
