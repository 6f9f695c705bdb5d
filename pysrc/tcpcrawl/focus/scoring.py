"""Scores the links of a page, and picks those to follow."""

import math
import random
import re
from urllib.parse import unquote_plus

from tcpcrawl.crawl.frontier import Visit
from tcpcrawl.crawl.scope import Scope
from tcpcrawl.focus.keywords import Keywords
from tcpcrawl.focus.options import FocusOptions
from tcpcrawl.focus.reading import Reading
from tcpcrawl.http.messages import Page
from tcpcrawl.page.document import Document
from tcpcrawl.page.links import Kind, Link, as_raw
from tcpcrawl.page.resolve import Resolver
from tcpcrawl.stages.filetypes import kind_of
from tcpcrawl.urls import Url

_FIRST_THINNED_DEPTH = 2
_PAGE_ENDINGS = ("html", "htm", "xhtml", "php", "asp", "aspx", "jsp")


def ending_of(url: Url) -> str:
    found = re.search(r"\.([A-Za-z0-9]{1,10})$", url.path)
    return found[1].lower() if found else ""


def _file_kind(link: Link) -> Kind:
    """A file is fetched as a part is, unless its link is marked."""
    return link.kind if link.kind > Kind.PAGE else Kind.PART


class Scorer:
    def __init__(self, scope: Scope, options: FocusOptions, keywords: Keywords) -> None:
        self._scope = scope
        self._options = options
        self._keywords = keywords

    def links_of(self, visit: Visit, page: Page, reading: Reading) -> list[Link]:
        """The pages to follow, each with its score, and then the files to save."""
        links = Document(page, self._scope.rules)
        pages, files, outside = dict[str, Url](), dict[str, Url](), list[Link]()
        by_key: dict[str, Link] = {}
        for link in sorted(links, key=lambda link: link.kind.is_part):
            url = link.target
            if not isinstance(url, Url) or url.key == visit.url.key or link.kind is Kind.FORM:
                continue
            ending = ending_of(url)
            by_key.setdefault(url.key, link)
            if self._options.takes_files_ending(ending) and ending not in _PAGE_ENDINGS:
                files[url.key] = url
            elif self._may_be_page(url) and link.kind is not Kind.PART:
                if self._scope.reaches(url, is_part=False):
                    pages[url.key] = url
                else:
                    outside.append(link._replace(kind=Kind.PAGE))

        scores = self._scores(pages, reading, links.resolver)
        is_off_topic = (
            self._options.keywords and self._keywords.first_place_in(reading.text) is None
        )
        if is_off_topic and visit.depth >= _FIRST_THINNED_DEPTH:
            scores = self._thinned(scores, visit.url)
        return [
            *(
                Link("", max(by_key[key].kind, Kind.PAGE), pages[key], *scores[key])
                for key in scores
            ),
            *(Link("", _file_kind(by_key[key]), url, math.inf) for key, url in files.items()),
            *outside,  # The walk counts them.
        ]

    def _may_be_page(self, url: Url) -> bool:
        return kind_of(url.path) != "binary" and ending_of(url) not in self._options.reject

    def _scores(
        self, pages: dict[str, Url], reading: Reading, resolver: Resolver
    ) -> dict[str, tuple[float, bool]]:
        """For each page, the score of the best link to it, and whether that holds a keyword."""
        places_by_address: dict[str, list[slice]] = {}
        for href, place in reading.links:
            places_by_address.setdefault(href.partition("#")[0], []).append(place)
        places: dict[str, list[slice]] = {}
        for address, its_places in places_by_address.items():
            if isinstance(url := resolver.resolve(as_raw(address, with_fragment=False)), Url):
                places.setdefault(url.key, []).extend(its_places)
        return {
            key: self._best_score(url, places.get(key, []), reading.text)
            for key, url in pages.items()
        }

    def _best_score(self, url: Url, places: list[slice], text: str) -> tuple[float, bool]:
        options, rank_in, address = self._options, self._keywords.rank_in, unquote_plus(url.target)

        def scored(place: slice) -> tuple[float, bool]:
            own = rank_in(address, text[place])
            before = text[max(place.start - options.context, 0) : place.start]
            around = rank_in(before, text[place.stop : place.stop + options.context])
            return options.link_weight * own + options.context_weight * around, own > 0

        if places:
            return max(map(scored, places))
        own = rank_in(address, "")
        return options.link_weight * own, own > 0

    def _thinned(
        self, scores: dict[str, tuple[float, bool]], page: Url
    ) -> dict[str, tuple[float, bool]]:
        """The draw depends on the seed and the page alone, and so is the same in every run."""
        plain = [key for key, (_, held_keyword) in scores.items() if not held_keyword]
        share = math.ceil(len(plain) * self._options.follow_percent / 100)
        drawn = set(random.Random(f"{self._options.seed} {page.target}").sample(plain, share))
        return {key: score for key, score in scores.items() if score[1] or key in drawn}
