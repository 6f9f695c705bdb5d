"""What `focus` does at each URL: save a page and note what it says, or save a file."""

import random
from collections.abc import Callable

from tcpcrawl.crawl.frontier import Visit
from tcpcrawl.crawl.loop import Crawl
from tcpcrawl.crawl.policy import Web, record_of
from tcpcrawl.download.copies import Copies
from tcpcrawl.download.job import Means
from tcpcrawl.download.policy import SavePages
from tcpcrawl.errors import CommandError
from tcpcrawl.focus.aims import Aims
from tcpcrawl.focus.finds import Finds
from tcpcrawl.focus.follower import ScoringFollower, ending_of
from tcpcrawl.focus.keywords import Keywords
from tcpcrawl.focus.ranked import Ranked
from tcpcrawl.focus.reading import Reading, read
from tcpcrawl.http.messages import ANY_TYPE, HTML_TYPES, Page, Request
from tcpcrawl.store.catalog import Outcome, VisitRecord
from tcpcrawl.wording import printable


class SeekKeywords(SavePages):
    def __init__(
        self,
        means: Means,
        crawl: Crawl,
        ranked: Ranked,
        copies: Copies,
        on_record: Callable[[VisitRecord], None],
    ) -> None:
        self._aims = Aims(**means.settings.aims)
        self._keywords = Keywords(self._aims.keywords)
        self.follower = ScoringFollower(means.settings, crawl, self._aims, self._keywords)
        super().__init__(means.settings, means.catalog, copies, self.follower, on_record)
        self._means = means
        self._sleep = crawl.scheduler.sleep
        self._ranked = ranked
        self._finds = Finds(means.workspace, means.catalog)
        self._starts_left = len({start.key for start in crawl.scope.starts})
        self.pages = self.pages_on_topic = self.files = 0

    def has_room(self, under_way: int) -> bool:
        """The budget is for pages. The files that they link to come on top."""
        return self._ranked.has_file_next or super().has_room(under_way)

    def on_lost_start(self, problem: str) -> None:
        self._starts_left -= 1
        if not self._starts_left:
            raise CommandError(problem)
        self._means.console.aside(f"Going on with the other start pages: {problem}")

    async def visit(self, visit: Visit, web: Web) -> Page:
        self._finds.number_of(visit.url.key)  # Now, so that numbers do not depend on timing.
        return await (self._save_file(visit, web) if visit.is_part else super().visit(visit, web))

    def follow(self, visit: Visit, page: Page) -> list[Visit]:
        if visit.is_part or visit.url.key not in self._saved:
            return []
        reading = read(page, self._aims.tags)
        words = self._keywords.found_in(reading.text)
        note = self._means.shell.scratch_file(self._note_on(reading, visit).encode())
        self._finds.put("found", visit, "txt", note, " ".join(words))
        self.pages += 1
        self.pages_on_topic += bool(words)
        return self.follower.follow_best(visit, page, reading)

    def _note_on(self, reading: Reading, visit: Visit) -> str:
        text = reading.text
        lines = [text[place].strip() for places in reading.tags.values() for place in places]
        if visit.held_keyword and self._aims.excerpt:
            # From the first keyword below the title, or from the start of the body.
            titles = reading.tags.get("title")
            body = text[titles[0].stop if titles else 0 :].strip()
            start = self._keywords.first_place_in(body) or 0
            start = max(min(start, len(body) - self._aims.excerpt), 0)
            lines.append(body[start : start + self._aims.excerpt])
        return "".join(f"{printable(line)}\n" for line in lines if line)

    async def _save_file(self, visit: Visit, web: Web) -> Page:
        ending = ending_of(visit.chain[0][0] if visit.chain else visit.url)
        request = Request(visit.url, keep=ANY_TYPE, max_size=self._settings.max_size)
        earlier = self._catalog.visit(visit.url.key)  # Of the run that this one resumes.
        if earlier and earlier.outcome != Outcome.FILE and (page := self._recall(visit, request)):
            return page
        if earlier and earlier.outcome == Outcome.FILE and self._finds.has("files", visit, ending):
            self.files += 1
            return Page(request, 200)
        if not visit.chain:
            await self._sleep(random.uniform(*self._aims.file_delay))
        page = await web.fetch(request, visit.referrer)
        if page.body and page.media_type in HTML_TYPES:
            reason = f"a web page, not a .{ending} file"
            self.record(record_of(visit, Outcome.SKIPPED, page)._replace(reason=reason))
        elif page.body:
            self._finds.put("files", visit, ending, page.body.path)
            self.record(record_of(visit, Outcome.FILE, page))
            self.files += 1
        return page
