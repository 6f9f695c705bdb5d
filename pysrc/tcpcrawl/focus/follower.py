"""Scores the links of a page, and picks those to follow."""

import math
import random
import re
from urllib.parse import unquote_plus

from tcpcrawl.crawl.browser_links import BrowserLinks, as_raw
from tcpcrawl.crawl.follower import Follower
from tcpcrawl.crawl.frontier import Visit
from tcpcrawl.crawl.loop import Crawl
from tcpcrawl.crawl.settings import Settings
from tcpcrawl.focus.aims import Aims
from tcpcrawl.focus.keywords import Keywords
from tcpcrawl.focus.reading import Reading
from tcpcrawl.http.messages import Page
from tcpcrawl.stages.filetypes import kind_of
from tcpcrawl.stages.resolve import Resolver
from tcpcrawl.urls import Url

_FIRST_THINNED_DEPTH = 2
_PAGE_ENDINGS = ("html", "htm", "xhtml", "php", "asp", "aspx", "jsp")
_FRAME = re.compile(r"\ti?frame\tsrc=([^\t\n#]*)")


def ending_of(url: Url) -> str:
    found = re.search(r"\.([A-Za-z0-9]{1,10})$", url.path)
    return found[1].lower() if found else ""


class ScoringFollower(Follower):
    def __init__(self, settings: Settings, crawl: Crawl, aims: Aims, keywords: Keywords) -> None:
        super().__init__(settings, crawl)
        self._aims = aims
        self._keywords = keywords

    def follow_best(self, visit: Visit, page: Page, reading: Reading) -> list[Visit]:
        if self._ban_on(visit, page):
            return []
        links = BrowserLinks(page)
        resolver = links.resolver()
        not_pages = links.parts() - set(_FRAME.findall(links.other_rows)) - links.anchors.keys()
        pages, files = {}, {}
        for raw in links.anchors | links.others:
            url = resolver[raw]
            if not isinstance(url, Url) or url.key == visit.url.key:
                continue
            ending = ending_of(url)
            if self._aims.takes_files_ending(ending) and ending not in _PAGE_ENDINGS:
                files[url.key] = url
            elif (
                self._may_be_page(url)
                and raw not in not_pages
                and self._crawl.admission.is_inside(url)
            ):
                pages[url.key] = url

        scores = self._scores(pages, reading, resolver)
        is_off_topic = self._aims.keywords and self._keywords.first_place_in(reading.text) is None
        if is_off_topic and visit.depth >= _FIRST_THINNED_DEPTH:
            scores = self._thinned(scores, visit.url)
        wanted = [(pages[key], score, held, False) for key, (score, held) in scores.items()]
        wanted += [(url, math.inf, False, True) for url in files.values()]
        return [
            onward._replace(score=score, held_keyword=held)
            for url, score, held, is_file in wanted
            if isinstance(
                onward := self._crawl.admission.judge(url, page.request.url, visit, is_file), Visit
            )
        ]

    def _may_be_page(self, url: Url) -> bool:
        return kind_of(url.path) != "binary" and ending_of(url) not in self._aims.reject

    def _scores(
        self, pages: dict[str, Url], reading: Reading, resolver: Resolver
    ) -> dict[str, tuple[float, bool]]:
        """For each page, the score of the best link to it, and whether that holds a keyword."""
        aims, keywords, text = self._aims, self._keywords, reading.text
        places: dict[str, list[slice | None]] = {}
        for href, place in reading.links:
            if isinstance(url := resolver[as_raw(href, with_fragment=False)], Url):
                places.setdefault(url.key, []).append(place)

        def scored(url: Url, place: slice | None) -> tuple[float, bool]:
            held = keywords.found_in(unquote_plus(url.target), text[place] if place else "")
            around = []
            if place:
                before = text[max(place.start - aims.context, 0) : place.start]
                around = keywords.found_in(before, text[place.stop : place.stop + aims.context])
            own = keywords.rank_of(held)
            return aims.link_weight * own + aims.context_weight * keywords.rank_of(around), own > 0

        return {
            key: max(scored(url, place) for place in places.get(key) or [None])
            for key, url in pages.items()
        }

    def _thinned(
        self, scores: dict[str, tuple[float, bool]], page: Url
    ) -> dict[str, tuple[float, bool]]:
        """The draw depends on the seed and the page alone, and so is the same in every run."""
        plain = [key for key, (_, held_keyword) in scores.items() if not held_keyword]
        share = math.ceil(len(plain) * self._aims.follow_percent / 100)
        drawn = set(random.Random(f"{self._aims.seed} {page.target}").sample(plain, share))
        return {key: score for key, score in scores.items() if score[1] or key in drawn}
