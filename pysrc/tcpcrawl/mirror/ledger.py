"""The files that the mirror wrote in the user's folder. No other is ever replaced or removed."""

import hashlib
import os
import stat
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from tcpcrawl.store.catalog import Catalog
from tcpcrawl.store.files import digest_of

EMPTY = hashlib.sha256().hexdigest()


class PublishedFile(NamedTuple):
    path: str  # Relative to the mirror's folder.
    key: str  # Empty once its URL has another file.
    wanted: str  # The path that it would have, but for a clash.
    digest: str = EMPTY
    earlier_digest: str = EMPTY  # Noted before a file is replaced, so that a crash disowns neither.


class Ledger:
    def __init__(self, folder: str, catalog: Catalog) -> None:
        self._folder = folder
        self._database = database = catalog.database
        self.aliases: dict[str, str] = dict(database.execute("SELECT * FROM aliases"))
        (self.site,) = database.execute("SELECT max(folder) FROM mirrored").fetchone()

    @cached_property
    def entries(self) -> dict[str, PublishedFile]:
        """By path. They are read only when needed, as the walk needs the memory before that."""
        rows = map(_entry_from, self._database.execute("SELECT * FROM published"))
        return {entry.path: entry for entry in rows}

    def by_key(self) -> dict[str, PublishedFile]:
        return {entry.key: entry for entry in self.entries.values() if entry.key}

    def paths_of_files(self) -> dict[str, str]:
        """By key, for all but the HTML pages, whose originals are kept apart."""
        pages = "SELECT key FROM files WHERE content_type LIKE 'text/html%'"
        query = f"SELECT key, path FROM published WHERE key NOT IN ({pages})"
        return dict(self._database.execute(query))

    def digest_on_disk(self, entry: PublishedFile) -> str | None:
        """EMPTY if there is nothing to lose, and None if it is no longer a file of our writing."""
        path = f"{self._folder}/{entry.path}"
        try:
            is_file = stat.S_ISREG(os.lstat(path).st_mode)
        except FileNotFoundError:
            return EMPTY
        except NotADirectoryError:
            return None
        digest = digest_of(path) if is_file else None
        return digest if digest in (entry.digest, entry.earlier_digest, EMPTY) else None

    def put(self, entries: Iterable[PublishedFile]) -> None:
        entries = list(entries)
        self._database.executemany("REPLACE INTO published VALUES (?,?,?,?,?)", entries)
        self.entries.update((entry.path, entry) for entry in entries)

    def forget(self, entry: PublishedFile) -> None:
        self._database.execute("DELETE FROM published WHERE path = ?", (entry.path,))

    def commit(self, site: str, aliases: Mapping[str, str]) -> None:
        self._database.execute("DELETE FROM mirrored")
        self._database.execute("INSERT INTO mirrored VALUES (?)", (site,))
        self._database.execute("DELETE FROM aliases")
        self._database.executemany("INSERT INTO aliases VALUES (?,?)", aliases.items())
        self._database.commit()


def _entry_from(row: tuple[str, str, str, str, str]) -> PublishedFile:
    """Equal texts share their memory."""
    path, key, wanted, digest, earlier = row
    wanted, earlier = path if wanted == path else wanted, EMPTY if earlier == EMPTY else earlier
    return PublishedFile(path, key, wanted, digest, earlier)
