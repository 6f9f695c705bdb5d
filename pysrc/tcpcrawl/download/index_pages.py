"""dir/ and dir/index.html: two URLs that are nearly always one page, and want one file name."""

from collections.abc import Container

from tcpcrawl import urls
from tcpcrawl.crawl.tasks import Future
from tcpcrawl.crawl.web import Web
from tcpcrawl.download.copies import Copies
from tcpcrawl.http.messages import Body, Page, Request
from tcpcrawl.store.catalog import SavedFile
from tcpcrawl.urls import Url


class IndexPages:
    def __init__(self, copies: Copies, saved_in_this_run: Container[str]) -> None:
        self._copies = copies
        self._saved = saved_in_this_run
        self._turns: dict[str, Future[None]] = {}

    async def take_turn(self, url: Url, other: Url) -> Future[None]:
        """The one linked first goes first. Give the result to end_turn() once it is answered."""
        turn = self._turns[url.key] = Future()
        if other.key in self._turns:
            await self._turns[other.key]
        return turn

    def end_turn(self, url: Url, turn: Future[None]) -> None:
        if self._turns.get(url.key) is turn:
            del self._turns[url.key]
        turn.set(None)

    def saved_in_this_run(self, other: Url) -> SavedFile | None:
        return self._copies.record_of(other.key) if other.key in self._saved else None

    async def take_over(self, other: Url, page: Page, body: Body, web: Web) -> SavedFile | None:
        """If an earlier crawl saved this very page under the other URL, that file becomes ours."""
        saved = None if other.key in self._saved else self._copies.record_of(other.key)
        if saved and (
            saved.digest == body.digest
            or shows_same_page(await web.fetch(Request(other, "HEAD")), page)
        ):
            self._copies.forget(saved)
            return saved
        return None


def other_url_of(url: Url) -> Url | None:
    if "?" in url.target or not url.key.endswith(("/", "/index.html")):
        return None
    return urls.resolve(str(url), "index.html" if url.key.endswith("/") else ".")


def shows_same_page(head: Page, page: Page) -> bool:
    """Whether the reply to a HEAD describes this page."""
    if not head.is_ok or not page.body:
        return False
    length = "" if head.header("content-encoding") else head.header("content-length")
    if length and length != str(page.body.size):
        return False
    if head.header("etag") and page.header("etag"):
        return head.header("etag") == page.header("etag")
    return bool(length) and head.header("last-modified") == page.header("last-modified") != ""
