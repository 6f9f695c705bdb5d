"""Recognises URLs that a site would make up for ever.

A page is stale if earlier pages have shown all its lines of text, numbers aside, and all its
images. A family is the URLs of one shape. Once a family has brought too many stale pages, it is
entered only from pages that did bring something new.
"""

import re
from collections import Counter

from tcpcrawl.crawl.frontier import Visit
from tcpcrawl.failures import Cause, Failure
from tcpcrawl.http.messages import HTML_TYPES, Page
from tcpcrawl.page.words import WORD, lines_of, start_of
from tcpcrawl.urls import Url

# How many stale pages a family may bring. One page with something new makes up for several.
STALE_WITH_QUERY, STALE_WITH_PATH, STALE_ON_HOST, _CREDIT = 200, 1000, 2000, 20
# The ceilings hold even while pages are new.
MAX_FOLDERS, MAX_REPEATED_FOLDERS, MAX_DEPTH, MAX_URLS_ON_HOST = 64, 12, 10_000, 1_000_000

# A word with a digit. Tried only at a word's start, or a long one would take time in the square.
_NUMBER = re.compile(r"(?<![^\W_])[^\W\d_]*+\d[^\W_]*")
_IMAGE = re.compile(rb"""(?i)<(?:img|source|video)\s[^<>]*?src(?:set)?\s*=\s*["']?([^"'<>\s]+)""")
_SESSION_OR_TIME = re.compile(rb"=[\w.-]{10,}(?![\w.-]*\.\w)")


class Traps:
    def __init__(self) -> None:
        self._shown: set[int] = set()  # Hashes of lines and images.
        self._pages: Counter[str] = Counter()  # These two are by family.
        self._stale: dict[str, int] = {}
        self._visits: Counter[str] = Counter()  # By host.

    def objection_to(self, visit: Visit) -> Failure | None:
        url = visit.url
        self._visits[url.host] += 1
        if self._visits[url.host] > MAX_URLS_ON_HOST:
            return _trap(f"over {MAX_URLS_ON_HOST:,} URLs on one host")
        if visit.depth > MAX_DEPTH:
            return _trap(f"over {MAX_DEPTH:,} links deep")
        if url.target.count("/") > MAX_REPEATED_FOLDERS:
            folders = url.path.split("/")[1:-1]
            if (
                len(folders) > MAX_FOLDERS
                or len(folders) - len(set(folders)) > MAX_REPEATED_FOLDERS
            ):
                return _trap("ever-deeper path")
        for family, limit in _families_of(url) if visit.is_from_stale_page else ():
            if self._stale.get(family, 0) > limit:
                return _trap(f"{family} brings nothing new")
        return None

    def marked(self, found: list[Visit], source: Visit, page: Page) -> list[Visit]:
        """What a page leads to, marked if the page is stale."""
        if page.media_type not in HTML_TYPES or not (found or source.is_from_stale_page):
            return found
        limits = dict(_families_of(source.url))
        families = list(limits)
        self._pages.update(families)
        # Reading costs time, so until a family has had a stale page, only some are read.
        is_suspect = source.is_from_stale_page or self._stale.keys() & families[:-1]
        if not is_suspect and all(self._pages[each] % (limits[each] // 25) for each in families):
            return found
        is_stale = not self._brings_news(page)
        for family in families:
            if is_stale or family in self._stale:
                self._stale[family] = max(
                    self._stale.get(family, 0) + (1 if is_stale else -_CREDIT), 0
                )
        return [each._replace(is_from_stale_page=is_stale and not each.is_part) for each in found]

    def _brings_news(self, page: Page) -> bool:
        before = len(self._shown)
        lines = set(_NUMBER.sub("", "\n".join(lines_of(page))).split("\n"))
        self._shown.update(hash(frozenset(WORD.findall(line))) for line in lines)
        images = _IMAGE.findall(start_of(page))
        self._shown.update(hash(_SESSION_OR_TIME.sub(b"=", image)) for image in images)
        return len(self._shown) > before


def _families_of(url: Url) -> list[tuple[str, int]]:
    """Each with its limit, the widest last."""
    path, has_query, query = url.target.partition("?")
    shape = url.host + _NUMBER.sub("N", path)
    families = [(shape, STALE_WITH_PATH)]
    if has_query:
        names = sorted({_NUMBER.sub("N", each.partition("=")[0]) for each in query.split("&")})
        shapes = (f"{shape}?*", f"{url.host}/*?{'&'.join(names)}")
        families = [(each, STALE_WITH_QUERY) for each in shapes]
    return [*families, (f"{url.host}/*", STALE_ON_HOST)]


def _trap(sign: str) -> Failure:
    return Failure(Cause.TRAP, f"cut off as a trap ({sign}), unless you give --follow-traps")
