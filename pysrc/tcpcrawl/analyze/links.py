"""The link reports: links | references | outgoing, and links | resolve | top-links."""

import selectors
from collections.abc import Iterator, Sequence
from functools import partial

from tcpcrawl.analyze.pages import SavedPage
from tcpcrawl.engines.base import Engine
from tcpcrawl.engines.rows import RowReader, Rows
from tcpcrawl.page.reports import written_links
from tcpcrawl.page.rows import bare_anchors
from tcpcrawl.pipes import serve_pipes
from tcpcrawl.stages.index import TARGET_ROWS
from tcpcrawl.wording import printable

OUTGOING_ROWS = ("a.href",)

_AT_A_TIME = 5000  # Pages.


def outgoing_links(engine: Engine, pages: list[SavedPage]) -> bytes:
    def labelled(page: SavedPage, rows: Rows) -> bytes:
        # `outgoing` would drop repeats and "#part" too, but they are most of a page's links.
        raws = [raw for raw in dict.fromkeys(bare_anchors(rows.text, True)) if raw[:1] != "#"]
        return written_links("\t".join([*outgoing_label(page), ""]), raws)

    found = rows_of(engine, pages, OUTGOING_ROWS)
    return engine.run([("outgoing",)], (labelled(page, rows) for page, rows in found))


def outgoing_label(page: SavedPage) -> tuple[str, str]:
    return printable(page.host).lower(), printable(page.name)


def most_linked(engine: Engine, pages: list[SavedPage]) -> bytes:
    from tcpcrawl.page.resolve import targets_of

    found = (
        targets_of(page.url(), rows.text, rows.charset)
        for page, rows in rows_of(engine, pages, TARGET_ROWS)
    )
    return engine.run(
        [("top-links",)], ("".join(f"{url}\n" for url in each).encode() for each in found)
    )


def rows_of(
    engine: Engine, pages: list[SavedPage], wanted: Sequence[str]
) -> Iterator[tuple[SavedPage, Rows]]:
    """Each page's rows, as the `links` stage gets done with them."""
    selector = selectors.DefaultSelector()
    reader = RowReader(engine, wanted, selector)
    ready: list[tuple[SavedPage, Rows]] = []

    def on_rows(page: SavedPage, rows: Rows) -> None:
        ready.append((page, rows))

    for start in range(0, len(pages), _AT_A_TIME):
        some = pages[start : start + _AT_A_TIME]
        for page in some:
            reader.submit(page.path, page.charset, partial(on_rows, page))
        awaited = len(some)
        while awaited:
            reader.flush(more_is_coming=False)
            serve_pipes(selector, 0 if ready else 1)
            awaited -= len(ready)
            yield from ready
            ready.clear()
