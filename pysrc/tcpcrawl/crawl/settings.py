"""What a user can decide about a crawl. Plain data with no secrets, so the catalog can keep it."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tcpcrawl import urls
from tcpcrawl.page.resolve import UrlRules

_STORED_NAME = "aims"  # Of job_options, in the catalog.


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
    strip_params: Sequence[str] = ()
    follow: Sequence[str] = ()  # Patterns for links that are followed though they seem to act.
    cut_traps: bool = True
    public_url: str | None = None  # Where the site under the start URL will be published.
    command: str = "crawler"  # Whose crawl it is, and what only that command has a use for.
    job_options: Mapping[str, Any] = {}

    @property
    def url_rules(self) -> UrlRules:
        preview = None
        if self.public_url:
            public, start = urls.parse(self.public_url), urls.parse(self.start)
            same_path = start.path.startswith(public.path) and public.path
            preview = (
                public,
                urls.parse(start.origin + (same_path or start.path.rpartition("/")[0] + "/")),
            )
        is_check = self.command == "tcpcrawl check"
        return UrlRules(self.links != "browser", is_check, tuple(self.strip_params), preview)

    @property
    def allows_asking_ahead(self) -> bool:
        """Not where the order of requests is on show, or one in vain could cost something."""
        is_one_at_a_time = self.connections == 1 or any(self.delay)
        is_whole = self.order == "fifo" and self.max_pages is None
        is_archived = self.job_options.get("warc")  # It would get copies that turn out to be stale.
        return is_whole and not is_one_at_a_time and not is_archived

    def as_json(self) -> str:
        fields = self._asdict()
        fields[_STORED_NAME] = fields.pop("job_options")
        return json.dumps(fields)

    @classmethod
    def from_json(cls, text: str) -> "Settings":
        fields = json.loads(text)
        return cls(job_options=fields.pop(_STORED_NAME, {}), **fields)


class Secrets(NamedTuple):
    """Sent to the start URL's origin alone, and never stored or shown."""

    headers: Sequence[tuple[str, str]] = ()
    login: tuple[str, str] | None = None
    cookies: str = ""  # A file's, as curl and browsers export them.
