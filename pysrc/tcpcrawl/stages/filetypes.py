"""Reads lib/filetypes.txt: the endings of files that are not web pages."""

from functools import cache

from tcpcrawl.paths import LIB

HTML_ENDINGS = (".html", ".htm")


def kind_of(path: str) -> str | None:
    """Either "text" or "binary" for a name with a listed ending, and None for any other."""
    _, dot, ending = path.rpartition(".")
    return _kinds().get(ending.lower()) if dot else None


@cache
def _kinds() -> dict[str, str]:
    with open(f"{LIB}/filetypes.txt", encoding="ascii") as file:
        lines = [line.split() for line in file if not line.startswith("#")]
    return {ending: kind for kind, *endings in lines for ending in endings}
