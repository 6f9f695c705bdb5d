"""A page as a reader sees it: its text, and where in that text each link and wanted tag lies."""

import unicodedata
from collections.abc import Collection
from typing import NamedTuple

import turbohtml

from tcpcrawl.http.messages import HTML_TYPES, Page
from tcpcrawl.stages.decode import charset_of

_UNSEEN = "script, style, template"
_INLINE = {
    *("a", "abbr", "b", "code", "em", "font", "i", "mark", "small", "span", "strong", "tt", "u"),
}


class Reading(NamedTuple):
    text: str
    links: list[tuple[str, slice]]  # Each with its href.
    tags: dict[str, list[slice]]


def read(page: Page, tags: Collection[str]) -> Reading:
    """Which text belongs to which element is a matter of the tree, and so of a real parser."""
    if not page.body or page.media_type not in HTML_TYPES:
        return Reading("", [], {})
    data = page.body.read()
    document = turbohtml.parse(data, encoding=charset_of(data, page.charset), positions=False)
    root = document.root
    assert root
    root.remove(_UNSEEN)
    # Most elements only style their text. Without them, far fewer nodes are left to visit.
    if styling := _INLINE - {"a", *tags}:
        root.strip_tags(", ".join(styling))
        root.normalize()

    reading = Reading("", [], {tag: [] for tag in tags})
    pieces, length = [" "], 1
    # A stack, not recursion, as elements can nest without limit. A tuple is an element's end.
    stack: list[turbohtml.Node | tuple[str, str | None, int]] = [root]
    while stack:
        node = stack.pop()
        if type(node) is turbohtml.Text:
            piece = _squeezed(node.text)
        elif type(node) is turbohtml.Element:
            tag = node.tag
            stack.append((tag, node.attr("href") if tag == "a" else None, length))
            stack += node.children[::-1]
            piece = "" if tag in _INLINE else " "
            if tag == "img":
                piece = _squeezed(f" {node.attr('alt') or ''} ")
        elif type(node) is tuple:
            tag, href, start = node
            if href is not None:
                reading.links.append((href, slice(start, length)))
            if tag in tags:
                reading.tags[tag].append(slice(start, length))
            piece = "" if tag in _INLINE else " "
        else:
            continue
        if piece := piece.removeprefix(" ") if pieces[-1][-1] == " " else piece:
            pieces.append(piece)
            length += len(piece)
    return reading._replace(text="".join(pieces))


def _squeezed(text: str) -> str:
    if text.isspace():
        return " "
    return " ".join(f".{unicodedata.normalize('NFC', text)}.".split())[1:-1]
