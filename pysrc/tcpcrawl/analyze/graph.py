"""The crawled site as a Graphviz graph: a column for each depth, and broken links in red."""

import os
import shutil
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from html import escape
from io import BytesIO
from itertools import chain, count
from urllib.parse import unquote

from tcpcrawl import urls
from tcpcrawl.analyze.links import rows_of
from tcpcrawl.analyze.pages import SavedPage
from tcpcrawl.crawl.redirects import chain_from
from tcpcrawl.engines.base import Engine
from tcpcrawl.errors import CommandError
from tcpcrawl.page.resolve import targets_of
from tcpcrawl.shell import Shell
from tcpcrawl.stages.index import LAB_ROWS
from tcpcrawl.store.catalog import Outcome, open_catalog
from tcpcrawl.store.names import plain_name
from tcpcrawl.store.workspace import Workspace
from tcpcrawl.urls import Url
from tcpcrawl.wording import counted, printable

MOST_EDGES = 300  # With more, only broken links and the first link to each page are drawn.
_MOST_LISTED = 20  # Broken URLs above the picture.
_LAYOUT_SECONDS = 60
_GREY = '"#00000030"'  # Translucent, so that a black link shows through.

Node = SavedPage | Url  # A URL is a broken one.
Edge = tuple[Node, Node]
Box = tuple[Node | None, Node]  # A node in the picture, after the page that leads to it.


def graph(engine: Engine, workspace: Workspace, pages: list[SavedPage]) -> bytes:
    pages = sorted(pages, key=_topmost_first)
    links = _links_among(pages, engine, workspace)
    depths, parents = _breadth_first(_starts(pages), links)
    edges: list[Edge] = [(page, target) for page in pages for target in links.pop(page)]
    dot = BytesIO()
    dot.writelines(f"{line}\n".encode() for line in _as_dot(pages, edges, depths, parents))
    return dot.getvalue()


def _links_among(
    pages: list[SavedPage], engine: Engine, workspace: Workspace
) -> dict[Node, list[Node]]:
    directory, links = _Directory(workspace, pages), dict[Node, list[Node]]()
    for page, rows in rows_of(engine, pages, LAB_ROWS):
        targets = map(directory.node_at, targets_of(page.url(), rows.text, rows.charset))
        links[page] = [node for node in dict.fromkeys(targets) if node and node != page]
    return links


def what_it_lacks(workspace: Workspace, pages: list[SavedPage]) -> str | None:
    """Broken URLs and redirects are known only for the latest crawl."""
    if not os.path.exists(workspace.catalog):
        return None
    with open_catalog(workspace.catalog) as catalog:
        earlier = {saved.url for saved in catalog.files_not_saved_in_this_run()}
    if number := sum(page.fetched_from in earlier for page in pages):
        return (
            f"The graph lacks the broken links and redirects of {number:,} of its pages, which "
            "were not in the latest crawl; crawl them again to get those."
        )
    return None


def _as_dot(
    pages: list[SavedPage], edges: list[Edge], depths: dict[Node, int], parents: dict[Node, Node]
) -> Iterator[str]:
    broken = [edge for edge in edges if isinstance(edge[1], Url)]
    sound = [edge for edge in edges if not isinstance(edge[1], Url)]
    firsts = (edge for edge in broken[MOST_EDGES:] + sound if parents.get(edge[1]) == edge[0])
    branches = [*broken[:MOST_EDGES], *firsts]
    others = [edge for edge in sound if edge not in branches] if len(edges) <= MOST_EDGES else []
    columns = _columns(pages, depths, branches)
    ids = {box: f"n{number}" for number, box in enumerate(chain(*columns.values()))}
    page_ids = {node: name for (_, node), name in ids.items()}

    yield "digraph site {"
    yield "  rankdir=LR; nodesep=0.08; ranksep=0.8; splines=line; outputorder=edgesfirst"
    yield "  node [shape=box, style=filled, fillcolor=white, fontname=Helvetica, fontsize=10]"
    yield "  node [height=0.25]; edge [arrowsize=0.6, weight=0]"
    yield "  fontname=Helvetica; fontsize=11; labelloc=t; labeljust=l; label=<<table border='0'>"
    for line in [*_broken_links(broken), " ", *_legend(len(branches + others), len(edges))]:
        yield f"    <tr><td align='left'>{line}</td></tr>"
    yield "  </table>>"
    for number, (heading, boxes) in enumerate(columns.items()):
        yield f'  {{ rank=same; column{number} [label="{heading}", shape=plaintext, fontsize=14]'
        yield from (f"    {ids[box]} [{_looks(box[1])}]" for box in boxes)
        # Unseen links keep the heading on top, and the boxes in their order.
        order = " -> ".join([f"column{number}", *map(ids.__getitem__, boxes)])
        yield f"    {order} [style=invis, weight=1] }}"
        if number:
            yield f"  column{number - 1} -> column{number} [style=invis, weight=1000]"

    for page, target in others:
        yield f"  {page_ids[page]} -> {page_ids[target]} [color={_GREY}, constraint=false]"
    yield "  edge [tailport=e, headport=w]"
    # A heavy link is drawn level, so each page stands beside the first that it leads to.
    beside = dict(reversed(branches))
    for page, target in branches:
        colour = "red" if isinstance(target, Url) else "black"
        weight = 1000 if beside[page] == target else 0
        yield f"  {page_ids[page]} -> {ids[page, target]} [color={colour}, weight={weight}]"
    yield "}"


