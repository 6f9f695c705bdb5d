"""Compares an update with the copy that it would replace: is the site still itself?"""

import os
import re
from collections import Counter
from collections.abc import Callable

from tcpcrawl import urls
from tcpcrawl.crawl.policy import Log
from tcpcrawl.crawl.redirects import MOVED_FOR_GOOD, chain_from
from tcpcrawl.download.copies import Copies
from tcpcrawl.failures import BY_CHOICE, Cause
from tcpcrawl.http.messages import HTML_TYPES, Body, Page, Request
from tcpcrawl.mirror.journal import ORIGINALS, Journal
from tcpcrawl.page.words import words_of
from tcpcrawl.store.catalog import GONE, SAVED, Catalog, Outcome, SavedFile, Standing
from tcpcrawl.wording import counted

_MOST_READ = 300  # Changed pages. Of more, an even sample is read.
_MANY_ALIKE = 10
_WAITING_ROOM = re.compile("(?i)maintenance|unavailable|offline|captcha|challenge|consent|denied")


class Guard:
    def __init__(
        self,
        journal: Journal,
        catalog: Catalog,
        copies: Copies,
        log: Log,
        is_in_reach: Callable[[SavedFile], bool],
    ) -> None:
        self._journal = journal
        self._catalog = catalog
        self._copies = copies
        self._log = log
        redirects = catalog.visits([Outcome.REDIRECT, Outcome.SAME])
        self._onward = {record.key: record.target_key for record in redirects}
        self._pages = 0
        self._changed: list[tuple[SavedFile, SavedFile]] = []
        self._missing: list[SavedFile] = []  # Pages that this run did not save.
        self.withheld: dict[str, str] = {}  # For each file that we have and were refused: why.
        with journal.before() as before:
            for old in before.files():
                self._compare(old, is_in_reach)

    def refusal_of(self, key: str) -> str | None:
        """What the site did in place of serving this URL, if that is no proof that it is gone."""
        first, last = (
            self._catalog.visit(each) for each in (key, chain_from(key, self._onward)[-1])
        )
        if not first or not last:
            return None
        cause = failure.cause if (failure := self._log.failures.get(last.key)) else None
        if last.outcome in (Outcome.BROKEN, Outcome.SKIPPED):
            is_proof = last.status in GONE or cause in (*BY_CHOICE, Cause.SOFT_404)
            return None if is_proof else last.reason
        is_detour = last.outcome == Outcome.OUTSIDE or _WAITING_ROOM.search(first.location)
        if first.location and first.status not in MOVED_FOR_GOOD and is_detour:
            return f"a redirect to {first.location}"
        return None

    @property
    def unlinked(self) -> list[SavedFile]:
        """If most pages are no longer linked, they may have moved, and the site can be asked."""
        unlinked = [old for old in self._missing if not self._catalog.visit(old.key)]
        return unlinked if self._is_most(len(self._missing)) else []

    def objection(self, moved: int, is_complete: bool) -> str | None:
        """`moved` of the unlinked pages are known to have a new URL each."""
        of_all = f"of {counted(self._pages, 'page')}"
        refusals = [self.withheld[old.key] for old in self._missing if old.key in self.withheld]
        if self._is_many(len(refusals)):
            return f"{len(refusals):,} {of_all} failed or were refused ({refusals[0]})"
        ends = (self._catalog.visit(old.key) for old in self._missing)
        places = Counter(re.split("[?#]", end.location)[0] for end in ends if end and end.location)
        for place, number in places.most_common(1):
            if self._is_many(number):
                return f"{number:,} {of_all} now redirect to {place}"
        failures = (self._log.failures.get(old.key) for old in self._missing)
        soft_404s = sum(bool(each and each.cause is Cause.SOFT_404) for each in failures)
        if self._is_many(soft_404s):
            return f"{soft_404s:,} {of_all} are now the same page that a made-up URL gives"
        number, example = self._most_alike()
        if self._is_many(number) or number >= _MANY_ALIKE:
            return f"{number:,} {of_all} are now much the same page, such as {example}"
        vanished = len(self._missing) - moved - len(places)
        if is_complete and self._is_most(vanished):
            return f"{vanished:,} {of_all} have vanished, such as {self._missing[0].url}"
        return None

    def _compare(self, old: SavedFile, is_in_reach: Callable[[SavedFile], bool]) -> None:
        record = self._catalog.visit(old.key)
        is_saved = record is not None and record.outcome in SAVED
        if not is_saved and old.gone != Standing.GONE and (refusal := self.refusal_of(old.key)):
            self.withheld[old.key] = refusal
        if old.gone or not (is_saved or is_in_reach(old)):
            return
        new = self._copies.record_of(old.key) if is_saved else None
        if new and new.digest != old.digest and new.media_type in HTML_TYPES:
            self._changed.append((old, new))
        if old.media_type in HTML_TYPES:
            self._pages += 1
            if not is_saved and not (record and record.outcome in (Outcome.SAME, Outcome.NOT_TEXT)):
                self._missing.append(old)

    def _is_many(self, number: int) -> bool:
        return number >= 2 and number >= self._pages / (2 if number == 2 else 4)

    def _is_most(self, number: int) -> bool:
        return number >= 2 and number > self._pages / 2

    def _most_alike(self) -> tuple[int, str]:
        """Among the pages that lost their own words, which a mere redesign leaves to them."""
        step = 1 + len(self._changed) // _MOST_READ
        sample = self._changed[::step]
        before = [_words(old, self._journal.kept(f"{ORIGINALS}/{old.path}")) for old, _ in sample]
        spread = Counter(word for words in before for word in words)
        groups: list[tuple[set[str], list[str]]] = []
        for (_, new), old_words in zip(sample, before, strict=True):
            own = {word for word in old_words if spread[word] <= len(sample) / 2} or old_words
            words = _words(new, self._copies.path_of(new))
            if len(own & words) >= len(own) / 2 and (own or not words):
                continue
            group = next((each for each in groups if _are_alike(each[0], words)), None)
            if group:
                group[1].append(new.url)
            else:
                groups.append((words, [new.url]))
        largest = max((members for _, members in groups), key=len, default=[""])
        return (len(largest) * step if largest[1:] else 0), largest[0]


def _words(saved: SavedFile, path: str) -> set[str]:
    body = Body(path, saved.size, saved.digest) if os.path.exists(path) else None
    request = Request(urls.parse(saved.url))
    return words_of(Page(request, 200, {"content-type": saved.content_type}, body))


def _are_alike(one: set[str], other: set[str]) -> bool:
    return len(one ^ other) <= min(20, 0.4 * len(one | other))
