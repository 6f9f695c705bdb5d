"""URLs as a browser resolves them, and the key by which all spellings of one URL are equal."""

import re
import sys
from typing import NamedTuple

from ada_url import URL, join_url, normalize_url

_WEB_URL = re.compile(r"(https?)://(?:[^/]*@)?([^/]+)([^#]*)")
# Escaped, these mean something else than bare (RFC 3986, 2.2).
_RESERVED = ":/?#[]@!$&'()*+,;=%"
_ALREADY_UNIFORM = "|".join(["[0189A-F][0-9A-F]", *(f"{ord(each):X}" for each in f" {_RESERVED}")])
_ESCAPE = re.compile(f"%(?!{_ALREADY_UNIFORM})[0-9A-Fa-f]{{2}}")


class Url(NamedTuple):
    scheme: str
    host: str  # With its port, unless that is the scheme's default.
    target: str  # Path and query, as they go into a request.
    key: str  # HOST/PATH with escapes made uniform; http and https share it.

    def __str__(self) -> str:
        return f"{self.scheme}://{self.host}{self.target}"

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.host}"

    @property
    def path(self) -> str:
        return self.target.partition("?")[0]

    @property
    def hostname(self) -> str:
        """Without the port, and without the brackets of an IPv6 address."""
        return re.sub(r":\d+$", "", self.host).strip("[]")

    @property
    def port(self) -> int:
        given = re.search(r":(\d+)$", self.host)
        return int(given[1]) if given else {"http": 80, "https": 443}[self.scheme]


class Malformed(str):
    """A link that is no URL."""


Target = Url | Malformed | None  # Of a link. None for a scheme other than http and https.


def resolve(base: str | None, link: str) -> Url | None:
    """The link's URL without credentials or fragment; None unless it is http or https.

    Raises ValueError if the link is malformed.
    """
    parts = _WEB_URL.match(join_url(base, link) if base else normalize_url(link))
    if not parts:
        return None
    scheme, host, target = parts.groups()
    uniform = _ESCAPE.sub(_uniform_escape, target) if "%" in target else target
    return Url(sys.intern(scheme), sys.intern(host), target, host + uniform)  # Many share those.


def parse(typed: str) -> Url:
    """A URL as a person types it, perhaps without its scheme. Raises ValueError."""
    url = resolve(None, with_scheme(typed))
    if url is None:
        raise ValueError("only http and https can be crawled")
    return url


def without_parameters(url: Url, names: tuple[str, ...]) -> Url:
    """In the query, and in the path too, where Java puts ;jsessionid=."""
    name = f"(?i:{'|'.join(map(re.escape, names))})"
    path, _, query = url.target.partition("?")
    path = re.sub(f";{name}=[^;/]*", "", path)
    kept = re.sub(f"[&;]{name}(=[^&;]*)?(?=[&;]|$)", "", f"&{query}")[1:]
    return parse(f"{url.origin}{path}{kept and '?'}{kept}")


def with_scheme(typed: str) -> str:
    typed = typed.strip()
    # "localhost:8080/docs" has a port, and "me:secret@host" a password, where a scheme could be.
    if re.match(r"[a-zA-Z][a-zA-Z0-9+.-]*:/|(?i:mailto|javascript|data|tel|about):", typed):
        return typed
    if re.match(r"\.{0,2}/(?!/)", typed):
        raise ValueError("it is a path, with no host")
    return "http://" + typed.removeprefix("//")


def _uniform_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[0][1:], 16))
    is_plain = "!" <= character <= "~" and character not in _RESERVED
    return character if is_plain else escape[0].upper()


def login_in(typed: str) -> tuple[str, str] | None:
    """The user and password of http://USER:PASSWORD@HOST/."""
    if "@" not in typed:
        return None
    from urllib.parse import unquote

    parts = URL(with_scheme(typed))
    return (unquote(parts.username), unquote(parts.password)) if parts.username else None
