"""What every crawl that saves pages has: a catalog, an inbox for orders, and a progress line."""

import json
import os
import time
from abc import ABC, abstractmethod
from typing import NamedTuple

from tcpcrawl.crawl.frontier import Frontier
from tcpcrawl.crawl.loop import Crawl
from tcpcrawl.crawl.settings import Secrets, Settings
from tcpcrawl.errors import InterruptedCrawlError
from tcpcrawl.http.messages import Fetcher
from tcpcrawl.report.console import Console
from tcpcrawl.report.narrator import Narrator
from tcpcrawl.shell import Shell, remove_scratch
from tcpcrawl.store.catalog import Catalog, Outcome, Run, State, VisitRecord
from tcpcrawl.store.inbox import Inbox
from tcpcrawl.store.workspace import Workspace
from tcpcrawl.trap import trap

_LOOK_EVERY = 0.15  # Seconds between looks at the inbox, and between progress lines.


class Means(NamedTuple):
    """All that the command line sets up for a job."""

    settings: Settings
    secrets: Secrets
    resume: bool
    workspace: Workspace
    catalog: Catalog
    shell: Shell
    fetcher: Fetcher
    console: Console
    narrator: Narrator | None


class Job(ABC):
    def __init__(self, means: Means, frontier: Frontier | None = None) -> None:
        self._settings = settings = means.settings
        self._workspace = means.workspace
        self._catalog = catalog = means.catalog
        self._shell = means.shell
        self._console = means.console
        self._crawl = Crawl(
            settings, means.secrets, means.fetcher, self._on_step, means.narrator, frontier
        )
        if last := catalog.run():
            remove_scratch(self._workspace.root, last.scratch)
        scratch = os.path.basename(self._shell.scratch)
        self._inbox = Inbox(self._workspace.root, scratch)
        self._inbox.open()
        run = Run(json.dumps(settings._asdict()), State.RUNNING, scratch)
        catalog.begin_run(run, means.resume)
        self._next_look = time.monotonic()
        self._next_note = time.monotonic() + 1
        self._has_skipped_a_host = False
        self._was_out_of_hours = False

    def run(self) -> None:
        with trap(self._note_pending):
            self._work()

    @abstractmethod
    def _work(self) -> None: ...

    @property
    def _has_reached_all(self) -> bool:
        return not self._crawl.frontier and not self._has_skipped_a_host

    def _on_record(self, record: VisitRecord) -> None:
        if record.key in self._crawl.cookies.givers:  # A resumed run needs its cookie again.
            record = record._replace(final=False)
        self._catalog.put_visit(record)
        if self._console.verbose:
            self._console.say(_in_one_line(record))

    def _on_step(self) -> None:
        self._catalog.commit()  # So that a resumed run repeats only what was in flight.
        if time.monotonic() >= self._next_look:
            self._next_look = time.monotonic() + _LOOK_EVERY
            self._inbox.take(self._obey)
            self._show_progress()
            if time.monotonic() >= self._next_note:
                self._note_pending()

    def _note_pending(self) -> None:
        """For `tcpcrawl list pending`. The longer the list, the less often it is written."""
        began, frontier = time.monotonic(), self._crawl.frontier
        self._catalog.put_pending(
            (each.url.key, str(each.url), each.depth, str(each.referrer or ""), each.score)
            for each in (*frontier.taken.values(), *frontier)
        )
        self._next_note = time.monotonic() + 1 + 100 * (time.monotonic() - began)

    def _show_progress(self) -> None:
        is_out_of_hours = self._crawl.scheduler.is_out_of_hours
        if is_out_of_hours and not self._was_out_of_hours and self._settings.window:
            hour, minute = divmod(self._settings.window[0], 60)
            self._console.aside(f"Waiting for --window to open at {hour:02}:{minute:02}.")
        self._was_out_of_hours = is_out_of_hours
        self._console.show_progress(self._crawl.progress())

    def _obey(self, command: str, host: str) -> None:
        scheduler = self._crawl.scheduler
        if command == "stop":
            raise InterruptedCrawlError("stopped on request")
        if command == "skip":
            scheduler.skip(host)
            self._has_skipped_a_host = True
        else:
            scheduler.paused = command == "pause"
            self._catalog.set_state(State.PAUSED if scheduler.paused else State.RUNNING)


def _in_one_line(record: VisitRecord) -> str:
    line = f"{record.depth} {record.outcome:9} {record.url}"
    if record.location:
        return f"{line} -> {record.location}"
    if record.outcome in (Outcome.BROKEN, Outcome.SKIPPED) and record.referrer:
        return f"{line} ({record.reason}; linked from {record.referrer})"
    return f"{line} ({record.reason})" if record.reason else line
