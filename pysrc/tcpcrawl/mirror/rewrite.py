"""Edits a file with links so that it works from disk. All other bytes stay as they were."""

import codecs
import heapq
import html
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from io import BytesIO
from typing import NamedTuple
from urllib.parse import quote

from tcpcrawl.http.messages import Page
from tcpcrawl.mirror.links import Linker
from tcpcrawl.page.css import charset_of_stylesheet
from tcpcrawl.page.document import Document
from tcpcrawl.page.links import as_raw, url_in_refresh
from tcpcrawl.page.places import places_of
from tcpcrawl.page.rows import tag_in
from tcpcrawl.page.source import Format, Source, attributes_at
from tcpcrawl.stages.decode import declared_charset
from tcpcrawl.stages.html import Tokenizer

# From disk, a file with either attribute is refused: it has no origin that could allow it.
_GUARDS = ("integrity", "crossorigin")
REWRITTEN_ROWS = tuple(f"*.{name}" for name in _GUARDS)  # Beside those that hold links.


class Edit(NamedTuple):
    start: int
    end: int
    new: str = ""


def rewritten(
    links: Document, path: str, linker: Linker, is_ascii: Callable[[str], bool]
) -> bytes | None:
    """None if it works as it is. `is_ascii` says that of the style or script at a path."""
    if linker.redirects_to_fragments(links.kinds.keys(), links.resolver):
        links = Document(links.page, links.rules, with_fragments=True)
    page, tags = links.page, [(int(offset), tag_in(row)) for offset, row in links.other_rows]
    changed = linker.changes(path, links.kinds.keys(), links.resolver)
    guards = [(offset, name) for offset, tag in tags for name in _GUARDS if name in tag.fields]
    bases = [
        (offset, "href") for offset, tag in tags if tag.name == "base" and "href" in tag.fields
    ]
    refresh = page.header("refresh") if links.format is Format.HTML else ""
    if not (changed or guards or bases or page.charset or refresh):
        return None

    source, edits = Source(page), []
    parts = {
        raw: file
        for raw, kind in (links.kinds.items() if guards or page.charset else ())
        if kind.is_part and (file := linker.file_for(links.resolver.resolve(raw)))
    }
    if guards:
        local_tags = {place.tag for place in places_of(parts.keys(), links, source)}
        guards = [(offset, name) for offset, name in guards if offset in local_tags]
    for offset, name in (*guards, *bases):
        whole = attributes_at(source.data, offset)[name.encode()].whole
        edits.append(Edit(whole.start, whole.stop))
    # A style or a script that names no charset has that of its page.
    if page.charset and not (source.is_ascii and all(map(is_ascii, parts.values()))):
        edits += _charset_declaration(source, page)
    edits += _meta_refresh(refresh, changed, links.with_fragments, source)
    if not changed and not edits:
        return None
    new_links = (
        Edit(place.start, place.end, _escaped(changed[place.raw], place.attribute))
        for place in places_of(changed.keys(), links, source)
        if place.attribute
    )
    return source.as_original(_applied(heapq.merge(sorted(edits), new_links), source.data))


@lru_cache(maxsize=4096)
def _escaped(url: str, attribute: str) -> str:
    if attribute == "#script":  # Without its "./", an import would be a package's name.
        url = url if re.match(r"(?i)\.\.?/|https?:", url) else f"./{url}"
        return re.sub(r"[\\'\"`$<]", lambda found: quote(found[0]), url)
    if attribute in ("#text", "style"):
        url = re.sub(r"""[\\()'" ]""", lambda found: f"\\{ord(found[0]):06x}", url)
    if attribute == "#text":
        return url
    if attribute.endswith("srcset"):
        url = re.sub(",$", "%2C", url)
    return url.replace("&", "&amp;").replace("'", "&#39;").replace('"', "&quot;")


def _meta_refresh(
    header: str, changed: dict[str, str], with_fragments: bool, source: Source
) -> Iterator[Edit]:
    """In place of a Refresh header, which a file does not have."""
    for span in url_in_refresh(header):
        url, mark, fragment = span.link.partition("#")
        url = changed.get(as_raw(span.link, with_fragments), url)
        content = f"{header[: span.start]}{url}{'' if '#' in url else mark + fragment}"
        start = _start_of_head(source.data)
        yield Edit(start, start, f'<meta http-equiv="refresh" content="{html.escape(content)}">')


def _charset_declaration(source: Source, page: Page) -> Iterator[Edit]:
    """For a charset that was given only over HTTP. Of two declarations, the first counts."""
    data, charset = source.original, source.charset
    if charset.upper().startswith("UTF-16"):
        if not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            yield Edit(0, 0, "\ufeff")
    elif source.format is Format.CSS:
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


def _applied(edits: Iterable[Edit], data: bytes) -> bytes:
    result, kept_from, kept = BytesIO(), 0, memoryview(data)
    for start, end, new in edits:
        result.write(kept[kept_from:start])
        result.write(new.encode())
        kept_from = end
    result.write(kept[kept_from:])
    return result.getvalue()
