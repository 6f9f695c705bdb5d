"""The URLs that a script or a piece of JSON names outright. No script is ever run."""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from tcpcrawl.page.links import Span

_URL = re.compile(r"\.{0,2}/|https?://")  # Anything else is a name, for an import map to look up.
_QUOTED = r"""(?:"([^"\\\n]*+)"|'([^'\\\n]*+)'|`([^`\\\n$]*+)`)"""
_IMPORTED = r"""(?:[\w$\s,*]|\{[^{}]*+\}){1,200}?"""  # As in: a, { b as c }
_IMPORT = rf"""(?x)
    import (?<![\w$.]import) (?![\w$]) (?: \s*+ \( \s*+ (?:/\*[^*]{{0,200}}\*/\s*+)?
                                            {_QUOTED} (?=\s*+[,)])
                                        | (?: {_IMPORTED} \bfrom )? \s*+ {_QUOTED} )
  | export (?<![\w$.]export) \s*+ (?=[*{{]) {_IMPORTED} \bfrom \s*+ {_QUOTED}
  | new \s++ URL \( \s*+ {_QUOTED} (?P<own_base> \s*+ , \s*+ import\.meta\.url )
"""
# A slash starts a regular expression only where no value stands before it.
_NO_VALUE = r"(?:[(,=:\[!&|?{;>*%~^]|\A|\b(?:return|typeof|case))\s*\Z"
_REGEX = r"/(?:[^/\\\[\n]++|\\.|\[(?:[^\]\\\n]++|\\.)*+\]?)*+/?"
_TOKEN = r"""(?xs) //[^\n]*+ | /\*.*?(?:\*/|\Z) | [/`{}]
    | "(?:[^"\\\n]++|\\.)*+"? | '(?:[^'\\\n]++|\\.)*+'?"""
_TEMPLATE_TEXT = r"(?s)(?:[^`\\$]++|\\.?|\$(?!\{))*+(?:`|(\$\{)|\Z)"
_JSON_STRING = r'"((?:[^"\\]++|\\.)*+)"?(\s*+:)?'
_compiled = cache(re.compile)  # On first use, as most runs read no script.


def urls_in_script(script: str) -> list[Span]:
    """What it imports, and each `new URL("a.png", import.meta.url)`."""
    if not any(_compiled(rf"{word}(?![\w$])").search(script) for word in ("import", "export")):
        return []  # Most scripts are no modules, and this is much quicker to see.
    spans, quoted, skipped = [], _comments_and_strings(script), (0, 0)
    for found in _compiled(_IMPORT).finditer(script):
        group = next(number for number, text in enumerate(found.groups(), 1) if text is not None)
        link = found[group]
        if not (found["own_base"] or _URL.match(link)) or not _names_a_file(link):
            continue
        while skipped[1] <= found.start():
            skipped = next(quoted, (len(script), len(script)))
        if found.start() < skipped[0]:
            spans.append(Span(*found.span(group), link))
    return spans


def urls_in_import_map(text: str) -> list[Span]:
    return [span for span in _json_values(text) if _URL.match(span.link) and span.link[-1] != "/"]


def urls_in_manifest(text: str) -> list[Span]:
    """The images of a web app manifest."""
    manifest = json_object(text)
    owners = [manifest, *_objects_in(manifest.get("shortcuts"))]
    lists = (owner.get(name) for owner in owners for name in ("icons", "screenshots"))
    sources = {str(image.get("src")) for images in lists for image in _objects_in(images)}
    return [span for span in _json_values(text) if span.link in sources and span.link]


def _names_a_file(link: str) -> bool:
    return link.rpartition("/")[2] not in ("", ".", "..")


def _comments_and_strings(script: str) -> Iterator[tuple[int, int]]:
    """The start and end of each, in order. Regular expressions and templates count as strings."""
    braces: list[bool] = []  # For each open one, whether it is the ${ of a template.
    position = 0
    while token := _compiled(_TOKEN).search(script, position):
        start, position = token.span()
        if token[0] == "{":
            braces.append(False)
        elif token[0] == "`" or (token[0] == "}" and braces and braces.pop()):
            text = _compiled(_TEMPLATE_TEXT).match(script, position)
            assert text
            position = text.end()
            braces += [True] * bool(text[1])
        elif token[0] == "/" and _compiled(_NO_VALUE).search(script[max(start - 40, 0) : start]):
            regex = _compiled(_REGEX).match(script, start)
            assert regex
            position = regex.end()
        yield start, position


def _json_values(text: str) -> Iterator[Span]:
    """Each string that is no key."""
    for found in _compiled(_JSON_STRING).finditer(text):
        if not found[2] and isinstance(link := _json(found[0]), str):
            yield Span(*found.span(1), link.encode(errors="replace").decode())


def _json(text: str) -> object:
    try:
        return json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return None


def json_object(text: str) -> dict[str, Any]:
    return found if isinstance(found := _json(text), dict) else {}


def _objects_in(items: object) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
