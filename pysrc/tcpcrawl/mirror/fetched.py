"""What a run fetched. It stays in the catalog until it is asked for, as a site can be large."""

from collections.abc import Iterator
from typing import NamedTuple

from tcpcrawl.download.copies import Copies
from tcpcrawl.mirror.ledger import EMPTY
from tcpcrawl.mirror.names import download_name_in
from tcpcrawl.store.catalog import SAVED, Catalog, Outcome, SavedFile, VisitRecord


class Fetched(NamedTuple):
    key: str
    url: str
    media_type: str
    source: str | None = None  # The file that holds it. A skeleton has none.
    digest: str = EMPTY
    last_modified: str = ""
    download: str = ""  # The name that the server suggests.


class FetchedFiles:
    def __init__(self, catalog: Catalog, copies: Copies, is_skeleton: bool) -> None:
        self._catalog = catalog
        self._copies = copies
        self._is_skeleton = is_skeleton

    def __iter__(self) -> Iterator[Fetched]:
        yield from map(self._saved, self._catalog.files_saved_in_this_run())
        yield from map(_unsaved, self._catalog.visits([Outcome.NOT_TEXT]))

    def __contains__(self, key: str) -> bool:
        return self.get(key) is not None

    def get(self, key: str) -> Fetched | None:
        record = self._catalog.visit(key)
        if record and record.outcome == Outcome.NOT_TEXT:
            return _unsaved(record)
        saved = self._catalog.file(key) if record and record.outcome in SAVED else None
        return saved and self._saved(saved)

    def _saved(self, saved: SavedFile) -> Fetched:
        named = (saved.key, saved.url, saved.media_type)
        if self._is_skeleton:
            return Fetched(*named)
        source, download = self._copies.path_of(saved), download_name_in(saved.content_type)
        return Fetched(*named, source, saved.digest, saved.last_modified, download)


def _unsaved(record: VisitRecord) -> Fetched:
    return Fetched(record.key, record.url, media_type=record.reason)
