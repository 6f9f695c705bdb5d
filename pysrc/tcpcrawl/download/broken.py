"""Which links are broken: those whose chain of redirects, if any, ends in a failure."""

from collections.abc import Callable

from tcpcrawl.store.catalog import Catalog, Outcome, VisitRecord


def broken_links(catalog: Catalog, is_linked: Callable[[str], bool]) -> list[VisitRecord]:
    """Each as it was linked, with the reason from the end of its chain."""
    records = {each.key: each for each in catalog.visits([Outcome.BROKEN, Outcome.REDIRECT])}
    reasons: dict[str, str | None] = {}
    for key in records:
        chain: dict[str, None] = {}
        while key in records and key not in chain and key not in reasons:
            if records[key].outcome == Outcome.BROKEN:
                reasons[key] = records[key].reason
            else:
                chain[key] = None
                key = records[key].target_key
        reasons |= dict.fromkeys(chain, "redirect loop" if key in chain else reasons.get(key))
    return [
        record._replace(reason=reason)
        for key, record in records.items()
        if (reason := reasons[key]) and is_linked(key)
    ]


def as_list(broken: list[VisitRecord]) -> bytes:
    """brokenurls.txt: one HOST/PATH a line, sorted."""
    return "".join(sorted({record.url.partition("://")[2] + "\n" for record in broken})).encode()
