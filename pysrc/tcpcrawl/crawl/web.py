"""The network as a job sees it: with robots.txt, politeness, retries and cookies seen to."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

from tcpcrawl import urls
from tcpcrawl.crawl.client import Client
from tcpcrawl.crawl.identity import Identity
from tcpcrawl.crawl.pace import Scheduler
from tcpcrawl.crawl.robots_txt import RobotsTxt
from tcpcrawl.crawl.scope import Scope
from tcpcrawl.crawl.settings import Secrets, Settings
from tcpcrawl.crawl.tasks import Future, Task, started
from tcpcrawl.errors import InterruptedCrawlError
from tcpcrawl.failures import Cause
from tcpcrawl.http.messages import Fetcher, Page, Request
from tcpcrawl.report.narrator import Narrator
from tcpcrawl.urls import Url

if TYPE_CHECKING:
    from tcpcrawl.crawl.logins import Logins

MAX_UNDER_WAY = 1024
_LONGEST_WAIT = 0.1  # Seconds.


class Web:
    def __init__(
        self,
        settings: Settings,
        secrets: Secrets,
        fetcher: Fetcher,
        narrator: Narrator | None = None,
        is_crawl: bool = True,
    ) -> None:
        """robots.txt is for crawls, not for one request by a person."""
        self.settings = settings
        self.narrator = narrator
        self.fetched_ahead: dict[str, tuple[Request, Future[Page]]] = {}
        self.notices: list[str] = []  # For the user. The job shows them, and takes them off.
        self.scheduler = Scheduler(fetcher, settings)
        identity = Identity(urls.parse(settings.start), settings.contact, secrets)
        self.scope = Scope(settings, identity.logs_in_at)
        self.has_login = identity.has_login
        self.cookies = identity.cookies
        self.client = Client(self.scheduler, identity, settings.timeout)
        self.logins: Logins | None = None
        # With no login, ./crawler and fetch take a login page for any other, as the lab says.
        if is_crawl and (self.has_login or settings.command != "crawler"):
            from tcpcrawl.crawl import logins

            self.logins = logins.Logins(self.client, self.scope, settings.max_size)
        self._is_crawl = is_crawl
        self.robots_txt = RobotsTxt(self.client, self.scheduler, self.scope, settings.obey_robots)

    async def fetch(self, request: Request, referrer: Url | None = None) -> Page:
        early = self.fetched_ahead.pop(request.url.key, None)
        return await (early[1] if early and early[0] == request else self._fetch(request, referrer))

    def fetch_ahead(self, request: Request, referrer: Url | None) -> None:
        """For a request that is likely to come. If it does, it gets this reply."""
        self.fetched_ahead[request.url.key] = (request, started(self._fetch(request, referrer)))

    async def _fetch(self, request: Request, referrer: Url | None) -> Page:
        if self._is_crawl and (objection := await self.robots_txt.objection_to(request.url)):
            page = Page(request, failure=objection)
        else:
            page = await self.client.fetch(request, referrer)
        is_only_site = request.url.host in self.scope.hosts and not self.settings.more_starts
        if page.failure and page.failure.cause is Cause.HOST_LOST and is_only_site:
            raise InterruptedCrawlError(page.failure.reason)
        if self.logins and self.scope.logs_in_at(request.url):
            await self.logins.watch(page)
        return page

    async def extract(self, page: Page) -> Page:
        """Fill in the rows of a page that is already on disk."""
        return await self.scheduler.extract(page)

    def wait(self, briefly: bool = False) -> None:
        """Send what may go, and resume the tasks whose reply has come."""
        self.scheduler.step(0 if briefly else _LONGEST_WAIT)
        self.notices += self.scheduler.new_long_waits()

    def steps(self, tasks: Iterable[Task]) -> Iterator[None]:
        """Run tasks side by side, and yield after each wait."""
        remaining = iter(tasks)
        while ends := [started(task) for task in islice(remaining, MAX_UNDER_WAY)]:
            for end in ends:
                while not end.is_done:
                    self.wait()
                    yield
