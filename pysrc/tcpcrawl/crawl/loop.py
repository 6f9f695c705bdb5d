"""The one crawl loop.

frontier → Request → Fetcher → Page → policy → files, catalog
    ↑______________________________|
"""

import time
from collections.abc import Callable, Iterator, Sequence
from math import inf

from tcpcrawl import urls
from tcpcrawl.crawl.admission import Admission
from tcpcrawl.crawl.client import Client
from tcpcrawl.crawl.frontier import Frontier, Stack, Visit
from tcpcrawl.crawl.identity import Identity
from tcpcrawl.crawl.policy import Policy, record_of
from tcpcrawl.crawl.redirects import MAX_REDIRECTS
from tcpcrawl.crawl.robots_txt import Robots
from tcpcrawl.crawl.scheduler import Scheduler
from tcpcrawl.crawl.scope import Scope
from tcpcrawl.crawl.settings import Secrets, Settings
from tcpcrawl.crawl.tasks import Task, advance
from tcpcrawl.errors import InterruptedCrawlError
from tcpcrawl.failures import NOT_ASKED, Cause, Failure
from tcpcrawl.http.messages import Fetcher, Page, Request
from tcpcrawl.report.narrator import Narrator
from tcpcrawl.store.catalog import Outcome
from tcpcrawl.urls import Url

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
        frontier: Frontier | None = None,
    ) -> None:
        self._settings = settings
        self._on_step = on_step
        self._narrator = narrator
        self._most_under_way = 1 if narrator else _MAX_UNDER_WAY  # A story has one thread.
        self.scope = Scope(settings)
        usual = Stack() if settings.order == "lifo" else Frontier()
        self.frontier = usual if frontier is None else frontier
        self.scheduler = Scheduler(fetcher, settings)
        identity = Identity(self.scope.start, settings.contact, secrets)
        self.cookies = identity.cookies
        self._client = Client(self.scheduler, identity, settings.timeout)
        own_hosts = () if settings.obey_robots else self.scope.hosts
        self._robots = Robots(self._client, self.scheduler, exempt=own_hosts)
        self.admission = Admission(
            self.scope, self.frontier, lambda each: self._policy.record(each)
        )
        self.began = time.monotonic()
        self.listed: list[Url] = []  # In the sitemaps.
        self.under_way = self.done = self._failures = 0

    def walk(self, policy: Policy, seeds: Sequence[Url] = ()) -> None:
        """Visit until the frontier is empty, or the policy has had enough.

        Seeds take the place of the start pages. The loss of one is no more than a broken link.
        """
        self._policy = policy
        for url in seeds or self.scope.starts:
            self.frontier.add(Visit(policy.identified(url), 0, is_start=not seeds, score=inf))
        self.run(self._visits())

    def progress(self) -> str:
        rate = self.done / max(time.monotonic() - self.began, 0.1)
        return (
            f"depth {self.frontier.depth}  done {self.done:,}  "
            f"queued {len(self.frontier) + self.under_way:,}  broken {self._failures:,}  "
            f"{rate:,.1f}/s{'  paused' if self.scheduler.paused else ''}"
        )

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
        is_lost = page.failure and page.failure.cause is Cause.HOST_LOST
        is_only_site = request.url.host in self.scope.hosts and not self._settings.more_starts
        if page.failure and is_lost and is_only_site:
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
            found += self._policy.follow(visit, page)
        self.frontier.finish(ticket, found)

    def _after_redirect(
        self, visit: Visit, page: Page, location: str, cookies_sent: int
    ) -> list[Visit]:
        try:
            target = urls.resolve(str(visit.url), location)
        except ValueError:
            return self._refuse(visit, page, "redirect to a malformed URL")
        target = target and self._policy.identified(target)
        chain = (*visit.chain, (visit.url, cookies_sent))
        if (target, self.cookies.version) in chain:
            return self._refuse(visit, page, "redirect loop")
        if len(chain) > MAX_REDIRECTS:
            return self._refuse(visit, page, f"more than {MAX_REDIRECTS} redirects")
        if visit.is_start and not (target and self.scope.follow_start(visit.url, target)):
            self._policy.on_lost_start(
                f"{visit.url} redirects to another site: {target or location}"
            )
            visit = visit._replace(is_start=False)

        whole = f"{target}{''.join(location.partition('#')[1:])}" if target else location
        record = record_of(visit, Outcome.REDIRECT, page)._replace(location=whole)
        if not target or not self.admission.is_inside(target, visit.is_part):
            self._policy.record(record._replace(outcome=Outcome.OUTSIDE))
            return []
        self._policy.record(record._replace(target_key=target.key))
        onward = visit._replace(url=target, chain=chain)
        return [onward] if visit.is_start or not self.admission.objection_to(onward) else []

    def _refuse(self, visit: Visit, page: Page, reason: str) -> list[Visit]:
        self._after_failure(visit, page._replace(failure=Failure(Cause.BAD_REDIRECT, reason)))
        return []

    def _after_failure(self, visit: Visit, page: Page) -> None:
        cause = page.failure.cause if page.failure else None
        is_skipped = cause in NOT_ASKED
        record = record_of(visit, Outcome.SKIPPED if is_skipped else Outcome.BROKEN, page)
        is_final = not page.failure and not page.location and page.status != 503
        self._policy.record(record._replace(reason=page.problem, final=is_final))
        self._failures += not is_skipped
        if visit.is_start:
            self._policy.on_lost_start(f"cannot fetch {visit.url}: {page.problem}{_advice(page)}")

    async def _listed_in_sitemaps(self, start: Visit) -> list[Visit]:
        from tcpcrawl.crawl.sitemaps import listed_pages

        listing = await listed_pages(start.url, self._client, self._robots)
        for url, problem in listing.problems:
            self.admission.turn_away(str(url), problem)
        self.listed = [url for url in listing.pages if self.admission.is_inside(url)]
        visits = (Visit(self._policy.identified(url), depth=0) for url in self.listed)
        return [visit for visit in visits if not self.admission.objection_to(visit)]


def _advice(page: Page) -> str:
    cause = page.failure and page.failure.cause
    if cause in (Cause.FORBIDDEN, Cause.ROBOTS_TXT_UNREAD):
        return "; for a site of your own, use --ignore-robots"
    if cause is Cause.BAD_CERTIFICATE:
        return "; to trust an authority of your own, use --ca-file"
    return f", a redirect to {page.location}" if page.location and not page.failure else ""
