"""The plain data that passes between the crawl loop and a Fetcher."""

import re
from collections.abc import Mapping
from typing import NamedTuple, Protocol

from tcpcrawl.engines.rows import Rows
from tcpcrawl.failures import Failure
from tcpcrawl.stages.decode import charset_in, type_in
from tcpcrawl.urls import Url

HTML_TYPES = ("text/html", "application/xhtml+xml")
DOCUMENT_TYPES = (*HTML_TYPES, "text/css")  # Those that hold links.
ANY_TYPE = ("",)
BUSY = (429, 503)  # The statuses that ask us to slow down.
_YEAR_10000 = 253_402_300_800  # Later times overflow os.utime() or datetime.


class Request(NamedTuple):
    url: Url
    method: str = "GET"
    headers: str = ""  # Lines for validators, cookies and the like, each ended by CR LF.
    keep: tuple[str, ...] = ()  # The body is kept if the status is 200 and its type starts so.
    rows: tuple[str, ...] = ()  # What the `links` stage extracts, if the body is HTML.
    max_size: int = 0  # Of the body, once decompressed.
    alone: bool = False  # Send it on a new connection, so that no other request can spoil it.
    any_status: bool = False  # Keep the body of an error or a redirect too.
    is_early: bool = False  # Nothing waits for it yet, so other requests go first.


class Body(NamedTuple):
    """A handle: the bytes are in a file."""

    path: str
    size: int
    digest: str
    ascii_markup: bool = False  # True if that is known without reading the file again.
    start: int = 0  # In a file that holds many, as that of a PageCache does.

    def read(self, most: int | None = None) -> bytes:
        with open(self.path, "rb") as file:
            file.seek(self.start)
            return file.read(self.size if most is None else min(self.size, most))


class Page(NamedTuple):
    request: Request
    status: int = 0
    headers: Mapping[str, str] = {}  # By lower-case name; repeats are joined by line feeds.
    body: Body | None = None
    rows: Rows = Rows()
    failure: Failure | None = None
    head: str = ""  # As HTTP/1.1 words it, with one character for each byte.

    def header(self, name: str) -> str:
        """The first one of that name, or ""."""
        return self.headers.get(name, "").partition("\n")[0]

    @property
    def media_type(self) -> str:
        return media_type(self.headers, self.request.url)

    @property
    def charset(self) -> str | None:
        return charset_in(self.headers.get("content-type", ""))

    @property
    def is_ok(self) -> bool:
        return self.status == 200 and not self.failure

    @property
    def location(self) -> str | None:
        """Where a redirect points. Servers send bytes there; a browser escapes them as they are."""
        if self.status not in (301, 302, 303, 307, 308) or not self.header("location"):
            return None
        return re.sub("[\x80-\xff]", lambda byte: f"%{ord(byte[0]):02X}", self.header("location"))

    @property
    def problem(self) -> str:
        return self.failure.reason if self.failure else f"status {self.status}"


def media_type(headers: Mapping[str, str], url: Url) -> str:
    given = type_in(headers.get("content-type", ""))
    return given or ("text/html" if url.path.lower().endswith(("/", ".html", ".htm")) else "")


def timestamp_of(date: str) -> float | None:
    from email.utils import mktime_tz, parsedate_tz

    try:
        fields = parsedate_tz(date)
        seconds = mktime_tz(fields) if fields else None
    except (ValueError, OverflowError):
        return None
    return seconds if seconds is not None and abs(seconds) < _YEAR_10000 else None


class Fetcher(Protocol):
    """Carries out requests. It keeps no queue and never retries: that is the crawl loop's job."""

    def has_room(self, request: Request) -> bool:
        """Whether a request would go out at once."""

    def awaits_replies(self) -> bool:
        """False once all that is left to do is to extract rows."""

    def submit(self, ticket: int, request: Request) -> None: ...

    def warm_up(self, url: Url) -> None:
        """A hint: many requests to this URL's origin are about to follow."""

    def extract(self, ticket: int, page: Page) -> None:
        """Fill in the rows of a page that is already on disk."""

    def poll(self, timeout: float) -> list[tuple[int, Page]]:
        """Wait at most this long, and return the pages that are ready, each with its ticket."""
