"""The one crawl loop.

frontier → Request → Fetcher → Page → policy → files, catalog
    ↑______________________________|
"""

from collections.abc import Callable, Iterator

from tcpcrawl import urls
from tcpcrawl.crawl.client import Client
from tcpcrawl.crawl.frontier import Frontier, Stack, Visit
from tcpcrawl.crawl.identity import Identity
from tcpcrawl.crawl.links import LINK_ROWS, Malformed, links_of
from tcpcrawl.crawl.policy import Policy, record_of
from tcpcrawl.crawl.robots import META_ROWS, Robots, marks_of
from tcpcrawl.crawl.scheduler import Scheduler
from tcpcrawl.crawl.scope import Scope
from tcpcrawl.crawl.settings import Secrets, Settings
from tcpcrawl.crawl.tasks import Task, advance
from tcpcrawl.crawl.traps import streak_to, trap_at
from tcpcrawl.errors import CommandError, InterruptedCrawlError
from tcpcrawl.http.messages import Failure, Fetcher, Page, Request, Trouble
from tcpcrawl.store.catalog import Outcome, VisitRecord
from tcpcrawl.urls import Url

MAX_REDIRECTS = 20
_MAX_UNDER_WAY = 1024
_STARTS_PER_STEP = 128
_LONGEST_STEP = 0.1  # Seconds.


