"""Where files are: ours, which a wheel holds inside the package, and those of a site."""

import os

PACKAGE = os.path.dirname(os.path.abspath(__file__))
ROOT = PACKAGE if os.path.isdir(f"{PACKAGE}/lib") else os.path.dirname(os.path.dirname(PACKAGE))

LIB = f"{ROOT}/lib"
STOPWORDS = f"{ROOT}/stopwords.txt"
MODEL_ANSWER = f"{ROOT}/examples/model-answer"
LAUNCHER = None if ROOT == PACKAGE else f"{ROOT}/bin/tcpcrawl"  # A clone has its own.


def file_at(folder: str, path: str) -> str | None:
    """The file that a URL's path, relative to the folder, stands for: guide is also guide.html."""
    from urllib.parse import unquote

    names = [unquote(name, errors="surrogateescape") for name in path.split("/")]
    if any(name == ".." or "/" in name for name in names):
        return None
    plain = "/".join([folder.rstrip("/"), *names])
    endings = ("", ".html") if names[-1] else ("index.html", "index.htm")
    return next(filter(os.path.isfile, (plain + ending for ending in endings)), None)
