"""A site that is still a folder: known by its public URLs, and asked for on loopback."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote

from tcpcrawl import urls
from tcpcrawl.errors import CommandError
from tcpcrawl.localserver import file_at, serving
from tcpcrawl.stages.filetypes import HTML_ENDINGS
from tcpcrawl.urls import Url


class Folder:
    def __init__(self, path: str, public: Url, served: Url) -> None:
        self._path = path
        self._public = public
        self._served = served

    def pages(self) -> list[Url]:
        """All of them, whether linked or not. Hidden folders are no part of a site."""
        names: list[str] = []
        for folder, below, files in os.walk(self._path, onerror=_give_up):
            below[:] = [name for name in below if not name.startswith(".")]
            paths = (f"{folder}/{name}" for name in files if name.lower().endswith(HTML_ENDINGS))
            names += (os.path.relpath(path, self._path) for path in paths)
        if not names:
            raise CommandError(f"there is no .html or .htm page in {self._path}")
        escaped = (quote(os.fsencode(name), safe="/:@!$&'()*+,;=") for name in sorted(names))
        return [urls.parse(f"{self._public}{name}") for name in escaped]

    def served_url(self, url: Url) -> Url:
        return urls.parse(f"{self._served}{self._below(url)}")

    def file_of(self, url: Url) -> str | None:
        found = file_at(self._path, self._below(url).partition("?")[0])
        return found and os.path.normpath(found)

    def _below(self, url: Url) -> str:
        return url.target.split("/", self._public.target.count("/"))[-1]


@contextmanager
def open_folder(path: str, public: Url) -> Iterator[Folder]:
    # Other users of this machine can reach the port, but cannot guess the path.
    with serving(path, under=f"/{os.urandom(12).hex()}/") as served:
        yield Folder(path, public, urls.parse(served))


def _give_up(error: OSError) -> None:
    raise error
