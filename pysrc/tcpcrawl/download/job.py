"""One run of ./crawler, from the first request to the summary."""

import json
import os
import time

from tcpcrawl import urls
from tcpcrawl.crawl.loop import Crawl
from tcpcrawl.crawl.settings import Secrets, Settings
from tcpcrawl.download.broken import as_list, broken_links
from tcpcrawl.download.copies import Copies
from tcpcrawl.download.policy import SavePages
from tcpcrawl.download.summary import Facts, summary
from tcpcrawl.engines.base import Engine
from tcpcrawl.errors import InterruptedCrawlError
from tcpcrawl.http.fetcher import LocalFetcher
from tcpcrawl.http.routes import Router
from tcpcrawl.report.console import Console
from tcpcrawl.report.narrator import Narrator
from tcpcrawl.shell import remove_scratch
from tcpcrawl.store.catalog import Catalog, Outcome, Run, SavedFile, State, VisitRecord
from tcpcrawl.store.inbox import Inbox
from tcpcrawl.store.workspace import Workspace

_LOOK_EVERY = 0.15  # Seconds between looks at the inbox, and between progress lines.


class Download:
    def __init__(
        self,
        settings: Settings,
        secrets: Secrets,
        resume: bool,
        workspace: Workspace,
        catalog: Catalog,
        engine: Engine,
        console: Console,
        narrator: Narrator | None,
    ) -> None:
        self._settings = settings
        self._workspace = workspace
        self._catalog = catalog
        self._shell = engine.shell
        self._console = console
        router = Router(settings.ca_file, settings.verify)
        connections = 1 if narrator else settings.connections
        fetcher = LocalFetcher(engine, router, connections, settings.timeout, narrator)
        self._crawl = Crawl(settings, secrets, fetcher, self._on_step, narrator)
        if last := catalog.run():
            remove_scratch(workspace.root, last.scratch)
        scratch = os.path.basename(self._shell.scratch)
        self._inbox = Inbox(workspace.root, scratch)
        self._inbox.open()
        catalog.begin_run(Run(json.dumps(settings._asdict()), State.RUNNING, scratch), resume)
        self._copies = Copies(workspace.data, catalog)
        self._policy = SavePages(settings, catalog, self._copies, self._on_record)
        self._began = self._next_look = time.monotonic()
        self._failures = 0
        self._has_skipped_a_host = False
        self._was_out_of_hours = False

    def run(self) -> None:
        crawl = self._crawl
        crawl.walk(self._policy)

        unvisited = len(crawl.frontier)
        is_complete = not unvisited and not self._has_skipped_a_host
        if is_complete:
            unlinked = filter(self._was_reached_before, self._catalog.unvisited_files())
            crawl.run(self._policy.confirm(saved, crawl) for saved in unlinked)
        gone = self._catalog.gone_files()
        prune = is_complete and self._settings.prune
        for saved in gone if prune else ():
            self._copies.remove(saved)

        broken = broken_links(self._catalog, crawl.frontier.is_linked)
        facts = Facts(
            broken_file=self._workspace.publish("brokenurls.txt", as_list(broken), self._shell),
            broken=broken,
            pages_folder=f"{self._workspace.data}/{crawl.scope.start.host}",
            seconds=time.monotonic() - self._began,
            gone=len(gone),
            pruned=prune,
            outside=len(crawl.admission.outside),
            unfollowed_pages=crawl.unfollowed_pages,
            unvisited=unvisited,
        )
        self._catalog.set_state(State.COMPLETE if is_complete else State.PARTIAL)
        for line in summary(self._catalog, facts):
            self._console.say(line)

    def _was_reached_before(self, saved: SavedFile) -> bool:
        """Whether a crawl like this one would still find the page, had the site not changed."""
        depth, scope, url = self._settings.depth, self._crawl.scope, urls.parse(saved.url)
        return (
            saved.start == urls.parse(self._settings.start).key
            and (depth is None or saved.depth <= depth)
            and scope.holds(url)
            and not scope.filters_out(url)
        )

    def _on_record(self, record: VisitRecord) -> None:
        if record.key in self._crawl.cookies.givers:  # A resumed run needs its cookie again.
            record = record._replace(final=False)
        self._catalog.put_visit(record)
        self._failures += record.outcome == Outcome.BROKEN
        if self._console.verbose:
            self._console.say(_in_one_line(record))

    def _on_step(self) -> None:
        self._catalog.commit()  # So that a resumed run repeats only what was in flight.
        if time.monotonic() >= self._next_look:
            self._next_look = time.monotonic() + _LOOK_EVERY
            self._inbox.take(self._obey)
            self._show_progress()

    def _show_progress(self) -> None:
        crawl = self._crawl
        is_out_of_hours = crawl.scheduler.is_out_of_hours
        if is_out_of_hours and not self._was_out_of_hours and self._settings.window:
            hour, minute = divmod(self._settings.window[0], 60)
            self._console.aside(f"Waiting for --window to open at {hour:02}:{minute:02}.")
        self._was_out_of_hours = is_out_of_hours
        rate = crawl.done / max(time.monotonic() - self._began, 0.1)
        self._console.show_progress(
            f"depth {crawl.frontier.depth}  done {crawl.done:,}  "
            f"queued {len(crawl.frontier) + crawl.under_way:,}  broken {self._failures:,}  "
            f"{rate:,.1f}/s{'  paused' if crawl.scheduler.paused else ''}"
        )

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
