"""What each link becomes: a relative one if its target was copied, and an absolute one if not."""

import os
import posixpath
import re
from collections.abc import Mapping, Set
from typing import NamedTuple
from urllib.parse import quote, unquote

from tcpcrawl.crawl.redirects import chain_from
from tcpcrawl.page.memo import LinkMemo
from tcpcrawl.page.references import browser_text
from tcpcrawl.page.resolve import Resolver
from tcpcrawl.urls import Target, Url

_ABSOLUTE = re.compile(r"https?://", re.IGNORECASE)
_PLAIN_RELATIVE = re.compile(r"(?!/)(?:[^?:%\\]|%(?!2[Ff]))+")


class _NewLink(NamedTuple):
    text: str | None  # None if the link can stay as it is.
    file: str | None  # That it names by a relative path.


class Linker:
    def __init__(
        self, paths: Mapping[str, str], aliases: Mapping[str, str], fragments: Mapping[str, str]
    ) -> None:
        self._paths = paths
        self._aliases = aliases
        self._fragments = fragments  # By key, for the redirects that name one.
        self._known: LinkMemo[_NewLink] = LinkMemo()
        self._total_relative = 0
        self._astray: set[str] = set()  # Where a browser would go, if not to the file meant.

    def file_for(self, link: Target) -> str | None:
        if not isinstance(link, Url):
            return None
        return self._paths.get(chain_from(link.key, self._aliases)[-1])

    def redirects_to_fragments(self, raws: Set[str], resolver: Resolver) -> bool:
        return bool(self._fragments) and any(map(self._fragment_for, resolver.all_of(raws)))

    def changes(self, path: str, raws: Set[str], resolver: Resolver) -> dict[str, str]:
        """The new text of each link that must change, in the file at this path."""
        folder, changed = path[: path.rfind("/") + 1], {}
        # A link out of the folder reads the same in all the folders beside it.
        within = resolver.view_of(self._known, folder)
        out = resolver.view_of(self._known, ("beside", posixpath.dirname(folder[:-1]), not folder))
        for raw in raws:
            link = out.get(raw)
            if not link or (link.file and link.file.startswith(folder)):
                link = within.get(raw)
            if not link:
                link = self._new_link(raw, path, resolver)
                is_within = link.file and link.file.startswith(folder)
                (within if is_within else out).put(raw, browser_text(raw), link)
            self._total_relative += link.file is not None
            if link.text is not None:
                changed[raw] = link.text
        return changed

    def _new_link(self, raw: str, path: str, resolver: Resolver) -> _NewLink:
        text, mark, fragment = browser_text(raw).partition("#")  # It may be there as &#35;.
        link, folder = resolver.resolve(raw), posixpath.dirname(path)
        file = self.file_for(link)
        if file == path and not text:  # "#part" stays in the page, and must not load it anew.
            return _NewLink(None, None)
        new = self._relative_link(folder, text, file) if file else _absolute_link(text, link)
        if file and (redirected := self._fragment_for(link)):  # It replaces the link's own.
            mark, fragment = "#", redirected
        if new == text:
            return _NewLink(None, file)
        return _NewLink(new + (mark and mark + quote(fragment, "%/:=&?!+@")), file)

    def dead_ends(self, top: str) -> tuple[int, list[str]]:
        """The number of relative links, and the files that they name in vain."""
        missing = (file for file in self._paths.values() if not os.path.isfile(f"{top}/{file}"))
        return self._total_relative, sorted({*missing, *self._astray})

    def _fragment_for(self, link: Target) -> str:
        if not (self._fragments and isinstance(link, Url)):
            return ""
        chain = chain_from(link.key, self._aliases)
        return next(filter(None, map(self._fragments.get, reversed(chain))), "")

    def _relative_link(self, folder: str, text: str, file: str) -> str:
        if not (_PLAIN_RELATIVE.fullmatch(text) and _file_at(folder, text) == file):
            text = _way_to(file, folder)
            self._astray |= {_file_at(folder, text)} - {file}
        return text


def _way_to(file: str, folder: str) -> str:
    return quote(posixpath.relpath(f"/{file}", f"/{folder}"), "/@=+")


def _absolute_link(text: str, link: Target) -> str:
    return str(link) if isinstance(link, Url) and not _ABSOLUTE.match(text) else text


def _file_at(folder: str, link: str) -> str:
    is_folder = link.endswith(("/", "."))  # From disk, that shows a list of files.
    return posixpath.normpath(posixpath.join(folder, unquote(link))) + "/" * is_folder
