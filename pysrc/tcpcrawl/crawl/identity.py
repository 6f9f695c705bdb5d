"""The headers that say who is asking, and the rules on who may see them."""

import os

from tcpcrawl import __version__
from tcpcrawl.crawl.cookies import Cookies
from tcpcrawl.crawl.netrc import login_in_netrc
from tcpcrawl.crawl.settings import Secrets
from tcpcrawl.stages.route import basic_auth
from tcpcrawl.urls import Url

AGENT = "tcpcrawl"
_NO_LOGIN = {"User-Agent", "Accept", "Accept-Language", "From", "Referer", "Cache-Control"}


class Identity:
    def __init__(self, start: Url, contact: str | None, secrets: Secrets) -> None:
        self.cookies = Cookies()
        self._home = {start.origin, f"https://{start.host}"}
        public = {"User-Agent": f"{AGENT}/{__version__}", "Accept": "text/html,*/*;q=0.8"}
        if contact:
            public["From"] = contact
        private = dict(public)
        if login := secrets.login or login_in_netrc(start.hostname):
            private["Authorization"] = basic_auth(*login)
        private |= {name.title(): value for name, value in secrets.headers}
        self.has_login = bool(secrets.cookies or private.keys() - _NO_LOGIN)
        self._own_cookie = _as_sent(private.pop("Cookie", ""))
        self._exported = Cookies()  # A file may hold those of many sites. Only ours get any.
        self._exported.load(secrets.cookies)
        self._has_own_referrer = "Referer" in private
        self._public, self._private = _lines(public), _lines(private)

    def logs_in_at(self, url: Url) -> bool:
        return self.has_login and url.origin in self._home

    def headers_for(self, url: Url, referrer: Url | None) -> str:
        is_home = url.origin in self._home
        headers = self._private if is_home else self._public
        if referrer and referrer.origin == url.origin and not (is_home and self._has_own_referrer):
            headers += f"Referer: {referrer}\r\n"
        cookies = [self.cookies.header_for(url)]
        if is_home and self.has_login:
            renewed = {pair.partition("=")[0] for pair in cookies[0].split("; ")}
            given = f"{self._own_cookie}; {self._exported.header_for(url)}".split("; ")
            cookies[:0] = (pair for pair in given if pair.partition("=")[0] not in renewed)
        if any(cookies):
            headers += f"Cookie: {'; '.join(filter(None, cookies))}\r\n"
        return headers


def _lines(headers: dict[str, str]) -> str:
    return _as_sent("".join(f"{name}: {value}\r\n" for name, value in headers.items()))


def _as_sent(typed: str) -> str:
    """One character for each byte, which is how header text is kept."""
    return os.fsencode(typed).decode("latin-1")
