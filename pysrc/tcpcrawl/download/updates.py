"""The GET of an update: a conditional one, which can go out before the page's link is found again.

The catalog lists what the last crawl reached, so an update need not wait for one level after
another. Only the timing changes: a reply counts once the walk comes to its URL.
"""

from collections.abc import Iterable
from typing import NamedTuple

from tcpcrawl.crawl.tasks import Future, advance, started
from tcpcrawl.crawl.web import Web
from tcpcrawl.download.copies import Copies
from tcpcrawl.http.messages import Page, Request
from tcpcrawl.http.window import FIRST_REQUESTS
from tcpcrawl.store.catalog import SavedFile
from tcpcrawl.urls import Url

_MOST_AHEAD = 2000  # So at most this many requests are in vain.
_AT_A_TIME = 16  # Pages that are prepared between two looks at the network.


class _Early(NamedTuple):
    request: Request
    copy: Future[Page] | None  # With its rows.
    page: Future[Page | None]  # None if it was not asked after all.


class Updates:
    def __init__(self, web: Web, copies: Copies) -> None:
        self._web = web
        self._copies = copies
        self._early: dict[str, _Early] = {}
        self._asked: set[str] | None = None  # Kept only while more is to be asked ahead.
        self._room: Future[None] = Future()
        self._held: dict[str, Future[bool]] = {}  # Until the start page has been answered.
        self._site_is_there: bool | None = None
        self._cookies_sent: dict[str, int] = {}  # For early replies other than 304.

    async def get(self, request: Request, referrer: Url | None) -> Page:
        """After a 304, our copy is the page."""
        if page := await self._early_page(request):
            return page
        intact = self._copies.intact(request.url.key)
        reply = await self._ask(request, intact, referrer)
        if not (intact and conditions_for(intact) and reply.status == 304):
            return reply
        return _with_news(await self._web.extract(self._copies.as_page(intact, request)), reply)

    def ask_ahead(self, requests: Iterable[Request]) -> None:
        """The copies are read at once. Most requests wait for on_start_page()."""
        self._asked = set()
        advance(self._run_ahead(requests, self._asked))

    def on_start_page(self, page: Page) -> None:
        if self._site_is_there is None and not page.location:
            self._site_is_there = page.is_ok
            advance(self._release(page.is_ok))

    async def _release(self, site_is_there: bool) -> None:
        """A few at a time: while replies wait to be read, the server is taken to be slow."""
        for number, key in enumerate(list(self._held)):
            if number % _AT_A_TIME == 0:
                await self._web.scheduler.sleep(0)
            if may_go := self._held.pop(key, None):
                may_go.set(site_is_there)

    async def _early_page(self, request: Request) -> Page | None:
        key = request.url.key
        if self._asked is not None:
            self._asked.add(key)
        if not (early := self._early.pop(key, None)):
            return None
        self._room.set(None)
        if may_go := self._held.pop(key, None):  # The start page itself leads here.
            may_go.set(False)
        if early.copy:
            await early.copy  # Its file must not be replaced while awk reads it.
        page = await early.page if early.request == request else None
        # A page on the way here may have set a cookie that this one depends on.
        return page if self._cookies_sent.pop(key, None) in (None, self._cookies_for(key)) else None

    async def _run_ahead(self, requests: Iterable[Request], asked: set[str]) -> None:
        for number, request in enumerate(requests, 1):
            if request.url.key not in asked:
                # The first few go with the start page, so that the server is timed by then.
                self._start_early(request, is_held=number > FIRST_REQUESTS)
            if number % _AT_A_TIME == 0:
                await self._web.scheduler.sleep(0.001)
            while len(self._early) >= _MOST_AHEAD:
                self._room = Future()
                await self._room
        self._asked = None

    def _start_early(self, request: Request, is_held: bool) -> None:
        intact = self._copies.intact(request.url.key)
        if intact and not conditions_for(intact):  # It would be a whole download, perhaps in vain.
            return
        copy = intact and started(self._web.extract(self._copies.as_page(intact, request)))
        page = started(self._get_early(request._replace(is_early=True), intact, copy, is_held))
        self._early[request.url.key] = _Early(request, copy, page)

    async def _get_early(
        self, request: Request, intact: SavedFile | None, copy: Future[Page] | None, is_held: bool
    ) -> Page | None:
        url, web = request.url, self._web
        if is_held and not await self._may_go(url.key):
            return None
        if url.origin != web.scope.start.origin or web.scheduler.hosts[url.host].has_delay:
            return None
        cookies, start = self._cookies_for(url.key), web.scope.start
        reply = await self._ask(request, intact, None if url == start else start)
        if copy and reply.status == 304:
            return _with_news(await copy, reply)
        self._cookies_sent[url.key] = cookies
        return reply

    async def _may_go(self, key: str) -> bool:
        if self._site_is_there is None:
            return await self._held.setdefault(key, Future())
        return self._site_is_there

    def _cookies_for(self, key: str) -> int:
        """How many other pages have set a new cookie so far."""
        givers = self._web.cookies.givers
        return len(givers) - (key in givers)

    async def _ask(self, request: Request, intact: SavedFile | None, referrer: Url | None) -> Page:
        conditional = request._replace(headers=conditions_for(intact)) if intact else request
        return await self._web.fetch(conditional, referrer)


def _with_news(copy: Page, reply: Page) -> Page:
    """A 304 may bring another X-Robots-Tag."""
    marks = reply.headers.get("x-robots-tag")
    return copy if marks is None else copy._replace(headers={**copy.headers, "x-robots-tag": marks})


def conditions_for(saved: SavedFile) -> str:
    """The header lines that let a server answer 304."""
    lines = ""
    if saved.etag:
        # Apache adds "-gzip" to the tag of a compressed page, and then fails to recognise it.
        tags = dict.fromkeys([saved.etag, saved.etag.replace('-gzip"', '"')])
        lines += f"If-None-Match: {', '.join(tags)}\r\n"
    # Dates count in seconds: a page fetched in the second it was written may have changed since.
    if saved.last_modified and saved.last_modified != saved.date:
        lines += f"If-Modified-Since: {saved.last_modified}\r\n"
    return lines
