"""One run of `tcpcrawl focus`: the crawler's job, with a frontier and a policy of its own."""

from tcpcrawl.download.context import JobContext
from tcpcrawl.download.crawler import Crawler
from tcpcrawl.focus.policy import SeekKeywords
from tcpcrawl.wording import counted


class Focus(Crawler):
    def __init__(self, context: JobContext) -> None:
        super().__init__(context)
        self._policy = SeekKeywords(self._web, self._log, self._copies, context)

    def run(self) -> None:
        policy, root = self._policy, self._workspace.root
        self._crawl(policy, policy.frontier)
        self._conclude(policy)
        pages = f"{policy.pages_on_topic:,} of {counted(policy.pages, 'page')}"
        self._console.say(f"Keywords on {pages}; 'tcpcrawl list found' shows which: {root}/found")
        if policy.files:
            self._console.say(f"{counted(policy.files, 'file')}: {root}/files")
