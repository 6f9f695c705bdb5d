"""The few lines that end a crawl."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tcpcrawl.crawl.policy import Log
from tcpcrawl.failures import Cause
from tcpcrawl.store.catalog import SAVED, Catalog, Outcome, VisitRecord
from tcpcrawl.wording import counted, size_in_words

_MOST_REASONS = 8
_LONGEST_EXAMPLE = 100


class Facts(NamedTuple):
    """What the catalog does not hold."""

    seconds: float
    pages_folder: str
    broken_file: str
    broken: list[VisitRecord]
    gone: int
    pruned: bool
    outside: int
    unfollowed_pages: int
    unvisited: int


def summary(catalog: Catalog, log: Log, facts: Facts) -> Iterator[str]:
    counts = catalog.outcome_counts()
    saved, size, copies, noindex = catalog.saved_totals()
    amount = f"{counted(saved, 'page')} ({size_in_words(size)})"
    yield f"Saved {amount} in {facts.seconds:.1f} s: {facts.pages_folder}"
    if saved != counts.get(Outcome.NEW) or facts.gone:
        changes = ", ".join(f"{counts.get(outcome, 0):,} {outcome}" for outcome in SAVED)
        fate = " (removed)" if facts.pruned else " (kept; --prune removes after a complete run)"
        yield f"  {changes}, {facts.gone:,} gone{fate if facts.gone else ''}"
    if copies:
        yield f"  {copies:,} duplicate: identical in content to a page at another URL"
    if noindex:
        yield f"  {noindex:,} marked noindex, which the lexicon leaves out"
    if facts.unfollowed_pages:
        yield f"  {facts.unfollowed_pages:,} marked nofollow, whose links were not followed"

    yield f"{counted(len(facts.broken), 'broken URL')}: {facts.broken_file}"
    yield from by_reason(facts.broken)

    skipped = list(by_reason(catalog.visits([Outcome.SKIPPED])))
    if facts.outside:
        skipped.append(f"  {facts.outside:,} outside the start page's host or folder")
    if Outcome.NOT_TEXT in counts:
        skipped.append(f"  {counts[Outcome.NOT_TEXT]:,} not HTML or text")
    if facts.unvisited:
        skipped.append(
            f"  {facts.unvisited:,} past --max-pages; --resume with a higher one goes on"
        )
    if skipped:
        yield "Skipped:"
        yield from skipped
    yield from advice_on_actions(log)


def by_reason(records: Iterable[VisitRecord]) -> Iterator[str]:
    groups: dict[str, list[str]] = {}
    for record in records:
        groups.setdefault(record.reason, []).append(record.url)
    largest_first = sorted(groups.items(), key=lambda group: -len(group[1]))
    for reason, found in largest_first[:_MOST_REASONS]:
        example = found[0][:_LONGEST_EXAMPLE] + ("..." if len(found[0]) > _LONGEST_EXAMPLE else "")
        yield f"  {len(found):,} {reason}: {example}{' and others' if found[1:] else ''}"
    if rest := sum(len(found) for _, found in largest_first[_MOST_REASONS:]):
        yield f"  {rest:,} for other reasons; --verbose shows each"


def advice_on_actions(log: Log) -> Iterator[str]:
    if any(failure.cause is Cause.ACTION for failure in log.failures.values()):
        yield "'tcpcrawl list done' shows each link that was left alone; --follow takes one in."
