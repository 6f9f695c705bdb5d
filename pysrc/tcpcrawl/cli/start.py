"""Where a crawl starts and how deep it goes: arguments, then --from FILE, then the environment."""

import os
import re

from tcpcrawl import urls
from tcpcrawl.errors import UsageError
from tcpcrawl.stages.decode import as_typed

_ASSIGNMENT = re.compile(
    r"""(?:export\s+)?(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(.*?))(?:\s+#.*)?""", re.IGNORECASE
)


def given_values(url: str | None, depth: str | None, from_file: str | None) -> dict[str, str]:
    sources = [{"URL": url, "DEPTH": depth}, _read(from_file) if from_file else {}]
    sources.append({name: os.environ.get(name) or None for name in ("URL", "DEPTH")})
    return {
        name: value
        for source in reversed(sources)
        for name, value in source.items()
        if value is not None
    }


def parse_url(typed: str) -> tuple[str, tuple[str, str] | None]:
    """The URL, and apart from it any user and password."""
    try:
        return str(urls.parse(typed)), urls.login_in(typed)
    except ValueError as error:
        shown = re.sub(r"[^/]*@", "", typed)
        raise UsageError(
            f"bad URL {shown!r}: {str(error).replace('Invalid URL', 'malformed')}"
        ) from None


def parse_depth(typed: str) -> int | None:
    if typed.strip().lower() == "inf":
        return None
    if not re.fullmatch(r"\s*[0-9]{1,100}\s*", typed):
        raise UsageError(f"DEPTH must be a whole number or inf, not {typed!r}")
    return int(typed)


def _read(path: str) -> dict[str, str | None]:
    """URL=... and DEPTH=... lines, as a shell would read them. Nothing in the file is run."""
    try:
        with open(path, "rb") as file:
            text = as_typed(file.read(1 << 20))
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    values: dict[str, str | None] = {}
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if found := _ASSIGNMENT.fullmatch(line):
            values[found[1].upper()] = "".join(found.groups("")[1:])
        elif line and not line.startswith("#"):
            raise UsageError(f"{path}, line {number}: expected URL=... or DEPTH=...")
    return values
