"""One run of ./crawler, from the first request to the summary."""

import time

from tcpcrawl import urls
from tcpcrawl.crawl.follower import Follower
from tcpcrawl.crawl.frontier import Frontier
from tcpcrawl.download.broken import as_list, broken_links
from tcpcrawl.download.copies import Copies
from tcpcrawl.download.job import Job, Means
from tcpcrawl.download.policy import SavePages
from tcpcrawl.download.summary import Facts, summary
from tcpcrawl.store.catalog import SavedFile, State


class Crawler(Job):
    def __init__(self, means: Means, frontier: Frontier | None = None) -> None:
        super().__init__(means, frontier)
        self._copies = Copies(self._workspace.data, self._catalog)
        self._follower = Follower(self._settings, self._crawl, means.narrator)
        self._policy = SavePages(
            self._settings, self._catalog, self._copies, self._follower, self._on_record
        )

    def _work(self) -> None:
        crawl = self._crawl
        crawl.walk(self._policy)

        is_complete = self._has_reached_all
        if is_complete:
            unlinked = filter(self._was_reached_before, self._catalog.unvisited_files())
            crawl.run(self._policy.confirm(saved, crawl) for saved in unlinked)
        gone = self._catalog.gone_files()
        prune = is_complete and self._settings.prune
        for saved in gone if prune else ():
            self._copies.remove(saved)

        broken = broken_links(self._catalog, crawl.frontier.is_linked)
        hosts = self._catalog.recent_hosts() if self._settings.reach != "folder" else []
        facts = Facts(
            broken_file=self._workspace.publish("brokenurls.txt", as_list(broken), self._shell),
            broken=broken,
            pages_folder=f"{self._workspace.data}/{'' if hosts[1:] else crawl.scope.start.host}",
            seconds=time.monotonic() - crawl.began,
            gone=len(gone),
            pruned=prune,
            outside=len(crawl.admission.outside),
            unfollowed_pages=self._follower.unfollowed_pages,
            unvisited=len(crawl.frontier),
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
