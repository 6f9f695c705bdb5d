"""Pages or their links, kept for a job's second pass: on disk, once they are many."""

import os
import pickle
from typing import Generic, TypeVar

from tcpcrawl.engines.rows import Rows
from tcpcrawl.http.messages import Page, Request
from tcpcrawl.shell import Shell, write_all

T = TypeVar("T")

_MEMORY = 16_000_000  # Characters of rows. Most sites never need the disk.
_OVERHEAD = 2000  # What a page counts for beside its rows.


class Shelf(Generic[T]):
    def __init__(self, shell: Shell) -> None:
        # Nobody else can write to the scratch folder, which makes these pickles safe to load.
        self._file = os.open(shell.scratch_name(), os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
        self._at_hand: dict[str, T] = {}
        self._room = _MEMORY
        self._places: dict[str, tuple[int, int]] = {}
        self._size = 0

    def __contains__(self, key: str) -> bool:
        return key in self._at_hand or key in self._places

    def __getitem__(self, key: str) -> T:
        if key not in self._places:
            return self._at_hand[key]
        item: T = pickle.loads(os.pread(self._file, *self._places[key]))
        return item

    def put(self, key: str, item: T, rows: Rows) -> None:
        self._room -= _OVERHEAD + len(rows.text)
        if self._room > 0:
            self._at_hand[key] = item
            return
        data = pickle.dumps(item)
        self._places[key] = (len(data), self._size)
        self._size += len(data)
        write_all(self._file, data)


def without_secrets(page: Page) -> Page:
    """What a second pass needs. Passwords and cookies are never written to disk."""
    headers = {
        name: page.headers[name] for name in ("content-type", "location") if name in page.headers
    }
    return Page(Request(page.request.url), page.status, headers, page.body, page.rows, page.failure)