def _columns(
    pages: list[SavedPage], depths: dict[Node, int], branches: list[Edge]
) -> dict[str, list[Box]]:
    """By heading. A broken URL gets a box behind each page that links to it, so no lines cross."""
    below: dict[Node, list[Box]] = {}
    for page, target in branches:
        below.setdefault(page, []).append((page, target))
    starts = [page for page in pages if depths.get(page) == 0]
    unlinked = [page for page in pages if page not in depths]
    columns: dict[str, list[Box]] = {}
    for roots, headings in (
        (starts, (f"depth {depth}" for depth in count())),
        (unlinked, iter(["not linked", "their broken links"])),
    ):
        boxes: list[Box] = [(None, page) for page in roots]
        while boxes:
            columns[next(headings)] = boxes
            boxes = [box for _, node in boxes for box in below.get(node, [])]
    return columns


def _broken_links(broken: list[Edge]) -> Iterator[str]:
    """Lines for the top of the picture. The URL that most pages link to comes first."""
    referrers: dict[Node, list[Node]] = {}
    for page, target in broken:
        referrers.setdefault(target, []).append(page)
    yield f"<b>{counted(len(referrers), 'broken URL')}</b>"
    for target in sorted(referrers, key=lambda url: -len(referrers[url]))[:_MOST_LISTED]:
        pages = referrers[target]
        names = ", ".join([*map(_name, pages[:3]), *["…"] * (len(pages) > 3)])
        linked = f"is linked from {counted(len(pages), 'page')}: {escape(names)}"
        yield f'<font color="red">{escape(_name(target))} {linked}</font>'
    if len(referrers) > _MOST_LISTED:
        yield "The others are in brokenurls.txt."


def _legend(drawn: int, total: int) -> Iterator[str]:
    yield '<font color="red">Red: a link to a broken URL.</font>'
    yield "Black: the link by which a page is first reached."
    if drawn == total:
        yield '<font color="gray45">Grey: any other link.</font>'
    else:
        yield f"The other {total - drawn:,} of the {total:,} links are not drawn."


def as_svg(dot: bytes, shell: Shell) -> bytes:
    from tcpcrawl.programs import run_program

    if not shutil.which("dot"):
        raise CommandError("--svg needs Graphviz; run: sudo apt install graphviz")
    finished = run_program(shell, ["dot", "-Tsvg"], dot, _LAYOUT_SECONDS)
    if finished.status != 0:
        cause = finished.said.strip() or f"no layout within {_LAYOUT_SECONDS} s"
        raise CommandError(f"Graphviz could not draw the graph: {cause}")
    return finished.output


class _Directory:
    """Finds the saved page or the broken URL that a link leads to."""

    def __init__(self, workspace: Workspace, pages: list[SavedPage]) -> None:
        self._data = workspace.data
        self._by_key = {page.url().key: page for page in pages}
        self._by_path = {page.path: page for page in pages}
        self._broken: dict[str, Url] = {}
        self._onward: dict[str, str] = {}
        with (
            suppress(FileNotFoundError),
            open(f"{workspace.root}/brokenurls.txt", errors="replace") as file,
        ):
            for line in file.read().split():
                with suppress(ValueError):
                    url = urls.parse(line)
                    self._broken[url.key] = url
        if os.path.exists(workspace.catalog):
            with open_catalog(workspace.catalog) as catalog:
                detours = catalog.visits([Outcome.REDIRECT, Outcome.SAME])
                self._onward = {each.key: each.target_key for each in detours}

    def node_at(self, url: Url) -> Node | None:
        if url.key in self._broken:
            return self._broken[url.key]
        key = chain_from(url.key, self._onward)[-1]
        return self._by_key.get(key) or self._by_path.get(
            "/".join([self._data, *plain_name(url, True)])
        )


def _topmost_first(page: SavedPage) -> tuple[int, bool, str]:
    return page.name.count("/"), not os.path.basename(page.name).startswith("index."), page.name


def _starts(pages: list[SavedPage]) -> list[SavedPage]:
    """Each host's start pages by the catalog, or else its topmost page."""
    known = [page for page in pages if page.is_start]
    hosts = {page.host for page in known}
    return known + list({p.host: p for p in reversed(pages) if p.host not in hosts}.values())


def _breadth_first(
    starts: list[SavedPage], links: dict[Node, list[Node]]
) -> tuple[dict[Node, int], dict[Node, Node]]:
    """Each node's depth, and the page from which it is first reached."""
    depths: dict[Node, int] = dict.fromkeys(starts, 0)
    parents: dict[Node, Node] = {}
    queue: deque[Node] = deque(starts)
    while queue:
        page = queue.popleft()
        for target in links.get(page, ()):
            if target not in depths:
                depths[target] = depths[page] + 1
                parents[target] = page
                queue.append(target)
    return depths, parents


def _looks(node: Node) -> str:
    label = _name(node).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
    if isinstance(node, Url):
        return f'label="{label} (broken)", color=red, fontcolor=red, style="dashed,filled"'
    return f'label="{label}"'


def _name(node: Node) -> str:
    name = (
        unquote(node.target[1:], errors="surrogateescape") if isinstance(node, Url) else node.name
    )
    return printable(name[:120]) or "/"
