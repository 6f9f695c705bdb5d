"""What each link becomes: a relative one if its target was copied, and an absolute one if not."""

import os
import posixpath
import re
from collections.abc import Mapping, Set
from functools import lru_cache
from urllib.parse import quote, unquote

from tcpcrawl.crawl.redirects import chain_from
from tcpcrawl.page.references import browser_text
from tcpcrawl.page.resolve import Resolver
from tcpcrawl.urls import Target, Url

_ABSOLUTE = re.compile(r"https?://", re.IGNORECASE)
_PLAIN_RELATIVE = re.compile(r"(?!/)(?:[^?:%\\]|%(?!2[Ff]))+")


class Linker:
    def __init__(
        self, paths: Mapping[str, str], aliases: Mapping[str, str], fragments: Mapping[str, str]
    ) -> None:
        self._paths = paths
        self._aliases = aliases
        self._fragments = fragments  # By key, for the redirects that name one.
        self._right: dict[tuple[str, str], set[str]] = {}  # Raw links that can stay, by folder.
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
        folder, changed = posixpath.dirname(path), {}
        right = self._right.setdefault((folder, resolver.folder), set())
        for raw in raws - right:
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
            elif raw.isascii():  # Any other depends on the page's charset.
                right.add(raw)
        return changed

    def dead_ends(self, top: str) -> tuple[int, list[str]]:
        """The number of relative links, and the files that they name in vain."""
        missing = (file for file in self._paths.values() if not os.path.isfile(f"{top}/{file}"))
        return len(self._relative), sorted({*missing, *self._astray})

    def _fragment_for(self, link: Target) -> str:
        chain = chain_from(link.key, self._aliases) if isinstance(link, Url) else []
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
