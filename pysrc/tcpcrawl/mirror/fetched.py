"""What a run fetched. It stays in the catalog until it is asked for, as a site can be large."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tcpcrawl.download.copies import Copies
from tcpcrawl.mirror.ledger import EMPTY
from tcpcrawl.mirror.names import download_name_in
from tcpcrawl.store.catalog import Catalog, Outcome


class Fetched(NamedTuple):
    url: str
    media_type: str
    source: str | None = None  # The file that holds it. A skeleton has none.
    digest: str = EMPTY
    last_modified: str = ""
    download: str = ""  # The name that the server suggests.


class FetchedFiles(Mapping[str, Fetched]):
    """By key."""

    def __init__(self, catalog: Catalog, copies: Copies, is_skeleton: bool) -> None:
        self._catalog = catalog
        self._copies = copies
        self._is_skeleton = is_skeleton
        self._keys: dict[str, Fetched | None] = dict.fromkeys(catalog.keys_saved_in_this_run())
        for record in catalog.visits([Outcome.NOT_TEXT]):  # These have no saved file.
            self._keys[record.key] = Fetched(record.url, record.reason)

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __getitem__(self, key: str) -> Fetched:
        if unsaved := self._keys[key]:
            return unsaved
        saved = self._catalog.file(key)
        assert saved
        if self._is_skeleton:
            return Fetched(saved.url, saved.media_type)
        source, download = self._copies.path_of(saved), download_name_in(saved.content_type)
        return Fetched(
            saved.url, saved.media_type, source, saved.digest, saved.last_modified, download
        )
