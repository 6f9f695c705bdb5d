"""Moves what a run fetched into the mirror's folder. Until then, that folder is not touched."""

import hashlib
import os
from collections.abc import Container, Iterator, Mapping
from functools import cache, lru_cache
from typing import NamedTuple

from tcpcrawl import urls
from tcpcrawl.download.index_pages import other_url_of
from tcpcrawl.http.messages import timestamp_of
from tcpcrawl.mirror.fetched import Fetched, FetchedFiles
from tcpcrawl.mirror.journal import Journal
from tcpcrawl.mirror.ledger import EMPTY, Ledger, PublishedFile
from tcpcrawl.mirror.links import Linker
from tcpcrawl.mirror.names import still_fits, wanted_name
from tcpcrawl.mirror.rewrite import rewritten
from tcpcrawl.page.cache import PageCache
from tcpcrawl.shell import Shell
from tcpcrawl.store.files import remove_file
from tcpcrawl.store.names import Namer
from tcpcrawl.store.workspace import MIRROR_OWN
from tcpcrawl.urls import Url

_TEXTS = (".css", ".js")  # They take the charset of their page.


class _Move(NamedTuple):
    entry: PublishedFile  # As it will be.
    source: str | None  # The file to move there, unless the one in place will do.
    modified: float | None


class Publisher:
    def __init__(
        self,
        folder: str,
        site: str,
        ledger: Ledger,
        journal: Journal,
        shell: Shell,
        fetched: FetchedFiles,
    ) -> None:
        self._folder = folder
        self._site = site
        self._ledger = ledger
        self._journal = journal
        self._shell = shell
        self._fetched = fetched
        self._entries = self._named()
        self._styles_and_scripts = {
            entry.path: key for key, entry in self._entries.items() if entry.path.endswith(_TEXTS)
        }
        self._is_ascii = cache(self._holds_only_ascii)
        self._timestamp = lru_cache(maxsize=1024)(timestamp_of)
        self.edited: list[str] = []  # Files that the user has changed, which are left alone.
        self.total = len(self._entries)
        self.written = 0

    def publish(
        self,
        pages: PageCache,
        aliases: Mapping[str, str],
        fragments: Mapping[str, str],
        only_others: Container[str] | None,
    ) -> Linker:
        """Prepare every file, note that in the ledger, and only then move each into place.

        Links may lead to files from earlier runs: to all, or to those with these keys.
        """
        others = self._others()
        paths = {
            entry.key: entry.path
            for entry in others
            if entry.key and (only_others is None or entry.key in only_others)
        }
        paths = {key: path for key, path in paths.items() if os.path.isfile(self._at(path))}
        paths.update((key, entry.path) for key, entry in self._entries.items())
        linker = Linker(paths, aliases, fragments)

        moves = []
        for fetched in self._fetched:
            moves.append(move := self._prepared(fetched, pages, linker))
            self._entries[fetched.key] = move.entry
        self._ledger.put(e._replace(key="") for e in others if e.key in self._entries)
        self._ledger.put(self._entries.values())
        self._ledger.commit(self._site, aliases)
        # New files first, so that no page in place ever links to one that is not there yet.
        moves.sort(key=lambda move: move.entry.earlier_digest != EMPTY)
        for entry, source, modified in moves:
            path = self._at(entry.path)
            if source:
                self._journal.keep(entry.path)
                if not os.path.isdir(folder := os.path.dirname(path)):
                    os.makedirs(folder)
                os.replace(source, path)
                self.written += 1
            if modified is not None:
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
        # The first test spares a large site a copy of the ledger. The loop is what decides.
        earlier, current = self._ledger.entries.items(), self._entries.get
        others = {path: entry for path, entry in earlier if current(entry.key) is not entry}
        for entry in self._entries.values():
            others.pop(entry.path, None)
        return list(others.values())

    def _named(self) -> dict[str, PublishedFile]:
        """A file keeps its name. New ones get theirs in an order that no timing can change."""
        entries, wanted, earlier = {}, {}, self._ledger.by_key()
        for fetched in self._fetched:
            key, url = fetched.key, urls.parse(fetched.url)
            name = "/".join(wanted_name(url, fetched.media_type, self._site, fetched.download))
            had = self._earlier_entries(url, earlier)
            if entry := next((each for each in had if still_fits(each.wanted, name)), None):
                entry = entry if entry.key == key else entry._replace(key=key)
                entries[entry.key] = entry
            else:
                wanted[key] = name
        taken = [MIRROR_OWN, *self._ledger.entries] if wanted else []
        namer = Namer(self._folder, taken, is_shared=True)
        for key in sorted(wanted, key=lambda key: _right_of_way(key, wanted[key])):
            path = namer.name((name := wanted[key]).split("/"), key)
            entries[key] = PublishedFile(name if path == name else path, key, name)
        return entries

    def _earlier_entries(
        self, url: Url, earlier: Mapping[str, PublishedFile]
    ) -> Iterator[PublishedFile]:
        """dir/ and dir/index.html may take turns at being the URL under which a page is known."""
        if url.key in earlier:
            yield earlier[url.key]
        other = other_url_of(url) if earlier else None
        if other and other.key in earlier and other.key not in self._fetched:
            yield earlier[other.key]

    def _prepared(self, fetched: Fetched, pages: PageCache, linker: Linker) -> _Move:
        entry, source, digest = self._entries[fetched.key], fetched.source, fetched.digest
        modified = self._timestamp(fetched.last_modified)
        is_document = source is not None and entry.key in pages
        content = None if source else b""
        if is_document:
            content = rewritten(pages.read(pages[entry.key]), entry.path, linker, self._is_ascii)
            digest = digest if content is None else hashlib.sha256(content).hexdigest()
        if source == self._at(entry.path):
            return _Move(entry, None, modified)

        found = self._ledger.digest_on_disk(entry)
        if found is None or (found == digest and os.path.exists(self._at(entry.path))):
            self.edited += [entry.path] * (found is None)
            if source and not is_document:
                os.unlink(source)
            return _Move(entry, None, modified if found else None)
        if content is None and source and is_document:
            with open(source, "rb", buffering=0) as original:
                content = original.read()
        if content is not None:
            source = self._shell.scratch_file(content)
        return _Move(entry._replace(digest=digest, earlier_digest=found), source, modified)

    def _holds_only_ascii(self, path: str) -> bool:
        if not path.endswith(_TEXTS):
            return True
        fetched = self._fetched.get(self._styles_and_scripts.get(path, ""))
        source = fetched.source if fetched and fetched.source else self._at(path)
        with open(source if os.path.exists(source) else self._at(path), "rb") as file:
            return all(piece.isascii() for piece in iter(lambda: file.read(1 << 20), b""))

    def _at(self, path: str) -> str:
        return f"{self._folder}/{path}"


def _right_of_way(key: str, name: str) -> tuple[int, bool, str]:
    """Folders before files, and a name that the server uses before one that we made up."""
    return -name.count("/"), not key.endswith(("/", f"/{name.rpartition('/')[2]}")), key
