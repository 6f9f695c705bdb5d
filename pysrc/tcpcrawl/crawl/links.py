"""From the rows of the `links` stage to URLs."""

import re
from collections.abc import Iterator
from functools import lru_cache

from tcpcrawl import urls
from tcpcrawl.http.messages import Page
from tcpcrawl.stages.references import decode_attribute, link_text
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

_BASE = re.compile(r"\tbase\thref=([^\t\n]*)")
# Up to the fragment, so that the many links into one page count as one. "&#38;" starts none.
_PLAIN = re.compile(r"\t(?:href|src|data|poster|background)=([^\t\n#]*(?:(?<=&)#[^\t\n#]*)*)")
_NO_PATH = re.compile(r"[\x00- ]|(https?:)?([?#]|$)", re.IGNORECASE)
_SRCSET = re.compile(r"\t(?:image)?srcset=([^\t\n]*)")
_STYLE = re.compile(r"\t(?:style|#text)=([^\t\n]*)")
_REFRESH = re.compile(r"\tcontent=([^\t\n]*)\thttp-equiv= *refresh", re.IGNORECASE)
_REFRESH_URL = re.compile(
    r"""\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.+))""", re.IGNORECASE | re.DOTALL
)
# A URL runs to the next blank and may hold commas; its descriptor runs to the next comma.
_CANDIDATE = re.compile(r"[\s,]*+(\S+?)(?:,++(?=\s|$)|(?:\s[^,]*)|$)", re.ASCII)


class Malformed(str):
    """A link that is no URL."""


def links_of(page: Page, kind: str) -> list[Url | Malformed]:
    """The page's http and https links, in order."""
    url, rows = page.request.url, page.rows.text
    base = str(url)
    if found := _BASE.search(rows):
        given = _resolve(base, link_text(found[1]), "", "UTF-8")
        base = str(given) if isinstance(given, Url) else base
        rows = _BASE.sub("", rows)

    texts = [link_text(raw) for raw in dict.fromkeys(_PLAIN.findall(rows))]
    if kind == "all":
        texts += _embedded_links(page)
    # Most links mean the same in every page of a folder, which lets the cache work.
    folder = base.partition("?")[0].rpartition("/")[0] + "/"
    resolved = [
        _resolve(base if _NO_PATH.match(text) else folder, text, url.host, page.rows.charset)
        for text in texts
    ]
    return [link for link in resolved if link]


@lru_cache(maxsize=20_000)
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


def _embedded_links(page: Page) -> Iterator[str]:
    """Links that are only part of a value: in srcset, a meta refresh or CSS."""
    from tcpcrawl.crawl.css import urls_in_css, urls_in_stylesheet

    for raw in _SRCSET.findall(page.rows.text):
        yield from _CANDIDATE.findall(decode_attribute(raw))
    for raw in _REFRESH.findall(page.rows.text):
        if found := _REFRESH_URL.match(decode_attribute(raw)):
            yield "".join(found.groups("")).strip()
    for raw in dict.fromkeys(_STYLE.findall(page.rows.text)):
        if "(" in raw or "@" in raw:
            yield from urls_in_css(decode_attribute(raw))
    if page.body and page.media_type == "text/css":
        with open(page.body.path, "rb") as file:
            yield from urls_in_stylesheet(file.read(), page.charset)
