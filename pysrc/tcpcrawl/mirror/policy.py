"""What a mirror fetches: as the crawler does, but files of every type, and all parts of a page."""

import os
from collections.abc import Callable

from tcpcrawl.crawl.browser_links import BrowserLinks
from tcpcrawl.crawl.follower import Follower
from tcpcrawl.crawl.frontier import Visit
from tcpcrawl.crawl.loop import Crawl
from tcpcrawl.crawl.policy import Web
from tcpcrawl.crawl.settings import Settings
from tcpcrawl.crawl.shelf import Shelf, without_secrets
from tcpcrawl.download.copies import Copies
from tcpcrawl.download.policy import SavePages
from tcpcrawl.errors import CommandError
from tcpcrawl.failures import RETRYABLE
from tcpcrawl.http.messages import ANY_TYPE, DOCUMENT_TYPES, Page
from tcpcrawl.mirror.ledger import Ledger
from tcpcrawl.mirror.rewrite import REWRITTEN_ROWS
from tcpcrawl.store.catalog import Catalog, SavedFile, VisitRecord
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


class PartsFollower(Follower):
    """Where links are not followed, a page still gets what it needs in order to be shown."""

    def __init__(self, settings: Settings, crawl: Crawl, shelf: Shelf[BrowserLinks]) -> None:
        super().__init__(settings, crawl, more_rows=REWRITTEN_ROWS)
        self._shelf = shelf

    def follow(self, visit: Visit, page: Page) -> list[Visit]:
        if not page.body or page.media_type not in DOCUMENT_TYPES:
            return []
        links = BrowserLinks(without_secrets(page))
        self._shelf.put(visit.url.key, links, page.rows)
        raws, parts, forms = links.raws, links.parts(), links.form_targets()
        if not self._crawl.scope.holds(visit.url) or self._ban_on(visit, page):
            raws = dict.fromkeys(raw for raw in raws if raw in parts)
        for raw in forms - parts:
            raws.pop(raw, None)
        found = links.resolver().all_of(raws)
        return self._crawl.admission.admit(found, page.request.url, visit, parts)


class CopySite(SavePages):
    def __init__(
        self,
        settings: Settings,
        crawl: Crawl,
        catalog: Catalog,
        copies: Copies,
        ledger: Ledger,
        shelf: Shelf[BrowserLinks],
        on_record: Callable[[VisitRecord], None],
    ) -> None:
        types = DOCUMENT_TYPES if settings.aims["skeleton"] else ANY_TYPE
        self.follower = PartsFollower(settings, crawl, shelf)
        super().__init__(settings, catalog, copies, self.follower, on_record, types)
        self._scope = crawl.scope
        self._site = ledger.site
        self.mendable: set[str] = set()  # Keys for which another run may have more luck.

    async def visit(self, visit: Visit, web: Web) -> Page:
        page = await super().visit(visit, web)
        if visit.is_start and page.is_ok and self._site not in (None, self._scope.folder):
            if saved := self._copies.record_of(visit.url.key):
                self._copies.remove(saved)
            raise CommandError(f"that folder is a mirror of {self._site}; choose another")
        if _may_pass(page):
            self.mendable.add(visit.url.key)
        return page


def _may_pass(page: Page) -> bool:
    if not page.failure:
        return page.status >= 500 or page.status == 408
    return page.failure.cause in RETRYABLE
