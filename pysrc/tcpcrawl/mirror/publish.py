"""Moves what a run fetched into the mirror's folder. Until then, that folder is not touched."""

import hashlib
import os
from collections.abc import Container, Iterable, Mapping
from functools import cache
from typing import NamedTuple

from tcpcrawl.download.index_pages import other_url_of
from tcpcrawl.http.messages import timestamp_of
from tcpcrawl.mirror.journal import Journal
from tcpcrawl.mirror.ledger import EMPTY, Ledger, PublishedFile
from tcpcrawl.mirror.links import Linker
from tcpcrawl.mirror.names import still_fits, wanted_name
from tcpcrawl.mirror.rewrite import rewritten
from tcpcrawl.page.cache import PageCache
from tcpcrawl.page.links import PageLinks
from tcpcrawl.page.resolve import UrlRules
from tcpcrawl.shell import Shell
from tcpcrawl.store.files import remove_file
from tcpcrawl.store.names import Namer
from tcpcrawl.store.workspace import MIRROR_OWN
from tcpcrawl.urls import Url


class Fetched(NamedTuple):
    url: Url
    media_type: str
    source: str | None = None  # The file that holds it. A skeleton has none.
    digest: str = EMPTY
    last_modified: str = ""
    download: str = ""  # The name that the server suggests.


class Publisher:
    def __init__(
        self,
        folder: str,
        site: str,
        ledger: Ledger,
        journal: Journal,
        shell: Shell,
        fetched: Mapping[str, Fetched],
    ) -> None:
        self._folder = folder
        self._site = site
        self._ledger = ledger
        self._journal = journal
        self._shell = shell
        self._fetched = fetched
        self._entries = self._named()
        self._is_ascii = cache(self._holds_only_ascii)
        self.edited: list[str] = []  # Files that the user has changed, which are left alone.
        self.written = 0

    def publish(
        self,
        pages: PageCache,
        rules: UrlRules,
        aliases: Mapping[str, str],
        fragments: Mapping[str, str],
        only_others: Container[str] | None,
    ) -> Linker:
        """Prepare every file, note that in the ledger, and only then move each into place.

        Links may lead to files from earlier runs: to all, or to those with these keys.
        """
        self._sources = {entry.path: self._fetched[key] for key, entry in self._entries.items()}
        paths = {
            entry.key: entry.path
            for entry in self._others()
            if entry.key and (only_others is None or entry.key in only_others)
        }
        paths = {key: path for key, path in paths.items() if os.path.isfile(self._at(path))}
        paths |= {key: entry.path for key, entry in self._entries.items()}
        linker = Linker(paths, aliases, fragments)

        moves = [self._prepared(entry, pages, rules, linker) for entry in self._entries.values()]
        self._ledger.put(e._replace(key="") for e in self._others() if e.key in self._entries)
        self._ledger.put(entry for entry, _ in moves)
        self._ledger.commit(self._site, aliases)
        timestamp = cache(timestamp_of)
        # New files first, so that no page in place ever links to one that is not there yet.
        for entry, source in sorted(moves, key=lambda move: move[0].earlier_digest != EMPTY):
            path = self._at(entry.path)
            if source:
                self._journal.keep(entry.path)
                if not os.path.isdir(folder := os.path.dirname(path)):
                    os.makedirs(folder)
                os.replace(source, path)
                self.written += 1
            modified = timestamp(self._fetched[entry.key].last_modified)
            if modified is not None and entry.path not in self.edited:
                os.utime(path, (modified, modified))
        return linker

    def prune(self, spared: Container[str]) -> int:
        removed = 0
        for entry in self._others():
            if entry.key in spared:
                continue
            if self._ledger.digest_on_disk(entry):
                self._journal.keep(entry.path)
                remove_file(self._folder, entry.path)
                self._ledger.forget(entry)
                removed += 1
            else:
                self.edited.append(entry.path)
        return removed

    def count_others(self) -> int:
        return len(self._others())

    def _others(self) -> list[PublishedFile]:
        """What earlier runs wrote, and this one did not fetch."""
        ours = {entry.path for entry in self._entries.values()}
        return [entry for path, entry in self._ledger.entries.items() if path not in ours]

    def _named(self) -> dict[str, PublishedFile]:
        """A file keeps its name. New ones get theirs in an order that no timing can change."""
        wanted = {
            key: wanted_name(*each[:2], self._site, each.download)
            for key, each in self._fetched.items()
        }
        namer = Namer(self._folder, [MIRROR_OWN, *self._ledger.entries], is_shared=True)
        entries = {}
        for key in sorted(wanted, key=lambda key: _right_of_way(key, wanted[key])):
            name, earlier = "/".join(wanted[key]), self._earlier_entries(self._fetched[key].url)
            entry = next((each for each in earlier if still_fits(each.wanted, name)), None)
            entries[key] = (
                entry or PublishedFile(namer.name(wanted[key], key), key, name)
            )._replace(key=key)
        return entries

    def _earlier_entries(self, url: Url) -> Iterable[PublishedFile]:
        """dir/ and dir/index.html may take turns at being the URL under which a page is known."""
        other = other_url_of(url)
        keys = [url.key, other.key] if other and other.key not in self._fetched else [url.key]
        return filter(None, map(self._ledger.by_key.get, keys))

    def _prepared(
        self, entry: PublishedFile, pages: PageCache, rules: UrlRules, linker: Linker
    ) -> tuple[PublishedFile, str | None]:
        """The entry as it will be, and the file to move there unless the one in place will do."""
        _, _, source, digest, *_ = self._fetched[entry.key]
        is_document = source is not None and entry.key in pages
        content = None if source else b""
        if is_document:
            content = rewritten(
                PageLinks(pages[entry.key], rules), entry.path, linker, self._is_ascii
            )
            digest = digest if content is None else hashlib.sha256(content).hexdigest()
        if source == self._at(entry.path):
            return entry, None

        found = self._ledger.digest_on_disk(entry)
        if found is None or (found == digest and os.path.exists(self._at(entry.path))):
            self.edited += [entry.path] * (found is None)
            if source and not is_document:
                os.unlink(source)
            return entry, None
        if content is None and source and is_document:
            with open(source, "rb", buffering=0) as original:
                content = original.read()
        if content is not None:
            source = self._shell.scratch_file(content)
        return entry._replace(digest=digest, earlier_digest=found), source

    def _holds_only_ascii(self, path: str) -> bool:
        if not path.endswith((".css", ".js")):
            return True
        fetched = self._sources.get(path)
        source = fetched.source if fetched and fetched.source else self._at(path)
        with open(source if os.path.exists(source) else self._at(path), "rb") as file:
            return all(piece.isascii() for piece in iter(lambda: file.read(1 << 20), b""))

    def _at(self, path: str) -> str:
        return f"{self._folder}/{path}"


def _right_of_way(key: str, name: list[str]) -> tuple[int, bool, str]:
    """Folders before files, and a name that the server uses before one that we made up."""
    return -len(name), not key.endswith(("/", f"/{name[-1]}")), key
