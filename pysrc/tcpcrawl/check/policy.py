"""What `check` asks for at each URL, and which pages it walks."""

from collections.abc import Callable

from tcpcrawl.crawl.frontier import Visit
from tcpcrawl.crawl.policy import Links, Log, Policy, record_of
from tcpcrawl.crawl.soft_404 import Soft404
from tcpcrawl.crawl.tasks import Future, started
from tcpcrawl.crawl.web import Web
from tcpcrawl.failures import Cause, Failure
from tcpcrawl.http.messages import DOCUMENT_TYPES, HTML_TYPES, Page, Request
from tcpcrawl.page.cache import PageCache
from tcpcrawl.page.links import ROWS, PageLinks
from tcpcrawl.stages.filetypes import kind_of
from tcpcrawl.store.catalog import Outcome, VisitRecord
from tcpcrawl.urls import Url

PAST_MAX_PAGES = "past --max-pages"
PAST_DEPTH = "at the limit of --depth"

_ROWS = (*ROWS["browser"], "a.name", "*.id")
_FIRST_BYTE = "Range: bytes=0-0\r\n"  # As cheap as a HEAD, and yet a GET.
_DISLIKES_RANGES = (400, 416, 501)


class CheckLinks(Policy):
    def __init__(self, web: Web, cache: PageCache, served_url: Callable[[Url], Url] | None) -> None:
        """`served_url` says where a folder's files are to be had."""
        self._settings = web.settings
        self._web = web
        self._served_url = served_url
        self._soft_404 = Soft404()
        self._probe: Future[None] | None = None
        self.scope = web.scope
        self.cache = cache
        self.records: dict[str, VisitRecord] = {}
        self.log = Log(lambda record: self.records.__setitem__(record.key, record))
        self.soft_404s: set[str] = set()
        self.walked: dict[str, bool] = {}  # Whether each is a page, as against a stylesheet.
        self.unwalked: dict[str, str] = {}  # Why.
        self._total_pages = 0

    def is_on_site(self, url: Url) -> bool:
        scope = self.scope
        return scope.holds(url) if self._served_url else url.host in scope.hosts

    async def fetch(self, visit: Visit) -> Page:
        url = visit.url
        if url.key in self.cache and not visit.is_repeat:  # Reached again, by a shorter path.
            return self.cache[url.key]
        page = await self._ask(visit)
        if not page.failure and await self._is_soft_404(visit, page):
            self.soft_404s.add(url.key)
        if page.is_ok:
            self.log.add(record_of(visit, Outcome.NEW, page))
        if page.body or self._settings.order == "lifo":
            self.cache.put(url.key, page)
        return page

    def links_of(self, visit: Visit, page: Page) -> Links:
        key, is_page = visit.url.key, page.media_type in HTML_TYPES
        if not page.body or key in self.soft_404s or self._settings.depth == 0:
            return Links()
        if is_page and key not in self.walked:
            if reason := self._reason_to_leave(visit):
                self.unwalked[key] = reason
                return Links()
            self.unwalked.pop(key, None)
            self._total_pages += 1
        self.walked[key] = is_page
        return Links(link for link in PageLinks(page, self.scope.rules) if type(link.target) is Url)

    def _reason_to_leave(self, visit: Visit) -> str | None:
        if not self.scope.holds(visit.url):
            return "outside the start page's folder"
        if self._settings.depth is not None and visit.depth >= self._settings.depth:
            return PAST_DEPTH
        return PAST_MAX_PAGES if self._total_pages == self._settings.max_pages else None

    async def _ask(self, visit: Visit) -> Page:
        url, web = visit.url, self._web
        if not self.is_on_site(url):
            is_public = self._settings.reach == "web" and url.host != "127.0.0.1"
            if self._served_url and url.host in self.scope.hosts and not is_public:
                return Page(Request(url), failure=Failure(Cause.OUTSIDE, "outside --base-url"))
            return await web.fetch(Request(url), visit.referrer)

        request = Request(url, "GET", "", DOCUMENT_TYPES, _ROWS, self._settings.max_size)
        if self._served_url:
            page = await web.fetch(request._replace(url=self._served_url(url)))
            return page._replace(request=request)
        if self._probe is None and self._settings.depth != 0:
            self._probe = started(self._soft_404.ask(url, web, request.max_size))
        if kind_of(url.path) == "binary":
            page = await web.fetch(request._replace(headers=_FIRST_BYTE), visit.referrer)
            if page.status == 206 and page.media_type not in DOCUMENT_TYPES:
                return page._replace(status=200)
            if page.status not in (206, *_DISLIKES_RANGES):
                return page
        return await web.fetch(request, visit.referrer)

    async def _is_soft_404(self, visit: Visit, page: Page) -> bool:
        """Some sites answer a missing page with their home page, which is itself no error."""
        is_home = visit.url.path.removesuffix("index.html") in ("/", self.scope.start.path)
        if not self._probe or visit.is_start or is_home or not self.is_on_site(visit.url):
            return False
        await self._probe
        return self._soft_404.is_given_by(page)
