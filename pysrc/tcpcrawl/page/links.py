"""The links of a page, an SVG file, a stylesheet, a script or a manifest, each with its kind."""

import re
from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import cached_property, lru_cache
from typing import NamedTuple

from tcpcrawl.http.messages import Page
from tcpcrawl.page import generators, rows, scripts
from tcpcrawl.page.css import Span, urls_in_css
from tcpcrawl.page.flaws import Flaw, flaws_among
from tcpcrawl.page.references import decode_attribute
from tcpcrawl.page.resolve import Resolver, UrlRules
from tcpcrawl.page.rows import Tag
from tcpcrawl.page.source import Format, Source, attributes_at, format_of
from tcpcrawl.stages.index import LAB_ROWS
from tcpcrawl.stages.links import links as links_stage
from tcpcrawl.urls import Target


class Kind(IntEnum):
    """Of two links with one text, the first kind counts."""

    FRAME = 1  # A page that this one needs in order to be shown.
    PART = 2  # Any other file that it needs: an image, a style, a script.
    PAGE = 3  # Somewhere to go from here.
    ACTION = 4  # Marked as one that changes something.
    NOFOLLOW = 5
    FORM = 6  # Where a form would be sent.

    @property
    def is_part(self) -> bool:
        return self <= Kind.PART


class Link(NamedTuple):
    raw: str  # As a row has it. One that is only part of a value is written like a whole one.
    kind: Kind
    target: Target
    score: float = 0  # These two are for a focused crawl.
    held_keyword: bool = False


Finder = Callable[[str], list[Span]]  # For a text in which a link is only a part.


class Code(NamedTuple):
    """A text with links that the rows lack: a whole file, or what a <script> holds."""

    tag: int  # The script's offset, or -1.
    attribute: str  # #text for CSS, or else #script.
    find: Finder
    raws: list[str]


_ATTRIBUTES = {
    Kind.PAGE: "a.href a.xlink:href area.href meta.content",
    Kind.FORM: "form.action",
    Kind.FRAME: "frame.src iframe.src iframe.data-src",
    Kind.PART: """link.href link.imagesrcset script.src style.#text *.style
        img.src img.srcset source.src source.srcset video.src video.poster audio.src track.src
        img.data-src img.data-srcset source.data-src source.data-srcset video.data-src
        embed.src object.data input.src body.background table.background td.background
        image.href image.xlink:href use.href use.xlink:href""",
}
KINDS = {pair: kind for kind, pairs in _ATTRIBUTES.items() for pair in pairs.split()}

_BROWSER_ROWS = (
    *("base.href", "meta.name", *KINDS),
    *("link.rel", "link.rev", "meta.http-equiv", "meta.property", "form.method", "script.type"),
)
_REFRESH_ROWS = ("meta.content", "meta.http-equiv")
ANCHOR_ROWS = ("a.name", "map.name", "img.usemap", "*.id")  # For fragments and image maps.
_METHODS = ("data-method", "data-turbo-method", "data-ajax-method")
_ACTION_MARKS = (
    *("data-confirm", "data-turbo-confirm", "data-ajax-confirm"),
    *("hx-confirm", "hx-post", "hx-put", "hx-patch", "hx-delete"),
)
_ACTION_ROWS = tuple(f"a.{name}" for name in (*_METHODS, *_ACTION_MARKS, "onclick"))

_PREVIEW = re.compile(r"(og|twitter):(image|video|audio)(:(url|secure_url|src))?")
_PLACEHOLDER = re.compile(r"^$|[{<]|\[\[|^holder\.js/")  # A script will fill it in.
_SVG_LINK = re.compile(rb"""(?:href|src)\s*=\s*["'](?!#|data:)|url\((?!["']?#)|@import""")
_PART_RELATION = re.compile("stylesheet|icon|preload|manifest")
# No browser sends a GET for these. They name a server or a service.
_SERVICE_RELATION = re.compile(
    r" *((preconnect|dns-prefetch|pingback|webmention|edituri|profile|openid[\w.]*) *)+"
)
_REFRESH = re.compile(r"""(?is)\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*\S))""")
# A URL runs to the next blank and may hold commas; its descriptor runs to the next comma.
_CANDIDATE = re.compile(r"[\s,]*+(\S*[^\s,])(?:,++|[^,]*+)", re.ASCII)


def rows_for(links: str, has_login: bool) -> tuple[str, ...]:
    """What to ask of the `links` stage, given the value of --links."""
    marks = _ACTION_ROWS if has_login or links == "browser" else ()
    wanted = (*LAB_ROWS, *_REFRESH_ROWS) if links == "lab" else _BROWSER_ROWS
    return (*wanted, *rows.TEMPLATE_ROWS, *marks, *["a.rel"] * has_login)


