"""The usual way on from a page: all its links, down to the depth limit."""

from tcpcrawl.crawl.frontier import Visit
from tcpcrawl.crawl.links import LINK_ROWS, links_of
from tcpcrawl.crawl.loop import Crawl
from tcpcrawl.crawl.robots_txt import META_ROWS, marks_of
from tcpcrawl.crawl.settings import Settings
from tcpcrawl.http.messages import Page
from tcpcrawl.report.narrator import Narrator


class Follower:
    def __init__(
        self,
        settings: Settings,
        crawl: Crawl,
        narrator: Narrator | None = None,
        more_rows: tuple[str, ...] = (),
    ) -> None:
        self._settings = settings
        self._crawl = crawl
        self._narrator = narrator
        self.rows = tuple(dict.fromkeys(META_ROWS + LINK_ROWS[settings.links] + more_rows))
        self.unfollowed_pages = 0

    def follow(self, visit: Visit, page: Page) -> list[Visit]:
        ban, kind, referrer = self._ban_on(visit, page), self._settings.links, page.request.url
        if not self._narrator:
            return [] if ban else self._crawl.admission.admit(links_of(page, kind), referrer, visit)
        links = links_of(page, kind, with_fragments=True)
        rulings = [
            ban or self._crawl.admission.judge(each, referrer, visit) for each in links.values()
        ]
        self._narrator.on_links(
            links, [each if isinstance(each, str) else None for each in rulings]
        )
        return [each for each in rulings if not isinstance(each, str)]

    def _ban_on(self, visit: Visit, page: Page) -> str | None:
        if self._settings.depth is not None and visit.depth >= self._settings.depth:
            return f"this page is at depth {visit.depth}, the limit"
        if self._settings.obey_robots and "nofollow" in marks_of(page):
            self.unfollowed_pages += 1
            return "this page says nofollow"
        return None
