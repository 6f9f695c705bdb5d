"""From what the servers said to a verdict on a link. Only what is sure counts as broken."""

from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from tcpcrawl import urls
from tcpcrawl.check.policy import CheckLinks
from tcpcrawl.check.report import Link, Verdict
from tcpcrawl.crawl.redirects import MOVED_FOR_GOOD, chain_from
from tcpcrawl.failures import LEFT_OUT, NOT_ASKED, Cause
from tcpcrawl.http.messages import HTML_TYPES
from tcpcrawl.page import rows
from tcpcrawl.page.links import forwards_of
from tcpcrawl.page.references import decode_attribute
from tcpcrawl.store.catalog import Outcome, VisitRecord

MOST_REMEMBERED = 10_000  # URLs.
_NOT_FOR_US = (401, 403, 407, 429, 451)  # A person with a browser may well get in.
_NO_EVIDENCE = (
    *NOT_ASKED,
    Cause.OVER_LIMIT,
    Cause.TOO_SLOW,
    Cause.PRIVATE_ADDRESS,
    Cause.HOST_LOST,
)
_DEAD_FOR_ALL = (Cause.NO_SUCH_HOST, Cause.BAD_CERTIFICATE, Cause.BAD_REDIRECT)


class Answer(NamedTuple):
    link: Link  # Without a fragment.
    end: str  # The key that its redirects lead to.
    keeps_fragment: bool = True  # A redirect can name one of its own.


class Judge:
    def __init__(self, walk: CheckLinks) -> None:
        self._walk = walk
        self._onward = {key: r.target_key for key, r in walk.records.items() if r.target_key}
        self.answer_for = lru_cache(maxsize=MOST_REMEMBERED)(self._answer_for)
        self.anchors_in = lru_cache(maxsize=4096)(self._read_anchors)

    def link_to(self, answer: Answer, fragment: str | None) -> Link:
        if fragment is None:
            return answer.link
        url, verdict, status, reason, moved_to, *_ = answer.link
        if moved_to and "#" not in moved_to:
            moved_to += f"#{fragment}"
        is_alive = verdict in (Verdict.OK, Verdict.MOVED)
        if is_alive and answer.keeps_fragment and self._lacks(answer.end, fragment):
            verdict, reason = Verdict.MISSING_FRAGMENT, "the page has no such id or name"
        return Link(f"{url}#{fragment}", verdict, status, reason, moved_to)

    def _answer_for(self, key: str) -> Answer | None:
        """None for a URL that was not asked."""
        records, chain = self._walk.records, chain_from(key, self._onward)
        if chain[-1] not in records or not self._was_asked(last := records[chain[-1]]):
            return None
        hops = [records[each] for each in chain if records[each].location]
        verdict, reason = self._verdict_on(last)
        if verdict == Verdict.OK and not self._walk.soft_404s.isdisjoint(chain):
            verdict, reason = Verdict.SOFT_404, "the same answer as for a made-up URL"
        link = Link(records[key].url, verdict, last.status or None, reason)
        for hop in hops:
            if hop.status not in MOVED_FOR_GOOD or verdict != Verdict.OK:
                break
            link = Link(link.url, Verdict.MOVED, hops[0].status, moved_to=hop.location)
        return Answer(link, last.key, all("#" not in hop.location for hop in hops))

    def _was_asked(self, record: VisitRecord) -> bool:
        failure = self._walk.log.failures.get(record.key)
        return not failure or failure.cause not in LEFT_OUT

    def _verdict_on(self, last: VisitRecord) -> tuple[Verdict, str | None]:
        failure = self._walk.log.failures.get(last.key)
        if last.target_key:
            return Verdict.BROKEN, "redirect loop"
        if last.outcome == Outcome.OUTSIDE or (200 <= last.status < 300 and not failure):
            return Verdict.OK, None
        if last.status in _NOT_FOR_US or (failure and failure.cause in _NO_EVIDENCE):
            return Verdict.UNVERIFIED, last.reason
        is_dead = (
            last.status in (404, 410)
            or (failure and failure.cause in _DEAD_FOR_ALL)
            or self._walk.is_on_site(urls.parse(last.url))
        )
        return Verdict.BROKEN if is_dead else Verdict.UNVERIFIED, last.reason

    def _lacks(self, key: str, fragment: str) -> bool:
        anchors = self.anchors_in(key)
        if anchors is None or fragment in anchors:
            return False
        # What follows :~: is a text to search for, and #/ and #! start routes of scripts.
        name = fragment.partition(":~:")[0]
        is_always_there = unquote(name).lower() in ("", "top") or name.startswith(("/", "!"))
        # GitHub and its like put a prefix before the ids of a README, and a script takes it off.
        spellings = (name, unquote(name), f"user-content-{unquote(name)}")
        return not is_always_there and anchors.isdisjoint(spellings)

    def _read_anchors(self, key: str) -> set[str] | None:
        """None unless it is a page that was read. One that forwards may pass its fragment on."""
        if key not in self._walk.cache:
            return None
        page = self._walk.cache[key]
        if not page.body or page.media_type not in HTML_TYPES or forwards_of(page):
            return None
        return set(map(decode_attribute, rows.ids(rows.outside_templates(page.rows.text))))


def flaw_in_scheme(link: str) -> str | None:
    """For a link that is neither http nor https. Most such are fine, as mailto: is."""
    scheme, _, rest = link[:100].lower().partition(":")
    if scheme == "file" or len(scheme) == 1:  # C: is a drive.
        return "a file on its author's own disk"
    if rest.startswith("/") and scheme != "tftp":
        from difflib import get_close_matches

        if meant := get_close_matches(scheme, ("https", "http"), cutoff=0.75):
            return f"{scheme}: is a misspelling of {meant[0]}:"
    return None
