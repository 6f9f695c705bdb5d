"""The links from each page to other pages: links | decode references | outgoing."""

import re
import selectors
from collections.abc import Iterable, Iterator
from functools import partial

from tcpcrawl.analyze.pages import SavedPage
from tcpcrawl.engines.base import Engine
from tcpcrawl.engines.rows import RowReader, Rows
from tcpcrawl.pipes import serve_pipes
from tcpcrawl.report.wording import printable
from tcpcrawl.stages.references import link_text

_MAX_UNDER_WAY = 256
_HREF = re.compile(r"\thref=(?!#)(.*)")


def outgoing_links(engine: Engine, pages: list[SavedPage]) -> bytes:
    return engine.run([("outgoing",)], _link_rows(engine, pages))


def _link_rows(engine: Engine, pages: list[SavedPage]) -> Iterator[bytes]:
    """HOST<tab>PAGE<tab>LINK rows, a page's at a time, as the `links` stage gets done with them."""
    selector = selectors.DefaultSelector()
    reader = RowReader(engine, ["a.href"], selector)
    ready: list[bytes] = []

    def on_rows(page: SavedPage, rows: Rows) -> None:
        start = f"{printable(page.host).lower()}\t{printable(page.name)}\t"
        links: Iterable[str] = dict.fromkeys(_HREF.findall(rows.text))
        together = "".join(links)
        if "&" in together or " " in together or not together.isprintable():
            links = [printable(link_text(link)) for link in links]
        ready.append((start + f"\n{start}".join(links) + "\n").encode())

    submitted = finished = 0
    while finished < len(pages):
        for page in pages[submitted : min(submitted + 16, finished + _MAX_UNDER_WAY)]:
            reader.submit(page.path, page.charset, partial(on_rows, page))
            submitted += 1
        reader.flush()
        can_submit = submitted < min(len(pages), finished + _MAX_UNDER_WAY)
        serve_pipes(selector, 0 if can_submit or ready else None)
        finished += len(ready)
        yield from ready
        ready.clear()
