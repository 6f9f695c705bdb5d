"""The policy of `tcpcrawl fetch`: one URL, whatever its status, and no links."""

from tcpcrawl.crawl.frontier import Visit
from tcpcrawl.crawl.loop import Crawl
from tcpcrawl.crawl.policy import Policy, Web
from tcpcrawl.crawl.settings import Secrets, Settings
from tcpcrawl.http.messages import ANY_TYPE, Fetcher, Page, Request
from tcpcrawl.report.console import Console
from tcpcrawl.store.catalog import Outcome, VisitRecord


def fetch_one(
    settings: Settings, secrets: Secrets, fetcher: Fetcher, console: Console, with_body: bool
) -> tuple[Page, str | None]:
    """The last reply, and what is wrong with it."""
    policy = _OneUrl(settings, console, with_body)
    # robots.txt is for crawls. This is one request, by a person.
    crawl = Crawl(settings._replace(obey_robots=False), secrets, fetcher, lambda: None)
    policy.own_hosts = crawl.scope.hosts
    crawl.walk(policy)
    return policy.page, policy.problem


class _OneUrl(Policy):
    own_hosts: set[str]

    def __init__(self, settings: Settings, console: Console, with_body: bool) -> None:
        self._max_size = settings.max_size
        self._console = console
        self._keep = ANY_TYPE if with_body else ()
        self.problem: str | None = None

    async def visit(self, visit: Visit, web: Web) -> Page:
        self.own_hosts.add(visit.url.host)
        request = Request(visit.url, keep=self._keep, max_size=self._max_size, any_status=True)
        self.page = await web.fetch(request)
        return self.page

    def follow(self, visit: Visit, page: Page) -> list[Visit]:
        return []

    def on_lost_start(self, problem: str) -> None:
        pass

    def record(self, record: VisitRecord) -> None:
        if record.outcome == Outcome.REDIRECT:
            self._console.aside(f"{record.url} redirects ({record.status}) to {record.location}")
        elif record.outcome == Outcome.OUTSIDE:
            self.problem = f"{record.url} redirects to {record.location}, which is not http"
        elif self.page.failure or not 200 <= record.status < 300:
            self.problem = f"cannot fetch {record.url}: {record.reason}"
