"""Soft 404s: what a site sends, with status 200, for a page that it cannot possibly have."""

import os
import re
from urllib.parse import unquote

from tcpcrawl import urls
from tcpcrawl.crawl.web import Web
from tcpcrawl.http.messages import HTML_TYPES, Page, Request
from tcpcrawl.page.source import Source
from tcpcrawl.stages.text import text
from tcpcrawl.urls import Url

_WORD = re.compile(r"\w+")
_MOST_HOPS = 5


class Soft404:
    def __init__(self) -> None:
        self._page: Page | None = None
        self._redirect: tuple[int, str] | None = None

    async def ask(self, site: Url, web: Web, max_size: int) -> None:
        made_up = f"no-such-page-{os.urandom(6).hex()}"
        url = urls.resolve(str(site), made_up)
        for _ in range(_MOST_HOPS):  # A site may first add a slash, a language or https.
            if not url or url.host != site.host:
                return
            page = await web.fetch(Request(url, keep=HTML_TYPES, max_size=max_size))
            url = _target_of(page) if page.location else None
            if url and made_up not in url.path:
                self._redirect = (page.status, url.path)
                return
            if page.body:
                self._page, self._words = page, _words_in(page)

    def is_given_by(self, page: Page) -> bool:
        if self._redirect and page.location and (target := _target_of(page)):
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
        quoted = set(_WORD.findall(f"{both} {unquote(both)}"))
        return len(self._words - quoted) > 1 and self._words - quoted == _words_in(page) - quoted


def _words_in(page: Page) -> set[str]:
    shown = text(Source(page).data).decode(errors="replace").lower()
    return {word for word in _WORD.findall(re.sub(r"&#?\w+;", " ", shown)) if word.isalpha()}


def _target_of(page: Page) -> Url | None:
    try:
        return urls.resolve(str(page.request.url), page.location or "")
    except ValueError:
        return None


def _stem(url: Url) -> str:
    return re.sub(r"/(index\.\w+)?$", "", url.path)
