"""Which URLs belong to a crawl, and which links become visits."""

import re
from collections.abc import Callable

from tcpcrawl import urls
from tcpcrawl.crawl.frontier import Frontier, Visit
from tcpcrawl.crawl.policy import Links, Log, record_of
from tcpcrawl.crawl.settings import Settings
from tcpcrawl.failures import Cause, Failure
from tcpcrawl.http.messages import Page
from tcpcrawl.page.links import Kind, Link
from tcpcrawl.report.narrator import Narrator
from tcpcrawl.store.catalog import Outcome, VisitRecord
from tcpcrawl.urls import Malformed, Url
from tcpcrawl.wording import shell_word

_MALFORMED = Failure(Cause.MALFORMED_URL, "malformed URL")
_SORTED_LISTING = re.compile(r"/\?C=[NMSD][;&]O=[AD]([;&][FV]=\d)*$")  # As Apache's headings link.
_SAME_LISTING = Failure(Cause.EXCLUDED, "only a folder's listing in another order")


class Scope:
    """The start page's host and folder, narrowed by --include and --exclude."""

    def __init__(self, settings: Settings, logs_in_at: Callable[[Url], bool]) -> None:
        self.logs_in_at = logs_in_at
        self._follow = [re.compile(pattern) for pattern in settings.follow]
        self._include = [re.compile(pattern) for pattern in settings.include]
        self._exclude = [re.compile(pattern) for pattern in settings.exclude]
        self._unused = dict.fromkeys(self._exclude)
        self.rules = settings.url_rules
        self._reach = settings.reach
        self._requisites = settings.requisites
        self._is_mirror = settings.command == "tcpcrawl mirror"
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
        is_by_host = self._reach == "host" or (is_part and self._is_mirror)
        return url.host in self.hosts if is_by_host else self.holds(url)

    def filters_out(self, url: Url) -> Failure | None:
        if self._exclude and (matching := _matches(self._exclude, url)):
            for pattern in matching:
                self._unused.pop(pattern, None)
            return Failure(Cause.EXCLUDED, "matched by --exclude")
        if self._include and not _matches(self._include, url):
            return Failure(Cause.EXCLUDED, "not matched by --include")
        is_variant = self._is_mirror and _SORTED_LISTING.search(url.target)
        return _SAME_LISTING if is_variant and not _matches(self._follow, url) else None

    def action_at(self, url: Url, kind: Kind) -> Failure | None:
        if kind is not Kind.ACTION and not self.logs_in_at(url):
            return None
        from tcpcrawl.crawl import actions

        objection = actions.objection_to(url, kind)
        return None if objection and _matches(self._follow, url) else objection

    def unused_patterns(self) -> list[str]:
        return [f"--exclude {shell_word(each.pattern)} matched no URL." for each in self._unused]

    def _place(self, start: Url) -> None:
        self.start = start
        self.folder = start.key.partition("?")[0].rpartition("/")[0] + "/"


class Admission:
    """Decides which links become visits, and logs the rest."""

    def __init__(
        self, scope: Scope, frontier: Frontier, log: Log, narrator: Narrator | None
    ) -> None:
        self.scope = scope
        self._frontier = frontier
        self._log = log
        self._narrator = narrator
        self.outside: set[str] = set()
        self.outside_parts: set[str] = set()

    def admit(self, links: Links, source: Visit, page: Page) -> list[Visit]:
        """The visits that a page's links call for."""
        referrer, is_news, depth = page.request.url, self._frontier.is_news, source.depth + 1
        if self._narrator:
            found = list(links.found)
            rulings = [links.ban or self._judge(link, referrer, source) for link in found]
            objections = [each if isinstance(each, str) else None for each in rulings]
            self._narrator.on_links({link.raw: link.target for link in found}, objections)
        else:
            rulings = [
                self._judge(link, referrer, source)
                for link in (() if links.ban else links.found)
                if type(link.target) is not Url or is_news(link.target.key, depth)  # Most are not.
            ]
        return [each for each in rulings if not isinstance(each, str)]

    def _judge(self, link: Link, referrer: Url, source: Visit) -> Visit | str:
        """The visit that a link calls for, or why it calls for none."""
        url, depth, is_part = link.target, source.depth + 1, link.kind.is_part
        if url is None:
            return "neither http nor https"
        if isinstance(url, Malformed):
            return self.turn_away(url, _MALFORMED, depth, str(referrer))
        if not self._frontier.is_news(url.key, depth):
            return "already seen"
        if not self.is_inside(url, is_part):
            return "outside the start page's host or folder"
        visit = Visit(
            url, depth, referrer, (), False, False, is_part, link.score, link.held_keyword
        )
        return self.objection_to(visit, link.kind) or visit

    def is_inside(self, url: Url, is_part: bool = False) -> bool:
        if self.scope.reaches(url, is_part):
            return True
        self.outside.add(url.key)
        if is_part:
            self.outside_parts.add(url.key)
        return False

    def objection_to(self, visit: Visit, kind: Kind | None = None) -> str | None:
        if visit.url.key in self._frontier:
            return None
        failure = self.scope.filters_out(visit.url) or self.scope.action_at(
            visit.url, kind or (Kind.PART if visit.is_part else Kind.PAGE)
        )
        return failure and self._log_once(record_of(visit, Outcome.SKIPPED), failure)

    def turn_away(self, text: str, failure: Failure, depth: int = 0, referrer: str = "") -> str:
        """For what is no page. The blank in its key keeps it apart from every URL's."""
        record = VisitRecord(f" {text}", text, "", depth, referrer, Outcome.SKIPPED)
        return self._log_once(record, failure)

    def _log_once(self, record: VisitRecord, failure: Failure) -> str:
        if record.key not in self._log.failures:
            self._log.add(record, failure)
        return failure.reason


def _matches(patterns: list[re.Pattern[str]], url: Url) -> list[re.Pattern[str]]:
    """Against the whole URL and the path alone, escaped or not, as users will try all four."""
    from urllib.parse import unquote

    forms = {form for text in (str(url), url.target) for form in (text, unquote(text))}
    return [pattern for pattern in patterns if any(map(pattern.search, forms))]
