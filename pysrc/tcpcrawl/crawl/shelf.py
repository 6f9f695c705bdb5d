"""Pages or their links, kept on disk for a job's second pass, so that memory stays small."""

import os
import pickle
from typing import Generic, TypeVar

from tcpcrawl.http.messages import Page, Request
from tcpcrawl.shell import Shell

T = TypeVar("T")


class Shelf(Generic[T]):
    def __init__(self, shell: Shell) -> None:
        # Nobody else can write to the scratch folder, which makes these pickles safe to load.
        self._file = os.open(shell.scratch_name(), os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
        self._places: dict[str, tuple[int, int]] = {}
        self._size = 0

    def __contains__(self, key: str) -> bool:
        return key in self._places

    def __getitem__(self, key: str) -> T:
        item: T = pickle.loads(os.pread(self._file, *self._places[key]))
        return item

    def put(self, key: str, item: T) -> None:
        data = pickle.dumps(item)
        self._places[key] = (len(data), self._size)
        self._size += len(data)
        while data:
            data = data[os.write(self._file, data) :]


def without_secrets(page: Page) -> Page:
    """What a second pass needs. Passwords and cookies are never written to disk."""
    headers = {
        name: page.headers[name] for name in ("content-type", "location") if name in page.headers
    }
    return Page(Request(page.request.url), page.status, headers, page.body, page.rows, page.failure)
