"""Serves a copy on loopback, where a browser refuses none of its files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote

from tcpcrawl import urls
from tcpcrawl.crawl.redirects import chain_from
from tcpcrawl.crawl.settings import Settings
from tcpcrawl.errors import CommandError
from tcpcrawl.localserver import serving
from tcpcrawl.mirror.ledger import Ledger
from tcpcrawl.store.catalog import open_catalog
from tcpcrawl.store.workspace import MIRROR_OWN, Workspace


@contextmanager
def viewing(folder: str, port: int) -> Iterator[str]:
    """Yields the start page's URL. Scripts put the site's own URLs together, so those work too."""
    if not os.path.isdir(folder):
        raise CommandError(f"{folder} is not a folder")
    under, start, files = _layout_of(folder)
    with serving(folder, under, port, files, private=MIRROR_OWN) as url:
        yield url + ("" if start == "index.html" else quote(start, "/@=+"))


def _layout_of(folder: str) -> tuple[str, str, dict[str, str]]:
    """The path that the site had, its start page's file, and the file for each of its targets."""
    path = Workspace(folder, for_mirror=True).catalog
    if not os.path.exists(path):  # The copy may have been passed on without its catalog.
        return "/", "", {}
    with open_catalog(path) as catalog:
        ledger, run = Ledger(folder, catalog), catalog.run()
        by_key = ledger.by_key()
    if not (ledger.site and run):
        raise CommandError(f"nothing has been mirrored into {folder} yet")
    ends = {key: chain_from(key, ledger.aliases)[-1] for key in (*by_key, *ledger.aliases)}
    files = {key: by_key[end].path for key, end in ends.items() if end in by_key}
    site, start = urls.parse(ledger.site), urls.parse(Settings.from_json(run.settings).start)
    own = (key for key in files if key.startswith(f"{site.host}/"))
    targets = {key.removeprefix(site.host): files[key] for key in own}
    return site.path, files.get(start.key, ""), targets
