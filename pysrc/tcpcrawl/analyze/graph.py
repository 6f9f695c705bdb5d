"""The crawled site as a Graphviz graph: a column for each depth, and broken links in red."""

import os
import shutil
from collections import deque
from contextlib import suppress

from tcpcrawl import urls
from tcpcrawl.analyze.links import rows_of
from tcpcrawl.analyze.pages import SavedPage
from tcpcrawl.engines.base import Engine
from tcpcrawl.errors import CommandError
from tcpcrawl.shell import Shell
from tcpcrawl.stages.resolve import targets_of
from tcpcrawl.store.catalog import Outcome, open_catalog
from tcpcrawl.store.names import plain_name
from tcpcrawl.store.workspace import Workspace
from tcpcrawl.urls import Url
from tcpcrawl.wording import printable

MOST_EDGES = 300  # With more, only the link by which each page was first reached is drawn.
_LAYOUT_SECONDS = 60
_ROWS = ("base.href", "a.href", "link.href", "script.src")

Node = SavedPage | Url  # A URL is a broken one.


def graph(engine: Engine, workspace: Workspace, pages: list[SavedPage]) -> bytes:
    directory = _Directory(workspace, pages)
    links: dict[Node, list[Node]] = {}
    for page, rows in rows_of(engine, pages, _ROWS):
        targets = map(directory.node_at, targets_of(page.url(), rows.text, rows.charset))
        links[page] = [node for node in dict.fromkeys(targets) if node and node != page]
    pages = sorted(
        pages, key=lambda page: (page.name.count("/"), "index." not in page.name, page.name)
    )
    depths, tree = _breadth_first(_starts(pages), links)

    numbers = {
        node: number
        for number, node in enumerate(
            dict.fromkeys([*depths, *pages, *(n for p in pages for n in links[p])])
        )
    }
    edges = [(page, target) for page in pages for target in links[page]]
    lines = [
        "digraph site {",
        "  rankdir=LR; node [shape=box, fontname=Helvetica, fontsize=10, height=0.25]",
    ]
    if len(edges) > MOST_EDGES:
        lines.append(
            f'  labelloc=t; label="Of {len(edges):,} links, only the first to each page is drawn."'
        )
        edges = [
            edge
            for edge in edges
            if edge in tree or (edge[1] not in depths and isinstance(edge[1], Url))
        ]

    columns: dict[int | None, list[Node]] = {}
    for node in numbers:
        columns.setdefault(depths.get(node), []).append(node)
    for column, (depth, nodes) in enumerate(columns.items()):
        heading = "not linked" if depth is None else f"depth {depth}"
        lines += ["  { rank=same", f'    column{column} [label="{heading}", shape=plaintext]']
        lines += [f"    n{numbers[node]} [{_looks(node)}]" for node in nodes]
        lines += [
            "  }",
            *([f"  column{column - 1} -> column{column} [style=invis]"] if column else []),
        ]
    for page, target in edges:
        colour = (
            "red" if isinstance(target, Url) else "black" if (page, target) in tree else "gray70"
        )
        free = "" if (page, target) in tree else ", constraint=false"
        lines.append(f"  n{numbers[page]} -> n{numbers[target]} [color={colour}{free}]")
    return "\n".join([*lines, "}\n"]).encode()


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
        key, passed = url.key, set()
        while key in self._onward and key not in passed:
            passed.add(key)
            key = self._onward[key]
        return self._by_key.get(key) or self._by_path.get(
            "/".join([self._data, *plain_name(url, True)])
        )


def _starts(pages: list[SavedPage]) -> list[SavedPage]:
    """Each host's start pages by the catalog, or else its topmost page."""
    known = [page for page in pages if page.is_start]
    hosts = {page.host for page in known}
    return known + list({p.host: p for p in reversed(pages) if p.host not in hosts}.values())


def _breadth_first(
    starts: list[SavedPage], links: dict[Node, list[Node]]
) -> tuple[dict[Node, int], set[tuple[Node, Node]]]:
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
