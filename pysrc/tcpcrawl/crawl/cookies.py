"""A run's cookies, kept as RFC 6265 says. They are never written to disk.

The standard library's jar follows older rules, and reads all its cookies for every request.
"""

import math
import re
import time
from itertools import count
from typing import NamedTuple

from tcpcrawl.http.messages import Page
from tcpcrawl.urls import Url

MAX_COOKIE_SIZE = 4096  # Bytes of name and value.
MAX_COOKIES = 150  # For one domain.
MAX_DOMAIN_SIZE = 8000  # Bytes for one domain, as Apache and nginx refuse a longer header line.
_ALWAYS_KEPT = 6  # Cookies of one domain, whatever their size: a large login comes in pieces.

_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DATE_PARTS = {
    "time": r"([0-9]{1,2}):([0-9]{1,2}):([0-9]{1,2})(?![0-9])",
    "day": r"[0-9]{1,2}(?![0-9])",
    "month": "|".join(_MONTHS),
    "year": r"[0-9]{2,4}(?![0-9])",
}
_FILE_LINE = (
    r"\.?(?P<domain>[^\t]+)\t(?P<subdomains>TRUE|FALSE)\t(?P<path>[^\t]*)\t(?P<secure>TRUE|FALSE)"
    r"\t(?P<expiry>-?[0-9]+(?:\.[0-9]+)?)?\t(?P<name>[^\t;]*)(?:\t(?P<value>.*))?"
)


class _Cookie(NamedTuple):
    name: str
    value: str
    domain: str
    path: str
    is_host_only: bool
    is_secure: bool
    expiry: float
    number: int = 0  # In the order of creation.
    is_from_file: bool = False

    def __str__(self) -> str:
        return f"{self.name}={self.value}" if self.name else self.value


class Cookies:
    def __init__(self) -> None:
        self._by_domain: dict[str, dict[tuple[str, str], _Cookie]] = {}  # Then by name and path.
        self._numbers = count()
        self.version = 0  # Rises with each change.
        self.givers: set[str] = set()  # The keys of URLs that were first to set some cookie.

    def header_for(self, url: Url) -> str:
        """RFC 6265, 5.4."""
        if not self._by_domain:
            return ""
        host, path, now = url.hostname, url.path, time.time()
        cookies = [
            cookie
            for domain in _domains_of(host)
            for cookie in self._by_domain.get(domain, {}).values()
            if _is_within(path, cookie.path)
            and cookie.expiry > now
            and (domain == host or not cookie.is_host_only)
            and (url.scheme == "https" or not cookie.is_secure)
        ]
        cookies.sort(key=lambda cookie: (-len(cookie.path), cookie.number))
        return "; ".join(map(str, cookies))

    def take_from(self, page: Page) -> None:
        if "set-cookie" not in page.headers:
            return
        url = page.request.url
        for line in page.headers["set-cookie"].split("\n"):
            if (cookie := _from_header(line, url)) and self._store(cookie):
                self.givers.add(url.key)
                self._trim(cookie.domain)

    def load(self, text: str) -> None:
        """Add the cookies of a file in Netscape's format, which curl and browsers export.

        Raises ValueError, which names the line and shows nothing of it.
        """
        # One character for each byte, which is how header text is kept.
        content = text.removeprefix("\ufeff").encode(errors="surrogateescape")
        for number, raw_line in enumerate(content.splitlines(), 1):
            line = raw_line.lstrip().decode("latin-1").removeprefix("#HttpOnly_")
            if not line or line.startswith("#"):
                continue
            if not (cookie := _from_file(line)):
                raise ValueError(
                    f"line {number} is not a cookie in Netscape's format, which has tabs between "
                    "domain, TRUE or FALSE, path, TRUE or FALSE, expiry, name and value"
                )
            self._store(cookie)

    def _store(self, cookie: _Cookie) -> bool:
        """Returns whether it is new. A server deletes a cookie by sending it expired."""
        cookies, key = self._by_domain.setdefault(cookie.domain, {}), (cookie.name, cookie.path)
        old = cookies.get(key)
        if cookie.expiry <= time.time():
            self.version += bool(cookies.pop(key, None))
            return False
        if old:
            cookies[key] = cookie._replace(number=old.number, is_from_file=old.is_from_file)
        else:
            cookies[key] = cookie._replace(number=next(self._numbers))
        self.version += not old or old.value != cookie.value
        return not old

    def _trim(self, domain: str) -> None:
        """The first cookies hold the session, and a redirect may await the last: drop others."""
        now = time.time()
        live = {key: each for key, each in self._by_domain[domain].items() if each.expiry > now}
        keys = [key for key, cookie in live.items() if not cookie.is_from_file]
        size = sum(len(f"{cookie}; ") for cookie in live.values())
        while len(keys) > (MAX_COOKIES if size <= MAX_DOMAIN_SIZE else _ALWAYS_KEPT):
            size -= len(f"{live.pop(keys.pop(len(keys) // 2))}; ")
        self._by_domain[domain] = live


