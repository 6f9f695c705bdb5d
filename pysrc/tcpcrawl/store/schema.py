"""The tables of crawl.db. Each format is the one before it, and one more step."""

_STEPS = (
    """
CREATE TABLE IF NOT EXISTS files (  -- One row for each saved page, kept from run to run.
    key TEXT PRIMARY KEY, url TEXT, path TEXT, size INTEGER, digest TEXT,
    content_type TEXT, etag TEXT, last_modified TEXT, date TEXT, robots_tag TEXT,
    start TEXT, depth INTEGER, noindex INTEGER, gone INTEGER
);
CREATE TABLE IF NOT EXISTS visits (  -- One row for each URL of the latest run.
    key TEXT PRIMARY KEY, url TEXT, host TEXT, depth INTEGER, referrer TEXT,
    outcome TEXT, status INTEGER, reason TEXT, location TEXT, target_key TEXT, final INTEGER
);
CREATE TABLE IF NOT EXISTS run (settings TEXT, state TEXT, scratch TEXT);  -- One row.
""",
    """
CREATE TABLE IF NOT EXISTS pending (  -- What the latest run has yet to visit, next first.
    key TEXT, url TEXT, depth INTEGER, referrer TEXT, score REAL
);
CREATE TABLE IF NOT EXISTS numbers (id INTEGER PRIMARY KEY, key TEXT UNIQUE);  -- Given by focus.
CREATE TABLE IF NOT EXISTS finds (  -- One row for each file in found/ and files/.
    path TEXT PRIMARY KEY, id INTEGER, url TEXT, size INTEGER, score REAL, keywords TEXT
);
CREATE TABLE IF NOT EXISTS published (  -- One row for each file that a mirror wrote in its folder.
    path TEXT PRIMARY KEY, key TEXT, wanted TEXT, digest TEXT, earlier_digest TEXT
);
CREATE TABLE IF NOT EXISTS aliases (key TEXT PRIMARY KEY, target_key TEXT);  -- Its redirects.
CREATE TABLE IF NOT EXISTS mirrored (folder TEXT);  -- One row: which folder of which host it is.
""",
)
FORMAT = len(_STEPS)


def upgrade_from(found: int) -> str:
    """All in one transaction, which does no harm if another process has just run it too."""
    steps = "".join(_STEPS[found:])
    upgrade = f"BEGIN IMMEDIATE; {steps} PRAGMA user_version = {FORMAT}; COMMIT;"
    return f"PRAGMA journal_mode = WAL; {upgrade}"


def stand_ins_from(found: int) -> str:
    """For a reader: the tables that an older catalog lacks, empty and in memory."""
    steps = "".join(_STEPS[found:]).replace("CREATE TABLE", "CREATE TEMP TABLE")
    return f"PRAGMA temp_store = MEMORY; {steps}"
