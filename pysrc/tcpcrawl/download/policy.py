"""What ./crawler asks for at each URL, and what it does with the answer."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from tcpcrawl import urls
from tcpcrawl.crawl.frontier import Frontier, Visit
from tcpcrawl.crawl.policy import Links, Log, Policy, record_of
from tcpcrawl.crawl.robots_txt import META_ROWS, marks_of
from tcpcrawl.crawl.web import Web
from tcpcrawl.download.copies import Copies
from tcpcrawl.download.index_pages import IndexPages, other_url_of, shows_same_page
from tcpcrawl.download.updates import Updates
from tcpcrawl.failures import Cause
from tcpcrawl.http.messages import ANY_TYPE, Body, Page, Request
from tcpcrawl.page.links import Kind, forwards_of, lab_links, rows_for
from tcpcrawl.page.resolve import UrlRules
from tcpcrawl.stages.filetypes import kind_of
from tcpcrawl.store.catalog import GONE, SAVED, Catalog, Outcome, SavedFile, VisitRecord
from tcpcrawl.urls import Url

if TYPE_CHECKING:
    from tcpcrawl.page.document import Document

TEXT_TYPES = (
    "text/",
    "application/xhtml+xml",
    "application/javascript",
    "application/x-javascript",
    "application/ecmascript",
)
_FORWARDS = "The start page forwards by a refresh, which only --links all follows."


class SavePages(Policy):
    def __init__(
        self,
        web: Web,
        log: Log,
        catalog: Catalog,
        copies: Copies,
        types: tuple[str, ...] = TEXT_TYPES,
    ) -> None:
        self._web = web
        self._log = log
        self._settings = web.settings
        self._catalog = catalog
        self._copies = copies
        self._types = types
        self._reads_all = web.settings.links == "all"  # Also files that it does not save.
        self._rows = tuple(dict.fromkeys(META_ROWS + rows_for(web.settings.links, web.has_login)))
        self._start = urls.parse(web.settings.start).key
        self._head_may_help = types != ANY_TYPE
        self._saved: set[str] = set()
        self._index_pages = IndexPages(copies, self._saved)
        self._updates = Updates(web, copies)
        self._asked = {record.key for record in catalog.visits(Outcome)}
        self.unfollowed_pages = 0

    def expect(self, earlier: Iterable[str]) -> None:
        """These URLs are likely to be reached again, in about this order."""
        self._updates.ask_ahead(self._request_for(urls.parse(url)) for url in earlier)

    def end_walk(self) -> None:
        """Frees what only the walk needs, for a job that has a second pass."""
        self._saved.clear()
        self._asked.clear()
        self._copies.end_placing()

    def has_room(self, frontier: Frontier) -> bool:
        limit = self._settings.max_pages
        return limit is None or len(self._saved) + len(frontier.taken) < limit

    async def fetch(self, visit: Visit) -> Page:
        request = self._request_for(visit.url)
        other = other_url_of(visit.url)
        turn = other and await self._index_pages.take_turn(visit.url, other)
        page = self._recall(visit, request)
        page = await (self._web.extract(page) if page else self._ask(visit, request, other))
        self._asked.add(visit.url.key)
        if turn:
            self._index_pages.end_turn(visit.url, turn)
        if visit.is_start:
            self._updates.on_start_page(page)
        if visit.is_start and page.is_ok and not self._is_to_save(page):
            kind = page.media_type or "of no stated type"
            self._log.lost_starts.append(
                f"nothing to save: {visit.url} is {kind}, not HTML or text"
            )
        return page

    def links_of(self, visit: Visit, page: Page) -> Links:
        ban, is_narrated = self._ban_on(visit, page), self._web.narrator is not None
        if ban and not is_narrated:
            return Links()
        rules = self._web.scope.rules
        if self._settings.links != "lab":
            found = _document(page, rules, with_fragments=is_narrated)
            return Links((link for link in found if link.kind is not Kind.FORM), ban)
        links = list(lab_links(page, rules, with_fragments=is_narrated))
        if self._web.has_login:  # Then it matters which of them are marked as actions.
            kinds = _document(page, rules, with_fragments=is_narrated).kinds
            links = [link._replace(kind=kinds.get(link.raw, Kind.PAGE)) for link in links]
        if visit.is_start and set(forwards_of(page)) - {link.raw.split("#")[0] for link in links}:
            self._web.notices.append(_FORWARDS)
        return Links(links, ban)

    def _request_for(self, url: Url) -> Request:
        keep = self._types
        if self._reads_all:
            from tcpcrawl.page.source import types_with_links

            keep += types_with_links(url)
        return Request(url, keep=keep, rows=self._rows, max_size=self._settings.max_size)

    def _ban_on(self, visit: Visit, page: Page) -> str | None:
        if self._settings.depth is not None and visit.depth >= self._settings.depth:
            return f"this page is at depth {visit.depth}, the limit"
        if self._settings.obey_robots and "nofollow" in marks_of(page):
            self.unfollowed_pages += 1
            return "this page says nofollow"
        return None

    async def confirm(self, saved: SavedFile) -> None:
        """Ask whether a page that nothing links to any more is gone. Only a GET can prove it."""
        url = urls.parse(saved.url)
        if self._web.scope.action_at(url, Kind.PAGE):
            return
        page = await self._web.fetch(Request(url, "HEAD"))
        if page.status in GONE:
            page = await self._web.fetch(Request(url))
        record = record_of(Visit(url, saved.depth), Outcome.UNLINKED, page)
        self._log.add(record._replace(final=False))

    def _recall(self, visit: Visit, request: Request) -> Page | None:
        """The answer that this run, or the run that it resumes, has already had."""
        is_known = visit.url.key in self._asked and not visit.is_repeat
        record = self._catalog.visit(visit.url.key) if is_known else None
        if not record or record.outcome == Outcome.SKIPPED:
            return None
        if record.outcome not in (*SAVED, Outcome.SAME):
            return _page_from(record, request)._replace(failure=self._log.failures.get(record.key))
        saved = self._copies.intact(record.target_key or record.key)
        if not saved:
            return None
        self._saved.add(saved.key)
        return self._copies.as_page(saved, request._replace(url=urls.parse(record.url)))

    async def _ask(self, visit: Visit, request: Request, other: Url | None) -> Page:
        earlier = self._copies.record_of(visit.url.key)
        first = self._index_pages.saved_in_this_run(other) if other else None
        if not earlier and (settled := await self._try_head(visit, request, first)):
            return settled

        page = await self._updates.get(request, visit.referrer)
        page = await self._vetted(page, earlier) if page.is_ok else page
        if not page.is_ok:
            return page
        if not (page.body and self._is_to_save(page)):
            return self._note_not_text(visit, page)
        if first and first.digest == page.body.digest:
            return self._note_same(visit, page, first)
        if other and not earlier:
            earlier = await self._index_pages.take_over(other, page, page.body, self._web)
        return self._keep(visit, page, page.body, earlier)

    def _is_to_save(self, page: Page) -> bool:
        return page.body is not None and page.media_type.startswith(self._types)

    async def _vetted(self, page: Page, earlier: SavedFile | None) -> Page:
        """The page, or a failure if it must not be saved."""
        return page

    async def _try_head(
        self, visit: Visit, request: Request, first: SavedFile | None
    ) -> Page | None:
        """A HEAD may show that no GET is needed: the page is one that we have, or is no text."""
        if not first and not (self._head_may_help and kind_of(visit.url.path) == "binary"):
            return None
        head = await self._web.fetch(Request(visit.url, "HEAD"), visit.referrer)
        if first and shows_same_page(head, copy := self._copies.as_page(first, request)):
            return self._note_same(visit, await self._web.extract(copy), first)
        if head.is_ok and not head.media_type.startswith(request.keep):
            return self._note_not_text(visit, head)
        if head.failure and head.failure.cause is Cause.CUT:
            self._head_may_help = False
        return None

    def _keep(self, visit: Visit, page: Page, body: Body, earlier: SavedFile | None) -> Page:
        name, body = self._copies.place(page, body, earlier)
        forwards = "refresh" in page.headers  # The catalog lacks that header, so a 304 won't do.
        saved = SavedFile(
            key=visit.url.key,
            url=str(visit.url),
            path=name,
            size=body.size,
            digest=body.digest,
            content_type=page.headers.get("content-type", ""),
            etag="" if forwards else page.header("etag"),
            last_modified="" if forwards else page.header("last-modified"),
            date=page.header("date"),
            robots_tag=page.headers.get("x-robots-tag", ""),
            start=self._start,
            depth=visit.depth,
            noindex=self._settings.obey_robots and "noindex" in marks_of(page),
            gone=0,
        )
        if saved != earlier:
            self._copies.put(saved)
        self._saved.add(visit.url.key)
        outcome = Outcome.NEW
        if earlier:
            outcome = Outcome.UNCHANGED if earlier.digest == body.digest else Outcome.CHANGED
        self._log.add(record_of(visit, outcome, page)._replace(final=not forwards))
        return page._replace(body=body)

    def _note_same(self, visit: Visit, page: Page, first: SavedFile) -> Page:
        self._log.add(record_of(visit, Outcome.SAME, page)._replace(target_key=first.key))
        return page

    def _note_not_text(self, visit: Visit, page: Page) -> Page:
        record = record_of(visit, Outcome.NOT_TEXT, page)._replace(reason=page.media_type)
        self._log.add(record._replace(final=not page.body))  # A resumed run needs its links again.
        return page


def _document(page: Page, rules: UrlRules, with_fragments: bool) -> "Document":
    from tcpcrawl.page.document import Document  # The lab's own crawl has no use for it.

    return Document(page, rules, with_fragments)


def _page_from(record: VisitRecord, request: Request) -> Page:
    """Enough of a reply without a body for the walk to come to the same end."""
    headers = {"location": record.location, "content-type": record.reason}
    return Page(request, record.status, headers)
