"""Which URLs belong to a crawl."""

import re

from tcpcrawl import urls
from tcpcrawl.crawl.settings import Settings
from tcpcrawl.urls import Url


class Scope:
    """The start page's host and folder, narrowed by --include and --exclude."""

    def __init__(self, settings: Settings) -> None:
        self._include = [re.compile(pattern) for pattern in settings.include]
        self._exclude = [re.compile(pattern) for pattern in settings.exclude]
        self._reach = settings.reach
        self._requisites = settings.requisites
        self.starts = [urls.parse(each) for each in (settings.start, *settings.more_starts)]
        self.hosts = {start.host for start in self.starts}
        self._place(self.starts[0])

    def follow_start(self, start: Url, target: Url) -> bool:
        """A start URL redirects. Move along, unless that leads to another site."""
        is_same_site = target.host.removeprefix("www.") == start.host.removeprefix("www.")
        if is_same_site:
            self.hosts.add(target.host)
            self._place(target)
        return is_same_site

    def holds(self, url: Url) -> bool:
        return url.key.startswith(self.folder)

    def reaches(self, url: Url, is_part: bool) -> bool:
        """Whether it may be asked for. A job can ask for more than it walks."""
        if self._reach == "web" or (is_part and self._requisites):
            return True
        return url.host in self.hosts if self._reach == "host" else self.holds(url)

    def filters_out(self, url: Url) -> str | None:
        if self._exclude and _matches(self._exclude, url):
            return "matched by --exclude"
        if self._include and not _matches(self._include, url):
            return "not matched by --include"
        return None

    def _place(self, start: Url) -> None:
        self.start = start
        self.folder = start.key.partition("?")[0].rpartition("/")[0] + "/"


def _matches(patterns: list[re.Pattern[str]], url: Url) -> bool:
    """Against the whole URL and the path alone, escaped or not, as users will try all four."""
    from urllib.parse import unquote

    forms = {form for text in (str(url), url.target) for form in (text, unquote(text))}
    return any(pattern.search(form) for pattern in patterns for form in forms)
