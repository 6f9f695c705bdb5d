"""What an update replaces or removes is moved aside, so that the update can be taken back.

    .tcpcrawl/update/   for the update under way, or one that was interrupted
    .tcpcrawl/undo/     for the last update that changed something

Each holds the catalog as it was, and under files/ each such file by its path in the mirror.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from tcpcrawl.errors import CommandError
from tcpcrawl.http.messages import ANY_TYPE, DOCUMENT_TYPES
from tcpcrawl.store.catalog import Catalog, open_catalog
from tcpcrawl.store.files import digest_of, remove_file
from tcpcrawl.store.workspace import MIRROR_OWN

ORIGINALS = f"{MIRROR_OWN}/data"
_TABLES = ("files", "published", "aliases", "mirrored")


class Journal:
    def __init__(self, folder: str, catalog: Catalog, name: str = "update") -> None:
        self._folder = folder
        self._catalog = catalog
        self._path = f"{folder}/{MIRROR_OWN}/{name}"
        self.is_open = os.path.exists(f"{self._path}/crawl.db")

    def open(self) -> None:
        """An interrupted update's journal goes on."""
        if not self.is_open:
            self.discard()
            os.makedirs(self._path)
            self._catalog.copy_to(f"{self._path}/new.db")
            os.replace(f"{self._path}/new.db", f"{self._path}/crawl.db")
            self.is_open = True

    @contextmanager
    def before(self) -> Iterator[Catalog]:
        with open_catalog(f"{self._path}/crawl.db") as catalog:
            yield catalog

    def kept(self, path: str) -> str:
        return f"{self._path}/files/{path}"

    def keep(self, path: str) -> None:
        """Call this before a file is replaced or removed. Of several versions, the first stays."""
        if self.is_open and not os.path.exists(kept := self.kept(path)):
            with suppress(FileNotFoundError):
                os.stat(f"{self._folder}/{path}")
                os.renames(f"{self._folder}/{path}", kept)

    def commit(self) -> bool:
        """The update stands. If it took anything away, it becomes the one to undo."""
        if took_away := os.path.exists(self.kept("")):
            Journal(self._folder, self._catalog, "undo").discard()
            os.rename(self._path, f"{self._folder}/{MIRROR_OWN}/undo")
        self.discard()
        return took_away

    def discard(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(f"{self._path}/crawl.db")  # First, so that half a journal is none.
        shutil.rmtree(self._path, ignore_errors=True)
        self.is_open = False

    def restore(self, into: "Journal | None" = None) -> tuple[int, list[str]]:
        """Put the mirror back as it was. Returns how many of its files that changes, and which
        ones are left because the user has edited them."""
        changed, edited, now = 0, [], _files_in(self._catalog, ANY_TYPE)
        with self.before() as before:
            wanted = _files_in(before, DOCUMENT_TYPES)  # Other files only pass through data/.
            for path in sorted(now.keys() | wanted.keys(), key=wanted.__contains__):
                has_copy = os.path.exists(self.kept(path))
                if not has_copy and path in wanted and wanted[path][0] == now.get(path, [""])[0]:
                    continue
                found = digest_of(f"{self._folder}/{path}")
                if found and found == wanted.get(path, [""])[0]:
                    continue
                is_original = path.startswith(ORIGINALS)
                if found and found not in now.get(path, ()) and not is_original:
                    edited.append(path)
                    continue
                if into:
                    into.keep(path)
                remove_file(self._folder, path)
                if has_copy and digest_of(self.kept(path)) in wanted.get(path, ()):
                    os.renames(self.kept(path), f"{self._folder}/{path}")
                changed += not is_original
            self._catalog.take_tables_from(before, _TABLES)
        self.discard()
        return changed, edited


def undo(folder: str, catalog: Catalog) -> tuple[int, list[str]]:
    """Takes back the last update that changed something. Doing it twice brings that update back."""
    update, last = Journal(folder, catalog), Journal(folder, catalog, "undo")
    if update.is_open and (result := update.restore())[0]:  # It was stopped while publishing.
        return result
    if not last.is_open:
        raise CommandError(f"no update of {folder} has replaced or removed anything")
    update.open()
    result = last.restore(into=update)
    update.commit()
    return result


def _files_in(catalog: Catalog, types: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    """By their path in the mirror, with the digests that they may have."""
    published = catalog.database.execute("SELECT path, digest, earlier_digest FROM published")
    files = (saved for saved in catalog.files() if saved.media_type.startswith(types))
    originals = {f"{ORIGINALS}/{saved.path}": (saved.digest,) for saved in files}
    return {path: tuple(digests) for path, *digests in published} | originals
