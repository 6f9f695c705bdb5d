"""From the rows of the `links` stage to URLs."""

import re
from functools import lru_cache

from tcpcrawl import urls
from tcpcrawl.http.messages import Page
from tcpcrawl.stages.references import link_text
from tcpcrawl.urls import Url

_LAB_ROWS = ("base.href", "a.href", "link.href", "script.src")
_BROWSER_ROWS = (
    *("area.href", "frame.src", "iframe.src", "embed.src", "object.data", "input.src"),
    *("img.src", "img.srcset", "source.src", "source.srcset", "link.imagesrcset"),
    *("video.src", "video.poster", "audio.src", "track.src"),
    *("body.background", "table.background", "td.background"),
    *("meta.http-equiv", "style.#text", "*.style"),
)
LINK_ROWS = {"lab": _LAB_ROWS, "all": _LAB_ROWS + _BROWSER_ROWS}

_MOST_CACHED = 5000
_BASE = re.compile(r"\tbase\thref=([^\t\n]*)")
# Up to the fragment, so that the many links into one page count as one. "&#38;" starts none.
_PLAIN = re.compile(r"\t(?:href|src|data|poster|background)=([^\t\n#]*(?:(?<=&)#[^\t\n#]*)*)")
_NO_PATH = re.compile(r"[\x00- ]|(https?:)?([?#]|$)", re.IGNORECASE)


class Malformed(str):
    """A link that is no URL."""


def links_of(page: Page, kind: str) -> list[Url | Malformed]:
    """The page's http and https links, in order."""
    url, rows = page.request.url, page.rows.text
    base = str(url)
    if "\tbase\t" in rows and (found := _BASE.search(rows)):
        given = _resolve(base, link_text(found[1]), "", "UTF-8")
        base = str(given) if isinstance(given, Url) else base
        rows = _BASE.sub("", rows)

    folder = _folder(base.partition("?")[0].rpartition("/")[0] + "/", url.host, page.rows.charset)
    folder.page = base
    links = [folder[raw] for raw in dict.fromkeys(_PLAIN.findall(rows))]
    if kind == "all":
        from tcpcrawl.crawl.embedded import embedded_links

        links += [
            _resolve(base, text, url.host, page.rows.charset) for text in embedded_links(page)
        ]
    return [link for link in links if link]


class _Folder(dict[str, Url | Malformed | None]):
    """Resolved links by their raw text. Most mean the same in every page of a folder."""

    def __init__(self, url: str, own_host: str, charset: str) -> None:
        self.page = url
        self._own_host = own_host
        self._charset = charset

    def __missing__(self, raw: str) -> Url | Malformed | None:
        text = link_text(raw)
        link = _resolve(self.page, text, self._own_host, self._charset)
        if len(self) > _MOST_CACHED:
            self.clear()
        if not _NO_PATH.match(text):  # "?page=2" depends on the page itself.
            self[raw] = link
        return link


_folder = lru_cache(maxsize=32)(_Folder)


def _resolve(base: str, text: str, own_host: str, charset: str) -> Url | Malformed | None:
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
