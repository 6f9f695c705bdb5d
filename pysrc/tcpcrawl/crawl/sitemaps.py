"""Reads the pages that a site lists in its sitemaps (sitemaps.org)."""

import gzip
import zlib
from collections import deque
from contextlib import suppress
from typing import NamedTuple
from xml.etree.ElementTree import ParseError, fromstring

from tcpcrawl import urls
from tcpcrawl.crawl.client import Client
from tcpcrawl.crawl.robots_txt import RobotsTxt
from tcpcrawl.failures import Cause, Failure
from tcpcrawl.urls import Url

_MAX_SIZE = 50 * 1024 * 1024  # The protocol's own limit, uncompressed.
_MAX_SITEMAPS = 1000


class Listing(NamedTuple):
    pages: list[Url]
    problems: list[tuple[Url, Failure]]


async def listed_pages(start: Url, client: Client, robots_txt: RobotsTxt) -> Listing:
    """From the sitemaps that robots.txt names, or else /sitemap.xml. Other hosts are not asked."""
    named = (await robots_txt.rules_at(start)).sitemaps or ["/sitemap.xml"]
    waiting = deque(_resolved(start, list(named)))
    seen: set[str] = set()
    listing = Listing([], [])
    while waiting:
        url = waiting.popleft()
        if url.key in seen:
            continue
        seen.add(url.key)
        try:
            if url.host != start.host:
                raise ValueError("on another host")
            if len(seen) > _MAX_SITEMAPS:
                raise ValueError(f"more than {_MAX_SITEMAPS:,} sitemaps")
            page = await client.internal_fetch(url, _MAX_SIZE)
            if not page.body:
                raise ValueError(page.problem)
            is_index, entries = _parse(_content_of(page.body.path))
        except (
            ValueError,
            LookupError,
            ParseError,
            EOFError,
            gzip.BadGzipFile,
            zlib.error,
        ) as error:
            failure = Failure(Cause.SITEMAP_UNREAD, f"sitemap not read ({error})")
            listing.problems.append((url, failure))
        else:
            (waiting if is_index else listing.pages).extend(_resolved(url, entries))
    return listing


def _content_of(path: str) -> bytes:
    with open(path, "rb") as file:
        is_packed = file.peek(2).startswith(b"\x1f\x8b")
        content = (gzip.GzipFile(fileobj=file) if is_packed else file).read(_MAX_SIZE + 1)
    if len(content) > _MAX_SIZE:
        raise ValueError("larger than 50 MiB")
    return content.removeprefix(b"\xef\xbb\xbf").lstrip()


def _parse(content: bytes) -> tuple[bool, list[str]]:
    if content.startswith(b"http"):  # The plain form: one URL a line.
        return False, content.decode(errors="replace").split()
    root = fromstring(content)
    kind = root.tag.rpartition("}")[2]
    if kind not in ("urlset", "sitemapindex"):
        raise ValueError("not a sitemap")
    return kind == "sitemapindex", [loc.text for loc in root.iterfind("*/{*}loc") if loc.text]


def _resolved(base: Url, entries: list[str]) -> list[Url]:
    found = []
    for entry in entries:
        with suppress(ValueError):
            found.append(urls.resolve(str(base), entry))
    return [url for url in found if url]
