"""Reads the pages that a site lists in its sitemaps (sitemaps.org)."""

import gzip
import re
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import reduce
from typing import NamedTuple
from urllib.parse import urljoin
from xml.etree.ElementTree import Element, ParseError, fromstring

from tcpcrawl import urls
from tcpcrawl.crawl.client import Client
from tcpcrawl.crawl.robots_txt import RobotsTxt
from tcpcrawl.failures import Cause, Failure
from tcpcrawl.stages.decode import decode
from tcpcrawl.urls import Url
from tcpcrawl.wording import percent_escaped

_MAX_SIZE = 50 * 1024 * 1024  # The protocol's own limit, uncompressed.
_MAX_SITEMAPS = 1000
_DECLARED_CHARSET = re.compile(rb"""\s*<\?xml[^>]{0,99}encoding\s*=\s*["']([\w.:-]+)""")
# XML forbids these, and one of them in one entry would cost the whole list.
_STRAY_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\udc80-\udcff\ufffe\uffff]")
_CDATA_OR_BARE_AMPERSAND = re.compile(
    r"(?s)(<!\[CDATA\[.*?(?:]]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#[0-9]+|#x[0-9a-fA-F]+);)"
)
_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"


class Listing(NamedTuple):
    pages: list[Url]
    problems: list[tuple[Url, Failure]]


async def listed_pages(
    start: Url, client: Client, robots_txt: RobotsTxt, mapped: Callable[[Url], Url]
) -> Listing:
    """From the sitemaps that robots.txt names, or else /sitemap.xml. An index stays on its host."""
    named = (await robots_txt.rules_at(start)).sitemaps or ["/sitemap.xml"]
    return await pages_in(_resolved(start, list(named)), start, client, mapped)


async def pages_in(
    sitemaps: list[Url], start: Url, client: Client, mapped: Callable[[Url], Url]
) -> Listing:
    """`mapped` says where a sitemap is to be asked for, as on a preview server."""
    waiting = deque(sitemaps)
    hosts = {start.host, *(url.host for url in waiting)}
    seen: set[str] = set()
    listing = Listing([], [])
    while waiting:
        url = mapped(waiting.popleft())
        if url.key in seen:
            continue
        seen.add(url.key)
        try:
            if url.host not in hosts:
                raise ValueError("on another host")
            if len(seen) > _MAX_SITEMAPS:
                raise ValueError(f"more than {_MAX_SITEMAPS:,} sitemaps")
            page = await client.internal_fetch(url, _MAX_SIZE)
            if not page.body:
                raise ValueError(page.problem)
            is_index, entries = read_sitemap(page.body.path)
        except ValueError as error:
            failure = Failure(Cause.SITEMAP_UNREAD, f"sitemap not read ({error})")
            listing.problems.append((url, failure))
        else:
            (waiting if is_index else listing.pages).extend(_resolved(url, entries))
    return listing


def read_sitemap(path: str) -> tuple[bool, list[str]]:
    """Whether it is an index of other sitemaps, and the URLs in it. Raises ValueError."""
    try:
        return _parse(_content_of(path))
    except (LookupError, ParseError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(error) from None


def _content_of(path: str) -> bytes:
    with open(path, "rb") as file:
        is_packed = file.peek(2).startswith(b"\x1f\x8b")
        content = (gzip.GzipFile(fileobj=file) if is_packed else file).read(_MAX_SIZE + 1)
    if len(content) > _MAX_SIZE:
        raise ValueError("larger than 50 MiB")
    return content


def _parse(content: bytes) -> tuple[bool, list[str]]:
    declared = _DECLARED_CHARSET.match(content)
    content = decode(content, declared[1].decode() if declared else "utf-8")
    text = content.decode("utf-8-sig", "surrogateescape").lstrip()
    text = _STRAY_CHARACTER.sub(percent_escaped, text)
    if text.startswith("http"):  # The plain form: one URL a line.
        return False, text.split()
    root = fromstring(_CDATA_OR_BARE_AMPERSAND.sub(lambda found: found[1] or "&amp;", text))
    match kind := root.tag.rpartition("}")[2]:
        case "urlset" | "sitemapindex":
            entries = [loc.text for loc in root.iterfind("*/{*}loc")]
        case "rss" | "RDF":
            entries = [link.text for link in root.iterfind(".//{*}item/{*}link")]
        case "feed":
            entries = list(_atom_links(root))
        case _:
            raise ValueError("not a sitemap")
    return kind == "sitemapindex", [entry for entry in entries if entry and entry.strip()]


def _atom_links(feed: Element) -> Iterator[str]:
    for entry in feed.iterfind("{*}entry"):
        for link in entry.iterfind("{*}link[@href]"):
            if link.get("rel", "alternate") == "alternate":
                bases = (element.get(_XML_BASE, "") for element in (feed, entry, link))
                with suppress(ValueError):
                    yield reduce(urljoin, [*bases, link.attrib["href"]])


def _resolved(base: Url, entries: list[str]) -> list[Url]:
    found = []
    for entry in entries:
        with suppress(ValueError):
            found.append(urls.resolve(str(base), entry))
    return [url for url in found if url]
