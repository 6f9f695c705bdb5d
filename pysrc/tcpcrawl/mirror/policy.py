"""What a mirror fetches: as the crawler does, but files of every type, and all parts of a page."""

import os
import re
import shutil

from tcpcrawl import urls
from tcpcrawl.crawl.frontier import Visit
from tcpcrawl.crawl.logins import LOGIN_FORM, is_login_form, target_of
from tcpcrawl.crawl.policy import Links, Log
from tcpcrawl.crawl.soft_404 import Soft404
from tcpcrawl.crawl.web import Web
from tcpcrawl.download.copies import Copies
from tcpcrawl.download.policy import SavePages
from tcpcrawl.errors import CommandError
from tcpcrawl.failures import RETRYABLE, Cause, Failure
from tcpcrawl.http.messages import ANY_TYPE, DOCUMENT_TYPES, HTML_TYPES, Page, Request
from tcpcrawl.mirror.from_disk import refused_from_disk
from tcpcrawl.mirror.journal import ORIGINALS, Journal
from tcpcrawl.mirror.ledger import Ledger
from tcpcrawl.mirror.names import with_download_name
from tcpcrawl.mirror.rewrite import REWRITTEN_ROWS
from tcpcrawl.page.cache import PageCache
from tcpcrawl.page.links import Kind
from tcpcrawl.page.source import TYPES_WITH_LINKS
from tcpcrawl.page.words import start_of
from tcpcrawl.store.catalog import Catalog, SavedFile
from tcpcrawl.store.files import whole_file
from tcpcrawl.store.workspace import Workspace
from tcpcrawl.urls import Url

# Each starts with plain letters or digits, which re finds much sooner than one of several choices.
_SORRY = [
    re.compile(words).search
    for words in (b"not found", rb"404(?<!\w404)\b", b"sorry", b"no such page", b"n.t exist")
]


class MirrorCopies(Copies):
    """Files with links stay under data/ as they came. Other files move on, into the mirror."""

    def __init__(
        self, workspace: Workspace, catalog: Catalog, ledger: Ledger, journal: Journal
    ) -> None:
        super().__init__(workspace.data, catalog)
        self._folder = workspace.mirror
        self._published = ledger.paths_of_files()
        self._journal = journal

    def _before_losing(self, saved: SavedFile) -> None:
        self._journal.keep(f"{ORIGINALS}/{saved.path}")

    def keep_original(self, page: Page) -> Page:
        """For a file that had moved on, and is now seen to hold links."""
        if page.media_type in DOCUMENT_TYPES:
            return page
        saved = self.record_of(page.request.url.key)
        if not (saved and page.body) or os.path.exists(path := super().path_of(saved)):
            return page
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(page.body.path, "rb") as published, whole_file(path) as original:
            shutil.copyfileobj(published, original)
        return page._replace(body=page.body._replace(path=path))

    def path_of(self, saved: SavedFile) -> str:
        path, published = super().path_of(saved), self._published.get(saved.key)
        return f"{self._folder}/{published}" if published and not os.path.exists(path) else path


class CopySite(SavePages):
    def __init__(
        self,
        web: Web,
        log: Log,
        catalog: Catalog,
        copies: MirrorCopies,
        cache: PageCache,
        site: str | None,
    ) -> None:
        types = TYPES_WITH_LINKS if web.settings.job_options["skeleton"] else ANY_TYPE
        super().__init__(web, log, catalog, copies, types)
        self._rows += REWRITTEN_ROWS
        self._cache = cache
        self._keep_original = copies.keep_original
        self.needs_server: set[tuple[str, Url]] = set()  # What each file is, and its URL.
        self._site = site
        self._soft_404 = Soft404(web)
        self.retryable: set[str] = set()  # Keys that failed for a temporary reason.

    async def fetch(self, visit: Visit) -> Page:
        page = await super().fetch(visit)
        if visit.is_start and page.is_ok and self._site not in (None, self._web.scope.folder):
            problem = f"that folder is a mirror of {self._site}; choose another"
            if visit.is_redirect and visit.chain[0][0].key.startswith(self._site or ""):
                problem = f"the start page now redirects to {visit.url}, so nothing was changed"
            raise CommandError(problem)
        if _is_retryable(page):
            self.retryable.add(visit.url.key)
        return page

    async def moved_to(self, saved: SavedFile, targets: list[str]) -> None:
        """Asks for a page that nothing links to any more. If it has moved, notes where to."""
        url = urls.parse(saved.url)
        if not self._web.scope.action_at(url, Kind.PAGE):
            target = target_of(await self._web.fetch(Request(url)))
            targets += [target.key] if target and target.key in self._saved else []

    async def _vetted(self, page: Page, earlier: SavedFile | None) -> Page:
        page = with_download_name(page)
        if not page.body or (earlier and earlier.digest == page.body.digest):
            return page
        had = (
            self._copies.as_page(earlier, page.request)
            if earlier and self._copies.intact(earlier.key)
            else None
        )
        if had and is_login_form(page) and not is_login_form(had):
            return page._replace(failure=LOGIN_FORM)
        if self._soft_404.is_ruled_out:
            return page
        # A new page is doubted only if it says so: some sites have one page for all URLs.
        is_doubtful = page.media_type in HTML_TYPES and (had or _says_sorry(page))
        is_own = page.request.url.host in self._web.scope.hosts
        if is_doubtful and is_own and await self._soft_404.is_given_by(page):
            return page._replace(
                failure=Failure(Cause.SOFT_404, "the same answer as for a made-up URL")
            )
        return page

    def links_of(self, visit: Visit, page: Page) -> Links:
        """Where links are not followed, a page still gets what it needs in order to be shown."""
        links = self._cache.read(page)
        if not links.format or not (page.media_type in DOCUMENT_TYPES or links.kinds):
            return Links()
        self._cache.put(visit.url.key, self._keep_original(page))
        for what, raw in refused_from_disk(links):
            if isinstance(url := links.resolver.resolve(raw), Url):
                self.needs_server.add((what, url))
        if not self._web.scope.holds(visit.url) or self._ban_on(visit, page):
            return Links(link for link in links if link.kind.is_part)
        return Links(link for link in links if link.kind is not Kind.FORM)


def _says_sorry(page: Page) -> bool:
    start = start_of(page, 4096).lower()
    return any(search(start) for search in _SORRY)


def _is_retryable(page: Page) -> bool:
    return (
        page.failure.cause in RETRYABLE if page.failure else page.status in (408, *range(500, 600))
    )
