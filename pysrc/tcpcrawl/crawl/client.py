"""Gets one URL answered: waits for its turn, says who is asking, and tries again if it should."""

import time

from tcpcrawl import urls
from tcpcrawl.crawl.identity import Identity
from tcpcrawl.crawl.pace import Scheduler
from tcpcrawl.crawl.retries import Attempts, Outages
from tcpcrawl.failures import Cause, Failure
from tcpcrawl.http.messages import ANY_TYPE, Page, Request
from tcpcrawl.urls import Url

LONGEST_URL = 8000  # Apache and nginx refuse a little above this.
_INTERNAL_REDIRECTS = 5  # As RFC 9309 asks for robots.txt.


class Client:
    def __init__(self, scheduler: Scheduler, identity: Identity, timeout: float) -> None:
        self._scheduler = scheduler
        self._identity = identity
        self._timeout = timeout
        self._outages = Outages(patience=timeout)
        self._internal_pages: dict[str, Page] = {}

    async def fetch(self, request: Request, referrer: Url | None = None) -> Page:
        url = request.url
        if len(url.key) > LONGEST_URL:
            reason = f"URL longer than {LONGEST_URL:,} bytes"
            return Page(request, failure=Failure(Cause.OVER_LIMIT, reason))
        page = self._internal_pages.pop(str(url), None)  # A page links to robots.txt, say.
        if page and (not page.body or page.body.size <= request.max_size):
            body = page.body if page.media_type.startswith(request.keep) else None
            return await self._scheduler.extract(page._replace(request=request, body=body))

        attempts = Attempts(self._scheduler.hosts[url.host], self._outages, self._timeout)
        is_retry = False
        while not (verdict := await self._scheduler.turn(request, urgent=is_retry)):
            headers = self._identity.headers_for(url, referrer) + request.headers
            sent_at = time.monotonic()
            page = await self._scheduler.exchange(request._replace(headers=headers))
            self._identity.cookies.take_from(page)
            ruling = attempts.judge(page, sent_at)
            if isinstance(ruling, Page):
                return ruling
            if page.failure and page.failure.cause is Cause.CUT:
                request = request._replace(alone=True)
            if ruling:
                await self._scheduler.sleep(ruling)
            is_retry = True
        return Page(request, failure=verdict)

    async def internal_fetch(self, url: Url, max_size: int) -> Page:
        """Fetch a file for the crawl's own use, wherever it redirects to."""
        for _ in range(1 + _INTERNAL_REDIRECTS):
            self._internal_pages.pop(str(url), None)
            request = Request(url, keep=ANY_TYPE, max_size=max_size)
            page = await self.fetch(request)
            if 200 < page.status < 300:  # Rare, and only this way is its body kept.
                return await self.fetch(request._replace(any_status=True))
            if not page.location:
                if not page.failure:
                    self._internal_pages[str(url)] = page
                break
            try:
                url = urls.resolve(str(url), page.location) or url
            except ValueError:
                break
        return page
