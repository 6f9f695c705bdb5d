"""One run of `tcpcrawl mirror`, from the first request to the proof."""

from contextlib import ExitStack

from tcpcrawl.crawl.redirects import chain_from
from tcpcrawl.download.context import JobContext
from tcpcrawl.download.job import Job
from tcpcrawl.errors import CommandError, InterruptedCrawlError
from tcpcrawl.failures import Cause
from tcpcrawl.mirror.fetched import FetchedFiles
from tcpcrawl.mirror.guard import Guard
from tcpcrawl.mirror.journal import Journal
from tcpcrawl.mirror.ledger import EMPTY, Ledger
from tcpcrawl.mirror.policy import CopySite, MirrorCopies
from tcpcrawl.mirror.publish import Publisher
from tcpcrawl.mirror.summary import Facts, some_of, summary
from tcpcrawl.page.cache import PageCache
from tcpcrawl.store.catalog import SAVED, Outcome, Standing, State
from tcpcrawl.store.files import whole_file
from tcpcrawl.wording import counted

_MOST_ASKED = 20  # Of the pages that nothing links to any more.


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
        self._is_forced = context.settings.job_options.get("force", False)
        self._journal = Journal(self._folder, context.catalog)
        if self._ledger.site:  # A first run has nothing to lose.
            self._journal.open()
        copies = MirrorCopies(context.workspace, context.catalog, self._ledger, self._journal)
        super().__init__(context, copies)
        self._cache = PageCache(self._shell, self._web.scope.rules, with_fragments=False)
        self._policy = CopySite(
            self._web, self._log, self._catalog, copies, self._cache, self._ledger.site
        )

    def run(self) -> None:
        try:
            with self._archive:
                self._crawl(self._policy)
            guard = self._guard() if self._ledger.site else None
        except InterruptedCrawlError:
            raise
        except CommandError:
            if self._journal.is_open:
                self._journal.restore()
                self._catalog.set_state(State.COMPLETE)  # There is nothing to resume.
            raise
        self._policy.end_walk()
        self._publish(guard)

    def _guard(self) -> Guard:
        """Raises CommandError if the site looks broken or replaced."""
        guard = Guard(self._journal, self._catalog, self._copies, self._log, self._is_in_reach)
        if self._is_forced:
            return guard
        unlinked, targets = guard.unlinked if self._has_reached_all else [], list[str]()
        asked = unlinked[:: 1 + len(unlinked) // _MOST_ASKED]
        self._attend(self._web.steps(self._policy.moved_to(each, targets) for each in asked))
        moved = len(unlinked) * len(set(targets)) // max(len(asked), 1)
        if objection := guard.objection(moved, self._has_reached_all):
            raise CommandError(
                f"the site looks broken or replaced: {objection}. "
                "The copy is unchanged; --force accepts this"
            )
        return guard

    def _publish(self, guard: Guard | None) -> None:
        scope, retryable = self._web.scope, self._policy.retryable
        withheld = guard.withheld if guard and not self._is_forced else {}
        traps = sum(each.cause is Cause.TRAP for each in self._log.failures.values())
        prunes = (
            self._settings.prune and self._has_reached_all and not (retryable or withheld or traps)
        )
        fetched = FetchedFiles(self._catalog, self._copies, self._is_skeleton)
        # A refusal is no proof that a page is gone, so its file stays, and links to it too.
        refused = set(filter(guard.refusal_of, self._missing_from(fetched))) if guard else set()
        aliases = self._aliases(prunes, refused)
        ends = {chain_from(key, aliases)[-1] for key in refused}
        refused |= {key for key in ends if key not in fetched}

        publisher = Publisher(
            self._folder, scope.folder, self._ledger, self._journal, self._shell, fetched
        )
        redirects = self._catalog.visits([Outcome.REDIRECT])
        fragments = {
            each.key: each.location.partition("#")[2] for each in redirects if "#" in each.location
        }
        linker = publisher.publish(self._cache, aliases, fragments, refused if prunes else None)
        others = publisher.prune(refused) if prunes else publisher.count_others()
        self._note_unserved()
        for saved in self._catalog.files_not_saved_in_this_run():
            if saved.key in refused and self._is_forced:
                self._catalog.put_file(saved._replace(gone=int(Standing.GONE)))
            elif prunes and saved.key not in refused:
                self._copies.remove(saved)
        self._catalog.set_state(State.COMPLETE if self._has_reached_all else State.PARTIAL)
        can_undo = self._journal.commit()

        total_links, dead_ends = linker.dead_ends(self._folder)
        facts = Facts(
            start=f"{self._folder}/{linker.file_for(scope.rules.apply(scope.start))}",
            files=publisher.total,
            size=None if self._is_skeleton else self._catalog.saved_totals().size,
            written=publisher.written,
            others=others,
            pruned=prunes,
            edited=publisher.edited,
            proven_links=0 if dead_ends else total_links,
            needs_server=[
                (what, file)
                for what, url in self._policy.needs_server
                if (file := linker.file_for(url))
            ],
            view_command=self._workspace.view_command(),
            retryable=retryable,
            unfollowed_pages=self._policy.unfollowed_pages,
            undo_command=self._workspace.undo_command() if can_undo else None,
        )
        for line in summary(self._walk, self._log, self._catalog, facts):
            self._console.say(line)
        if dead_ends:
            raise CommandError(f"links in the copy lead to no file: {some_of(dead_ends)}")
        if problem := self._shortfall(withheld, traps):
            raise CommandError(f"the copy is incomplete, as {problem}")

    def _missing_from(self, fetched: FetchedFiles) -> set[str]:
        """The keys that earlier runs had."""
        return {*self._ledger.by_key(), *self._ledger.aliases}.difference(
            each.key for each in fetched
        )

    def _shortfall(self, withheld: dict[str, str], traps: int) -> str | None:
        if self._policy.retryable:
            return f"{counted(len(self._policy.retryable), 'URL')} failed; run this again"
        if self._has_skipped_a_host:
            return "a host was skipped; run this again"
        if withheld:
            key, reason = min(withheld.items())
            return (
                f"the site withheld {counted(len(withheld), 'file')} that it served before, such "
                f"as {key} ({reason}); the old ones stay, and --force accepts this"
            )
        if traps:
            cures = "--strip-param or --exclude may avoid it, and --follow-traps goes on"
            return f"a trap was cut off at {counted(traps, 'URL')}; {cures}"
        if left := len(self._walk.frontier):
            return (
                f"--max-pages left out {counted(left, 'URL')}; --resume with a higher one goes on"
            )
        return None

    def _aliases(self, prunes: bool, refused: set[str]) -> dict[str, str]:
        """URLs that lead to another's file. Where this run has no answer, the last one's stands."""
        aliases = {
            key: to for key, to in self._ledger.aliases.items() if not prunes or key in refused
        }
        answered = (*SAVED, Outcome.NOT_TEXT, Outcome.OUTSIDE, Outcome.REDIRECT, Outcome.SAME)
        for record in self._catalog.visits(answered):
            if record.target_key and record.key not in refused:
                aliases[record.key] = record.target_key
            elif record.key not in refused:
                aliases.pop(record.key, None)
        return aliases
