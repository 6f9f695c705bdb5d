"""What a mirror fetches: as the crawler does, but files of every type, and all parts of a page."""

import os

from tcpcrawl.crawl.frontier import Visit
from tcpcrawl.crawl.policy import Links, Log
from tcpcrawl.crawl.web import Web
from tcpcrawl.download.copies import Copies
from tcpcrawl.download.policy import SavePages
from tcpcrawl.errors import CommandError
from tcpcrawl.failures import RETRYABLE
from tcpcrawl.http.messages import ANY_TYPE, DOCUMENT_TYPES, Page
from tcpcrawl.mirror.ledger import Ledger
from tcpcrawl.mirror.rewrite import REWRITTEN_ROWS
from tcpcrawl.page.cache import PageCache
from tcpcrawl.page.links import Kind, PageLinks
from tcpcrawl.store.catalog import Catalog, SavedFile
from tcpcrawl.store.workspace import Workspace


class MirrorCopies(Copies):
    """Pages and stylesheets stay under data/ as they came. Other files move on, into the mirror."""

    def __init__(self, workspace: Workspace, catalog: Catalog, ledger: Ledger) -> None:
        super().__init__(workspace.data, catalog)
        self._folder = workspace.mirror
        self._ledger = ledger

    def path_of(self, saved: SavedFile) -> str:
        path, entry = super().path_of(saved), self._ledger.by_key.get(saved.key)
        return f"{self._folder}/{entry.path}" if entry and not os.path.exists(path) else path


class CopySite(SavePages):
    def __init__(
        self,
        web: Web,
        log: Log,
        catalog: Catalog,
        copies: Copies,
        cache: PageCache,
        site: str | None,
    ) -> None:
        types = DOCUMENT_TYPES if web.settings.job_options["skeleton"] else ANY_TYPE
        super().__init__(web, log, catalog, copies, types)
        self._rows += REWRITTEN_ROWS
        self._cache = cache
        self._site = site
        self.retryable: set[str] = set()  # Keys that failed for a temporary reason.

    async def fetch(self, visit: Visit) -> Page:
        page = await super().fetch(visit)
        if visit.is_start and page.is_ok and self._site not in (None, self._web.scope.folder):
            if saved := self._copies.record_of(visit.url.key):
                self._copies.remove(saved)
            raise CommandError(f"that folder is a mirror of {self._site}; choose another")
        if _is_retryable(page):
            self.retryable.add(visit.url.key)
        return page

    def links_of(self, visit: Visit, page: Page) -> Links:
        """Where links are not followed, a page still gets what it needs in order to be shown."""
        if not page.body or page.media_type not in DOCUMENT_TYPES:
            return Links()
        self._cache.put(visit.url.key, page)
        links = PageLinks(page, self._web.scope.rules)
        if not self._web.scope.holds(visit.url) or self._ban_on(visit, page):
            return Links(link for link in links if link.kind.is_part)
        return Links(link for link in links if link.kind is not Kind.FORM)


def _is_retryable(page: Page) -> bool:
    return (
        page.failure.cause in RETRYABLE if page.failure else page.status in (408, *range(500, 600))
    )
