"""Finds the saved pages. data/ may have been filled by any crawler, with no catalog."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from tcpcrawl.errors import CommandError, UsageError
from tcpcrawl.stages.filetypes import HTML_ENDINGS
from tcpcrawl.store.workspace import Workspace

if TYPE_CHECKING:
    from tcpcrawl.urls import Url


class SavedPage(NamedTuple):
    path: str
    host: str
    name: str  # As reports call it.
    below_host: str
    # The rest is known only from a catalog.
    charset: str | None = None  # From the HTTP header.
    is_served: bool = True
    is_gone: bool = False
    noindex: bool = False
    is_start: bool = False
    fetched_from: str | None = None

    def url(self) -> "Url":
        """Without a catalog, its place under data/ has to tell."""
        from urllib.parse import quote

        from tcpcrawl import urls

        with suppress(ValueError):
            return urls.parse(
                self.fetched_from
                or f"http://{self.host or 'localhost'}/{quote(os.fsencode(self.below_host))}"
            )
        return self._replace(host="localhost", fetched_from=None).url()


def one_page(workspace: Workspace, filename: str) -> SavedPage:
    """As given, then under data/, then under each host's folder."""
    if not _is_html(filename):
        raise UsageError(f"FILENAME must end in .html or .htm: {filename}")
    below, hosts = filename.lstrip("/"), _hosts(workspace)
    places = [[filename], [f"{workspace.data}/{below}"]]
    places.append([f"{workspace.data}/{host}/{below}" for host in hosts])
    for candidates in places:
        matches = [path for path in candidates if os.path.isfile(path)]
        if len(matches) > 1:
            raise CommandError(f"{filename} could be any of these; name one: {', '.join(matches)}")
        if matches:
            return _with_catalog_facts(
                workspace, [_page_at(os.path.abspath(matches[0]), workspace, hosts)]
            )[0]
    raise CommandError(f"no such file: {filename} (looked here and under {workspace.data})")


def all_pages(workspace: Workspace, host: str | None) -> list[SavedPage]:
    hosts = _hosts(workspace)
    folder = workspace.data
    if host:
        wanted = host.rpartition("://")[2].partition("/")[0].lower()
        matches = [each for each in hosts if each.lower() == wanted]
        if not matches:
            holds = ", ".join(hosts) or "nothing"
            raise CommandError(f"no pages of {host} in {workspace.data}, which holds {holds}")
        folder += f"/{matches[0]}"

    paths = _html_files(folder) if os.path.isdir(folder) else ()
    pages = [_page_at(path, workspace, hosts) for path in paths]
    if not pages:
        raise CommandError(f"no .html or .htm pages in {folder}; run the crawler first")
    return _with_catalog_facts(workspace, pages)


def _page_at(path: str, workspace: Workspace, hosts: list[str]) -> SavedPage:
    below_data = path.removeprefix(f"{workspace.data}/")
    if below_data == path or "/" not in below_data:  # In no host's folder.
        return SavedPage(path, "", os.path.basename(path), os.path.basename(path))
    host, _, below_host = below_data.partition("/")
    return SavedPage(
        path, sys.intern(host), below_host if len(hosts) == 1 else below_data, below_host
    )


def _is_html(name: str) -> bool:
    return name.lower().endswith(HTML_ENDINGS)


def _hosts(workspace: Workspace) -> list[str]:
    if not os.path.isdir(workspace.data):
        return []
    return sorted(entry.name for entry in os.scandir(workspace.data) if entry.is_dir())


def _html_files(top: str) -> Iterator[str]:
    folders = [top]
    while folders:
        folder = folders.pop()
        for entry in os.scandir(folder):
            # A host's folder may be a link; below that, one could lead in a circle.
            if entry.is_dir(follow_symlinks=folder == top):
                folders.append(entry.path)
            elif _is_html(entry.name) and entry.is_file():
                yield entry.path


def _with_catalog_facts(workspace: Workspace, pages: list[SavedPage]) -> list[SavedPage]:
    if not os.path.exists(workspace.catalog):
        return pages
    from tcpcrawl.stages.decode import charset_in
    from tcpcrawl.store.catalog import Standing, open_catalog

    with open_catalog(workspace.catalog) as catalog:
        first = pages[0].path.removeprefix(f"{workspace.data}/")
        known = catalog.files() if pages[1:] else catalog.files_at(first)
        places = {page.path: place for place, page in enumerate(pages)}
        for saved in known:
            if (place := places.get(f"{workspace.data}/{saved.path}")) is not None:
                pages[place] = SavedPage(
                    *pages[place][:4],
                    charset=charset_in(saved.content_type),
                    is_served=saved.gone == Standing.SERVED,
                    is_gone=saved.gone == Standing.GONE,
                    noindex=saved.noindex,
                    is_start=saved.depth == 0,
                    fetched_from=saved.url,
                )
    return pages
