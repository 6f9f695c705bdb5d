"""The second pass, once all is answered: every link of every walked page, with its verdict."""

from collections import Counter
from collections.abc import Hashable
from functools import lru_cache

from tcpcrawl import urls
from tcpcrawl.check.folder import Folder
from tcpcrawl.check.policy import CheckLinks
from tcpcrawl.check.referrers import referrers_at
from tcpcrawl.check.report import Link, Referrer, Verdict
from tcpcrawl.check.verdicts import MOST_REMEMBERED, Answer, Judge, flaw_in_scheme
from tcpcrawl.page.flaws import flaws_of
from tcpcrawl.page.links import Kind, forwards_of
from tcpcrawl.page.memo import LinkMemo
from tcpcrawl.page.places import Place, places_of
from tcpcrawl.page.references import browser_text
from tcpcrawl.page.resolve import Resolver
from tcpcrawl.page.source import Source
from tcpcrawl.urls import Malformed, Url

_MOST_PLACES = 1000  # Of one link in one page.


class Survey:
    def __init__(self, walk: CheckLinks, folder: Folder | None, all_referrers: bool) -> None:
        self._walk = walk
        self._judge = Judge(walk)
        self._folder = folder
        self._all_referrers = all_referrers
        self._links: dict[str, Link] = {}  # By URL, with its fragment.
        self._referrers: dict[str, list[Referrer]] = {}
        self._seen: set[Hashable] = set()
        self._linked: set[Hashable] = set()  # What another page links to.
        self._settled: LinkMemo[bool] = LinkMemo()  # Links that are judged, and not to be listed.
        self._identity = lru_cache(maxsize=MOST_REMEMBERED)(self._identity_of)
        self.pages = 0
        self.unasked: set[str] = set()
        self._other_schemes: set[int] = set()  # Hashes, as a data: URL can be huge.

    @property
    def other_schemes(self) -> Counter[str]:
        return +Counter({"neither http nor https": len(self._other_schemes)})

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
        answer = self._judge.answer_for(self._walk.scope.rules.apply(url).key)
        return answer and self._link(answer, fragment)

    def add_links_of(self, key: str) -> None:
        if (identity := self._identity(key)) in self._seen:
            return
        self._seen.add(identity)
        self.pages += self._walk.walked[key]
        page = self._walk.cache[key]
        links = self._walk.cache.read(page)
        raws, resolver = set(links.kinds), links.resolver
        # Asked without its fields, a form's target may well fail. Only its absence proves anything.
        for raw in (raw for raw, kind in links.kinds.items() if kind is Kind.FORM):
            answer = self._answer_for(browser_text(raw).partition("#")[0], resolver)
            if answer and answer.link.status not in (200, 404, 410):
                raws.remove(raw)
        to_locate = self._judged(raws, resolver, key)
        for *_, text, reason in flaws_of(links):
            flaw = Answer(Link(text, Verdict.BROKEN, reason=reason), text)
            to_locate[text] = self._link(flaw, None)
        if not to_locate:
            return
        source, url, listed = Source(page), page.request.url, Counter[str]()

        def is_within_limit(place: Place) -> bool:
            listed[place.raw] += 1
            return listed[place.raw] <= _MOST_PLACES

        places = filter(is_within_limit, places_of(to_locate.keys(), links, source))
        for raw, referrer in referrers_at(places, source, str(url), self._file_of(url)):
            self._referrers.setdefault(to_locate[raw].url, []).append(referrer)

    def orphans_among(self, pages: list[Url], start: Url) -> list[str]:
        linked = self._linked | {self._file_of(start)}
        if home := self._judge.answer_for(self._walk.scope.rules.apply(start).key):
            linked.add(self._identity(home.end))
        answers = (self._judge.answer_for(self._walk.scope.rules.apply(url).key) for url in pages)
        alive = (each for each in answers if each and each.end in self._walk.walked)
        unlinked = (each for each in alive if self._identity(each.end) not in linked)
        return sorted({each.link.url for each in unlinked if not self._needs_no_link(each)})

    def anchors_at(self, url: Url) -> set[str]:
        answer = self._judge.answer_for(self._walk.scope.rules.apply(url).key)
        return (answer and self._judge.anchors_in(answer.end)) or set()

    def _needs_no_link(self, answer: Answer) -> bool:
        """A stub that forwards from an old URL, or the page that a host shows for a dead one."""
        is_error_page = answer.link.url.endswith(("/404.html", "/404/index.html"))
        return is_error_page or bool(forwards_of(self._walk.cache[answer.end]))

    def _judged(self, raws: set[str], resolver: Resolver, own_key: str) -> dict[str, Link]:
        """Those of a page's links whose referrers the report lists."""
        settled = resolver.view_of(self._settled)
        # By address: its answer, and whether that is this very page.
        answers: dict[str, tuple[Answer | None, bool]] = {}
        to_locate = {}
        for raw in settled.unknown_among(raws):
            address, mark, fragment = browser_text(raw).partition("#")
            if address not in answers:
                answer = self._answer_for(address, resolver)
                is_own = answer and self._identity(answer.end) == self._identity(own_key)
                if answer and not is_own:
                    self._linked.add(self._identity(answer.end))
                answers[address] = answer, bool(is_own)
            answer, is_own = answers[address]
            link = answer and self._link(answer, fragment if mark else None)
            if link and (link.verdict is not Verdict.OK or self._all_referrers):
                to_locate[raw] = link
            elif not is_own:  # If it is, another page's link must still count as one to it.
                settled.put(raw, address, True)
        return to_locate

    def _answer_for(self, address: str, resolver: Resolver) -> Answer | None:
        target = resolver.resolve(address.replace("&", "&amp;"))
        flaw = "malformed URL" if isinstance(target, Malformed) else None
        if target is None and not (flaw := flaw_in_scheme(address)):
            self._other_schemes.add(hash(address))
        if not isinstance(target, Url):
            return Answer(Link(address, Verdict.BROKEN, reason=flaw), address) if flaw else None
        if not (answer := self._judge.answer_for(target.key)):
            self.unasked.add(str(target))
        return answer

    def _link(self, answer: Answer, fragment: str | None) -> Link:
        link = self._links.get(answer.link.url + ("" if fragment is None else f"#{fragment}"))
        if not link:
            link = self._judge.link_to(answer, fragment)
            self._links[link.url] = link
        return link

    def _file_of(self, url: Url) -> str | None:
        return self._folder.file_of(url) if self._folder else None

    def _identity_of(self, key: str) -> Hashable:
        """The same for all URLs of one page, such as dir/ and dir/index.html."""
        if key not in self._walk.walked:
            return key
        url = self._walk.records[key].url
        if self._folder and (file := self._file_of(urls.parse(url))):
            return file
        if not url.endswith(("/", "/index.html")):
            return key
        body = self._walk.cache[key].body
        return hash((url.removesuffix("index.html"), body and body.digest))  # Saves memory.
