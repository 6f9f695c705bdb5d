"""What each link becomes: a relative one if its target was copied, and an absolute one if not."""

import os
import posixpath
import re
from collections.abc import Callable, Mapping, Set
from functools import lru_cache
from urllib.parse import quote, unquote

from tcpcrawl.crawl.redirects import chain_from
from tcpcrawl.page.references import browser_text
from tcpcrawl.page.resolve import Resolver, depends_on_page
from tcpcrawl.urls import Target, Url

_MOST_KNOWN = 5000
_ABSOLUTE = re.compile(r"https?://", re.IGNORECASE)
_PLAIN_RELATIVE = re.compile(r"(?!/)(?:[^?:%\\]|%(?!2[Ff]))+")


class Linker:
    def __init__(
        self, paths: Mapping[str, str], aliases: Mapping[str, str], fragments: Mapping[str, str]
    ) -> None:
        self._paths = paths
        self._aliases = aliases
        self._fragments = fragments  # By key, for the redirects that name one.
        # By a page's folder here and on the site: the raw links that can stay, and new texts.
        self._known_in: Callable[[str, str], tuple[set[str], dict[str, str]]]
        self._known_in = lru_cache(maxsize=32)(lambda *folders: (set(), {}))
        self._relative: set[int] = set()  # Hashes of links, each with its folder.
        self._astray: set[str] = set()  # Where a browser would go, if not to the file meant.

    def file_for(self, link: Target) -> str | None:
        if not isinstance(link, Url):
            return None
        return self._paths.get(chain_from(link.key, self._aliases)[-1])

    def redirects_to_fragments(self, raws: Set[str], resolver: Resolver) -> bool:
        return bool(self._fragments) and any(map(self._fragment_for, resolver.all_of(raws)))

    def changes(self, path: str, raws: Set[str], resolver: Resolver) -> dict[str, str]:
        """The new text of each link that must change, in the file at this path."""
        folder = posixpath.dirname(path)
        right, known = self._known_in(folder, resolver.folder)
        if len(right) + len(known) > _MOST_KNOWN:
            right.clear()
            known.clear()
        unsure = raws - right
        changed = {raw: known[raw] for raw in unsure & known.keys()}
        for raw in unsure - changed.keys():
            text, mark, fragment = browser_text(raw).partition("#")  # It may be there as &#35;.
            link = resolver.resolve(raw)
            file = self.file_for(link)
            if file == path and not text:  # "#part" stays in the page, and must not load it anew.
                continue
            new = self._relative_link(folder, text, file) if file else _absolute_link(text, link)
            if file and (redirected := self._fragment_for(link)):  # It replaces the link's own.
                mark, fragment = "#", redirected
            if new != text:
                changed[raw] = new + (mark and mark + quote(fragment, "%/:=&?!+@"))
            # In a query, any other character depends on the page's charset.
            if text.isascii() and not depends_on_page(text):
                if raw in changed:
                    known[raw] = changed[raw]
                else:
                    right.add(raw)
        return changed

    def dead_ends(self, top: str) -> tuple[int, list[str]]:
        """The number of relative links, and the files that they name in vain."""
        missing = (file for file in self._paths.values() if not os.path.isfile(f"{top}/{file}"))
        return len(self._relative), sorted({*missing, *self._astray})

    def _fragment_for(self, link: Target) -> str:
        if not (self._fragments and isinstance(link, Url)):
            return ""
        chain = chain_from(link.key, self._aliases)
        return next(filter(None, map(self._fragments.get, reversed(chain))), "")

    def _relative_link(self, folder: str, text: str, file: str) -> str:
        if not (_PLAIN_RELATIVE.fullmatch(text) and _file_at(folder, text) == file):
            text = _way_to(file, folder)
            self._astray |= {_file_at(folder, text)} - {file}
        self._relative.add(hash((folder, text)))
        return text


@lru_cache(maxsize=4096)
def _way_to(file: str, folder: str) -> str:
    return quote(posixpath.relpath(f"/{file}", f"/{folder}"), "/@=+")


def _absolute_link(text: str, link: Target) -> str:
    return str(link) if isinstance(link, Url) and not _ABSOLUTE.match(text) else text


def _file_at(folder: str, link: str) -> str:
    is_folder = link.endswith(("/", "."))  # From disk, that shows a list of files.
    return posixpath.normpath(posixpath.join(folder, unquote(link))) + "/" * is_folder
