"""What `check` asks for at each URL, and which pages it walks."""

from tcpcrawl import urls
from tcpcrawl.check.folder import Folder
from tcpcrawl.crawl.frontier import Visit
from tcpcrawl.crawl.policy import Links, Log, Policy, record_of
from tcpcrawl.crawl.soft_404 import Soft404
from tcpcrawl.crawl.web import Web
from tcpcrawl.failures import Cause, Failure
from tcpcrawl.http.messages import HTML_TYPES, Page, Request
from tcpcrawl.page.cache import PageCache
from tcpcrawl.page.links import ANCHOR_ROWS, Kind, rows_for
from tcpcrawl.page.source import types_with_links
from tcpcrawl.stages.filetypes import kind_of
from tcpcrawl.store.catalog import Outcome, VisitRecord
from tcpcrawl.urls import Url

PAST_MAX_PAGES = "past --max-pages"
PAST_DEPTH = "at the limit of --depth"

_FIRST_BYTE = "Range: bytes=0-0\r\n"  # As cheap as a HEAD, and yet a GET.
_DISLIKES_RANGES = (400, 416, 501)


class CheckLinks(Policy):
    def __init__(
        self, web: Web, cache: PageCache, folder: Folder | None, outside_fragments: bool
    ) -> None:
        self._settings = web.settings
        self._web = web
        self._folder = folder
        self._outside_fragments = outside_fragments
        self._start_folders: tuple[str, ...] = ()  # The scope knows only one.
        self._rows = (*rows_for("browser", web.has_login), *ANCHOR_ROWS)
        self._soft_404 = None if folder or web.settings.depth == 0 else Soft404(web)
        self._also_here: list[tuple[Url, str]] = []
        self.scope = web.scope
        self.cache = cache
        self.records: dict[str, VisitRecord] = {}
        self.log = Log(self._keep)
        self.soft_404s: set[str] = set()
        self.walked: dict[str, bool] = {}  # Whether each is a page, as against a stylesheet.
        self.unwalked: dict[str, str] = {}  # Why.
        self._total_pages = 0

    def _keep(self, record: VisitRecord) -> None:
        """Without its referrer, as the survey finds them all."""
        self.records[record.key] = record._replace(referrer="")

    def is_on_site(self, url: Url) -> bool:
        scope = self.scope
        return scope.holds(url) if self._folder else url.host in scope.hosts

    async def fetch(self, visit: Visit) -> Page:
        url = visit.url
        if url.key in self.cache and not visit.is_repeat:  # Reached again, by a shorter path.
            return self.cache[url.key]
        page = await self._ask(visit)
        if not page.failure and await self._is_soft_404(visit, page):
            self.soft_404s.add(url.key)
        if page.is_ok and visit.is_start and self._settings.more_starts and self.is_on_site(url):
            self._start_folders += (url.key.partition("?")[0].rpartition("/")[0] + "/",)
        if page.is_ok:
            self.log.add(record_of(visit, Outcome.NEW, page))
        if not self._folder:
            page = self.cache.take_body(page)
        if page.body or self._settings.order == "lifo":
            self.cache.put(url.key, page)
        return page

    def links_of(self, visit: Visit, page: Page) -> Links:
        key, is_page = visit.url.key, page.media_type in HTML_TYPES
        if not page.body or key in self.soft_404s or self._settings.depth == 0:
            return Links()
        if not self.is_on_site(visit.url):  # It was read for its fragments alone.
            return Links()
        if is_page and key not in self.walked:
            if reason := self._reason_to_leave(visit):
                self.unwalked[key] = reason
                return Links()
            self.unwalked.pop(key, None)
            self._total_pages += 1
        self.walked[key] = is_page
        found = self.cache.read(page).without_fragments()
        return Links(link for link in found if type(link.target) is Url)

    def _reason_to_leave(self, visit: Visit) -> str | None:
        if not self.scope.holds(visit.url) and not visit.url.key.startswith(self._start_folders):
            return "outside the start page's folder"
        if self._folder and not self._folder.is_to_be_walked(visit.url):
            return "not among the files given"
        if self._settings.depth is not None and visit.depth >= self._settings.depth:
            return PAST_DEPTH
        return PAST_MAX_PAGES if self._total_pages == self._settings.max_pages else None

    async def _ask(self, visit: Visit) -> Page:
        url, web = visit.url, self._web
        if not self.is_on_site(url):
            is_public = self._settings.reach == "web" and url.host != "127.0.0.1"
            if self._folder and url.host in self.scope.hosts and not is_public:
                return Page(Request(url), failure=Failure(Cause.OUTSIDE, "outside --base-url"))
            whole = Request(url, "GET", "", HTML_TYPES, self._rows, self._settings.max_size)
            return await web.fetch(
                whole if self._outside_fragments else Request(url), visit.referrer
            )

        types = types_with_links(url)
        request = Request(url, "GET", "", types, self._rows, self._settings.max_size)
        if self._folder:
            page = self._folder.answer(request)
            return await web.extract(page) if page.body else page
        if self._soft_404 and not visit.is_start:
            self._soft_404.probe()  # Beside the first links, so that no page waits for it.
        if kind_of(url.path) == "binary" and not url.path.endswith(".svg"):
            page = await web.fetch(request._replace(headers=_FIRST_BYTE), visit.referrer)
            if page.status == 206 and page.media_type not in types:
                return page._replace(status=200)
            if page.status not in (206, *_DISLIKES_RANGES):
                return page
        return await web.fetch(request, visit.referrer)

    async def _is_soft_404(self, visit: Visit, page: Page) -> bool:
        if not self._soft_404 or visit.is_start or not self.is_on_site(visit.url):
            return False
        return await self._soft_404.is_given_by(page)

    async def try_here(self, public: Url) -> None:
        """Notes whether this site has the page that a link names on another host."""
        top, folders = self.scope.start.path.rpartition("/")[0], public.path.split("/")[1:]
        for cut in range(min(len(folders), 2)):  # The site may be published in a folder.
            path = "/".join(folders[cut:])
            url = urls.parse(
                f"{self.scope.start.origin}{top if cut or self._folder else ''}/{path}"
            )
            if not path or self.scope.filters_out(url) or self.scope.action_at(url, Kind.PAGE):
                continue
            request = Request(url, keep=HTML_TYPES, max_size=self._settings.max_size)
            page = self._folder.answer(request) if self._folder else await self._web.fetch(request)
            if page.is_ok and not (self._soft_404 and await self._soft_404.is_given_by(page)):
                self._also_here.append((public, "".join(f"/{name}" for name in folders[:cut])))
                return

    def public_site(self, tried: int) -> Url | None:
        """Where this site is published, if most of the links that were tried here say so."""
        if 2 * len(self._also_here) <= tried:
            return None
        url, folder = min(self._also_here)
        return urls.parse(f"{url.origin}{folder}/")
