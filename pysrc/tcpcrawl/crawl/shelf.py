"""Pages and their rows, kept on disk for a job's second pass, so that memory stays small."""

import os
import pickle
from collections.abc import Iterator

from tcpcrawl.http.messages import Page
from tcpcrawl.shell import Shell


class Shelf:
    def __init__(self, shell: Shell) -> None:
        # Nobody else can write to the scratch folder, which makes these pickles safe to load.
        self._file = os.open(shell.scratch_name(), os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
        self._places: dict[str, tuple[int, int]] = {}
        self._size = 0

    def __contains__(self, key: str) -> bool:
        return key in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __getitem__(self, key: str) -> Page:
        page: Page = pickle.loads(os.pread(self._file, *self._places[key]))
        return page

    def put(self, key: str, page: Page) -> None:
        data = pickle.dumps(page._replace(request=page.request._replace(rows=()), head=""))
        self._places[key] = (len(data), self._size)
        self._size += len(data)
        while data:
            data = data[os.write(self._file, data) :]
