"""What a page says, for telling whether it is new, an error page, or much like another."""

import re
from urllib.parse import quote, unquote

from tcpcrawl.http.messages import HTML_TYPES, Page
from tcpcrawl.stages.decode import decode, has_ascii_markup
from tcpcrawl.stages.text import text

_ENOUGH = 1_000_000  # Bytes.


def start_of(page: Page, size: int = _ENOUGH) -> bytes:
    """Empty unless it is HTML."""
    if not page.body or page.media_type not in HTML_TYPES:
        return b""
    html = page.body.read(size)
    return html if has_ascii_markup(html) else decode(html, page.charset)


def lines_of(page: Page) -> list[str]:
    """The text between its tags, in lower case, without special characters."""
    shown = text(start_of(page)).decode(errors="surrogateescape").lower()
    return re.sub(r"&#?\w+;", " ", shown).split("\n")


def words_of(page: Page) -> set[str]:
    """Without its own address, which a page that stands in for many often quotes."""
    shown, url = "\n".join(lines_of(page)), page.request.url
    for address in (str(url), url.target, url.path) if url.path != "/" else ():
        for spelling in (address, unquote(address), quote(address, safe="")):
            shown = shown.replace(spelling.lower(), " ")
    return set(WORD.findall(shown))


WORD = re.compile(r"[\w\udc80-\udcff]+")
