"""What ./crawler asks for at each URL, and what it does with the answer."""

from collections.abc import Callable

from tcpcrawl import urls
from tcpcrawl.crawl.frontier import Visit
from tcpcrawl.crawl.policy import Web, record_of
from tcpcrawl.crawl.robots import marks_of
from tcpcrawl.crawl.settings import Settings
from tcpcrawl.crawl.tasks import Future
from tcpcrawl.download.copies import Copies
from tcpcrawl.download.validators import conditions_for, shows_same_page
from tcpcrawl.errors import CommandError
from tcpcrawl.http.messages import Body, Failure, Page, Request, Trouble
from tcpcrawl.stages.filetypes import kind_of
from tcpcrawl.store.catalog import SAVED, Catalog, Outcome, SavedFile, VisitRecord
from tcpcrawl.urls import Url

TEXT_TYPES = (
    "text/",
    "application/xhtml+xml",
    "application/javascript",
    "application/x-javascript",
    "application/ecmascript",
)
GONE = (404, 410)


class SavePages:
    def __init__(
        self,
        settings: Settings,
        catalog: Catalog,
        copies: Copies,
        on_record: Callable[[VisitRecord], None],
    ) -> None:
        self._settings = settings
        self._catalog = catalog
        self._copies = copies
        self._on_record = on_record
        self._start = urls.parse(settings.start).key
        self._index_pages: dict[str, Future[None]] = {}
        self._head_gets_answers = True
        self._saved: set[str] = set()
        self._recorded = {record.key for record in catalog.visits(Outcome)}

    def has_room(self, under_way: int) -> bool:
        limit = self._settings.max_pages
        return limit is None or len(self._saved) + under_way < limit

    def record(self, record: VisitRecord) -> None:
        self._recorded.add(record.key)
        self._on_record(record)

    async def visit(self, visit: Visit, web: Web) -> Page:
        request = Request(
            visit.url, keep=TEXT_TYPES, rows=web.rows, max_size=self._settings.max_size
        )
        twin = _twin_of(visit.url)
        if twin:  # Of dir/ and dir/index.html, the one linked first goes first.
            answered = self._index_pages[visit.url.key] = Future()
            if twin.key in self._index_pages:
                await self._index_pages[twin.key]

        page = self._recall(visit, request)
        page = await (web.extract(page) if page else self._ask(visit, request, twin, web))

        if twin:
            answered.set(None)
        if visit.is_start and page.is_ok and not page.body:
            kind = page.media_type or "of no stated type"
            raise CommandError(f"nothing to save: {visit.url} is {kind}, not HTML or text")
        return page

    async def confirm(self, saved: SavedFile, web: Web) -> None:
        """Ask whether a page that nothing links to any more is gone. Only a GET can prove it."""
        url = urls.parse(saved.url)
        page = await web.fetch(Request(url, "HEAD"))
        if page.status in GONE:
            page = await web.fetch(Request(url))
        self._note_if_gone(page)
        record = record_of(Visit(url, saved.depth), Outcome.UNLINKED, page)
        self.record(record._replace(final=False))

    def _recall(self, visit: Visit, request: Request) -> Page | None:
        """The answer that this run, or the run that it resumes, has already had."""
        is_known = visit.url.key in self._recorded and not visit.is_repeat
        record = self._catalog.visit(visit.url.key) if is_known else None
        if not record or record.outcome == Outcome.SKIPPED:
            return None
        if record.outcome not in (*SAVED, Outcome.SAME):
            return _page_from(record, request)
        saved = self._copies.intact(record.target_key or record.key)
        if not saved:
            return None
        self._saved.add(saved.key)
        return self._copies.as_page(saved, request._replace(url=urls.parse(record.url)))

    async def _ask(self, visit: Visit, request: Request, twin: Url | None, web: Web) -> Page:
        url = visit.url
        earlier = self._copies.record_of(url.key)
        if not earlier:
            first = self._copies.record_of(twin.key) if twin and twin.key in self._saved else None
            if first or (self._head_gets_answers and kind_of(url.path) == "binary"):
                head = await web.fetch(Request(url, "HEAD"), visit.referrer)
                if first and shows_same_page(head, copy := self._copies.as_page(first, request)):
                    return self._note_same(visit, await web.extract(copy), first)
                if head.is_ok and not head.media_type.startswith(TEXT_TYPES):
                    return self._note_not_text(visit, head)
                if head.failure and head.failure.trouble is Trouble.CUT:
                    self._head_gets_answers = False

        intact = earlier and self._copies.intact(url.key)
        conditions = conditions_for(intact) if intact else ""
        page = await web.fetch(request._replace(headers=conditions), visit.referrer)
        if intact and conditions and page.status == 304:
            copy = self._copies.as_page(intact, request)
            marks = {name: page.headers[name] for name in ("x-robots-tag",) if name in page.headers}
            page = await web.extract(copy._replace(headers={**copy.headers, **marks}))

        if not page.is_ok:
            self._note_if_gone(page)
            return page
        if not page.body:
            return self._note_not_text(visit, page)
        if not earlier and twin and (other := self._copies.record_of(twin.key)):
            if other.key in self._saved:
                if other.digest == page.body.digest:
                    return self._note_same(visit, page, other)
            elif other.digest == page.body.digest or shows_same_page(
                await web.fetch(Request(twin, "HEAD")), page
            ):  # An earlier crawl saved this very page under its other URL.
                self._catalog.forget_file(other.key)
                earlier = other
        return self._keep(visit, page, page.body, earlier)

    def _keep(self, visit: Visit, page: Page, body: Body, earlier: SavedFile | None) -> Page:
        name, body = self._copies.place(page, body, earlier)
        saved = SavedFile(
            key=visit.url.key,
            url=str(visit.url),
            path=name,
            size=body.size,
            digest=body.digest,
            content_type=page.headers.get("content-type", ""),
            etag=page.header("etag"),
            last_modified=page.header("last-modified"),
            date=page.header("date"),
            robots_tag=page.headers.get("x-robots-tag", ""),
            start=self._start,
            depth=visit.depth,
            noindex=self._settings.obey_robots and "noindex" in marks_of(page),
            gone=False,
        )
        if saved != earlier:
            self._copies.put(saved)
        self._saved.add(visit.url.key)
        outcome = Outcome.NEW
        if earlier:
            outcome = Outcome.UNCHANGED if earlier.digest == body.digest else Outcome.CHANGED
        self.record(record_of(visit, outcome, page))
        return page._replace(body=body)

    def _note_same(self, visit: Visit, page: Page, first: SavedFile) -> Page:
        self.record(record_of(visit, Outcome.SAME, page)._replace(target_key=first.key))
        return page

    def _note_not_text(self, visit: Visit, page: Page) -> Page:
        self.record(record_of(visit, Outcome.NOT_TEXT, page)._replace(reason=page.media_type))
        return page

    def _note_if_gone(self, page: Page) -> None:
        if page.status in GONE and (saved := self._copies.record_of(page.request.url.key)):
            self._copies.put(saved._replace(gone=True))


def _twin_of(url: Url) -> Url | None:
    """dir/index.html for dir/, and the other way round."""
    if "?" in url.target or not url.key.endswith(("/", "/index.html")):
        return None
    return urls.resolve(str(url), "index.html" if url.key.endswith("/") else ".")


def _page_from(record: VisitRecord, request: Request) -> Page:
    """Enough of a reply without a body for the loop to come to the same end."""
    if record.outcome == Outcome.BROKEN and not record.final:
        return Page(request, record.status, failure=Failure(Trouble.REFUSED, record.reason))
    return Page(
        request, record.status, {"location": record.location, "content-type": record.reason}
    )
