"""Attributes that should lead somewhere, and cannot."""

from functools import lru_cache
from typing import NamedTuple

from tcpcrawl.page.document import Document
from tcpcrawl.page.references import decode_attribute
from tcpcrawl.page.rows import tag_in, tags_named


class Flaw(NamedTuple):
    tag: int  # Its offset.
    attribute: str
    text: str  # Stands for it, as a URL stands for a link.
    reason: str


def flaws_of(page: Document) -> list[Flaw]:
    """Given ANCHOR_ROWS."""
    found = [Flaw(int(offset), *each) for offset, row in page.other_rows for each in _suspects(row)]
    maps = tags_named("map", page.rows) if found else ()
    fine = {_usemap(f"#{name}") for tag in maps for name in tag.fields.values()}  # Or its id.
    return [flaw for flaw in found if flaw.text not in fine]


@lru_cache(maxsize=1024)
def _suspects(row: str) -> list[tuple[str, str, str]]:
    tag, found = tag_in(row), []
    has_other_source = any(map(tag.value, ("srcset", "data-src", "data-srcset")))
    is_empty = "src" in tag.fields and not tag.value("src")
    if is_empty and not has_other_source and tag.name not in ("frame", "iframe"):
        found.append(("src", f'<{tag.name} src="">', "an empty src loads nothing"))
    if usemap := tag.fields.get("usemap"):
        found.append(("usemap", _usemap(usemap), "the page has no map of that name"))
    return found


def _usemap(raw: str) -> str:
    """A browser reads only what follows the "#"."""
    _, mark, name = decode_attribute(raw).partition("#")
    return f'<img usemap="{mark + name or raw}">'
