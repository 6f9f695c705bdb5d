"""Twin of lib/html.awk: the tokenizer that `links` and `text` share. It follows the WHATWG one."""

import re
from collections.abc import Iterator, Set
from typing import NamedTuple

_LONGEST = 65536  # A name or value is cut after this many bytes.

_ATTRIBUTE = rb"""
    ([^\t\n\f\r />] [^\t\n\f\r />=]*)
    (?: [\t\n\f\r ]* = [\t\n\f\r ]* (?: "([^"]*)"? | '([^']*)'? | ([^\t\n\f\r >]*) ) )?
"""
# Each branch also matches at the end of the page, so the search never has to back up.
_MARKUP = re.compile(
    rb"""<(?:
        (?P<name> /?[a-zA-Z][^\t\n\f\r />]* )
        (?P<attributes> (?: [\t\n\f\r /]* %s )* ) (?P<gap> [\t\n\f\r /]* ) (?P<end> >? )
      | !-- (?: -?> | .*? (?: --!?> | \Z ) )
      | [!?/] [^>]* >?
    )"""
    % _ATTRIBUTE,
    re.VERBOSE | re.DOTALL,
)
_ATTRIBUTES = re.compile(_ATTRIBUTE, re.VERBOSE)
_RAW_ENDS = {
    name: re.compile(rb"</%s[\t\n\f\r />]" % name, re.IGNORECASE)
    for name in (b"script", b"style", b"textarea", b"title", b"xmp")
}
_SCRIPT_MARKS = re.compile(rb"<!(?=--)|-->|</?script(?=[\t\n\f\r />])", re.IGNORECASE)


class Markup(NamedTuple):
    """A tag, comment or declaration, with the text after it."""

    offset: int
    tag: bytes  # b"a", b"/a", or b"" for anything that is not a tag.
    source: bytes  # The attributes, as written.
    raw_text: slice | None  # Where the content of a script, a style and the like is.
    text: slice

    def attributes(self) -> dict[bytes, bytes]:
        found: dict[bytes, bytes] = {}
        for name, *quoted_or_bare in _ATTRIBUTES.findall(self.source):
            found.setdefault(name.lower(), b"".join(quoted_or_bare)[:_LONGEST])
        return found


def tokenize(page: bytes, only: Set[bytes] | None = None) -> Iterator[Markup]:
    """With `only`, markup other than those tags and raw elements is passed over, as text is."""
    page = page.removesuffix(b"<")  # awk cannot see a separator that nothing follows.
    only = only and only | _RAW_ENDS.keys()
    markup = _next_markup(page, 0, only)
    yield Markup(0, b"", b"", None, slice(0, markup.start() if markup else len(page)))
    while markup:
        tag = markup["name"][:_LONGEST].lower() if markup["end"] else b""
        start, raw_text = markup.end(), None
        # <title/> is empty in SVG and XHTML; taken as open, it would swallow the page.
        if tag in _RAW_ENDS and not markup["gap"].endswith(b"/"):
            raw_text = slice(start, _end_of_raw_text(page, start, tag))
            start = raw_text.stop
        following = _next_markup(page, start, only)
        text = slice(start, following.start() if following else len(page))
        yield Markup(markup.start(), tag, markup["attributes"], raw_text, text)
        markup = following


class Attribute(NamedTuple):
    whole: slice
    value: slice


def attributes_at(page: bytes, offset: int) -> dict[bytes, Attribute]:
    """Where the attributes of the tag at this offset are. As in a row, its raw text is #text."""
    markup = _MARKUP.match(page, offset)
    assert markup
    found: dict[bytes, Attribute] = {}
    for each in _ATTRIBUTES.finditer(page, *markup.span("attributes")):
        value = each.span(each.lastindex or 0) if each.lastindex != 1 else (each.end(), each.end())
        found.setdefault(each[1].lower(), Attribute(slice(*each.span()), slice(*value)))
    if (tag := markup["name"].lower()) in _RAW_ENDS:
        text = slice(markup.end(), _end_of_raw_text(page, markup.end(), tag))
        found[b"#text"] = Attribute(text, text)
    return found


def _next_markup(page: bytes, start: int, only: Set[bytes] | None) -> re.Match[bytes] | None:
    if not only:
        return _MARKUP.search(page, start)
    for markup in _MARKUP.finditer(page, start):
        if (name := markup[1]) and name.lower() in only:
            return markup
    return None


def _end_of_raw_text(page: bytes, start: int, tag: bytes) -> int:
    if tag != b"script":
        end = _RAW_ENDS[tag].search(page, start)
        return end.start() if end else len(page)
    # In a script, <!-- <script> </script> --> is text: old pages write scripts that way.
    in_comment = nested = False
    for mark in _SCRIPT_MARKS.finditer(page, start):
        match mark[0].lower():
            case b"</script" if not nested:
                return mark.start()
            case b"</script":
                nested = False
            case b"<script":
                nested = in_comment
            case b"<!":
                in_comment = True
            case b"-->":
                in_comment = nested = False
    return len(page)
