"""What each link becomes: a relative one if its target was copied, and an absolute one if not."""

import os
import posixpath
import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import quote, unquote

from tcpcrawl.crawl.redirects import chain_from
from tcpcrawl.stages.references import browser_text
from tcpcrawl.stages.resolve import Link
from tcpcrawl.urls import Url

_ABSOLUTE = re.compile(r"https?://", re.IGNORECASE)
_PLAIN_RELATIVE = re.compile(r"(?!/)(?:[^?:%\\]|%(?!2[Ff]))+")


class Rewritten(NamedTuple):
    text: str | None  # None if it is right as it stands.
    file: str | None  # The copy that it leads to.


class Linker:
    def __init__(self, paths: Mapping[str, str], aliases: Mapping[str, str]) -> None:
        self._paths = paths
        self._aliases = aliases
        self._known: dict[tuple[str, str, Link], Rewritten] = {}
        self._relative: set[tuple[str, str]] = set()  # Each with the folder that it starts from.

    def file_for(self, key: str) -> str | None:
        return self._paths.get(chain_from(key, self._aliases)[-1])

    def rewritten(self, path: str, links: Mapping[str, Link]) -> dict[str, Rewritten]:
        """For the links of the file at this path."""
        folder, known = posixpath.dirname(path), self._known
        if len(known) > 100_000:
            known.clear()
        found = {
            raw: known.get((folder, raw, link)) or self._rewrite(folder, raw, link)
            for raw, link in links.items()
        }
        # "#part" stays in the page, and must not load it anew.
        stays = (raw for raw, each in found.items() if each.file == path and not browser_text(raw))
        return found | dict.fromkeys(stays, Rewritten(None, path))

    def dead_ends(self, top: str) -> tuple[int, list[str]]:
        """Reads the relative links as a browser will. Returns their number, and what is missing."""
        files = [_file_at(folder, text) for folder, text in self._relative]
        return len(files), sorted(f for f in set(files) if not os.path.isfile(f"{top}/{f}"))

    def _rewrite(self, folder: str, raw: str, link: Link) -> Rewritten:
        text, mark, fragment = browser_text(raw).partition("#")  # It may be there as &#35;.
        file = self.file_for(link.key) if isinstance(link, Url) else None
        if file:
            is_right = _PLAIN_RELATIVE.fullmatch(text) and _file_at(folder, text) == file
            new = text if is_right else quote(posixpath.relpath(f"/{file}", f"/{folder}"), "/@=+")
            self._relative.add((folder, new))
        else:
            new = str(link) if isinstance(link, Url) and not _ABSOLUTE.match(text) else text
        result = Rewritten(None if new == text else new + mark + quote(fragment, "%/:=&"), file)
        self._known[folder, raw, link] = result
        return result


def _file_at(folder: str, link: str) -> str:
    is_folder = link.endswith(("/", "."))  # From disk, that shows a list of files.
    return posixpath.normpath(posixpath.join(folder, unquote(link))) + "/" * is_folder
