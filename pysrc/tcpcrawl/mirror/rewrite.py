"""Edits a page or a stylesheet so that it works from disk. All other bytes stay as they were."""

import codecs
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tcpcrawl.crawl.browser_links import BrowserLinks
from tcpcrawl.crawl.mentions import Mention, attribute_in, mentions
from tcpcrawl.crawl.source import Source
from tcpcrawl.http.messages import Page
from tcpcrawl.mirror.links import Linker
from tcpcrawl.page.css import charset_of_stylesheet
from tcpcrawl.stages.decode import declared_charset
from tcpcrawl.stages.html import Tokenizer

REWRITTEN_ROWS = ("form.action", "*.integrity", "*.crossorigin")  # Beside those that are followed.

# From disk, a file with either attribute is refused: it has no origin that could allow it.
_GUARD = re.compile(r"\t(integrity|crossorigin)=")
_BASE = re.compile(r"\tbase\t(href)=")


class Edit(NamedTuple):
    start: int
    end: int
    new: str = ""


def rewritten(
    links: BrowserLinks, path: str, linker: Linker, is_ascii: Callable[[str], bool]
) -> bytes | None:
    """None if it works as it is. `is_ascii` says that of the style or script at a path."""
    page, resolver = links.page, links.resolver()
    changed = linker.changes(path, links.raws.keys(), resolver)
    guards = list(_GUARD.finditer(links.unusual_rows))
    bases = list(_BASE.finditer(links.unusual_rows))
    if not (changed or guards or bases or page.charset):
        return None

    source = Source(page)
    edits = [
        Edit(each.start, each.end, _escaped(changed[each.raw], each))
        for each in mentions(source, links, changed.keys())
    ]
    parts = {
        raw: file
        for raw in (links.others if guards or page.charset else ())
        if (file := linker.file_for(resolver[raw]))
    }
    if guards:
        local_tags = {each.tag for each in mentions(source, links, parts.keys())}
        guards = [each for each in guards if attribute_in(source, each, each[1])[0] in local_tags]
    for field in (*guards, *bases):
        whole = attribute_in(source, field, field[1])[1].whole
        edits.append(Edit(whole.start, whole.stop))
    # A style or a script that names no charset has that of its page.
    if page.charset and not (source.is_ascii and all(map(is_ascii, parts.values()))):
        edits += _charset_declaration(source, page)
    return source.as_original(_applied(edits, source.data)) if edits else None


def _escaped(url: str, mention: Mention) -> str:
    if mention.field in ("#text", "style"):
        url = re.sub(r"""[\\()'" ]""", lambda found: f"\\{ord(found[0]):06x}", url)
    if mention.field == "#text":
        return url
    if mention.field.endswith("srcset"):
        url = re.sub(",$", "%2C", url)
    return url.replace("&", "&amp;").replace("'", "&#39;").replace('"', "&quot;")


def _charset_declaration(source: Source, page: Page) -> Iterator[Edit]:
    """For a charset that was given only over HTTP. Of two declarations, the first counts."""
    data, charset = source.original, source.charset
    if charset.upper().startswith("UTF-16"):
        if not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            yield Edit(0, 0, "\ufeff")
    elif source.is_css:
        is_declared = data.startswith((b"@charset ", codecs.BOM_UTF8))
        if not is_declared or charset_of_stylesheet(data, None) != charset:
            yield Edit(0, 0, f'@charset "{charset}";')
    elif page.media_type == "text/html" and declared_charset(data) != charset:
        yield Edit(start := _start_of_head(source.data), start, f'<meta charset="{charset}">')


def _start_of_head(page: bytes) -> int:
    """After the doctype, or the page would be in quirks mode, and after <head> if that is near."""
    start, tokens = 0, Tokenizer(page[:65536])
    while tokens.next_piece():
        is_doctype = tokens.piece[:8].lower() == b"!doctype"
        tokens.read_markup()
        end = tokens.bytes_read - len(tokens.text)
        if is_doctype or (tokens.tag in (b"html", b"head") and end < 900):
            start = end
        elif tokens.tag:
            break
    return start


def _applied(edits: list[Edit], data: bytes) -> bytes:
    pieces, kept_from = [], 0
    for start, end, new in sorted(edits):
        pieces += [data[kept_from:start], new.encode()]
        kept_from = end
    return b"".join([*pieces, data[kept_from:]])
