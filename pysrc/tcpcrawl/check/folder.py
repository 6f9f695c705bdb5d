"""A site that is still a folder: known by its public URLs, and read in place."""

import os
from collections.abc import Iterator
from urllib.parse import quote

from tcpcrawl import urls
from tcpcrawl.errors import CommandError
from tcpcrawl.failures import Cause, Failure
from tcpcrawl.http.messages import Body, Page, Request
from tcpcrawl.paths import file_at
from tcpcrawl.stages.filetypes import HTML_ENDINGS
from tcpcrawl.urls import Url

# Only what holds links needs a type.
_TYPES = {
    "html": "text/html",
    "htm": "text/html",
    "xhtml": "application/xhtml+xml",
    "css": "text/css",
    "svg": "image/svg+xml",
    **dict.fromkeys(("js", "mjs"), "text/javascript"),
    "webmanifest": "application/manifest+json",
    "json": "application/json",  # It may be a manifest.
}


class Folder:
    def __init__(self, path: str, public: Url) -> None:
        self._path = path
        self._public = public

    def pages(self) -> list[Url]:
        """All of them, whether linked or not. Hidden folders are no part of a site."""
        if not (names := sorted(self._names_of_pages())):
            raise CommandError(f"there is no .html or .htm page in {self._path}")
        return [self.url_of(name) for name in names]

    def url_of(self, name: str) -> Url:
        escaped = quote(os.fsencode(name), safe="/:@!$&'()*+,;=")
        return urls.parse(f"{self._public}{escaped}")

    def answer(self, request: Request) -> Page:
        """What a host of static sites would answer."""
        path, mark, query = self._below(request.url).partition("?")
        if not (name := file_at(self._path, path)):
            if not file_at(self._path, f"{path}/"):
                return Page(request, 404)
            return Page(request, 301, {"location": f"./{path.rpartition('/')[2]}/{mark}{query}"})
        if not os.access(name, os.R_OK):
            return Page(request, 403)
        media_type = _TYPES.get(name.rpartition(".")[2].lower())
        if not (media_type and media_type.startswith(request.keep)):
            return Page(request, 200, {"content-type": "application/octet-stream"})
        if (size := os.path.getsize(name)) > request.max_size:
            reason = f"body larger than {request.max_size:,} bytes"
            return Page(request, failure=Failure(Cause.OVER_LIMIT, reason))
        return Page(request, 200, {"content-type": media_type}, Body(name, size, digest=name))

    def file_of(self, url: Url) -> str | None:
        found = file_at(self._path, self._below(url).partition("?")[0])
        return found and os.path.normpath(found)

    def _below(self, url: Url) -> str:
        return url.target.split("/", self._public.target.count("/"))[-1]

    def _names_of_pages(self) -> Iterator[str]:
        """A folder that symbolic links lead to is read once, under its real name if it has one."""
        real, linked, seen = [""], list[str](), set[str]()
        while real or linked:
            folder = (real or linked).pop()
            if (place := os.path.realpath(f"{self._path}/{folder}")) in seen:
                continue
            seen.add(place)
            for entry in sorted(os.scandir(place), key=lambda entry: entry.name):
                if entry.is_dir() and not entry.name.startswith("."):
                    (linked if entry.is_symlink() else real).append(f"{folder}{entry.name}/")
                elif entry.name.lower().endswith(HTML_ENDINGS):
                    yield folder + entry.name
