"""From the rows of the `links` stage to URLs. Both engines use this."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby

from tcpcrawl import urls
from tcpcrawl.stages.references import browser_text, link_text
from tcpcrawl.urls import Url

_MOST_CACHED = 5000
_BASE = re.compile(r"\tbase\thref=([^\t\n]*)")
_NO_PATH = re.compile(r"[\x00- ]|(https?:)?([?#]|$)", re.IGNORECASE)


class Malformed(str):
    """A link that is no URL."""


Link = Url | Malformed | None  # None for a scheme other than http and https.


def resolve(rows: bytes) -> bytes:
    """Usage: resolve < rows
    Reads rows from `links base.href a.href`, each behind its page's URL and a tab. Writes the URL
    that each link to the web leads to, without its fragment, one a line. "#part" alone is left out.
    If the page was not in UTF-8, its charset and a tab follow its URL: a query is sent in that.
    """
    lines = rows.decode(errors="replace").split("\n")[:-1]
    pages = groupby(lines, key=_page_and_charset)
    found = (
        targets_of(urls.parse(url), "\n".join(its_rows), charset)
        for (url, charset), its_rows in pages
    )
    return "".join(f"{target}\n" for targets in found for target in targets).encode()


def _page_and_charset(row: str) -> tuple[str, str]:
    url, _, rest = row.partition("\t")
    label = rest.partition("\t")[0]
    if not label or label.isdigit():  # The row's offset.
        return url, "UTF-8"
    import webencodings

    if not webencodings.lookup(label):
        raise ValueError(f"unknown charset {label}")
    return url, label


def targets_of(page: Url, rows: str, charset: str = "UTF-8") -> list[Url]:
    resolver, rows = resolver_for(page, rows, charset)
    links = (resolver[raw] for raw in re.findall(r"\t(?:href|src)=(?!#)(.*)", rows))
    return [link for link in links if isinstance(link, Url)]


def resolver_for(
    page: Url, rows: str, charset: str, lab_rules: bool = True
) -> tuple["Resolver", str]:
    """The page's resolver, good until the next call, and its rows without those of <base>."""
    base = str(page)
    if "\tbase\t" in rows and (found := _BASE.search(rows)):
        given = Resolver(base, "", "UTF-8", lab_rules)[found[1]]
        base = str(given) if isinstance(given, Url) else base
        rows = _BASE.sub("", rows)
    folder = base.partition("?")[0].rpartition("/")[0] + "/"
    resolver = _resolver(folder, page.host if lab_rules else "", charset, lab_rules)
    resolver.page = base
    return resolver, rows


class Resolver(dict[str, Link]):
    """Resolved links by their raw text. Most mean the same in every page of a folder."""

    def __init__(self, url: str, own_host: str, charset: str, lab_rules: bool) -> None:
        self.page = self.folder = url
        self._own_host = own_host
        self._charset = charset
        self._text_of = link_text if lab_rules else browser_text

    def all_of(self, raws: Iterable[str]) -> dict[str, Link]:
        distinct = dict.fromkeys(raws)
        return dict(zip(distinct, map(self.__getitem__, distinct), strict=True))

    def __missing__(self, raw: str) -> Link:
        text = self._text_of(raw)
        link = _resolve(self.page, text, self._own_host, self._charset)
        if len(self) > _MOST_CACHED:
            self.clear()
        if not _NO_PATH.match(text):  # "?page=2" depends on the page itself.
            self[raw] = link
        return link


_resolver = lru_cache(maxsize=32)(Resolver)


def _resolve(base: str, text: str, own_host: str, charset: str) -> Link:
    # The lab's rule: "example.org/a.css" is absolute, where example.org is the host being crawled.
    first = text.partition("/")[0].lower()
    if first and first in (own_host, own_host.rpartition(":")[0]):
        text = f"//{own_host}{text[len(first) :]}"
    if charset != "UTF-8" and not text.isascii():
        text = _with_query_in(charset, text)
    try:
        return urls.resolve(base, text)
    except ValueError:
        return Malformed(text)


def _with_query_in(charset: str, text: str) -> str:
    """A browser sends a path in UTF-8, but a query in the charset of the page."""
    from urllib.parse import quote

    import webencodings

    def escaped(run: re.Match[str]) -> str:
        return quote(webencodings.encode(run[0], charset, "xmlcharrefreplace"), safe="")

    path, mark, query = text.partition("?")
    return path + mark + re.sub(r"[^\x00-\x7f]+", escaped, query)
