"""What a user can decide about a crawl. Plain data with no secrets, so the catalog can keep it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple


class Settings(NamedTuple):
    start: str
    depth: int | None  # None for no limit.
    order: str = "fifo"
    links: str = "lab"  # Or "all"; "browser" is "all" without the lab's own two rules.
    redirects: bool = True
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    max_pages: int | None = None
    sitemap: bool = False
    obey_robots: bool = True
    delay: Sequence[float] = (0, 0)  # Least and most seconds between requests to a host.
    window: Sequence[int] | None = None  # First and last minute of the day.
    connections: int = 6
    timeout: float = 20
    max_size: int = 100_000_000
    contact: str | None = None
    ca_file: str | None = None
    verify: bool = True
    prune: bool = False
    has_secrets: bool = False
    more_starts: Sequence[str] = ()
    reach: str = "folder"  # How far from a start page a request may go; or "host", or "web".
    requisites: bool = False  # What a page needs in order to be shown may be anywhere.
    command: str = "crawler"  # Whose crawl it is, and what only that command has a use for.
    aims: Mapping[str, Any] = {}


class Secrets(NamedTuple):
    """Sent to the start URL's origin alone, and never stored or shown."""

    headers: Sequence[tuple[str, str]] = ()
    login: tuple[str, str] | None = None
