"""All links that a browser would use in a page, SVG file, stylesheet, script or manifest."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from tcpcrawl.http.messages import Page
from tcpcrawl.page import generators, rows, scripts
from tcpcrawl.page.css import urls_in_css
from tcpcrawl.page.links import (
    ACTION_MARKS,
    BROWSER_ROWS,
    KINDS,
    METHODS,
    Kind,
    Link,
    Span,
    as_raw,
    is_refresh,
    url_in_refresh,
)
from tcpcrawl.page.references import decode_attribute
from tcpcrawl.page.resolve import Resolver, UrlRules
from tcpcrawl.page.rows import Tag
from tcpcrawl.page.source import Format, Source, attributes_at, format_of
from tcpcrawl.stages.links import links as links_stage

_PREVIEW = re.compile(r"(og|twitter):(image|video|audio)(:(url|secure_url|src))?")
_PLACEHOLDER = re.compile(r"^$|[{<]|\[\[|^holder\.js/")  # A script will fill it in.
_SVG_LINK = re.compile(rb"""(?:href|src)\s*=\s*["'](?!#|data:)|url\((?!["']?#)|@import""")
_PART_RELATION = re.compile("stylesheet|icon|preload|manifest")
# No browser sends a GET for these. They name a server or a service.
_SERVICE_RELATION = re.compile(
    r" *((preconnect|dns-prefetch|pingback|webmention|edituri|profile|openid[\w.]*) *)+"
)
# A URL runs to the next blank and may hold commas; its descriptor runs to the next comma.
_CANDIDATE = re.compile(r"[\s,]*+(\S*[^\s,])(?:,++|[^,]*+)", re.ASCII)

Finder = Callable[[str], list[Span]]  # For a text in which a link is only a part.


class Code(NamedTuple):
    """A text with links that the rows lack: a whole file, or what a <script> holds."""

    tag: int  # The script's offset, or -1.
    attribute: str  # #text for CSS, or else #script.
    find: Finder
    raws: list[str]


class Document:
    """It keeps none of the file's bytes, so a job can hold many until its second pass."""

    def __init__(self, page: Page, rules: UrlRules, with_fragments: bool = False) -> None:
        self.page = page
        self.rules = rules
        self.with_fragments = with_fragments
        self.format = format_of(page)
        self.rows = self._rows()
        anchors, rest = rows.split_off_bare_anchors(self.rows, with_fragments)
        self.resolver = Resolver(page.request.url, rows.base_in(rest), page.rows.charset, rules)
        self.other_rows = rows.other_rows(rest)
        self.code: list[Code] = []
        self.search_files: list[str] = []
        self.implied: dict[str, Kind] = {}  # Links that have no place in the file's bytes.
        if self.format in _FILE_FINDERS:
            self._read_file()
        if "\ttype=" in rest:
            self._read_inline_scripts()
        if self.format is Format.HTML:
            self._imply_from_page(is_lean=".lean.js" in rest)
        self.kinds = self._kinds(anchors)  # By the link's raw text.

    def __iter__(self) -> Iterator[Link]:
        return self._links(self.kinds)

    def without_fragments(self) -> Iterator[Link]:
        kinds: dict[str, Kind] = {}
        for raw, kind in self.kinds.items():
            address = _without_fragment(raw) if "&" in raw else raw.partition("#")[0]
            if address not in kinds or kind < kinds[address]:
                kinds[address] = kind
        return self._links(kinds)

    def _links(self, kinds: Mapping[str, Kind]) -> Iterator[Link]:
        return map(Link, kinds, kinds.values(), self.resolver.all_of(kinds))

    def _rows(self) -> str:
        """Those that count. Few SVG files have links, so the twin reads those few."""
        if self.format is Format.SVG and _SVG_LINK.search(data := Source(self.page).data):
            return links_stage(data, *BROWSER_ROWS).decode(errors="replace")
        return rows.outside_templates(self.page.rows.text)

    def _kinds(self, anchors: Mapping[str, object]) -> dict[str, Kind]:
        kinds: dict[str, Kind] = {}
        for _, row in self.other_rows:
            for _, raws, kind in links_in(row, self.with_fragments):
                for raw in raws:
                    kinds[raw] = min(kind, kinds.get(raw, kind))
        kinds |= {raw: Kind.PART for code in self.code for raw in code.raws}
        kinds = self.implied | kinds
        parts = {raw: kind for raw, kind in kinds.items() if kind.is_part}
        kinds |= dict.fromkeys(anchors, Kind.PAGE)
        kinds |= parts
        return kinds

    def _read_file(self) -> None:
        text = Source(self.page).text()
        attribute = "#text" if self.format is Format.CSS else "#script"
        self._add_code(-1, attribute, _FILE_FINDERS[self.format], text)
        if self.format is Format.SCRIPT:
            self._imply(Kind.PART, generators.lazy_files_of_vite(text, self.page.request.url.path))

    def _read_inline_scripts(self) -> None:
        """From the page's bytes. As rows, all scripts would pass through awk for these few."""
        source = None
        for offset, row in self.other_rows:
            if not (script_type := _type_of_inline_script(row)):
                continue
            source = source or Source(self.page)
            text = source.text(attributes_at(source.data, int(offset))[b"#text"].value)
            if script_type in _SCRIPT_FINDERS:
                self._add_code(int(offset), "#script", _SCRIPT_FINDERS[script_type], text)
            else:
                self.search_files += generators.search_files_of_mkdocs_material(text, source.data)

    def _add_code(self, tag: int, attribute: str, find: Finder, text: str) -> None:
        raws = [as_raw(span.link, self.with_fragments) for span in find(text)]
        self.code.append(Code(tag, attribute, find, raws))

    def _imply_from_page(self, is_lean: bool) -> None:
        self._imply(Kind.PAGE, [span.link for span in url_in_refresh(self.page.header("refresh"))])
        self._imply(Kind.PART, self.search_files)
        if is_lean:
            tags = (rows.tag_in(row) for _, row in self.other_rows)
            preloads = (tag.fields.get("href", "") for tag in tags if tag.name == "link")
            self._imply(Kind.PART, generators.whole_pages_of_vitepress(preloads))

    def _imply(self, kind: Kind, links: list[str]) -> None:
        for link in links:
            self.implied[as_raw(link, self.with_fragments)] = kind


def _without_fragment(raw: str) -> str:
    return re.split("(?<!&)#", raw, maxsplit=1)[0]  # "&#38;" starts none.


@lru_cache(maxsize=1024)
def _type_of_inline_script(row: str) -> str | None:
    """If it is one that may hold links."""
    tag = rows.tag_in(row)
    is_inline = tag.name == "script" and "src" not in tag.fields
    is_read = tag.value("type") in (*_SCRIPT_FINDERS, "application/json")
    return tag.value("type") if is_inline and is_read else None


@lru_cache(maxsize=1024)
def links_in(row: str, with_fragments: bool) -> list[tuple[str, list[str], Kind]]:
    """For each attribute of a row that holds links: its name, those links, and their kind."""
    tag, found = rows.tag_in(row), []
    for name, value in tag.fields.items():
        if not (kind := _kind_of(tag, name)):
            continue
        if find := finder_for(tag, name):
            spans = find(decode_attribute(value))
            raws = [as_raw(span.link, with_fragments) for span in spans]
        else:
            raws = [value if with_fragments else _without_fragment(value)]
        if raws:
            found.append((name, raws, kind))
    return found


def _kind_of(tag: Tag, attribute: str) -> Kind | None:
    """As the table says, unless another attribute says otherwise."""
    value = tag.value
    match tag.name, attribute:
        case _, "src" if not value("src"):  # A browser asks for nothing.
            return None
        case _, "data-src" | "data-srcset" if _PLACEHOLDER.search(value(attribute)):
            return None
        case "a", "href" if (
            any(value(name) not in ("", "get") for name in METHODS)
            or tag.fields.keys() & ACTION_MARKS
            or "confirm(" in value("onclick")
        ):
            return Kind.ACTION
        case "a", "href" if "nofollow" in value("rel"):
            return Kind.NOFOLLOW
        case "link", "href" if "rev" in tag.fields or _SERVICE_RELATION.fullmatch(value("rel")):
            return None
        case "link", "href" if not _PART_RELATION.search(value("rel")):
            return Kind.PAGE
        case "meta", "content" if not (
            is_refresh(tag) or _PREVIEW.fullmatch(value("property") or value("name"))
        ):
            return None
        case "form", "action" if value("method") in ("post", "dialog"):
            return None
    return KINDS.get(f"{tag.name}.{attribute}") or KINDS.get(f"*.{attribute}")


def finder_for(tag: Tag, attribute: str) -> Finder | None:
    """None if the whole value is the link."""
    if attribute == "content" and is_refresh(tag):
        return url_in_refresh
    return _FINDERS.get(attribute)


def _urls_in_srcset(text: str) -> list[Span]:
    spans, position = [], 0
    while found := _CANDIDATE.match(text, position):
        spans.append(Span(*found.span(1), found[1]))
        position = found.end()
    return spans


_FINDERS: dict[str, Finder] = {
    **dict.fromkeys(("srcset", "imagesrcset", "data-srcset"), _urls_in_srcset),
    **dict.fromkeys(("style", "#text"), urls_in_css),
}
_SCRIPT_FINDERS = {"module": scripts.urls_in_script, "importmap": scripts.urls_in_import_map}
_FILE_FINDERS: dict[Format | None, Finder] = {
    Format.CSS: urls_in_css,
    Format.SCRIPT: scripts.urls_in_script,
    Format.MANIFEST: scripts.urls_in_manifest,
}
