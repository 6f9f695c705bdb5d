"""Redirects: they cost no depth, and may move the scope or leave it."""

from collections.abc import Mapping

from tcpcrawl import urls
from tcpcrawl.crawl.frontier import Visit
from tcpcrawl.crawl.policy import Log, record_of
from tcpcrawl.crawl.scope import Admission
from tcpcrawl.failures import Cause, Failure
from tcpcrawl.http.messages import Page
from tcpcrawl.store.catalog import Outcome

MAX_REDIRECTS = 20
MOVED_FOR_GOOD = (301, 308)


def after_redirect(
    visit: Visit, page: Page, cookies: tuple[int, int], admission: Admission, log: Log
) -> list[Visit]:
    """The visit that it calls for, if any. `cookies` are their versions before it and now."""

    def refuse(reason: str) -> list[Visit]:
        log.add_failure(visit, page._replace(failure=Failure(Cause.BAD_REDIRECT, reason)))
        return []

    location, scope = page.location or "", admission.scope
    try:
        target = urls.resolve(str(visit.url), location)
    except ValueError:
        return refuse("redirect to a malformed URL")
    target = target and scope.rules.apply(target)
    chain = (*visit.chain, (visit.url, cookies[0]))
    if (target, cookies[1]) in chain:  # With a new cookie, the same URL may answer otherwise.
        return refuse("redirect loop")
    if len(chain) > MAX_REDIRECTS:
        return refuse(f"more than {MAX_REDIRECTS} redirects")
    if visit.is_start and not (target and scope.follow_start(visit.url, target)):
        log.lost_starts.append(f"{visit.url} redirects to another site: {target or location}")
        visit = visit._replace(is_start=False)

    whole = f"{target}{''.join(location.partition('#')[1:])}" if target else location
    record = record_of(visit, Outcome.REDIRECT, page)._replace(location=whole)
    if not target or not admission.is_inside(target, visit.is_part):
        log.add(record._replace(outcome=Outcome.OUTSIDE))
        return []
    log.add(record._replace(target_key=target.key))
    onward = visit._replace(url=target, chain=chain)
    return [onward] if visit.is_start or not admission.objection_to(onward) else []


def chain_from(key: str, onward: Mapping[str, str]) -> list[str]:
    """The key and all that it leads to. If the last one still leads on, the chain has no end."""
    chain = [key]
    while chain[-1] in onward and len(chain) <= MAX_REDIRECTS:
        chain.append(onward[chain[-1]])
    return chain
