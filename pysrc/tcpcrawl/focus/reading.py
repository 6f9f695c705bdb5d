"""A page as a reader sees it: its text, and where in that text each link and wanted tag lies."""

import unicodedata
from collections.abc import Collection
from typing import NamedTuple

import turbohtml

from tcpcrawl.http.messages import HTML_TYPES, Page
from tcpcrawl.stages.decode import charset_of

_UNSEEN = {"script", "style", "template"}
_INLINE = {
    "a",
    "abbr",
    "b",
    "code",
    "em",
    "font",
    "i",
    "mark",
    "small",
    "span",
    "strong",
    "tt",
    "u",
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
    reading = Reading("", [], {tag: [] for tag in tags})
    pieces, length = [" "], 1
    # A stack, not recursion, as elements can nest without limit. A pair is an element's end.
    stack: list[turbohtml.Node | tuple[turbohtml.Element, int]] = [*reversed(document.children)]
    while stack:
        node, piece = stack.pop(), ""
        if isinstance(node, turbohtml.Text):
            piece = _squeezed(node.text)
        elif isinstance(node, turbohtml.Element) and node.tag not in _UNSEEN:
            stack += [(node, length), *reversed(node.children)]
            piece = "" if node.tag in _INLINE else " "
            if node.tag == "img":
                piece = _squeezed(f" {node.attr('alt') or ''} ")
        elif isinstance(node, tuple):
            element, place = node[0], slice(node[1], length)
            if element.tag == "a" and (href := element.attr("href")) is not None:
                reading.links.append((href, place))
            if element.tag in tags:
                reading.tags[element.tag].append(place)
            piece = "" if element.tag in _INLINE else " "
        if piece := piece.removeprefix(" ") if pieces[-1].endswith(" ") else piece:
            pieces.append(piece)
            length += len(piece)
    return reading._replace(text="".join(pieces))


def _squeezed(text: str) -> str:
    return " ".join(f".{unicodedata.normalize('NFC', text)}.".split())[1:-1]
