"""Reads the rows of the `links` stage: OFFSET, TAG and each NAME=VALUE, between tabs.

Nearly all rows are a bare <a href>. Parsing each would take six times as long, so those have a
short cut of their own.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

# A value, by whether its fragment is wanted. "&#38;" starts no fragment.
_VALUE = {True: r"([^\t\n]*+)", False: r"([^\t\n#]*+(?:(?<=&)#[^\t\n#]*+)*+)"}
_BARE_ANCHOR = {
    keep: re.compile(rf"\ta\thref={value}[^\t\n]*+\n") for keep, value in _VALUE.items()
}
_LAB_LINK = {
    keep: re.compile(rf"\t(?<!\tbase\t)(?:href|src)={value}") for keep, value in _VALUE.items()
}
_PLAIN_STYLE = r"style=(?:[^\t\n&(]++|(?<=rgb)\()*+"  # url() needs a bracket.
_WITHOUT_URL = rf"\w++(?:\t(?:(?:id|name)=[^\t\n]*+|{_PLAIN_STYLE}))++\n"
_OTHER_ROW = re.compile(rf"\n(\d++)\t(?!{_WITHOUT_URL})(.*)")
_ID = re.compile(r"\t(?:id|(?<!\tmeta\t)(?<!\tmap\t)name)=([^\t\n]*)")  # Their name comes first.
_LABELLED_ROW = r"(?m)^(.*?)(\d+\t[a-z]+\t[a-z]+=.*)"
TEMPLATE_ROWS = ("template", "template.shadowrootmode")
_FEW = 5
_LARGE = 1_000_000  # Characters.


class Tag(NamedTuple):
    name: str
    fields: Mapping[str, str]  # Raw values, by the attribute's name.

    def value(self, attribute: str) -> str:
        """For comparing with a keyword."""
        return self.fields.get(attribute, "").strip().lower()


def lab_links(rows: str, with_fragments: bool) -> Iterator[str]:
    """Each href and src but that of <base>, in the order of the page."""
    return _values(_LAB_LINK[with_fragments], rows)


def bare_anchors(rows: str, with_fragments: bool) -> Iterator[str]:
    return _values(_BARE_ANCHOR[with_fragments], rows)


def split_off_bare_anchors(rows: str, with_fragments: bool) -> tuple[dict[str, None], str]:
    """Their links, each once, and the rest, in which each of their rows is an offset alone."""
    anchors: dict[str, None] = {}
    rest, start = [], 0
    while start < len(rows):  # A part at a time, as a million strings would take much memory.
        end = rows.find("\n", start + _LARGE) + 1 or len(rows)
        pieces = _BARE_ANCHOR[with_fragments].split(rows[start:end])
        anchors |= dict.fromkeys(pieces[1::2])
        rest.append("\n".join(pieces[::2]))
        start = end
    return anchors, "".join(rest)


def bare_anchors_among(
    raws: Collection[str], rows: str, with_fragments: bool
) -> Iterator[tuple[int, str]]:
    """Each with its tag's offset. Searching for a few is quicker than reading all."""
    pattern = _BARE_ANCHOR[with_fragments]
    if len(raws) > _FEW:
        found: Iterator[re.Match[str] | None] = pattern.finditer(rows)
    else:
        starts = {start for raw in raws for start in _find_all(f"\ta\thref={raw}", rows)}
        found = (pattern.match(rows, start) for start in sorted(starts))
    for each in found:
        if each and each[1] in raws:
            yield int(rows[rows.rfind("\n", 0, each.start()) + 1 : each.start()]), each[1]


def other_rows(rest: str) -> list[tuple[str, str]]:
    """The offset and the rest of each row that may hold a link, once bare anchors are split off."""
    return _OTHER_ROW.findall(f"\n{rest}")


@lru_cache(maxsize=1024)  # The pages of a site repeat their heads.
def tag_in(row: str) -> Tag:
    name, *fields = row.split("\t")
    return Tag(name, dict(field.partition("=")[::2] for field in fields))


def tags_named(name: str, rows: str) -> Iterator[Tag]:
    for start in _find_all(f"\t{name}\t", rows):
        yield tag_in(rows[start + 1 : rows.index("\n", start)])


def contents_of_metas(names: str, rows: str) -> list[str]:
    """`names` is a regular expression. Given rows for meta.name and then meta.content."""
    pattern = rf"\tmeta\tname=\s*(?i:{names})\s*\tcontent=([^\t\n]*)"
    last = rows.rfind("\tmeta\t")  # Much quicker than the pattern, and mostly near the top.
    return re.findall(pattern, rows[: rows.index("\n", last)]) if last >= 0 else []


def ids(rows: str) -> list[str]:
    """What a fragment can name, given rows for *.id and a.name."""
    return _ID.findall(rows)


def base_in(rows: str) -> str | None:
    for tag in tags_named("base", rows):
        if "href" in tag.fields:
            return tag.fields["href"]
    return None


def outside_templates(rows: str) -> str:
    """A browser loads nothing that a <template> holds, unless that is a shadow root."""
    if "\ttemplate" not in rows:
        return rows
    kept, depth = [], 0
    for row in rows.split("\n")[:-1]:
        name = row.split("\t")[1]
        if not depth:
            kept.append(f"{row}\n")
        if name == "template" and (depth or "\tshadowrootmode=" not in row):
            depth += 1
        elif name == "/template" and depth:
            depth -= 1
    return "".join(kept)


def by_label(labelled: bytes) -> Iterator[tuple[str, str]]:
    """Each page's label and rows, where a pipeline has put columns before the rows of many."""
    found = re.findall(_LABELLED_ROW, labelled.decode(errors="replace"))
    for label, pairs in groupby(found, key=lambda pair: pair[0]):
        yield label, "".join(f"{row}\n" for _, row in pairs)


def _values(pattern: re.Pattern[str], rows: str) -> Iterator[str]:
    """A list is quicker, but one of a million links would take five times the rows' memory."""
    if len(rows) < _LARGE:
        return iter(pattern.findall(rows))
    return (found[1] for found in pattern.finditer(rows))


def _find_all(text: str, rows: str) -> Iterator[int]:
    start = -1
    while (start := rows.find(text, start + 1)) >= 0:
        yield start
