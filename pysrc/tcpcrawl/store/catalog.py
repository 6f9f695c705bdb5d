"""crawl.db: what was saved where, and what each URL of the latest crawl came to."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from enum import IntEnum, StrEnum
from typing import NamedTuple

from tcpcrawl.errors import CommandError
from tcpcrawl.stages.decode import type_in
from tcpcrawl.store.schema import FORMAT, stand_ins_from, upgrade_from
from tcpcrawl.trap import trap


class Outcome(StrEnum):
    NEW = "new"
    CHANGED = "changed"
    UNCHANGED = "unchanged"
    SAME = "same"  # dir/ and dir/index.html are one page, saved under the other's key.
    NOT_TEXT = "not text"
    FILE = "file"  # Saved by focus for its ending.
    REDIRECT = "redirect"
    OUTSIDE = "outside"  # A redirect that leaves the scope.
    BROKEN = "broken"
    SKIPPED = "skipped"
    UNLINKED = "unlinked"  # Saved earlier, no longer linked, and asked only whether it is gone.


SAVED = (Outcome.NEW, Outcome.CHANGED, Outcome.UNCHANGED)
GONE = (404, 410)


# Without these, sqlite3 searches for a way to store each such value.
sqlite3.register_adapter(Outcome, str)
sqlite3.register_adapter(bool, int)


class State(StrEnum):
    RUNNING = "running"  # Or stopped: only the folder's lock can tell.
    PAUSED = "paused"
    PARTIAL = "partial"  # Ended, with pages left out that --resume can fetch.
    COMPLETE = "complete"


class Standing(IntEnum):
    """Of a saved file. The analyzer reads only those that are served."""

    SERVED = 0
    GONE = 1  # It has since answered 404 or 410, or moved for good.
    UNSERVED = 2  # The latest crawl did not get it, for a reason that may not last.


class SavedFile(NamedTuple):
    key: str
    url: str
    path: str  # Relative to data/.
    size: int
    digest: str  # SHA-256.
    content_type: str
    etag: str
    last_modified: str
    date: str  # The server's clock, when it sent the page.
    robots_tag: str
    start: str  # The key of the start page from which it was reached, and at what depth.
    depth: int
    noindex: bool
    gone: int  # A Standing.

    @property
    def media_type(self) -> str:
        given = type_in(self.content_type)
        return given or ("text/html" if self.path.lower().endswith((".html", ".htm")) else "")


class VisitRecord(NamedTuple):
    key: str
    url: str
    host: str
    depth: int
    referrer: str
    outcome: Outcome
    status: int = 0
    reason: str = ""
    location: str = ""  # Of a redirect, with the key of its target.
    target_key: str = ""
    final: bool = True  # If not, a resumed run asks again.


class Totals(NamedTuple):
    """Of the pages saved in the latest run."""

    pages: int
    size: int
    copies: int  # Of another one's content.
    noindex: int


class CrawlRun(NamedTuple):
    settings: str  # JSON.
    state: State
    scratch: str  # The name of its scratch folder.


@contextmanager
def open_catalog(path: str, to_write: bool = False) -> Iterator["Catalog"]:
    """Reading never changes the file, so it works on a read-only disk and on an older format."""
    # With no write-ahead log beside it, nobody is writing, and SQLite need not create one.
    mode = "mode=rwc" if to_write else "mode=rw" if os.path.exists(f"{path}-wal") else "immutable=1"
    escaped = os.fsencode(os.path.abspath(path)).hex("%")
    try:
        database = sqlite3.connect(f"file:%{escaped}?{mode}", timeout=30, uri=True)
        with trap(lambda: _close(database)):
            (found,) = database.execute("PRAGMA user_version").fetchone()
            if found > FORMAT:
                raise CommandError(
                    f"{path} has format {found}, which is newer than this tcpcrawl's {FORMAT}; "
                    "upgrade tcpcrawl, or choose another folder with --dir"
                )
            # With a write-ahead log, a commit waits for no disk and a reader blocks no writer.
            database.execute("PRAGMA synchronous = NORMAL")
            if found < FORMAT:
                database.executescript(upgrade_from(found) if to_write else stand_ins_from(found))
            yield Catalog(database)
    except sqlite3.DatabaseError as error:
        raise CommandError(f"cannot use {path}: {error}") from None


def _close(database: sqlite3.Connection) -> None:
    with suppress(sqlite3.OperationalError):  # On a full disk, the last commit stands.
        database.commit()
    database.close()


class Catalog:
    """Writes are visible at once to this process, and to others after commit()."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database

    def commit(self) -> None:
        self.database.commit()

    def copy_to(self, path: str) -> None:
        self.commit()
        with closing(sqlite3.connect(path)) as copy:
            self.database.backup(copy)

    def take_tables_from(self, other: "Catalog", tables: Iterable[str]) -> None:
        for table in tables:
            rows = other.database.execute(f"SELECT * FROM {table}")
            self.database.execute(f"DELETE FROM {table}")
            marks = ",".join("?" * len(rows.description))
            self.database.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)
        self.commit()

    # Saved files

    def file(self, key: str) -> SavedFile | None:
        row = self.database.execute("SELECT * FROM files WHERE key = ?", (key,)).fetchone()
        return SavedFile(*row) if row else None

    def unvisited_files(self) -> list[SavedFile]:
        query = "SELECT * FROM files WHERE key NOT IN (SELECT key FROM visits)"
        return list(map(SavedFile._make, self.database.execute(query)))

    def files(self) -> Iterator[SavedFile]:
        return map(SavedFile._make, self.database.execute("SELECT * FROM files"))

    def total_files(self) -> int:
        return int(self.database.execute("SELECT count(*) FROM files").fetchone()[0])

    def files_saved_in_this_run(self) -> Iterator[SavedFile]:
        """By key, since neighbours share most of their links."""
        query = "SELECT files.* FROM files JOIN visits USING (key) WHERE outcome IN (?,?,?)"
        return map(SavedFile._make, self.database.execute(f"{query} ORDER BY files.key", SAVED))

    def files_at(self, path: str) -> Iterator[SavedFile]:
        # As bytes, since the name of a file that another crawler saved need not be UTF-8.
        query = "SELECT * FROM files WHERE path = CAST(? AS TEXT)"
        return map(SavedFile._make, self.database.execute(query, (os.fsencode(path),)))

    def put_file(self, file: SavedFile) -> None:
        self.database.execute("REPLACE INTO files VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?)", file)

    def forget_file(self, key: str) -> None:
        self.database.execute("DELETE FROM files WHERE key = ?", (key,))

    def files_not_saved_in_this_run(self) -> list[SavedFile]:
        query = (
            "SELECT * FROM files WHERE key NOT IN (SELECT key FROM visits WHERE outcome IN (?,?,?))"
        )
        return list(map(SavedFile._make, self.database.execute(query, SAVED)))

    def gone_files(self) -> list[SavedFile]:
        """Those that answered 404 or 410 in this run."""
        query = "SELECT files.* FROM files JOIN visits USING (key) WHERE status IN (404, 410)"
        return list(map(SavedFile._make, self.database.execute(query)))

    def saved_totals(self) -> Totals:
        row = self.database.execute(
            "SELECT count(*), ifnull(sum(size), 0), count(*) - count(DISTINCT digest), "
            "ifnull(sum(noindex), 0) FROM files JOIN visits USING (key) "
            "WHERE outcome IN (?,?,?)",
            SAVED,
        ).fetchone()
        return Totals(*row)

    # The latest run

    def visit(self, key: str) -> VisitRecord | None:
        row = self.database.execute("SELECT * FROM visits WHERE key = ?", (key,)).fetchone()
        return VisitRecord(*row) if row else None

    def visits(self, outcomes: Iterable[Outcome]) -> Iterator[VisitRecord]:
        wanted = tuple(outcomes)
        query = (
            f"SELECT * FROM visits WHERE outcome IN ({','.join('?' * len(wanted))}) ORDER BY key"
        )
        return map(VisitRecord._make, self.database.execute(query, wanted))

    def answered_urls(self) -> list[str]:
        """Those that were saved or are gone, level by level."""
        query = "SELECT url FROM visits WHERE outcome IN (?,?,?) OR outcome = ? AND status IN (?,?)"
        rows = self.database.execute(f"{query} ORDER BY depth", (*SAVED, Outcome.BROKEN, *GONE))
        return [url for (url,) in rows]

    def put_visit(self, visit: VisitRecord) -> None:
        self.database.execute("REPLACE INTO visits VALUES (?,?,?,?,?,?,?,?,?,?,?)", visit)

    def outcome_counts(self) -> dict[str, int]:
        return dict(self.database.execute("SELECT outcome, count(*) FROM visits GROUP BY outcome"))

    def recent_hosts(self) -> list[str]:
        query = (
            "SELECT host FROM visits WHERE status GROUP BY host ORDER BY max(rowid) DESC LIMIT 5"
        )
        return [host for (host,) in self.database.execute(query)]

    def hosts(self) -> list[str]:
        return [host for (host,) in self.database.execute("SELECT DISTINCT host FROM visits")]

    def pending_urls(self) -> list[str]:
        return [url for (url,) in self.database.execute("SELECT url FROM pending")]

    def put_pending(self, rows: Iterable[tuple[str, str, int, str, float]]) -> None:
        with suppress(sqlite3.OperationalError):  # On a full disk, there is worse to report.
            self.database.execute("DELETE FROM pending")
            self.database.executemany("INSERT INTO pending VALUES (?,?,?,?,?)", rows)

    def run(self) -> CrawlRun | None:
        row = self.database.execute("SELECT * FROM run").fetchone()
        return CrawlRun(*row) if row else None

    def begin_run(self, run: CrawlRun, resume: bool) -> None:
        self.database.execute("DELETE FROM visits WHERE NOT (? AND final)", (resume,))
        self.database.execute("DELETE FROM pending")
        self.database.execute("DELETE FROM run")
        self.database.execute("INSERT INTO run VALUES (?,?,?)", run)
        self.database.commit()

    def set_state(self, state: State) -> None:
        self.database.execute("UPDATE run SET state = ?", (state,))
        self.database.commit()
