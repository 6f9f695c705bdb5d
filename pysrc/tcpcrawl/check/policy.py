"""What `check` asks for at each URL, and which pages it walks."""

from collections.abc import Callable

from tcpcrawl.check.apology import Apology
from tcpcrawl.crawl.frontier import Visit
from tcpcrawl.crawl.links import LINK_ROWS, links_of
from tcpcrawl.crawl.loop import Crawl
from tcpcrawl.crawl.policy import Policy, Web, record_of
from tcpcrawl.crawl.settings import Settings
from tcpcrawl.crawl.shelf import Shelf, without_secrets
from tcpcrawl.crawl.tasks import Future, started
from tcpcrawl.failures import Cause, Failure
from tcpcrawl.http.messages import DOCUMENT_TYPES, HTML_TYPES, Page, Request
from tcpcrawl.stages.filetypes import kind_of
from tcpcrawl.store.catalog import Outcome, VisitRecord
from tcpcrawl.urls import Url

PAST_MAX_PAGES = "past --max-pages"
PAST_DEPTH = "at the limit of --depth"

_ROWS = (*LINK_ROWS["browser"], "form.action", "form.method", "a.name", "*.id")
_FIRST_BYTE = "Range: bytes=0-0\r\n"  # As cheap as a HEAD, and yet a GET.
_DISLIKES_RANGES = (400, 416, 501)


class CheckLinks(Policy):
    def __init__(
        self,
        settings: Settings,
        crawl: Crawl,
        shelf: Shelf[Page],
        served_url: Callable[[Url], Url] | None,
    ) -> None:
        """`served_url` says where a folder's files are to be had."""
        self._settings = settings
        self._crawl = crawl
        self._served_url = served_url
        self._apology = Apology()
        self._probe: Future[None] | None = None
        self.shelf = shelf
        self.records: dict[str, VisitRecord] = {}
        self.failures: dict[str, Failure] = {}
        self.apologies: set[str] = set()
        self.walked: dict[str, bool] = {}  # Whether each is a page, as against a stylesheet.
        self.unwalked: dict[str, str] = {}  # Why.
        self.lost_start: str | None = None
        self._total_pages = 0

    def is_on_site(self, url: Url) -> bool:
        scope = self._crawl.scope
        return scope.holds(url) if self._served_url else url.host in scope.hosts

    def identified(self, url: Url) -> Url:
        """A link over http may have moved or be dead, where the same over https is fine."""
        return Url(url.scheme, url.host, url.target, f"{url.key} {url.scheme}")

    def record(self, record: VisitRecord) -> None:
        self.records[record.key] = record

    def on_lost_start(self, problem: str) -> None:
        self.lost_start = problem

    async def visit(self, visit: Visit, web: Web) -> Page:
        url = visit.url
        if url.key in self.shelf and not visit.is_repeat:  # Reached again, by a shorter path.
            return self.shelf[url.key]
        page = await self._ask(visit, web)
        if page.failure:
            self.failures[url.key] = page.failure
        elif await self._is_apology(visit, page):
            self.apologies.add(url.key)
        if page.is_ok:
            self.record(record_of(visit, Outcome.NEW, page))
        if page.body or self._settings.order == "lifo":
            self.shelf.put(url.key, without_secrets(page), page.rows)
        return page

    def follow(self, visit: Visit, page: Page) -> list[Visit]:
        key, is_page = visit.url.key, page.media_type in HTML_TYPES
        if not page.body or key in self.apologies or self._settings.depth == 0:
            return []
        if is_page and key not in self.walked:
            if reason := self._reason_to_leave(visit):
                self.unwalked[key] = reason
                return []
            self.unwalked.pop(key, None)
            self._total_pages += 1
        self.walked[key] = is_page
        found = links_of(page, "browser").items()
        links = {raw: self.identified(link) for raw, link in found if type(link) is Url}
        return self._crawl.admission.admit(links, visit.url, visit)

    def _reason_to_leave(self, visit: Visit) -> str | None:
        if not self._crawl.scope.holds(visit.url):
            return "outside the start page's folder"
        if self._settings.depth is not None and visit.depth >= self._settings.depth:
            return PAST_DEPTH
        return PAST_MAX_PAGES if self._total_pages == self._settings.max_pages else None

    async def _ask(self, visit: Visit, web: Web) -> Page:
        url = visit.url
        if not self.is_on_site(url):
            is_public = self._settings.reach == "web" and url.host != "127.0.0.1"
            if self._served_url and url.host in self._crawl.scope.hosts and not is_public:
                return Page(Request(url), failure=Failure(Cause.EXCLUDED, "outside --base-url"))
            return await web.fetch(Request(url), visit.referrer)

        request = Request(url, "GET", "", DOCUMENT_TYPES, _ROWS, self._settings.max_size)
        if self._served_url:
            page = await web.fetch(request._replace(url=self._served_url(url)))
            return page._replace(request=request)
        if self._probe is None and self._settings.depth != 0:
            self._probe = started(self._apology.ask(url, web, request.max_size))
        if kind_of(url.path) == "binary":
            page = await web.fetch(request._replace(headers=_FIRST_BYTE), visit.referrer)
            if page.status == 206 and page.media_type not in DOCUMENT_TYPES:
                return page._replace(status=200)
            if page.status not in (206, *_DISLIKES_RANGES):
                return page
        return await web.fetch(request, visit.referrer)

    async def _is_apology(self, visit: Visit, page: Page) -> bool:
        """Some sites apologise with their home page, which is itself no error."""
        is_home = visit.url.path.removesuffix("index.html") in ("/", self._crawl.scope.start.path)
        if not self._probe or visit.is_start or is_home or not self.is_on_site(visit.url):
            return False
        await self._probe
        return self._apology.is_given_by(page)
