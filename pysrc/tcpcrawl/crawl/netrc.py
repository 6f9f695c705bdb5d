"""Finds a host's login in ~/.netrc, as curl does.

Other programs keep their own keywords in that file, so a word that we do not know is passed over.
Python's netrc module would refuse the whole file for it.
"""

import os
import re
from collections.abc import Iterator

_WORD = re.compile(r'#.*|"(?P<quoted>(?:[^"\\]|\\.)*)"|(?P<plain>\S+)', re.ASCII)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_WITH_VALUE = ("machine", "login", "password", "account")


def login_in_netrc(hostname: str) -> tuple[str, str] | None:
    """The user and password of the host's first entry that has either."""
    path = os.environ.get("NETRC") or os.path.expanduser("~/.netrc")
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return None
    with open(path, "rb") as file:
        entries = _entries(map(os.fsdecode, file))
    for entry in entries:
        # Unlike curl, we never use the "default" entry: it would hand a password to any site.
        if entry.get("machine", "").lower() == hostname and entry.keys() & {"login", "password"}:
            return entry.get("login", ""), entry.get("password", "")
    return None


def _entries(lines: Iterator[str]) -> list[dict[str, str]]:
    entries: list[dict[str, str]] = [{}]
    keyword = None  # The one that waits for its value, which may be on the next line.
    for line in lines:
        for word in _words(line):
            if keyword:
                entries[-1].setdefault(keyword, word)
                keyword = None
                continue
            word = word.lower()
            if word in ("machine", "default"):
                entries.append({})
            if word in _WITH_VALUE:
                keyword = word
            elif word == "macdef":  # A macro for ftp, which runs up to a blank line.
                while next(lines, "").strip():
                    pass
                break
    return entries


def _words(line: str) -> Iterator[str]:
    for found in _WORD.finditer(line):
        if found["quoted"] is not None:
            yield re.sub(r"\\(.)", lambda pair: _ESCAPES.get(pair[1], pair[1]), found["quoted"])
        elif found["plain"]:
            yield found["plain"]
