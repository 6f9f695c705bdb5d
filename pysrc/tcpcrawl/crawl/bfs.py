"""The walk: a breadth-first search of a site. Take a URL, fetch it, push its links."""

import time
from collections.abc import Iterator, Sequence
from math import inf

from tcpcrawl.crawl.frontier import Frontier, Stack, Visit
from tcpcrawl.crawl.policy import Log, Policy
from tcpcrawl.crawl.redirects import after_redirect
from tcpcrawl.crawl.scope import Admission
from tcpcrawl.crawl.tasks import advance
from tcpcrawl.crawl.traps import Traps
from tcpcrawl.crawl.web import MAX_UNDER_WAY, Web
from tcpcrawl.http.messages import Page, Request
from tcpcrawl.urls import Url


class Walk:
    def steps(self, seeds: Sequence[Url] = ()) -> Iterator[None]:
        """Goes on until no URL is left. Between two steps, the caller can show progress or stop."""
        for visit in self._first_visits(seeds):
            self.frontier.push(visit)
        while (taken := self._take()) or self.frontier.taken:
            for ticket, visit in taken:
                advance(self._visit(ticket, visit))  # Visits run side by side.
            self._web.wait(briefly=bool(taken))
            yield

    async def _visit(self, ticket: int, visit: Visit) -> None:
        cookies_sent = self._web.cookies.version
        page = await self._fetch(visit)
        found: list[Visit] = []
        if page.location and not page.failure and self._settings.redirects:
            cookies = (cookies_sent, self._web.cookies.version)
            found = after_redirect(visit, page, cookies, self.admission, self._log)
        elif not page.is_ok:
            self._log.add_failure(visit, page)
        else:
            if visit.is_start and self._settings.sitemap:
                found = await self._listed_in_sitemaps(visit)
            found += self.admission.admit(self._policy.links_of(visit, page), visit, page)
            found = self._traps.marked(found, visit, page) if self._traps else found
        self.frontier.finish(ticket, found)
        self._done += 1

    # That is the whole search. The rest sets it up, and says how much may run at once.

    def __init__(
        self,
        web: Web,
        policy: Policy,
        log: Log,
        frontier: Frontier | None = None,
    ) -> None:
        self._web = web
        self._settings = web.settings
        self._policy = policy
        self._log = log
        self._narrator = web.narrator
        usual = Stack() if web.settings.order == "lifo" else Frontier()
        self.frontier = usual if frontier is None else frontier
        self.admission = Admission(web.scope, self.frontier, log, web.narrator)
        self.listed: list[Url] = []  # In the sitemaps.
        # With a finite DEPTH, ./crawler visits every level, as the lab says.
        is_bounded = web.settings.command == "crawler" and web.settings.depth is not None
        self._traps = Traps() if web.settings.cut_traps and not is_bounded else None
        self._began = time.monotonic()
        self._done = 0

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    def progress(self) -> str:
        return (
            f"depth {self.frontier.depth}  done {self._done:,}  "
            f"queued {len(self.frontier) + len(self.frontier.taken):,}  "
            f"broken {self._log.broken:,}  {self._done / max(self.seconds, 0.1):,.1f}/s"
            f"{'  paused' if self._web.scheduler.paused else ''}"
        )

    async def _fetch(self, visit: Visit) -> Page:
        if self._traps and (trap := self._traps.objection_to(visit)):
            return Page(Request(visit.url), failure=trap)
        page, logins = await self._policy.fetch(visit), self._web.logins
        return logins.judged(page, visit.is_start) if logins else page

    def _first_visits(self, seeds: Sequence[Url]) -> list[Visit]:
        """Seeds take the place of the start pages. To lose one is no worse than a broken link."""
        starts = map(self._web.scope.rules.apply, seeds or self._web.scope.starts)
        visits = (Visit(url, 0, is_start=not seeds, score=inf) for url in starts)
        return [each for each in visits if each.is_start or not self.admission.objection_to(each)]

    def _take(self) -> list[tuple[int, Visit]]:
        """A few at a time, so that the first requests are on their way while the rest start."""
        frontier, taken = self.frontier, list[tuple[int, Visit]]()
        most = 1 if self._narrator else MAX_UNDER_WAY  # Or the narration would mix URLs up.
        all_answered = self._web.scheduler.is_quiet
        while len(taken) < 128 and len(frontier.taken) < most and self._policy.has_room(frontier):
            if not (one := frontier.take(all_answered)):
                break
            taken.append(one)
            all_answered = False
            if self._narrator:
                self._narrator.on_visit(one[1].url, one[1].depth, (each.url for each in frontier))
        return taken

    async def _listed_in_sitemaps(self, start: Visit) -> list[Visit]:
        from tcpcrawl.crawl.sitemaps import listed_pages

        web, as_asked = self._web, self._web.scope.rules.apply
        listing = await listed_pages(start.url, web.client, web.robots_txt, as_asked)
        for url, failure in listing.problems:
            self.admission.turn_away(str(url), failure)
        listed = map(as_asked, listing.pages)
        self.listed = [url for url in listed if self.admission.is_inside(url)]
        visits = (Visit(url, depth=0) for url in self.listed)
        return [visit for visit in visits if not self.admission.objection_to(visit)]
