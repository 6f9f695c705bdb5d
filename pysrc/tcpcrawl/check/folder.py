"""A site that is still a folder: known by its public URLs, and read in place."""

import os
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from tcpcrawl import urls
from tcpcrawl.errors import CommandError
from tcpcrawl.failures import Cause, Failure
from tcpcrawl.folders import answer_from, file_at
from tcpcrawl.http.messages import Body, Page, Request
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
    def __init__(self, path: str, public: Url, only: Sequence[str] = ()) -> None:
        self._path = path
        self._public = public
        self._only = {os.path.relpath(each, path) for each in only}

    def pages(self) -> list[Url]:
        """All of them, whether linked or not. Hidden folders are no part of a site."""
        found = (name for name in self._names() if name.lower().endswith(HTML_ENDINGS))
        named = (name for name in self._only if os.path.isfile(f"{self._path}/{name}"))
        if not (names := sorted({*filter(self._is_chosen, found), *named})):
            raise CommandError(f"there is no .html or .htm page in {self._path}")
        return [self.url_of(name) for name in names]

    def files(self) -> list[Url]:
        return list(map(self.url_of, self._names()))

    def is_to_be_walked(self, url: Url) -> bool:
        return not self._only or self._is_chosen(
            os.path.relpath(self.file_of(url) or ".", self._path)
        )

    def _is_chosen(self, name: str) -> bool:
        parts = name.split("/")
        above = {"/".join(parts[:end]) or "." for end in range(len(parts) + 1)}
        return not self._only or not self._only.isdisjoint(above)

    def url_of(self, name: str) -> Url:
        escaped = quote(os.fsencode(name), safe="/:@!$&'()*+,;=")
        return urls.parse(f"{self._public}{escaped}")

    def answer(self, request: Request) -> Page:
        status, name, location = answer_from(self._path, self._below(request.url))
        if not name:
            return Page(request, status, {"location": location})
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

    def _names(self) -> Iterator[str]:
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
                elif not entry.is_dir():
                    yield folder + entry.name


def likely_root(paths: Sequence[str]) -> str:
    """Where the site of these files has its top: the highest folder with an index.html.

    The current folder is the last resort, as it often holds a site's sources.
    """
    from pathlib import Path

    here = Path.cwd()
    common = Path(os.path.commonpath([os.path.abspath(path) for path in paths]))
    common = common if common.is_dir() else common.parent
    candidates = (each for each in (common, *common.parents) if not here.is_relative_to(each))
    with_index = [each for each in candidates if (each / "index.html").is_file()]
    root = with_index[-1] if with_index else here if common.is_relative_to(here) else common
    return str(root) if os.path.isabs(paths[0]) else os.path.relpath(root)
