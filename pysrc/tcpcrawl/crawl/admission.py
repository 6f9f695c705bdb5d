"""Decides which links become visits, and keeps count of the rest."""

from collections.abc import Callable, Container, Mapping

from tcpcrawl.crawl.frontier import Frontier, Visit
from tcpcrawl.crawl.policy import record_of
from tcpcrawl.crawl.scope import Scope
from tcpcrawl.crawl.traps import streak_to, trap_at
from tcpcrawl.stages.resolve import Link, Malformed
from tcpcrawl.store.catalog import Outcome, VisitRecord
from tcpcrawl.urls import Url


class Admission:
    def __init__(
        self, scope: Scope, frontier: Frontier, record: Callable[[VisitRecord], None]
    ) -> None:
        self._scope = scope
        self._frontier = frontier
        self._record = record
        self._turned_away: set[str] = set()
        self.outside: set[str] = set()
        self.outside_parts: set[str] = set()

    def judge(self, link: Link, referrer: Url, source: Visit, is_part: bool = False) -> Visit | str:
        """The visit that a link calls for, or why it calls for none."""
        depth = source.depth + 1
        if link is None:
            return "neither http nor https"
        if isinstance(link, Malformed):
            return self.turn_away(link, "malformed URL", depth, str(referrer))
        if not self._frontier.is_news(link.key, depth):
            return "already seen"
        if not self.is_inside(link, is_part):
            return "outside the start page's host or folder"
        streak = streak_to(link, referrer, source.streak)
        visit = Visit(link, depth, referrer, (), streak, False, is_part)
        return self.objection_to(visit) or visit

    def admit(
        self, links: Mapping[str, Link], referrer: Url, source: Visit, parts: Container[str] = ()
    ) -> list[Visit]:
        """The visits that a page's links call for."""
        is_news, depth = self._frontier.is_news, source.depth + 1
        rulings = (
            self.judge(link, referrer, source, raw in parts)
            for raw, link in links.items()
            if type(link) is not Url or is_news(link.key, depth)  # Most are not.
        )
        return [each for each in rulings if not isinstance(each, str)]

    def is_inside(self, url: Url, is_part: bool = False) -> bool:
        if self._scope.reaches(url, is_part):
            return True
        self.outside.add(url.key)
        if is_part:
            self.outside_parts.add(url.key)
        return False

    def objection_to(self, visit: Visit) -> str | None:
        if visit.url.key in self._frontier:
            return None
        reason = self._scope.filters_out(visit.url) or trap_at(visit.url, visit.streak)
        if reason:
            self._record_once(record_of(visit, Outcome.SKIPPED), reason)
        return reason

    def turn_away(self, text: str, reason: str, depth: int = 0, referrer: str = "") -> str:
        """For what is no page. The blank in its key keeps it apart from every URL's."""
        self._record_once(
            VisitRecord(f" {text}", text, "", depth, referrer, Outcome.SKIPPED), reason
        )
        return reason

    def _record_once(self, record: VisitRecord, reason: str) -> None:
        if record.key not in self._turned_away:
            self._turned_away.add(record.key)
            self._record(record._replace(reason=reason, final=False))
