"""What a host of static sites answers for a path in a folder."""

import os
from typing import NamedTuple
from urllib.parse import unquote


class Answer(NamedTuple):
    status: int
    file: str = ""  # With status 200.
    location: str = ""  # With status 301. It is relative to the URL that was asked for.


def answer_from(folder: str, target: str, adds_html: bool = True) -> Answer:
    """`target` is a URL's path and query, below the folder. Apache does not add .html."""
    path, mark, query = target.partition("?")
    if file := file_at(folder, path, adds_html):
        return Answer(200, file) if os.access(file, os.R_OK) else Answer(403)
    if file_at(folder, f"{path}/"):
        return Answer(301, location=f"./{path.rpartition('/')[2]}/{mark}{query}")
    return Answer(404)


def file_at(folder: str, path: str, adds_html: bool = True) -> str | None:
    """The file that a path stands for: dir/ is dir/index.html, and guide is also guide.html."""
    names = [unquote(name, errors="surrogateescape") for name in path.split("/")]
    if any(name == ".." or "/" in name for name in names):
        return None
    plain = "/".join([folder.rstrip("/"), *names])
    endings = ("index.html", "index.htm") if not names[-1] else ("", ".html")[: 1 + adds_html]
    return next(filter(os.path.isfile, (plain + ending for ending in endings)), None)