class PageLinks:
    def __init__(self, page: Page, rules: UrlRules, with_fragments: bool = False) -> None:
        self.page = page
        self.rules = rules
        self.with_fragments = with_fragments
        self.format = format_of(page)
        base = rows.base_in(page.rows.text)
        self.resolver = Resolver(page.request.url, base, page.rows.charset, rules)

    def of_the_lab(self, with_marks: bool) -> Iterator[Link]:
        """href in <a> and <link>, and src in <script>, in the order of the page."""
        raws = dict.fromkeys(rows.lab_links(self.rows, self.with_fragments), Kind.PAGE)
        if with_marks:
            raws = {raw: self.kinds.get(raw, Kind.PAGE) for raw in raws}
        return map(Link, raws, raws.values(), self.resolver.all_of(raws))

    def __iter__(self) -> Iterator[Link]:
        """All that a browser would use, the page's parts first."""
        return map(Link, self.kinds, self.kinds.values(), self.resolver.all_of(self.kinds))

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        """By the link's raw text."""
        kinds: dict[str, Kind] = {}
        for _, row in self.other_rows:
            for _, raws, kind in links_in(row, self.with_fragments):
                for raw in raws:
                    kinds[raw] = min(kind, kinds.get(raw, kind))
        kinds |= {raw: Kind.PART for code in self.code for raw in code.raws}
        kinds = self.implied | kinds
        anchors = rows.bare_anchors(self.rows, self.with_fragments)
        parts = {raw: kind for raw, kind in kinds.items() if kind.is_part}
        return kinds | dict.fromkeys(anchors, Kind.PAGE) | parts

    @cached_property
    def source(self) -> Source:
        return Source(self.page)

    @cached_property
    def rows(self) -> str:
        """Those of the page that count. Few SVG files have links, so the twin reads those few."""
        if self.format is Format.SVG and _SVG_LINK.search(self.source.data):
            return links_stage(self.source.data, *_BROWSER_ROWS).decode(errors="replace")
        return rows.outside_templates(self.page.rows.text)

    @cached_property
    def other_rows(self) -> list[tuple[str, str]]:
        return rows.other_rows(self.rows)

    @cached_property
    def code(self) -> list[Code]:
        if find := _FILE_FINDERS.get(self.format):
            texts = [(-1, find, self.source.text())]
        else:
            texts = [
                (tag, find, text)
                for script_type, find in _SCRIPT_FINDERS.items()
                for tag, text in self._inline_scripts(script_type)
            ]
        name = "#text" if self.format is Format.CSS else "#script"
        return [
            Code(tag, name, find, [as_raw(span.link, self.with_fragments) for span in find(text)])
            for tag, find, text in texts
        ]

    @cached_property
    def implied(self) -> dict[str, Kind]:
        """Links that have no place in the page's bytes."""
        parts, pages = [], []
        if self.format is Format.SCRIPT:
            parts = generators.lazy_files_of_vite(self.source.text(), self.page.request.url.path)
        elif self.format is Format.HTML:
            preloads = (tag.fields.get("href", "") for _, tag in self._tags("link", ".lean.js"))
            parts = self.search_files + generators.whole_pages_of_vitepress(preloads)
            pages = [span.link for span in url_in_refresh(self.page.header("refresh"))]
        found = dict.fromkeys(pages, Kind.PAGE) | dict.fromkeys(parts, Kind.PART)
        return {as_raw(link, self.with_fragments): kind for link, kind in found.items()}

    @cached_property
    def search_files(self) -> list[str]:
        return [
            file
            for _, config in self._inline_scripts("application/json")
            for file in generators.search_files_of_mkdocs_material(config, self.source.data)
        ]

    @cached_property
    def flaws(self) -> list[Flaw]:
        """Given ANCHOR_ROWS."""
        return flaws_among(self.other_rows, self.rows)

    @property
    def forwards(self) -> list[str]:
        """The raw links that a meta refresh or a Refresh header leads on to."""
        metas = (tag for tag in rows.tags_named("meta", self.rows) if _is_refresh(tag))
        values = [decode_attribute(tag.fields.get("content", "")) for tag in metas]
        spans = map(url_in_refresh, [self.page.header("refresh"), *values])
        return [as_raw(span.link, self.with_fragments) for each in spans for span in each]

    def _inline_scripts(self, script_type: str) -> Iterator[tuple[int, str]]:
        """Each with its offset. As rows, all scripts would pass through awk for these few."""
        for offset, tag in self._tags("script", f"\ttype={script_type}"):
            if tag.value("type") == script_type and "src" not in tag.fields:
                data = self.source.data
                yield offset, self.source.text(attributes_at(data, offset)[b"#text"].value)

    def _tags(self, name: str, holding: str) -> list[tuple[int, Tag]]:
        """Each with its offset. Most pages lack that text, which is quick to see."""
        found = self.other_rows if holding in self.rows else ()
        tags = ((int(offset), rows.tag_in(row)) for offset, row in found if holding in row)
        return [(offset, tag) for offset, tag in tags if tag.name == name]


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
            raws = [value if with_fragments else re.split("(?<!&)#", value, maxsplit=1)[0]]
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
            any(value(name) not in ("", "get") for name in _METHODS)
            or tag.fields.keys() & _ACTION_MARKS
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
            _is_refresh(tag) or _PREVIEW.fullmatch(value("property") or value("name"))
        ):
            return None
        case "form", "action" if value("method") in ("post", "dialog"):
            return None
    return KINDS.get(f"{tag.name}.{attribute}") or KINDS.get(f"*.{attribute}")


def finder_for(tag: Tag, attribute: str) -> Finder | None:
    """None if the whole value is the link."""
    if attribute == "content" and _is_refresh(tag):
        return url_in_refresh
    return _FINDERS.get(attribute)


def _is_refresh(tag: Tag) -> bool:
    return tag.value("http-equiv") == "refresh"


def as_raw(link: str, with_fragment: bool) -> str:
    link = link if with_fragment else link.partition("#")[0]
    return re.sub("[\t\n\r]", "", link).replace("&", "&amp;")


def _urls_in_srcset(text: str) -> list[Span]:
    spans, position = [], 0
    while found := _CANDIDATE.match(text, position):
        spans.append(Span(*found.span(1), found[1]))
        position = found.end()
    return spans


def url_in_refresh(text: str) -> list[Span]:
    found = _REFRESH.match(text)
    return [Span(*found.span(found.lastindex or 0), found[found.lastindex or 0])] if found else []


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
