"""Turns a raw value from the `links` stage into what it stands for."""

import re
from collections.abc import Iterable, Iterator

# In an attribute, "&copy=2" is no reference: only text decodes a name that runs on.
_REFERENCE = re.compile(
    r"&(?:#(?:\d{1,32}+(?!\d)|[xX][0-9a-fA-F]+);?|([a-zA-Z0-9]++(?:;|(?!=))))", re.ASCII
)


def decode_attribute(raw: str) -> str:
    return _REFERENCE.sub(_character, raw) if "&" in raw else raw


def link_text(raw: str) -> str:
    """A link as written, with the lab's rule: a line break goes, with the blanks around it."""
    if "&" not in raw:  # Line breaks are references too, in a row.
        return raw.strip(" \f")
    return "".join(line.strip(" \t\f") for line in re.split("[\r\n]", decode_attribute(raw)))


def browser_text(raw: str) -> str:
    """A link as a browser reads it: tabs and line breaks go, and blanks only at its ends."""
    if "&" in raw:
        raw = re.sub("[\t\n\r]", "", decode_attribute(raw))
    return raw.strip(" \f")


def raw_positions(raw: str, positions: Iterable[int]) -> Iterator[int]:
    """Where each of these ascending positions in the decoded value lies in the raw one."""
    references, surplus = _REFERENCE.finditer(raw), 0
    reference = next(references, None)
    for position in positions:
        while reference and reference.start() - surplus < position:
            surplus += len(reference[0]) - len(_character(reference))
            reference = next(references, None)
        yield position + surplus


def _character(reference: re.Match[str]) -> str:
    import html.entities

    name = reference[1]
    return html.entities.html5.get(name, reference[0]) if name else html.unescape(reference[0])
