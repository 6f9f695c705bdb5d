"""Soft 404s: what a site sends, with status 200, for a page that it cannot possibly have."""

import os
import re

from tcpcrawl import urls
from tcpcrawl.crawl.logins import login_redirect_in, target_of
from tcpcrawl.crawl.tasks import Future, started
from tcpcrawl.crawl.web import Web
from tcpcrawl.http.messages import HTML_TYPES, Page, Request
from tcpcrawl.page.words import WORD, words_of
from tcpcrawl.urls import Url

_MOST_HOPS = 5


class Soft404:
    def __init__(self, web: Web) -> None:
        self._web = web
        self._probe: Future[None] | None = None
        self._page: Page | None = None
        self._redirect: tuple[int, str] | None = None

    def probe(self) -> Future[None]:
        """Asks for one made-up URL, once."""
        self._probe = self._probe or started(self._ask(self._web.scope.start))
        return self._probe

    @property
    def is_ruled_out(self) -> bool:
        """A made-up URL has been tried, and brought neither a page nor a redirect."""
        return bool(self._probe and self._probe.is_done and not (self._page or self._redirect))

    async def _ask(self, site: Url) -> None:
        made_up = f"no-such-page-{os.urandom(6).hex()}"
        url = urls.resolve(str(site), made_up)
        for _ in range(_MOST_HOPS):  # A site may first add a slash, a language or https.
            if not url or url.host != site.host:
                return
            page = await self._web.fetch(
                Request(url, keep=HTML_TYPES, max_size=self._web.settings.max_size)
            )
            if login_redirect_in(page):
                return
            url = target_of(page)
            if url and made_up not in url.path:
                self._redirect = (page.status, url.path)
                return
            if page.body:
                self._page, self._words = page, _words_in(page)

    async def is_given_by(self, page: Page) -> bool:
        """Some sites answer a missing page with their home page, which is itself no error."""
        if page.request.url.path.removesuffix("index.html") in ("/", self._web.scope.start.path):
            return False
        await self.probe()
        if self._redirect and page.location and (target := target_of(page)):
            # /a, /a/ and /a/index.html lead to each other in good faith.
            is_elsewhere = _stem(target) != _stem(page.request.url)
            return is_elsewhere and self._redirect == (page.status, target.path)
        if not (self._page and self._page.body and page.body and page.media_type in HTML_TYPES):
            return False
        if page.body.digest == self._page.body.digest:
            return True
        # Such a page may quote the URL, and hold the time or a number.
        leeway = 500 + 8 * len(page.request.url.target)
        if abs(page.body.size - self._page.body.size) > leeway:
            return False
        both = f"{self._page.request.url} {page.request.url}".lower()
        quoted = set(WORD.findall(both))
        return len(self._words - quoted) > 1 and self._words - quoted == _words_in(page) - quoted


def _words_in(page: Page) -> set[str]:
    return set(filter(str.isalpha, words_of(page)))


def _stem(url: Url) -> str:
    return re.sub(r"/(index\.\w+)?$", "", url.path)
