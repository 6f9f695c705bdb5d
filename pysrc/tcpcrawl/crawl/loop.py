"""The one crawl loop.

frontier → Request → Fetcher → Page → policy → files, catalog
    ↑______________________________|
"""

from collections.abc import Callable, Iterator

from tcpcrawl import urls
from tcpcrawl.crawl.admission import Admission
from tcpcrawl.crawl.client import Client
from tcpcrawl.crawl.frontier import Frontier, Stack, Visit
from tcpcrawl.crawl.identity import Identity
from tcpcrawl.crawl.links import LINK_ROWS, links_of
from tcpcrawl.crawl.policy import Policy, record_of
from tcpcrawl.crawl.robots import META_ROWS, Robots, marks_of
from tcpcrawl.crawl.scheduler import Scheduler
from tcpcrawl.crawl.scope import Scope
from tcpcrawl.crawl.settings import Secrets, Settings
from tcpcrawl.crawl.tasks import Task, advance
from tcpcrawl.errors import CommandError, InterruptedCrawlError
from tcpcrawl.http.messages import Failure, Fetcher, Page, Request, Trouble
from tcpcrawl.report.narrator import Narrator
from tcpcrawl.store.catalog import Outcome
from tcpcrawl.urls import Url

MAX_REDIRECTS = 20
_MAX_UNDER_WAY = 1024
_STARTS_PER_STEP = 128
_LONGEST_STEP = 0.1  # Seconds.


class Crawl:
    def __init__(
        self,
        settings: Settings,
        secrets: Secrets,
        fetcher: Fetcher,
        on_step: Callable[[], None],
        narrator: Narrator | None = None,
    ) -> None:
        start = urls.parse(settings.start)
        self._settings = settings
        self._on_step = on_step
        self._narrator = narrator
        self._most_under_way = 1 if narrator else _MAX_UNDER_WAY  # A story has one thread.
        self.scope = Scope(start, settings.include, settings.exclude)
        self.frontier = Stack() if settings.order == "lifo" else Frontier()
        self.frontier.add(Visit(start, depth=0, is_start=True))
        self.scheduler = Scheduler(fetcher, settings)
        identity = Identity(start, settings.contact, secrets)
        self.cookies = identity.cookies
        self._client = Client(self.scheduler, identity, settings.timeout)
        self._robots = Robots(self._client, self.scheduler, settings.obey_robots)
        self.admission = Admission(
            self.scope, self.frontier, lambda each: self._policy.record(each)
        )
        self.rows = META_ROWS + LINK_ROWS[settings.links]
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
            room = min(self._most_under_way - self.under_way, _STARTS_PER_STEP)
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
        if self._narrator:
            self._narrator.on_visit(visit.url, visit.depth, (each.url for each in self.frontier))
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
        if not target or not self.admission.is_inside(target):
            self._policy.record(record._replace(outcome=Outcome.OUTSIDE))
            return []
        self._policy.record(record._replace(target_key=target.key))
        onward = visit._replace(url=target, chain=chain)
        return [onward] if visit.is_start or not self.admission.objection_to(onward) else []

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
        settings, ban = self._settings, None
        if settings.depth is not None and visit.depth >= settings.depth:
            ban = f"this page is at depth {visit.depth}, the limit"
        elif settings.obey_robots and "nofollow" in marks_of(page):
            ban = "this page says nofollow"
            self.unfollowed_pages += 1
        if ban and not self._narrator:
            return []
        links = links_of(page, settings.links, with_fragments=bool(self._narrator))
        judge, referrer = self.admission.judge, page.request.url
        rulings = [ban or judge(link, referrer, visit) for link in links.values()]
        if self._narrator:
            self._narrator.on_links(
                links, [each if isinstance(each, str) else None for each in rulings]
            )
        return [each for each in rulings if not isinstance(each, str)]

    async def _listed_in_sitemaps(self, start: Visit) -> list[Visit]:
        from tcpcrawl.crawl.sitemaps import listed_pages

        listing = await listed_pages(start.url, self._client, self._robots)
        for url, problem in listing.problems:
            self.admission.turn_away(str(url), problem)
        visits = (Visit(url, depth=0) for url in listing.pages if self.admission.is_inside(url))
        return [visit for visit in visits if not self.admission.objection_to(visit)]


def _advice(page: Page) -> str:
    if "robots.txt" in page.problem:
        return "; for a site of your own, use --ignore-robots"
    if "certificate" in page.problem:
        return "; to trust an authority of your own, use --ca-file"
    return f", a redirect to {page.location}" if page.location and not page.failure else ""