class Crawl:
    def __init__(
        self, settings: Settings, secrets: Secrets, fetcher: Fetcher, on_step: Callable[[], None]
    ) -> None:
        start = urls.parse(settings.start)
        self._settings = settings
        self._on_step = on_step
        self.scope = Scope(start, settings.include, settings.exclude)
        self.frontier = Stack() if settings.order == "lifo" else Frontier()
        self.frontier.add(Visit(start, depth=0, is_start=True))
        self.scheduler = Scheduler(fetcher, settings)
        identity = Identity(start, settings.contact, secrets)
        self.cookies = identity.cookies
        self._client = Client(self.scheduler, identity, settings.timeout)
        self._robots = Robots(self._client, self.scheduler, settings.obey_robots)
        self._turned_away: set[str] = set()
        self.rows = META_ROWS + LINK_ROWS[settings.links]
        self.outside: set[str] = set()
        self.unfollowed_pages = 0
        self.under_way = 0
        self.done = 0

    def walk(self, policy: Policy) -> None:
        """Visit until the frontier is empty, or the policy has had enough."""
        self._policy = policy
        self.run(self._visits())

    def run(self, tasks: Iterator[Task | None]) -> None:
        """Run tasks side by side. None stands for "no more until one has ended"."""
        while True:
            # A few at a time, so that the first requests are on their way while the rest start.
            room = min(_MAX_UNDER_WAY - self.under_way, _STARTS_PER_STEP)
            started = 0
            while started < room and (task := next(tasks, None)):
                started += 1
                self.under_way += 1
                advance(self._counted(task))
            if not started and not self.under_way:
                return
            self.scheduler.step(0 if started else _LONGEST_STEP)
            self._on_step()

    async def fetch(self, request: Request, referrer: Url | None = None) -> Page:
        objection = await self._robots.objection_to(request.url)
        page = (
            Page(request, failure=objection)
            if objection
            else await self._client.fetch(request, referrer)
        )
        if page.failure and page.failure.trouble is Trouble.HOST_LOST:
            raise InterruptedCrawlError(page.failure.reason)
        return page

    async def extract(self, page: Page) -> Page:
        return await self.scheduler.extract(page)

    async def _counted(self, task: Task) -> None:
        await task
        self.under_way -= 1
        self.done += 1

    def _visits(self) -> Iterator[Task | None]:
        while True:
            has_room = self._policy.has_room(self.under_way)
            taken = self.frontier.take(self.scheduler.is_quiet) if has_room else None
            yield self._visit(*taken) if taken else None

    async def _visit(self, ticket: int, visit: Visit) -> None:
        cookies_sent = self.cookies.version
        page = await self._policy.visit(visit, self)
        found: list[Visit] = []
        if page.location and self._settings.redirects:
            found = self._after_redirect(visit, page, page.location, cookies_sent)
        elif not page.is_ok:
            self._after_failure(visit, page)
        else:
            if visit.is_start and self._settings.sitemap:
                found = await self._listed_in_sitemaps(visit)
            if self._settings.depth is None or visit.depth < self._settings.depth:
                found += self._linked_from(visit, page)
        self.frontier.finish(ticket, found)

    def _after_redirect(
        self, visit: Visit, page: Page, location: str, cookies_sent: int
    ) -> list[Visit]:
        try:
            target = urls.resolve(str(visit.url), location)
        except ValueError:
            return self._refuse(visit, page, "redirect to a malformed URL")
        chain = (*visit.chain, (visit.url, cookies_sent))
        if (target, self.cookies.version) in chain:
            return self._refuse(visit, page, "redirect loop")
        if len(chain) > MAX_REDIRECTS:
            return self._refuse(visit, page, f"more than {MAX_REDIRECTS} redirects")
        if visit.is_start and not (target and self.scope.follow_start(target)):
            raise CommandError(f"{visit.url} redirects to another site: {target or location}")

        record = record_of(visit, Outcome.REDIRECT, page)._replace(location=str(target or location))
        if not target or not self._is_inside(target):
            self._policy.record(record._replace(outcome=Outcome.OUTSIDE))
            return []
        self._policy.record(record._replace(target_key=target.key))
        onward = visit._replace(url=target, chain=chain)
        return [onward] if visit.is_start or self._admits(onward) else []

    def _refuse(self, visit: Visit, page: Page, reason: str) -> list[Visit]:
        self._after_failure(visit, page._replace(failure=Failure(Trouble.REFUSED, reason)))
        return []

    def _after_failure(self, visit: Visit, page: Page) -> None:
        trouble = page.failure.trouble if page.failure else None
        is_skipped = trouble in (Trouble.SKIPPED, Trouble.RATE_LIMITED)
        record = record_of(visit, Outcome.SKIPPED if is_skipped else Outcome.BROKEN, page)
        is_final = not page.failure and not page.location and page.status != 503
        self._policy.record(record._replace(reason=page.problem, final=is_final))
        if visit.is_start:
            raise CommandError(f"cannot fetch {visit.url}: {page.problem}{_advice(page)}")

    def _linked_from(self, visit: Visit, page: Page) -> list[Visit]:
        if self._settings.obey_robots and "nofollow" in marks_of(page):
            self.unfollowed_pages += 1
            return []
        found = []
        depth, referrer = visit.depth + 1, page.request.url
        for link in links_of(page, self._settings.links):
            if isinstance(link, Malformed):
                record = VisitRecord(f" {link}", link, "", depth, str(referrer), Outcome.SKIPPED)
                self._turn_away(record, "malformed URL")
            elif self.frontier.is_news(link.key, depth) and self._is_inside(link):
                onward = Visit(link, depth, referrer, (), streak_to(link, referrer, visit.streak))
                if self._admits(onward):
                    found.append(onward)
        return found

    async def _listed_in_sitemaps(self, start: Visit) -> list[Visit]:
        from tcpcrawl.crawl.sitemaps import listed_pages

        listing = await listed_pages(start.url, self._client, self._robots)
        for url, problem in listing.problems:
            record = VisitRecord(f" {url}", str(url), url.host, 0, "", Outcome.SKIPPED)
            self._turn_away(record, problem)
        visits = (Visit(url, depth=0) for url in listing.pages if self._is_inside(url))
        return list(filter(self._admits, visits))

    def _is_inside(self, url: Url) -> bool:
        if self.scope.holds(url):
            return True
        self.outside.add(url.key)
        return False

    def _admits(self, visit: Visit) -> bool:
        if visit.url.key in self.frontier:
            return True
        reason = self.scope.filters_out(visit.url) or trap_at(visit.url, visit.streak)
        if reason:
            self._turn_away(record_of(visit, Outcome.SKIPPED), reason)
        return not reason

    def _turn_away(self, record: VisitRecord, reason: str) -> None:
        if record.key not in self._turned_away:
            self._turned_away.add(record.key)
            self._policy.record(record._replace(reason=reason, final=False))


def _advice(page: Page) -> str:
    if "robots.txt" in page.problem:
        return "; for a site of your own, use --ignore-robots"
    if "certificate" in page.problem:
        return "; to trust an authority of your own, use --ca-file"
    return f", a redirect to {page.location}" if page.location and not page.failure else ""
