"""What a job hands to the crawl loop, and what it gets from it."""

from abc import ABC, abstractmethod
from typing import Protocol

from tcpcrawl.crawl.frontier import Visit
from tcpcrawl.errors import CommandError
from tcpcrawl.http.messages import Page, Request
from tcpcrawl.store.catalog import Outcome, VisitRecord
from tcpcrawl.urls import Url


class Web(Protocol):
    """The network, with robots.txt, politeness, retries and cookies seen to."""

    async def fetch(self, request: Request, referrer: Url | None = None) -> Page: ...

    async def extract(self, page: Page) -> Page:
        """Fill in the rows of a page that is already on disk."""


class Policy(ABC):
    @abstractmethod
    async def visit(self, visit: Visit, web: Web) -> Page:
        """Ask for the URL. Keep and record a good page; any other is the loop's to judge."""

    @abstractmethod
    def follow(self, visit: Visit, page: Page) -> list[Visit]:
        """Where to go from a good page."""

    @abstractmethod
    def record(self, record: VisitRecord) -> None: ...

    def has_room(self, under_way: int) -> bool:
        """Whether one more visit may start."""
        return True

    def on_lost_start(self, problem: str) -> None:
        raise CommandError(problem)

    def identified(self, url: Url) -> Url:
        """The URL with the key under which this job knows it."""
        return url


def record_of(visit: Visit, outcome: Outcome, page: Page | None = None) -> VisitRecord:
    url, referrer, status = visit.url, str(visit.referrer or ""), page.status if page else 0
    return VisitRecord(url.key, str(url), url.host, visit.depth, referrer, outcome, status)
