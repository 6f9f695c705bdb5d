"""Links that are only part of a value: in srcset, a meta refresh or CSS."""

import re
from collections.abc import Iterator

from tcpcrawl.crawl.css import urls_in_css, urls_in_stylesheet
from tcpcrawl.http.messages import Page
from tcpcrawl.stages.references import decode_attribute

_SRCSET = re.compile(r"\t(?:image)?srcset=([^\t\n]*)")
_STYLE = re.compile(r"\t(?:style|#text)=([^\t\n]*)")
_REFRESH = re.compile(r"\tcontent=([^\t\n]*)\thttp-equiv= *refresh", re.IGNORECASE)
_REFRESH_URL = re.compile(
    r"""\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.+))""", re.IGNORECASE | re.DOTALL
)
# A URL runs to the next blank and may hold commas; its descriptor runs to the next comma.
_CANDIDATE = re.compile(r"[\s,]*+(\S+?)(?:,++(?=\s|$)|(?:\s[^,]*)|$)", re.ASCII)


def embedded_links(page: Page) -> Iterator[str]:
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
