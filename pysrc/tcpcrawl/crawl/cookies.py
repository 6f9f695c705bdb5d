"""The cookies that servers set during this run. They are never written to disk."""

from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from tcpcrawl.http.messages import Page
from tcpcrawl.urls import Url

if TYPE_CHECKING:
    from http.cookiejar import CookieJar


class Cookies:
    def __init__(self) -> None:
        self._jar: CookieJar | None = None  # Slow to load, so it waits for the first cookie.
        self.version = 0  # Rises with each change.
        self.givers: set[str] = set()  # The keys of URLs that were first to set some cookie.

    def header_for(self, url: Url) -> str:
        if not self._jar:
            return ""
        from urllib.request import Request

        request = Request(str(url))
        self._jar.add_cookie_header(request)
        return request.get_header("Cookie", "")

    def take_from(self, page: Page) -> None:
        if "set-cookie" not in page.headers:
            return
        from http.cookiejar import CookieJar
        from urllib.request import Request

        jar = self._jar = self._jar or CookieJar()
        lines = {"Set-Cookie": page.headers["set-cookie"].split("\n")}
        reply: Any = SimpleNamespace(info=lambda: SimpleNamespace(get_all=lines.get))
        before = _contents(jar)
        jar.extract_cookies(reply, Request(str(page.request.url)))
        after = _contents(jar)
        self.version += before != after
        if after.keys() - before.keys():
            self.givers.add(page.request.url.key)


def _contents(jar: "CookieJar") -> dict[tuple[str, str, str], str | None]:
    return {(cookie.domain, cookie.path, cookie.name): cookie.value for cookie in jar}
