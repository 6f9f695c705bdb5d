"""What every crawl that saves pages has: a catalog, an inbox for orders, and a progress line."""

import os
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator

from tcpcrawl import urls
from tcpcrawl.crawl.bfs import Walk
from tcpcrawl.crawl.frontier import Frontier
from tcpcrawl.crawl.policy import Log
from tcpcrawl.crawl.redirects import MOVED_FOR_GOOD
from tcpcrawl.crawl.web import Web
from tcpcrawl.download.context import JobContext
from tcpcrawl.download.copies import Copies
from tcpcrawl.download.policy import SavePages
from tcpcrawl.errors import CommandError, InterruptedCrawlError
from tcpcrawl.failures import BY_CHOICE, Cause
from tcpcrawl.shell import remove_scratch
from tcpcrawl.store.catalog import (
    GONE,
    CrawlRun,
    Outcome,
    SavedFile,
    Standing,
    State,
    VisitRecord,
)
from tcpcrawl.store.inbox import Inbox
from tcpcrawl.trap import trap

_LOOK_EVERY = 0.15  # Seconds between looks at the inbox, and between progress lines.


class Job(ABC):
    _walk: Walk

    def __init__(self, context: JobContext, copies: Copies | None = None) -> None:
        self._settings = settings = context.settings
        self._workspace = context.workspace
        self._catalog = catalog = context.catalog
        self._shell = context.shell
        self._console = context.console
        self._web = Web(settings, context.secrets, context.fetcher, context.narrator)
        self._log = Log(self._write)
        self._copies = copies or Copies(self._workspace.data, catalog)
        self._starts_left = len({start.key for start in self._web.scope.starts})
        if last := catalog.run():
            remove_scratch(self._workspace.root, last.scratch)
        asks_ahead = context.may_ask_ahead and not self._web.has_login
        self._expected = catalog.answered_urls() if asks_ahead else []
        scratch = os.path.basename(self._shell.scratch)
        self._inbox = Inbox(self._workspace.root, scratch)
        self._inbox.open()
        catalog.begin_run(CrawlRun(settings.as_json(), State.RUNNING, scratch), context.resume)
        self._next_look = time.monotonic()
        self._next_note = time.monotonic() + 1
        self._has_skipped_a_host = False
        self._was_out_of_hours = False

    @abstractmethod
    def run(self) -> None: ...

    def _crawl(self, policy: SavePages, frontier: Frontier | None = None) -> None:
        if frontier is None:
            policy.expect(_used_up(self._expected))
        self._walk = Walk(self._web, policy, self._log, frontier)
        with trap(self._note_pending):
            self._attend(self._walk.steps())
        for line in self._web.scope.unused_patterns():
            self._console.aside(line)

    def _attend(self, steps: Iterable[None]) -> None:
        for _ in steps:
            self._catalog.commit()  # So that a resumed run repeats only what was in flight.
            while self._log.lost_starts:
                self._lose_start(self._log.lost_starts.pop(0))
            while self._web.notices:
                self._console.aside(self._web.notices.pop(0))
            if time.monotonic() >= self._next_look:
                self._next_look = time.monotonic() + _LOOK_EVERY
                self._inbox.take(self._obey)
                self._show_progress()
                if time.monotonic() >= self._next_note:
                    self._note_pending()

    @property
    def _has_reached_all(self) -> bool:
        return not self._walk.frontier and not self._has_skipped_a_host

    def _is_in_reach(self, saved: SavedFile) -> bool:
        """Whether this crawl's options would let it find the page, had the site not changed."""
        is_near = self._settings.depth is None or saved.depth <= self._settings.depth
        return is_near and not self._web.scope.filters_out(urls.parse(saved.url))

    def _was_reached_before(self, saved: SavedFile) -> bool:
        return saved.start == urls.parse(self._settings.start).key and self._is_in_reach(saved)

    def _note_unserved(self) -> None:
        """Marks the files that a fresh crawl would not have, for the analyzer to leave out."""
        for saved in self._catalog.files_not_saved_in_this_run():
            record, failure = self._catalog.visit(saved.key), self._log.failures.get(saved.key)
            if failure and failure.cause in BY_CHOICE:
                continue
            if not record and not (self._has_reached_all and self._was_reached_before(saved)):
                continue
            is_soft_404 = failure and failure.cause is Cause.SOFT_404
            is_gone = is_soft_404 or (record and record.status in (*GONE, *MOVED_FOR_GOOD))
            standing = Standing.GONE if is_gone else saved.gone or Standing.UNSERVED
            self._catalog.put_file(saved._replace(gone=int(standing)))

    def _lose_start(self, problem: str) -> None:
        self._starts_left -= 1
        if not self._starts_left:
            raise CommandError(problem)
        self._console.aside(f"Going on with the other start pages: {problem}")

    def _write(self, record: VisitRecord) -> None:
        if record.key in self._web.cookies.givers:  # A resumed run needs its cookie again.
            record = record._replace(final=False)
        self._catalog.put_visit(record)
        if self._console.verbose:
            self._console.say(_in_one_line(record))

    def _note_pending(self) -> None:
        """For `tcpcrawl list pending`. The longer the list, the less often it is written."""
        began, frontier = time.monotonic(), self._walk.frontier
        self._catalog.put_pending(
            (each.url.key, str(each.url), each.depth, str(each.referrer or ""), each.score)
            for each in (*frontier.taken.values(), *frontier)
        )
        self._next_note = time.monotonic() + 1 + 100 * (time.monotonic() - began)

    def _show_progress(self) -> None:
        is_out_of_hours = self._web.scheduler.is_out_of_hours
        if is_out_of_hours and not self._was_out_of_hours and self._settings.window:
            hour, minute = divmod(self._settings.window[0], 60)
            self._console.aside(f"Waiting for --window to open at {hour:02}:{minute:02}.")
        self._was_out_of_hours = is_out_of_hours
        self._console.show_progress(self._walk.progress())

    def _obey(self, command: str, host: str) -> None:
        scheduler = self._web.scheduler
        if command == "stop":
            raise InterruptedCrawlError("stopped on request")
        if command == "note":
            self._note_pending()
            self._catalog.commit()
        elif command == "skip":
            scheduler.skip(host)
            self._has_skipped_a_host = True
        else:
            scheduler.paused = command == "pause"
            self._catalog.set_state(State.PAUSED if scheduler.paused else State.RUNNING)


def _used_up(texts: list[str]) -> Iterator[str]:
    """Each one's memory is freed once it has been given out."""
    texts.reverse()
    while texts:
        yield texts.pop()


def _in_one_line(record: VisitRecord) -> str:
    line = f"{record.depth} {record.outcome:9} {record.url}"
    if record.location:
        return f"{line} -> {record.location}"
    if record.outcome in (Outcome.BROKEN, Outcome.SKIPPED) and record.referrer:
        return f"{line} ({record.reason}; linked from {record.referrer})"
    return f"{line} ({record.reason})" if record.reason else line
