"""Which links are broken: those whose chain of redirects, if any, ends in a failure."""

from collections.abc import Callable

from tcpcrawl.crawl.redirects import chain_from
from tcpcrawl.store.catalog import Catalog, Outcome, VisitRecord


def broken_links(catalog: Catalog, is_linked: Callable[[str], bool]) -> list[VisitRecord]:
    """Each as it was linked, with the reason from the end of its chain."""
    records = {each.key: each for each in catalog.visits([Outcome.BROKEN, Outcome.REDIRECT])}
    onward = {key: each.target_key for key, each in records.items() if each.target_key}
    return [
        records[key]._replace(reason="redirect loop" if end.target_key else end.reason)
        for key in filter(is_linked, records)
        if (end := records.get(chain_from(key, onward)[-1]))
    ]


def as_list(broken: list[VisitRecord]) -> bytes:
    """brokenurls.txt: one HOST/PATH a line, sorted."""
    return "".join(sorted({record.url.partition("://")[2] + "\n" for record in broken})).encode()
