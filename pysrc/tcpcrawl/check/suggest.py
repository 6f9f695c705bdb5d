"""'Did you mean': for a dead link, the working one that its author likely had in mind."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from difflib import get_close_matches
from functools import cache
from itertools import takewhile
from operator import eq
from urllib.parse import quote, unquote

from tcpcrawl import urls
from tcpcrawl.check.folder import Folder
from tcpcrawl.check.policy import CheckLinks
from tcpcrawl.check.report import Link, Verdict
from tcpcrawl.urls import Url

_MOST_COMPARISONS = 100_000  # Of two names, in one check. After that, only exact names are tried.
_MOST_NAMESAKES = 200
_PAGE_ENDING = re.compile(r"(/index)?\.(x?html?|php|aspx?|md|rst)$|/$")


class Suggester:
    def __init__(
        self,
        walk: CheckLinks,
        folder: Folder | None,
        working: Iterable[Link],
        anchors_at: Callable[[Url], Collection[str]],
    ) -> None:
        self._walk = walk
        self._anchors_at = anchors_at
        self._comparisons_left = _MOST_COMPARISONS
        self._page_for = cache(self._likely_page)
        self._by_name: dict[str, dict[tuple[str, ...], Url]] = {}
        self._by_folder: dict[tuple[str, ...], dict[str, Url]] = {}
        pages = sorted({link.url.partition("#")[0] for link in working}, key=lambda u: (len(u), u))
        for url in (*map(urls.parse, pages), *(folder.files() if folder else ())):
            if walk.is_on_site(url) and "?" not in url.target:
                names = _names_in(url)
                self._by_name.setdefault(names[-1], {}).setdefault(names, url)
                self._by_folder.setdefault(names[:-1], {}).setdefault(names[-1], url)

    def suggestion_for(self, link: Link) -> str | None:
        page, mark, fragment = link.url.partition("#")
        if link.verdict == Verdict.MISSING_FRAGMENT:
            anchors = {name.lower(): name for name in sorted(self._anchors_at(urls.parse(page)))}
            close = self._closest(unquote(fragment).lower(), anchors)
            return close and f"{page}#{quote(anchors[close], safe='/?:@!$&()*+,;=')}"
        if link.verdict == Verdict.SOFT_404 or link.status in (404, 410):
            likely = self._page_for(page)
            return likely and f"{likely}{mark}{fragment}"
        return None

    def _likely_page(self, dead: str) -> str | None:
        """The same name in another folder, or else a similar name in the same one."""
        if not self._walk.is_on_site(url := urls.parse(dead)):
            return None
        names = _names_in(url)
        namesakes = self._by_name.get(names[-1], {})
        found = namesakes.get(names)
        if not found and 0 < len(namesakes) <= _MOST_NAMESAKES:
            scores = Counter({other: _likeness(names, other) for other in namesakes})
            (best, score), *second = scores.most_common(2)
            found = None if second and second[0][1] == score else namesakes[best]
        if not found:
            siblings = self._by_folder.get(names[:-1], {})
            found = siblings.get(self._closest(names[-1], siblings) or "/")
        return str(found) if found and str(found) != dead else None

    def _closest(self, name: str, known: Collection[str]) -> str | None:
        if name in known:
            return name
        self._comparisons_left -= len(known)
        if self._comparisons_left < 0 or len(name) > 100:
            return None
        # Chapter 3 is no misspelling of chapter 2.
        close = get_close_matches(name, known, cutoff=0.8)
        return next((each for each in close if _digits_in(each) == _digits_in(name)), None)


def base_url_hint(links: Iterable[Link], folder: Folder, start: Url) -> str | None:
    """For a site that was built for /docs/, and is checked as if it were at the top."""
    pages = {link.url.partition("#")[0] for link in links if link.status == 404}
    dead = [page.removeprefix(str(start)) for page in pages if page.startswith(str(start))]
    prefixes = Counter(
        "/".join(names[:cut])
        for names in (path.split("/") for path in sorted(dead))
        for cut in range(1, min(len(names), 4))
        if folder.file_of(urls.parse(f"{start}{'/'.join(names[cut:])}"))
    )
    for prefix, number in prefixes.most_common(1):
        if number > 1 and 2 * number > len(dead) and _has_parts_below(prefix, dead):
            return (
                f"The site seems to be built for {start.path}{prefix}/: {number:,} dead targets "
                f"are there without that prefix. If so, give --base-url {start.path}{prefix}/"
            )
    return None


def _has_parts_below(prefix: str, dead: list[str]) -> bool:
    """Whether even the home page or a stylesheet is sought there."""
    home_or_style = re.compile(rf"{re.escape(prefix)}/(index\.html|.*\.css(\?.*)?)?")
    return any(map(home_or_style.fullmatch, dead))


def _names_in(url: Url) -> tuple[str, ...]:
    """The same for Guide.htm, guide.md and guide/index.html."""
    return (url.host, *_PAGE_ENDING.sub("", unquote(url.path).lower()).split("/"))


def _likeness(one: tuple[str, ...], other: tuple[str, ...]) -> int:
    """How many names two paths share at their two ends, less those that they do not share."""
    ends = (map(eq, one, other), map(eq, reversed(one), reversed(other)))
    shared = sum(sum(takewhile(bool, end)) for end in ends)
    return 2 * shared - len(other)


def _digits_in(name: str) -> list[str]:
    return re.findall(r"\d+", name)
