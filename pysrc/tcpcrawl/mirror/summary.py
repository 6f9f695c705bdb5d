"""The few lines that end a mirror's run."""

from collections.abc import Container, Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from tcpcrawl.crawl.bfs import Walk
from tcpcrawl.crawl.policy import Log
from tcpcrawl.download.summary import advice_on_actions, by_reason
from tcpcrawl.failures import Cause
from tcpcrawl.store.catalog import Catalog, Outcome, VisitRecord
from tcpcrawl.wording import counted, size_in_words

_MOST_NAMED = 10
_LACKING, _LEFT_OUT, _FAILED = "The site itself lacks or withholds", "Left out", "Failed this time"


class Facts(NamedTuple):
    start: str  # The file to open.
    files: int
    size: int | None  # None for a skeleton.
    written: int
    others: int  # Files from earlier runs only.
    pruned: bool
    edited: list[str]
    proven_links: int
    needs_server: list[tuple[str, str]]  # What each such file is, and its path.
    view_command: str
    retryable: Container[str]
    unfollowed_pages: int
    undo_command: str | None  # If this run replaced or removed anything.


def summary(walk: Walk, log: Log, catalog: Catalog, facts: Facts) -> Iterator[str]:
    size = "empty" if facts.size is None else size_in_words(facts.size)
    yield f"Mirrored {counted(facts.files, 'file')} ({size}) in {walk.seconds:.1f} s: {facts.start}"
    if facts.written != facts.files:
        yield f"  {facts.written:,} written, {facts.files - facts.written:,} as they were"
    if facts.others:
        fate = "removed" if facts.pruned else "kept; --prune removes them after a complete run"
        yield f"  {facts.others:,} from earlier runs {fate}"
    if facts.undo_command:
        yield f"  '{facts.undo_command}' brings back what this run replaced or removed"
    if facts.edited:
        yield f"  left as you changed them (delete one to get the site's): {some_of(facts.edited)}"
    if facts.proven_links:
        yield f"Checked {counted(facts.proven_links, 'relative link')}: each names its file."
    if facts.needs_server and facts.size is not None:
        yield f"From disk, a browser refuses these; '{facts.view_command}' shows the whole copy:"
        yield from _by_kind(facts.needs_server)

    missing: dict[str, list[VisitRecord]] = {_LACKING: [], _LEFT_OUT: [], _FAILED: []}
    for record in catalog.visits([Outcome.BROKEN, Outcome.SKIPPED]):
        cause = failure.cause if (failure := log.failures.get(record.key)) else None
        is_lacking = record.status >= 400 or cause in (Cause.LOGIN, Cause.SOFT_404)
        heading = _LACKING if is_lacking else _LEFT_OUT
        missing[_FAILED if record.key in facts.retryable else heading].append(record)
    for heading, records in missing.items():
        if records:
            yield f"{heading} {counted(len(records), 'URL')}:"
            yield from by_reason(records)
    yield from advice_on_actions(log)
    if pages := facts.unfollowed_pages:
        yield f"{counted(pages, 'page')} marked nofollow; --ignore-robots follows their links."
    if parts := walk.admission.outside_parts:
        files = f"{counted(len(parts), 'file')} from outside this host"
        yield f"Pages need {files}, such as {min(parts)}; --requisites fetches them too."


def _by_kind(files: list[tuple[str, str]]) -> Iterator[str]:
    for kind, group in groupby(sorted(set(files)), key=itemgetter(0)):
        first, *others = (path for _, path in group)
        yield f"  {counted(1 + len(others), kind)}: {first}{' and others' if others else ''}"


def some_of(paths: list[str]) -> str:
    more = f" and {len(paths) - _MOST_NAMED:,} more" if paths[_MOST_NAMED:] else ""
    return ", ".join(sorted(paths)[:_MOST_NAMED]) + more
