"""One run of ./crawler, from the first request to the summary."""

from collections.abc import Callable

from tcpcrawl import urls
from tcpcrawl.crawl.redirects import chain_from
from tcpcrawl.download.job import Job
from tcpcrawl.download.policy import SavePages
from tcpcrawl.download.summary import Facts, summary
from tcpcrawl.store.catalog import Catalog, Outcome, State, VisitRecord


class Crawler(Job):
    def run(self) -> None:
        policy = SavePages(self._web, self._log, self._catalog, self._copies)
        self._crawl(policy)
        self._conclude(policy)

    def _conclude(self, policy: SavePages) -> None:
        walk, is_complete = self._walk, self._has_reached_all
        if is_complete:
            earlier = filter(self._was_reached_before, self._catalog.unvisited_files())
            unlinked = (each for each in earlier if self._web.scope.holds(urls.parse(each.url)))
            self._attend(self._web.steps(map(policy.confirm, unlinked)))
        self._note_unserved()
        gone = self._catalog.gone_files()
        prune = is_complete and self._settings.prune
        for saved in gone if prune else ():
            self._copies.remove(saved)

        broken = _broken_links(self._catalog, walk.frontier.is_linked)
        lines = sorted({record.url.partition("://")[2] + "\n" for record in broken})
        hosts = self._catalog.recent_hosts() if self._settings.reach != "folder" else []
        host = "" if hosts[1:] else self._web.scope.start.host
        facts = Facts(
            broken_file=self._workspace.publish(
                "brokenurls.txt", "".join(lines).encode(), self._shell
            ),
            broken=broken,
            pages_folder=f"{self._workspace.data}/{host}",
            seconds=walk.seconds,
            gone=len(gone),
            pruned=prune,
            outside=len(walk.admission.outside),
            unfollowed_pages=policy.unfollowed_pages,
            unvisited=len(walk.frontier),
        )
        self._catalog.set_state(State.COMPLETE if is_complete else State.PARTIAL)
        for line in summary(self._catalog, self._log, facts):
            self._console.say(line)


def _broken_links(catalog: Catalog, is_linked: Callable[[str], bool]) -> list[VisitRecord]:
    """Each as it was linked, with the reason from the end of its chain of redirects."""
    records = {each.key: each for each in catalog.visits([Outcome.BROKEN, Outcome.REDIRECT])}
    onward = {key: each.target_key for key, each in records.items() if each.target_key}
    return [
        records[key]._replace(reason="redirect loop" if end.target_key else end.reason)
        for key in filter(is_linked, records)
        if (end := records.get(chain_from(key, onward)[-1]))
    ]
