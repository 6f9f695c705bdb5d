"""Where a crawl starts and how deep it goes: arguments, then --from FILE, then the environment."""

import os
import re
from collections.abc import Iterable

from tcpcrawl import urls
from tcpcrawl.errors import UsageError
from tcpcrawl.stages.decode import as_typed

_LARGEST_FILE = 1_000_000
_ASSIGNMENT = re.compile(
    r"""(?:export\s+)?(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(.*?))(?:\s+#.*)?""", re.IGNORECASE
)
# A password may hold any character, so it runs to the last "@".
_LOGIN = r"""(?xsi) \s* (?:--[\w-]+=)?+ (?:[a-z][a-z0-9+.-]*:(?=/))?+ /{0,2}+
    (?! (?:localhost|[\w-]+\.[\w.-]+|\[[^]]*\]) (?::[0-9]+)? [/?\#] )  # Any "@" is in the path.
    ( [^/:]*:.*@ | (?<=//)[^/]*@ )"""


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
        # All up to the last "@" may be a login, as a password may hold any character.
        shown = re.sub(r"(?s)^(\s*\w+://)?.*@", r"\1***@", typed)
        cause = str(error) if "Invalid URL" not in str(error) else "malformed"
        if re.search(r":(?!/).*[/?#].*@", typed):
            cause += "; in a password, write / ? # as %2F %3F %23"
        raise UsageError(f"bad URL {shown!r}: {cause}") from None


def parse_depth(typed: str) -> int | None:
    if typed.strip().lower() == "inf":
        return None
    if not re.fullmatch(r"\s*[0-9]{1,100}\s*", typed):
        shown = without_logins(typed, [typed])
        raise UsageError(f"DEPTH must be a whole number or inf, not {shown!r}")
    return int(typed)


def without_logins(message: str, typed: Iterable[str]) -> str:
    """Hides the USER:PASSWORD of each typed URL, also of one that is too malformed to parse."""
    for text in typed:
        if found := re.match(_LOGIN, text):
            for login in (found[1], repr(found[1])[1:-1], repr(f'"{found[1]}')[2:-1]):
                message = message.replace(login, "***@")
    return message


def text_of(path: str) -> str:
    """Of a small file that a person typed."""
    try:
        with open(path, "rb") as file:
            content = file.read(_LARGEST_FILE + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > _LARGEST_FILE:
        raise UsageError(f"{path} is larger than 1 MB")
    return as_typed(content)


def lines_of(path: str) -> list[tuple[int, str]]:
    """By number, without blank lines and # comments."""
    lines = enumerate(map(str.strip, text_of(path).splitlines()), 1)
    return [(number, line) for number, line in lines if line and not line.startswith("#")]


def _read(path: str) -> dict[str, str | None]:
    """URL=... and DEPTH=... lines, as a shell would read them. Nothing in the file is run."""
    values: dict[str, str | None] = {}
    for number, line in lines_of(path):
        if not (found := _ASSIGNMENT.fullmatch(line)):
            raise UsageError(f"{path}, line {number}: expected URL=... or DEPTH=...")
        values[found[1].upper()] = "".join(found.groups("")[1:])
    return values
