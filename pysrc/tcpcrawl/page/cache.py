"""Pages, kept for a job's second pass: in memory with their links, or on disk if many."""

import os
import pickle

from tcpcrawl.engines.rows import Rows
from tcpcrawl.http.messages import Body, Page, Request
from tcpcrawl.page.document import Document
from tcpcrawl.page.resolve import UrlRules
from tcpcrawl.shell import Shell, write_all
from tcpcrawl.urls import Url

_MEMORY = 50_000_000  # Bytes. Most sites never need the disk.
_PER_PAGE, _PER_LINK = 5000, 130  # About what these take, beside the rows.
_SMALL_BODY = 100_000
_HEADERS = ("content-type", "location", "refresh")  # Never a password or a cookie.


class PageCache:
    def __init__(self, shell: Shell, rules: UrlRules, with_fragments: bool) -> None:
        self._rules = rules
        self._with_fragments = with_fragments
        # Nobody else can write to the scratch folder, which makes these pickles safe to load.
        self._path = shell.scratch_name()
        self._file = os.open(self._path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
        self._pages: dict[str, Page | int] = {}  # A number is a place in the file.
        self._documents: dict[str, Document] = {}
        self._room = _MEMORY
        self._size = 0

    def __contains__(self, key: str) -> bool:
        return key in self._pages

    def __getitem__(self, key: str) -> Page:
        page = self._pages[key]
        if isinstance(page, int):
            size = int.from_bytes(os.pread(self._file, 8, page))
            url, status, headers, body, rows, failure = pickle.loads(
                os.pread(self._file, size, page + 8)
            )
            body = body and Body(*body)
            return Page(Request(Url(*url)), status, headers, body, Rows(*rows), failure)
        return page

    def put(self, key: str, page: Page) -> None:
        self._use(_PER_PAGE + len(page.rows.text))
        self._pages[key] = page if self._room > 0 else self._written(page)

    def take_body(self, page: Page) -> Page:
        """For a body in a scratch file. On a large site it moves into the cache's own file,
        because a disk takes longer for each of 100,000 files than for each of a few."""
        body = page.body
        if not body or self._room > 0 or body.size > _SMALL_BODY:
            return page
        start = self._appended(body.read())
        os.unlink(body.path)
        return page._replace(body=body._replace(path=self._path, start=start))

    def read(self, page: Page) -> Document:
        """A page's links. While there is room, they are kept for the next call."""
        key = page.request.url.key
        if (document := self._documents.get(key)) and document.page is page:
            return document
        document = Document(page, self._rules, self._with_fragments)
        self._use(_PER_LINK * len(document.kinds))
        if self._room > 0:
            self._documents[key] = document
        return document

    def _use(self, size: int) -> None:
        """On a large site, the few pages that would fit are not worth their memory."""
        had_room, self._room = self._room > 0, self._room - size
        if had_room and self._room <= 0:
            self._documents.clear()
            self._pages = {key: self._written(self[key]) for key in self._pages}

    def _written(self, page: Page) -> int:
        headers = {name: page.headers[name] for name in _HEADERS if name in page.headers}
        # As plain tuples, which pickle several times as fast as named ones.
        url, body, rows = tuple(page.request.url), page.body and tuple(page.body), tuple(page.rows)
        data = pickle.dumps((url, page.status, headers, body, rows, page.failure))
        return self._appended(len(data).to_bytes(8) + data)

    def _appended(self, data: bytes) -> int:
        """Returns where it starts."""
        write_all(self._file, data)
        self._size += len(data)
        return self._size - len(data)
