"""Pages, kept for a job's second pass: in memory, or on disk once they are many."""

import os
import pickle

from tcpcrawl.http.messages import Page, Request
from tcpcrawl.shell import Shell, write_all

_MEMORY = 16_000_000  # Characters of rows. Most sites never need the disk.
_OVERHEAD = 2000  # What a page counts for beside its rows.
_HEADERS = ("content-type", "location", "refresh")  # Never a password or a cookie.


class PageCache:
    def __init__(self, shell: Shell) -> None:
        # Nobody else can write to the scratch folder, which makes these pickles safe to load.
        self._file = os.open(shell.scratch_name(), os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
        self._pages: dict[str, Page | int] = {}  # A number is a place in the file.
        self._room = _MEMORY
        self._size = 0

    def __contains__(self, key: str) -> bool:
        return key in self._pages

    def __getitem__(self, key: str) -> Page:
        page = self._pages[key]
        if isinstance(page, int):
            size = int.from_bytes(os.pread(self._file, 8, page))
            page = pickle.loads(os.pread(self._file, size, page + 8))
        assert isinstance(page, Page)
        return page

    def put(self, key: str, page: Page) -> None:
        headers = {name: page.headers[name] for name in _HEADERS if name in page.headers}
        request = Request(page.request.url)
        page = Page(request, page.status, headers, page.body, page.rows, page.failure)
        self._room -= _OVERHEAD + len(page.rows.text)
        self._pages[key] = page if self._room > 0 else self._size
        if self._room <= 0:
            data = pickle.dumps(page)
            self._size += 8 + len(data)
            write_all(self._file, len(data).to_bytes(8) + data)
