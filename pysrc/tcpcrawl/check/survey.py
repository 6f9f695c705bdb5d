"""The second pass, once all is answered: every link of every walked page, with its verdict."""

import re
from collections.abc import Callable, Hashable

from tcpcrawl import urls
from tcpcrawl.check.policy import CheckLinks
from tcpcrawl.check.report import Link, Referrer, Verdict
from tcpcrawl.check.verdicts import Answer, Judge
from tcpcrawl.crawl.links import raw_links, read_rows
from tcpcrawl.crawl.mentions import mentions
from tcpcrawl.crawl.source import Source
from tcpcrawl.stages.references import browser_text
from tcpcrawl.stages.resolve import Malformed, Resolver
from tcpcrawl.urls import Url

_ACTION = re.compile(r"\taction=([^\t\n]*)")
_LINE_END = re.compile(rb"\r\n?|\n")


class Survey:
    def __init__(
        self, walk: CheckLinks, file_of: Callable[[Url], str | None], all_referrers: bool
    ) -> None:
        self._walk = walk
        self._judge = Judge(walk)
        self._file_of = file_of
        self._all_referrers = all_referrers
        self._links: dict[tuple[str, str | None], Link] = {}  # By key and fragment.
        self._referrers: dict[str, list[Referrer]] = {}
        self._seen: set[Hashable] = set()
        self._linked: set[str] = set()  # Keys that another page links to.
        self.pages = 0

    def links(self) -> list[Link]:
        rank = {verdict: number for number, verdict in enumerate(Verdict)}
        found = (
            link._replace(referrers=sorted(self._referrers[link.url]))
            if link.url in self._referrers
            else link
            for link in self._links.values()
        )
        return sorted(found, key=lambda link: (rank[link.verdict], link.url))

    def add(self, url: Url, fragment: str | None = None) -> Link | None:
        answer = self._judge.answer_for(self._walk.identified(url).key)
        return answer and self._link(answer, fragment)

    def add_links_of(self, key: str) -> None:
        if (identity := self._identity(key)) in self._seen:
            return
        self._seen.add(identity)
        self.pages += self._walk.walked[key]
        page = self._walk.shelf[key]
        resolver, rows = read_rows(page, "browser")
        raws = raw_links(page, rows, "browser", with_fragments=True)
        # Asked without its fields, a form's target may well fail. Only its absence proves anything.
        for raw in _ACTION.findall(rows):
            answer = self._answer_for(resolver[raw])
            if answer and answer.link.status not in (200, 404, 410) and f"href={raw}" not in rows:
                raws.pop(raw, None)
        to_locate = self._judged(raws, resolver, key)
        if not to_locate:
            return
        source, url, line, counted = Source(page), page.request.url, 1, 0
        for mention in mentions(source, rows, to_locate, with_fragments=True):
            line += len(_LINE_END.findall(source.data, counted, mention.start))
            counted = mention.start
            referrer = Referrer(str(url), line, self._file_of(url))
            self._referrers.setdefault(to_locate[mention.raw].url, []).append(referrer)

    def orphans_among(self, pages: list[Url], start: Url) -> list[str]:
        linked = set(map(self._identity, self._linked))
        linked.add(self._file_of(start))
        if home := self._judge.answer_for(self._walk.identified(start).key):
            linked.add(self._identity(home.end))
        answers = (self._judge.answer_for(self._walk.identified(url).key) for url in pages)
        alive = (each for each in answers if each and each.end in self._walk.walked)
        return sorted({each.link.url for each in alive if self._identity(each.end) not in linked})

    def _judged(self, raws: dict[str, None], resolver: Resolver, own_key: str) -> dict[str, Link]:
        """Those of a page's links whose referrers the report lists."""
        answers: dict[str, Answer | None] = {}
        to_locate = {}
        for raw in raws:
            text = browser_text(raw)
            address, mark, fragment = text.partition("#")
            if address not in answers:
                answers[address] = self._answer_for(resolver[address.replace("&", "&amp;")])
            if answer := answers[address]:
                link = self._link(answer, fragment if mark else None)
                if link.verdict is not Verdict.OK or self._all_referrers:
                    to_locate[raw] = link
        ends = {answer.end for answer in answers.values() if answer} - self._linked
        self._linked |= {end for end in ends if self._identity(end) != self._identity(own_key)}
        return to_locate

    def _answer_for(self, target: Url | Malformed | None) -> Answer | None:
        if isinstance(target, Malformed):
            return Answer(Link(str(target), Verdict.BROKEN, reason="malformed URL"), target)
        return target and self._judge.answer_for(self._walk.identified(target).key)

    def _link(self, answer: Answer, fragment: str | None) -> Link:
        name = (answer.link.url, fragment)
        if name not in self._links:
            self._links[name] = self._judge.link_to(answer, fragment)
        return self._links[name]

    def _identity(self, key: str) -> Hashable:
        """The same for all URLs of one page, such as dir/ and dir/index.html."""
        if key not in self._walk.walked:
            return key
        url = urls.parse(self._walk.records[key].url)
        if file := self._file_of(url):
            return file
        if not url.target.endswith(("/", "/index.html")):
            return key
        body = self._walk.shelf[key].body
        return str(url).removesuffix("index.html"), body and body.digest
