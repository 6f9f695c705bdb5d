"""The crawled site as a Graphviz graph: a column for each depth, and broken links in red."""

import os
import shutil
from collections import deque
from collections.abc import Iterator
from contextlib import suppress

from tcpcrawl import urls
from tcpcrawl.analyze.links import rows_of
from tcpcrawl.analyze.pages import SavedPage
from tcpcrawl.crawl.redirects import chain_from
from tcpcrawl.engines.base import Engine
from tcpcrawl.errors import CommandError
from tcpcrawl.shell import Shell
from tcpcrawl.stages.index import LAB_ROWS
from tcpcrawl.stages.resolve import targets_of
from tcpcrawl.store.catalog import Outcome, open_catalog
from tcpcrawl.store.names import plain_name
from tcpcrawl.store.workspace import Workspace
from tcpcrawl.urls import Url
from tcpcrawl.wording import printable

MOST_EDGES = 300  # With more, only the link by which each page was first reached is drawn.
_LAYOUT_SECONDS = 60

Node = SavedPage | Url  # A URL is a broken one.
Edge = tuple[Node, Node]


def graph(engine: Engine, workspace: Workspace, pages: list[SavedPage]) -> bytes:
    directory = _Directory(workspace, pages)
    pages = sorted(pages, key=_topmost_first)
    links: dict[Node, list[Node]] = {page: [] for page in pages}
    for page, rows in rows_of(engine, pages, LAB_ROWS):
        targets = map(directory.node_at, targets_of(page.url(), rows.text, rows.charset))
        links[page] = [node for node in dict.fromkeys(targets) if node and node != page]
    depths, tree = _breadth_first(_starts(pages), links)
    edges = [(page, target) for page, targets in links.items() for target in targets]
    return "".join(f"{line}\n" for line in _as_dot(pages, edges, depths, tree)).encode()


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
    pages: list[SavedPage], edges: list[Edge], depths: dict[Node, int], tree: set[Edge]
) -> Iterator[str]:
    nodes = dict.fromkeys([*depths, *pages, *(target for _, target in edges)])
    ids = {node: f"n{number}" for number, node in enumerate(nodes)}
    columns: dict[int | None, list[Node]] = {}
    for node in nodes:
        columns.setdefault(depths.get(node), []).append(node)

    yield "digraph site {"
    yield "  rankdir=LR; node [shape=box, fontname=Helvetica, fontsize=10, height=0.25]"
    for column, (depth, its_nodes) in enumerate(columns.items()):
        heading = "not linked" if depth is None else f"depth {depth}"
        yield f'  {{ rank=same; column{column} [label="{heading}", shape=plaintext]'
        yield from (f"    {ids[node]} [{_looks(node)}]" for node in its_nodes)
        yield f"  }} column{column - 1} -> column{column} [style=invis]" if column else "  }"

    if len(edges) > MOST_EDGES:
        yield f'  labelloc=t; label="Of {len(edges):,} links, the first to each page is drawn."'
        edges = [edge for edge in edges if edge in tree]
    for page, target in edges:
        is_first = (page, target) in tree
        colour = "red" if isinstance(target, Url) else "black" if is_first else "gray70"
        yield f"  {ids[page]} -> {ids[target]} [color={colour}, constraint={str(is_first).lower()}]"
    yield "}"


def as_svg(dot: bytes, shell: Shell) -> bytes:
    if not shutil.which("dot"):
        raise CommandError("--svg needs Graphviz; run: sudo apt install graphviz")
    finished = shell.run_program(["dot", "-Tsvg"], dot, _LAYOUT_SECONDS)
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
) -> tuple[dict[Node, int], set[Edge]]:
    depths: dict[Node, int] = dict.fromkeys(starts, 0)
    tree = set()
    queue: deque[Node] = deque(starts)
    while queue:
        page = queue.popleft()
        for target in links.get(page, ()):
            if target not in depths:
                depths[target] = depths[page] + 1
                tree.add((page, target))
                queue.append(target)
    return depths, tree


def _looks(node: Node) -> str:
    name = node.target[1:] if isinstance(node, Url) else node.name
    label = printable(name[:120]).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
    if isinstance(node, Url):
        return f'label="{label} (broken)", color=red, fontcolor=red, style=dashed'
    return f'label="{label}"'
