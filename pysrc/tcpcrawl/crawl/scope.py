"""Which URLs belong to a crawl."""

import re
from collections.abc import Sequence

from tcpcrawl.urls import Url


class Scope:
    """The start page's host and folder, narrowed by --include and --exclude."""

    def __init__(self, start: Url, include: Sequence[str], exclude: Sequence[str]) -> None:
        self._include = [re.compile(pattern) for pattern in include]
        self._exclude = [re.compile(pattern) for pattern in exclude]
        self._place(start)

    def follow_start(self, target: Url) -> bool:
        """The start URL redirects. Move along, unless that leads to another site."""
        is_same_site = target.host.removeprefix("www.") == self.start.host.removeprefix("www.")
        if is_same_site:
            self._place(target)
        return is_same_site

    def holds(self, url: Url) -> bool:
        return url.key.startswith(self._folder)

    def filters_out(self, url: Url) -> str | None:
        if self._exclude and _matches(self._exclude, url):
            return "matched by --exclude"
        if self._include and not _matches(self._include, url):
            return "not matched by --include"
        return None

    def _place(self, start: Url) -> None:
        self.start = start
        self._folder = start.key.partition("?")[0].rpartition("/")[0] + "/"


def _matches(patterns: list[re.Pattern[str]], url: Url) -> bool:
    """Against the whole URL and the path alone, escaped or not, as users will try all four."""
    from urllib.parse import unquote

    forms = {form for text in (str(url), url.target) for form in (text, unquote(text))}
    return any(pattern.search(form) for pattern in patterns for form in forms)
