"""Whether a check has seen the site. One that has seen too little fails, whatever its verdicts."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from tcpcrawl import urls
from tcpcrawl.check.policy import PAST_MAX_PAGES, CheckLinks
from tcpcrawl.crawl.bfs import Walk
from tcpcrawl.failures import LEFT_OUT, NOT_ASKED, Cause
from tcpcrawl.http.messages import HTML_TYPES
from tcpcrawl.page.links import Kind, forwards_of
from tcpcrawl.page.words import start_of, words_of
from tcpcrawl.stages.filetypes import kind_of
from tcpcrawl.urls import Url
from tcpcrawl.wording import counted

_UNSEEN = (*NOT_ASKED, Cause.OVER_LIMIT, Cause.TOO_SLOW, Cause.PRIVATE_ADDRESS)
_CUTS_SHORT = (
    *(Cause.TRAP, Cause.SITEMAP_UNREAD, Cause.RATE_LIMITED, Cause.WORKER_LOST),
    *(Cause.OVER_LIMIT, Cause.TOO_SLOW, Cause.ROBOTS_TXT_UNREAD),
)
_MOST_TRIED = 4


class Coverage:
    def __init__(self, walk: Walk, policy: CheckLinks) -> None:
        self._policy = policy
        # Pages of the site that were not walked, and links that were not asked for, by reason.
        self.pages_skipped = Counter(policy.unwalked.values())
        self.links_skipped = +Counter({"outside the site": len(walk.admission.outside)})
        self.left: list[dict[str, str]] = []  # Actions, and the first URL of each trap.
        self._cuts = +Counter({PAST_MAX_PAGES: self.pages_skipped[PAST_MAX_PAGES]})
        self._locked: list[str] = []
        for key, record in policy.records.items():
            cause = failure.cause if (failure := policy.log.failures.get(key)) else None
            is_locked = record.status in (401, 403) or cause is Cause.LOGIN
            if cause in LEFT_OUT:
                self.links_skipped[record.reason] += 1
                if cause is Cause.ACTION or (
                    cause is Cause.TRAP and record.reason not in self._cuts
                ):
                    self.left.append({"url": record.url, "reason": record.reason})
            elif (is_locked or cause in _UNSEEN) and self._is_own_page(urls.parse(record.url)):
                self.pages_skipped[record.reason] += 1
                self._locked += [record.reason] * is_locked
            else:
                continue
            if cause in _CUTS_SHORT:
                self._cuts[record.reason] += 1

    def problems(self, pages_walked: int, has_login: bool) -> Iterator[str]:
        for reason, number in self._cuts.items():
            yield f"the walk was cut short: {counted(number, 'URL')} {reason}"
        locked = len(self._locked)
        if pages_walked and locked >= (pages_walked if has_login else max(pages_walked + 1, 3)):
            cure = (
                "the login may have expired" if has_login else "log in with --header or --cookies"
            )
            yield (
                f"{counted(locked, 'page')} refused access ({self._locked[0]}) and only "
                f"{pages_walked:,} were walked; {cure}, or leave them out with --exclude"
            )
        if pages_walked and self._is_empty_shell():
            yield (
                "the start page is an empty shell that a script fills, and scripts are not run; "
                "check its pre-rendered pages as a folder, or list them with --sitemap"
            )

    def _is_own_page(self, url: Url) -> bool:
        return self._policy.scope.holds(url) and not kind_of(url.path)

    def _is_empty_shell(self) -> bool:
        policy = self._policy
        keys = list(islice((key for key, is_page in policy.walked.items() if is_page), 3))
        pages = [policy.cache[key] for key in keys]
        return len({page.body and page.body.digest for page in pages}) == 1 and not any(
            not re.search(rb"(?i)<script", start_of(page))
            or len(words_of(page)) > 25
            or re.search(rb"(?i)<(a|area|frame|iframe|img)\s", start_of(page))
            or forwards_of(page)
            for page in pages[:1]
        )


def likely_public_links(policy: CheckLinks) -> list[Url]:
    """A few links to the other host that the first pages name more often than their own."""
    by_host: dict[str, dict[str, Url]] = {}
    for key in islice(policy.walked, 5):
        page = policy.cache[key]
        is_page = page.media_type in HTML_TYPES
        for link in policy.cache.read(page).without_fragments() if is_page else ():
            url = link.target
            if (
                isinstance(url, Url)
                and link.kind is Kind.PAGE
                and url.key != key
                and url.path != "/"
            ):
                by_host.setdefault(url.host, {})[url.path] = url
    host = max(
        by_host, key=lambda host: (len(by_host[host]), host in policy.scope.hosts), default=""
    )
    return [] if not host or host in policy.scope.hosts else [*by_host[host].values()][:_MOST_TRIED]
