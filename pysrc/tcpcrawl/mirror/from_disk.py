"""What a browser loads from a server, but refuses from disk."""

import re
from collections.abc import Iterator

from tcpcrawl.page.css import urls_in_css
from tcpcrawl.page.document import Document, links_in
from tcpcrawl.page.links import as_raw
from tcpcrawl.page.references import decode_attribute
from tcpcrawl.page.rows import tag_in
from tcpcrawl.page.source import Format, Source

_OTHER_ENDING = re.compile(r"\.(?!m?js$)[a-z][a-z0-9]*$")  # A script may also name an image.
_MASK = re.compile(r"mask(?:-image)?\s*:([^;{}]{1,2000})")
_CUSTOM_PROPERTY = re.compile(r"(?<![\w-])(--[\w-]++)\s*+:\s*+(url\([^;{}]{1,2000})")


def refused_from_disk(links: Document) -> Iterator[tuple[str, str]]:
    """What each such file is, and its raw link."""
    styles = [Source(links.page).text()] if links.format is Format.CSS else []
    for _, row in links.other_rows:
        tag = tag_in(row)
        for attribute, raws, _ in links_in(row, False):
            if attribute in ("style", "#text"):
                styles.append(decode_attribute(tag.fields[attribute]))
            elif tag.name == "use":
                yield from (("SVG sprite", raw) for raw in raws if raw)
            elif tag.name == "script" and tag.value("type") == "module":
                yield from (("module", raw) for raw in raws)
    yield from (("CSS mask", raw) for style in styles for raw in _masks_in(style))
    if links.format is not Format.MANIFEST:
        imports = (code for code in links.code if code.attribute == "#script")
        raws = [raw for code in imports for raw in code.raws]
        yield from (("module", raw) for raw in raws if not _OTHER_ENDING.search(raw))
    yield from (("search index file", as_raw(file, False)) for file in links.search_files[1:])


def _masks_in(css: str) -> list[str]:
    masks = _MASK.findall(css)
    if variables := set(re.findall(r"var\((--[\w-]+)", " ".join(masks))):
        masks += (value for name, value in _CUSTOM_PROPERTY.findall(css) if name in variables)
    return [as_raw(span.link, False) for mask in masks for span in urls_in_css(mask)]
