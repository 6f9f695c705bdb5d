"""One run of `tcpcrawl focus`: the crawler's job, with a frontier and a policy of its own."""

from tcpcrawl.download.crawler import Crawler
from tcpcrawl.download.job import Means
from tcpcrawl.focus.policy import SeekKeywords
from tcpcrawl.focus.ranked import Ranked
from tcpcrawl.wording import counted


class Focus(Crawler):
    def __init__(self, means: Means) -> None:
        settings = means.settings
        ranked = Ranked(width=settings.connections * (1 + len(settings.more_starts)))
        super().__init__(means, ranked)
        self._seeker = SeekKeywords(means, self._crawl, ranked, self._copies, self._on_record)
        self._policy, self._follower = self._seeker, self._seeker.follower

    def _work(self) -> None:
        super()._work()
        seeker, root = self._seeker, self._workspace.root
        pages = f"{seeker.pages_on_topic:,} of {counted(seeker.pages, 'page')}"
        self._console.say(f"Keywords on {pages}; 'tcpcrawl list found' shows which: {root}/found")
        if seeker.files:
            self._console.say(f"{counted(seeker.files, 'file')}: {root}/files")
