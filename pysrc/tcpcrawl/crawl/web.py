"""The network as a job sees it: with robots.txt, politeness, retries and cookies seen to."""

from collections.abc import Iterable, Iterator
from itertools import islice

from tcpcrawl.crawl.client import Client
from tcpcrawl.crawl.identity import Identity
from tcpcrawl.crawl.pace import Scheduler
from tcpcrawl.crawl.robots_txt import RobotsTxt
from tcpcrawl.crawl.scope import Scope
from tcpcrawl.crawl.settings import Secrets, Settings
from tcpcrawl.crawl.tasks import Task, started
from tcpcrawl.errors import InterruptedCrawlError
from tcpcrawl.failures import Cause
from tcpcrawl.http.messages import Fetcher, Page, Request
from tcpcrawl.report.narrator import Narrator
from tcpcrawl.urls import Url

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
        self.scope = Scope(settings)
        self.scheduler = Scheduler(fetcher, settings)
        identity = Identity(self.scope.start, settings.contact, secrets)
        self.cookies = identity.cookies
        self.client = Client(self.scheduler, identity, settings.timeout)
        self.robots_txt = RobotsTxt(
            self.client,
            self.scheduler,
            lambda host: not is_crawl or (not settings.obey_robots and host in self.scope.hosts),
        )

    async def fetch(self, request: Request, referrer: Url | None = None) -> Page:
        if objection := await self.robots_txt.objection_to(request.url):
            page = Page(request, failure=objection)
        else:
            page = await self.client.fetch(request, referrer)
        is_only_site = request.url.host in self.scope.hosts and not self.settings.more_starts
        if page.failure and page.failure.cause is Cause.HOST_LOST and is_only_site:
            raise InterruptedCrawlError(page.failure.reason)
        return page

    async def extract(self, page: Page) -> Page:
        """Fill in the rows of a page that is already on disk."""
        return await self.scheduler.extract(page)

    def wait(self, briefly: bool = False) -> None:
        """Send what may go, and resume the tasks whose reply has come."""
        self.scheduler.step(0 if briefly else _LONGEST_WAIT)

    def steps(self, tasks: Iterable[Task]) -> Iterator[None]:
        """Run tasks side by side, and yield after each wait."""
        remaining = iter(tasks)
        while ends := [started(task) for task in islice(remaining, MAX_UNDER_WAY)]:
            for end in ends:
                while not end.is_done:
                    self.wait()
                    yield
