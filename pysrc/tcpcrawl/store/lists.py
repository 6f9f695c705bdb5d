"""The catalog as lists for people."""

from collections.abc import Iterator

from tcpcrawl.store.catalog import Catalog

# Start pages and files go before all links, with a score that no list can show.
_SCORE = "nullif(score, 1e999) AS score"
QUERIES = {
    "done": """
        SELECT id, visits.url, visits.depth, outcome, nullif(status, 0) AS status,
            'data/' || path AS path, coalesce(nullif(location, ''), nullif(reason, '')) AS note
        FROM visits LEFT JOIN numbers USING (key) LEFT JOIN files USING (key)
        ORDER BY id IS NULL, id, visits.depth, visits.url""",
    "pending": f"""
        SELECT url, depth, {_SCORE}, nullif(referrer, '') AS referrer FROM pending
        WHERE key NOT IN (SELECT key FROM visits) ORDER BY rowid""",
    "found": f"""
        SELECT id, url, {_SCORE}, keywords, path FROM finds
        WHERE path LIKE 'found/%' ORDER BY id""",
    "files": "SELECT id, url, size, path FROM finds WHERE path LIKE 'files/%' ORDER BY id",
}


def rows_of(catalog: Catalog, name: str) -> Iterator[tuple[object, ...]]:
    """The first row names the columns."""
    cursor = catalog.database.execute(QUERIES[name])
    yield tuple(column[0] for column in cursor.description)
    yield from cursor
