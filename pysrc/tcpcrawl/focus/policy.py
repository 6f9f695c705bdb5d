"""What `focus` does at each URL: save a page and note what it says, or save a file."""

import random
import sys

from tcpcrawl.crawl.frontier import Frontier, Visit
from tcpcrawl.crawl.policy import Links, Log, record_of
from tcpcrawl.crawl.web import Web
from tcpcrawl.download.context import JobContext
from tcpcrawl.download.copies import Copies
from tcpcrawl.download.index_pages import other_url_of
from tcpcrawl.download.policy import SavePages
from tcpcrawl.focus.finds import Finds
from tcpcrawl.focus.keywords import Keywords
from tcpcrawl.focus.options import FocusOptions
from tcpcrawl.focus.ranked import Ranked
from tcpcrawl.focus.reading import Reading, read
from tcpcrawl.focus.scoring import Scorer, ending_of
from tcpcrawl.http.messages import ANY_TYPE, HTML_TYPES, Page, Request
from tcpcrawl.store.catalog import Outcome
from tcpcrawl.wording import printable

_FEW = 10  # With so few pages and links, the best link is most often one still to be found.
_MOST_AHEAD = 64  # So at most this many requests are in vain.


class SeekKeywords(SavePages):
    def __init__(self, web: Web, log: Log, copies: Copies, context: JobContext) -> None:
        super().__init__(web, log, context.catalog, copies)
        self._options = FocusOptions(**web.settings.job_options)
        self._keywords = Keywords(self._options.keywords)
        self._scorer = Scorer(web.scope, self._options, self._keywords)
        self._shell = context.shell
        self.frontier = Ranked(width=web.settings.connections * (1 + len(web.settings.more_starts)))
        self._finds = Finds(context.workspace, context.catalog)
        self._has_old_notes = not context.resume
        self.pages = self.pages_on_topic = self.files = 0

    def has_room(self, frontier: Frontier) -> bool:
        """The budget is for pages. The files that they link to come on top."""
        return self.frontier.has_file_next or super().has_room(frontier)

    async def fetch(self, visit: Visit) -> Page:
        self._finds.number_of(visit.url.key)  # Now, so that numbers do not depend on timing.
        if visit is next(reversed(self.frontier.taken.values()), None):  # The last of a batch.
            self._fetch_ahead()
        return await (self._save_file(visit) if visit.is_part else super().fetch(visit))

    def links_of(self, visit: Visit, page: Page) -> Links:
        if visit.is_part or visit.url.key not in self._saved:
            return Links()
        if self._has_old_notes:  # Only now, so that a start that fails loses nothing.
            self._has_old_notes = False
            self._finds.forget_pages()
        reading = read(page, self._options.tags)
        words = self._keywords.found_in(reading.text)
        note = self._shell.scratch_file(self._note_on(reading, visit).encode())
        self._finds.put("found", visit, "txt", note, " ".join(words))
        self.pages += 1
        self.pages_on_topic += bool(words)
        return Links(
            () if self._ban_on(visit, page) else self._scorer.links_of(visit, page, reading)
        )

    def _fetch_ahead(self) -> None:
        """Asks for the likeliest next pages. Only their time changes, never their order."""
        web, settings = self._web, self._settings
        budget = (settings.max_pages or sys.maxsize) - len(self._saved) - len(self.frontier.taken)
        is_too_soon = self.pages < _FEW and min(budget, len(self.frontier)) < 2 * _FEW
        if is_too_soon or settings.connections == 1:
            return
        for visit in self.frontier.best(min(budget, _MOST_AHEAD)):
            url = visit.url
            is_plain = not (visit.is_part or visit.is_redirect or other_url_of(url))
            is_new = url.key not in self._asked and not self._copies.record_of(url.key)
            # A link with no score is seldom next, so half the room is kept for better ones.
            room = _MOST_AHEAD if visit.score > 0 else _MOST_AHEAD // 2
            has_room = len(web.fetched_ahead) < room and url.key not in web.fetched_ahead
            if is_plain and is_new and has_room and not web.scheduler.hosts[url.host].has_delay:
                web.fetch_ahead(self._request_for(url), visit.referrer)

    def _note_on(self, reading: Reading, visit: Visit) -> str:
        text = reading.text
        lines = [text[place].strip() for places in reading.tags.values() for place in places]
        if visit.held_keyword and self._options.excerpt:
            # From the first keyword below the title, or from the start of the body.
            titles = reading.tags.get("title")
            body = text[titles[0].stop if titles else 0 :].strip()
            start = self._keywords.first_place_in(body) or 0
            start = max(min(start, len(body) - self._options.excerpt), 0)
            lines.append(body[start : start + self._options.excerpt])
        return "".join(f"{printable(line)}\n" for line in lines if line)

    async def _save_file(self, visit: Visit) -> Page:
        ending = ending_of(visit.chain[0][0] if visit.chain else visit.url)
        request = Request(visit.url, keep=ANY_TYPE, max_size=self._settings.max_size)
        earlier = self._catalog.visit(visit.url.key)  # Of the run that this one resumes.
        if earlier and earlier.outcome != Outcome.FILE and (page := self._recall(visit, request)):
            return page
        if earlier and earlier.outcome == Outcome.FILE and self._finds.has("files", visit, ending):
            self.files += 1
            return Page(request, 200)
        if not visit.chain:
            await self._web.scheduler.sleep(random.uniform(*self._options.file_delay))
        page = await self._web.fetch(request, visit.referrer)
        if page.body and page.media_type in HTML_TYPES:
            reason = f"a web page, not a .{ending} file"
            self._log.add(record_of(visit, Outcome.SKIPPED, page)._replace(reason=reason))
        elif page.body:
            self._finds.put("files", visit, ending, page.body.path)
            self._log.add(record_of(visit, Outcome.FILE, page))
            self.files += 1
        return page
