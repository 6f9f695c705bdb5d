"""found/ and files/, where each URL goes by its number in the catalog."""

import os

from tcpcrawl.crawl.frontier import Visit
from tcpcrawl.store.catalog import Catalog
from tcpcrawl.store.files import remove_file
from tcpcrawl.store.workspace import Workspace


class Finds:
    def __init__(self, workspace: Workspace, catalog: Catalog) -> None:
        self._root = workspace.root
        self._database = catalog.database

    def forget_pages(self) -> None:
        """Notes are about one set of keywords, so a new crawl starts with none."""
        notes = "FROM finds WHERE path LIKE 'found/%'"
        for (path,) in self._database.execute(f"SELECT path {notes}").fetchall():
            remove_file(self._root, path)
        self._database.execute(f"DELETE {notes}")

    def number_of(self, key: str) -> int:
        """A URL keeps its number from run to run."""
        self._database.execute("INSERT OR IGNORE INTO numbers (key) VALUES (?)", (key,))
        query = "SELECT id FROM numbers WHERE key = ?"
        return int(self._database.execute(query, (key,)).fetchone()[0])

    def has(self, folder: str, visit: Visit, ending: str) -> bool:
        return os.path.exists(f"{self._root}/{self._path(folder, visit, ending)}")

    def put(self, folder: str, visit: Visit, ending: str, source: str, keywords: str = "") -> None:
        path, size = self._path(folder, visit, ending), os.path.getsize(source)
        row = (path, self.number_of(visit.url.key), str(visit.url), size, visit.score, keywords)
        self._database.execute("REPLACE INTO finds VALUES (?,?,?,?,?,?)", row)
        self._database.commit()  # Or after a crash, another URL could get this file's number.
        os.makedirs(f"{self._root}/{folder}", exist_ok=True)
        os.replace(source, f"{self._root}/{path}")

    def _path(self, folder: str, visit: Visit, ending: str) -> str:
        return f"{folder}/{self.number_of(visit.url.key)}.{ending}"
