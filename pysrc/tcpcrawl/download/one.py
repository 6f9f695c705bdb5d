"""The job of `tcpcrawl fetch`: one URL, whatever its status, and no links."""

from tcpcrawl.crawl.bfs import Walk
from tcpcrawl.crawl.frontier import Visit
from tcpcrawl.crawl.policy import Log, Policy
from tcpcrawl.crawl.settings import Secrets, Settings
from tcpcrawl.crawl.web import Web
from tcpcrawl.http.messages import ANY_TYPE, Fetcher, Page, Request
from tcpcrawl.report.console import Console
from tcpcrawl.store.catalog import Outcome, VisitRecord


def fetch_one(
    settings: Settings, secrets: Secrets, fetcher: Fetcher, console: Console, with_body: bool
) -> tuple[Page, str | None]:
    """The last reply, and what is wrong with it."""
    web, records = Web(settings, secrets, fetcher, is_crawl=False), list[VisitRecord]()
    policy, problem = _OneUrl(web, with_body), None
    for _ in Walk(web, policy, Log(records.append)).steps():
        while records:
            record = records.pop(0)
            if record.outcome == Outcome.REDIRECT:
                console.aside(f"{record.url} redirects ({record.status}) to {record.location}")
            elif record.outcome == Outcome.OUTSIDE:
                problem = f"{record.url} redirects to {record.location}, which is not http"
            elif policy.page.failure or not 200 <= record.status < 300:
                problem = f"cannot fetch {record.url}: {record.reason}"
    return policy.page, problem


class _OneUrl(Policy):
    def __init__(self, web: Web, with_body: bool) -> None:
        self._web = web
        self._keep = ANY_TYPE if with_body else ()

    async def fetch(self, visit: Visit) -> Page:
        size = self._web.settings.max_size
        request = Request(visit.url, keep=self._keep, max_size=size, any_status=True)
        self.page = await self._web.fetch(request)
        return self.page