def _from_header(line: str, url: Url) -> _Cookie | None:
    """RFC 6265, 5.2 and 5.3. An attribute that makes no sense is ignored; of two, the last wins."""
    (name, equals, value), *attributes = (
        [part.strip(" \t") for part in field.partition("=")] for field in line.split(";")
    )
    if not (name and equals) or len(name + value) > MAX_COOKIE_SIZE or _CONTROL.search(line):
        return None
    domain = path = ""
    expires, max_age, is_secure = math.inf, None, False
    for attribute, _, text in attributes:
        match attribute.lower():
            case "expires" if (date := _parse_date(text)) is not None:
                expires = date
            case "max-age" if re.fullmatch("-?[0-9]+", text):
                max_age = float(text)
            case "domain" if text:
                domain = text.removeprefix(".").lower()
            case "path":
                path = text
            case "secure":
                is_secure = True
    if domain and domain not in _domains_of(url.hostname):
        return None
    return _Cookie(
        name,
        value,
        domain or url.hostname,
        path if path.startswith("/") else url.path.rpartition("/")[0] or "/",
        is_host_only=not domain,
        is_secure=is_secure,
        expiry=expires if max_age is None else time.time() + max_age,
    )


def _from_file(line: str) -> _Cookie | None:
    fields = re.fullmatch(_FILE_LINE, line, re.IGNORECASE)
    if not fields or _CONTROL.search(line):
        return None
    expiry = float(fields["expiry"] or 0)
    return _Cookie(
        fields["name"],
        fields["value"] or "",
        re.sub(r"^([^:]+):[0-9]+$", r"\1", fields["domain"])
        .strip("[]")
        .lower(),  # wget adds ports.
        fields["path"] or "/",
        is_host_only=fields["subdomains"].upper() == "FALSE",
        is_secure=fields["secure"].upper() == "TRUE",
        expiry=expiry if expiry > 0 else math.inf,
        is_from_file=True,
    )


def _parse_date(text: str) -> float | None:
    """RFC 6265, 5.1.1: the parts of a date may stand in any order."""
    from datetime import UTC, datetime

    found: dict[str, re.Match[str]] = {}
    for token in re.findall(r"[0-9a-z:\x7f-\xff]+", text.lower()):
        for part, pattern in _DATE_PARTS.items():
            if part not in found and (matched := re.match(pattern, token)):
                found[part] = matched
                break
    try:
        day, month, year = (found[part][0] for part in ("day", "month", "year"))
        hour, minute, second = map(int, found["time"].groups())
        century = 2000 if int(year) < 70 else 1900 if int(year) < 100 else 0
        date = datetime(
            century + int(year), _MONTHS.index(month) + 1, int(day), hour, minute, second, 0, UTC
        )
    except (KeyError, ValueError):
        return None
    return date.timestamp() if date.year > 1600 else None


def _domains_of(host: str) -> list[str]:
    """The host and the domains above it, short of a top-level one. An address has none above."""
    labels = host.split(".")
    if ":" in host or labels[-1].isdigit():
        return [host]
    return [host, *(".".join(labels[start:]) for start in range(1, len(labels) - 1))]


def _is_within(path: str, cookie_path: str) -> bool:
    return path == cookie_path or path.startswith(cookie_path.removesuffix("/") + "/")
