"""What a job hands to the walk: a policy to ask, and a log to write in."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import NamedTuple

from tcpcrawl.crawl.frontier import Frontier, Visit
from tcpcrawl.failures import NOT_ASKED, Cause, Failure
from tcpcrawl.http.messages import Page
from tcpcrawl.page.links import Link
from tcpcrawl.store.catalog import Outcome, VisitRecord

_ADVICE = {
    Cause.FORBIDDEN: "; for a site of your own, use --ignore-robots",
    Cause.ROBOTS_TXT_UNREAD: "; for a site of your own, use --ignore-robots",
    Cause.LOGIN: "; give a login that has not expired, with --header or --cookies",
    Cause.BAD_CERTIFICATE: "; to trust an authority of your own, use --ca-file",
}


class Links(NamedTuple):
    found: Iterable[Link] = ()
    ban: str | None = None  # Why none of them is to be followed.


class Policy(ABC):
    @abstractmethod
    async def fetch(self, visit: Visit) -> Page:
        """Ask for the URL. Keep and log a good page; any other is the walk's to judge."""

    def links_of(self, visit: Visit, page: Page) -> Links:
        """Where to go from a good page."""
        return Links()

    def has_room(self, frontier: Frontier) -> bool:
        """Whether one more visit may start."""
        return True


class Log:
    """What each URL came to."""

    def __init__(self, write: Callable[[VisitRecord], None]) -> None:
        self._write = write
        self.failures: dict[str, Failure] = {}  # By key.
        self.lost_starts: list[str] = []  # What went wrong, for each start page that failed.
        self.broken = 0

    def add(self, record: VisitRecord, failure: Failure | None = None) -> None:
        if failure:
            self.failures[record.key] = failure
            record = record._replace(reason=failure.reason, final=False)
        else:
            self.failures.pop(record.key, None)
        self._write(record)

    def add_failure(self, visit: Visit, page: Page) -> None:
        cause = page.failure.cause if page.failure else None
        record = record_of(visit, Outcome.SKIPPED if cause in NOT_ASKED else Outcome.BROKEN, page)
        is_final = not page.location and page.status != 503
        self.add(record._replace(reason=page.problem, final=is_final), page.failure)
        self.broken += record.outcome == Outcome.BROKEN
        if visit.is_start:
            redirect = f", a redirect to {page.location}" if page.location else ""
            advice = _ADVICE.get(cause, "") if cause else redirect
            self.lost_starts.append(f"cannot fetch {visit.url}: {page.problem}{advice}")


def record_of(visit: Visit, outcome: Outcome, page: Page | None = None) -> VisitRecord:
    url, referrer, status = visit.url, str(visit.referrer or ""), page.status if page else 0
    return VisitRecord(url.key, str(url), url.host, visit.depth, referrer, outcome, status)
