"""One run of `tcpcrawl mirror`, from the first request to the proof."""

from collections.abc import Iterator
from contextlib import ExitStack

from tcpcrawl import urls
from tcpcrawl.download.job import Job, JobContext
from tcpcrawl.errors import CommandError
from tcpcrawl.http.messages import media_type
from tcpcrawl.mirror.ledger import EMPTY, Ledger
from tcpcrawl.mirror.policy import CopySite, MirrorCopies
from tcpcrawl.mirror.publish import Fetched, Publisher
from tcpcrawl.mirror.summary import Facts, some_of, summary
from tcpcrawl.page.cache import PageCache
from tcpcrawl.store.catalog import SAVED, Outcome, State
from tcpcrawl.store.files import whole_file
from tcpcrawl.wording import counted


class Mirror(Job):
    def __init__(self, context: JobContext) -> None:
        assert context.workspace.mirror
        self._folder = context.workspace.mirror
        self._ledger = Ledger(self._folder, context.catalog)
        self._is_skeleton = context.settings.job_options["skeleton"]
        if self._is_skeleton and any(e.digest != EMPTY for e in self._ledger.entries.values()):
            raise CommandError(f"{self._folder} holds a real mirror, which --skeleton would empty")
        self._archive = ExitStack()
        if warc := context.settings.job_options["warc"]:
            from tcpcrawl.mirror.warc import Recorder

            file = self._archive.enter_context(whole_file(warc))
            context = context._replace(
                fetcher=Recorder(context.fetcher, file, warc, context.secrets)
            )
        super().__init__(context, MirrorCopies(context.workspace, context.catalog, self._ledger))
        self._cache = PageCache(self._shell)
        self._policy = CopySite(
            self._web, self._log, self._catalog, self._copies, self._cache, self._ledger.site
        )

    def run(self) -> None:
        with self._archive:
            self._crawl(self._policy)
        self._catalog.note_gone()
        retryable, scope = self._policy.retryable, self._web.scope
        prunes = self._settings.prune and self._has_reached_all and not retryable
        fetched = dict(self._fetched())
        publisher = Publisher(self._folder, scope.folder, self._ledger, self._shell, fetched)
        linker = publisher.publish(
            self._cache, scope.rules, self._aliases(prunes), keeps_others=not prunes
        )
        others = publisher.prune() if prunes else publisher.count_others()
        for saved in list(self._catalog.files()) if prunes else ():
            if saved.key not in fetched:
                self._copies.remove(saved)
        self._catalog.set_state(State.COMPLETE if self._has_reached_all else State.PARTIAL)

        total_links, dead_ends = linker.dead_ends(self._folder)
        facts = Facts(
            start=f"{self._folder}/{linker.file_for(scope.start)}",
            files=len(fetched),
            size=None if self._is_skeleton else self._catalog.saved_totals().size,
            written=publisher.written,
            others=others,
            pruned=prunes,
            edited=publisher.edited,
            proven_links=0 if dead_ends else total_links,
            retryable=retryable,
            unfollowed_pages=self._policy.unfollowed_pages,
        )
        for line in summary(self._walk, self._catalog, facts):
            self._console.say(line)
        if dead_ends:
            raise CommandError(f"links in the copy lead to no file: {some_of(dead_ends)}")
        if retryable:
            failed = counted(len(retryable), "URL")
            raise CommandError(f"the copy is incomplete, as {failed} failed; run this again")
        if self._has_skipped_a_host:
            raise CommandError("the copy is incomplete, as a host was skipped; run this again")

    def _fetched(self) -> Iterator[tuple[str, Fetched]]:
        for saved in self._catalog.files_saved_in_this_run():
            url = urls.parse(saved.url)
            fetched = Fetched(url, media_type({"content-type": saved.content_type}, url))
            if not self._is_skeleton:
                source = self._copies.path_of(saved)
                fetched = Fetched(*fetched[:2], source, saved.digest, saved.last_modified)
            yield saved.key, fetched
        for record in self._catalog.visits([Outcome.NOT_TEXT]):
            yield record.key, Fetched(urls.parse(record.url), record.reason)

    def _aliases(self, prunes: bool) -> dict[str, str]:
        """URLs that lead to another's file. Where this run has no answer, the last one's stands."""
        aliases = {} if prunes else dict(self._ledger.aliases)
        answered = (*SAVED, Outcome.NOT_TEXT, Outcome.OUTSIDE, Outcome.REDIRECT, Outcome.SAME)
        for record in self._catalog.visits(answered):
            aliases[record.key] = record.target_key
        return {key: target for key, target in aliases.items() if target}
