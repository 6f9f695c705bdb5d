"""One run of `tcpcrawl check`, from the first request to the report."""

from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext

from tcpcrawl import urls
from tcpcrawl.check.order import Order
from tcpcrawl.check.policy import PAST_DEPTH, PAST_MAX_PAGES, CheckLinks
from tcpcrawl.check.report import Report, Verdict
from tcpcrawl.check.survey import Survey
from tcpcrawl.crawl.bfs import Walk
from tcpcrawl.crawl.settings import Secrets
from tcpcrawl.crawl.web import Web
from tcpcrawl.errors import InterruptedCrawlError
from tcpcrawl.failures import LEFT_OUT, NOT_ASKED, Cause
from tcpcrawl.http.messages import Fetcher
from tcpcrawl.page.cache import PageCache
from tcpcrawl.shell import Shell
from tcpcrawl.stages.filetypes import kind_of
from tcpcrawl.wording import counted

_SHUT_OUT = (*NOT_ASKED, Cause.OVER_LIMIT, Cause.TOO_SLOW, Cause.PRIVATE_ADDRESS)
# A walk that skips something for one of these reasons has not seen what it was asked to.
_CUTS_SHORT = (PAST_MAX_PAGES, "cut off", "sitemap", "rate-limited", "body larger")


def check(
    order: Order, secrets: Secrets, fetcher: Fetcher, shell: Shell, show: Callable[[str], None]
) -> Report:
    """`show` is given a line of progress at each step."""
    settings, start = order.settings, urls.parse(order.settings.start)
    if order.folder:
        from tcpcrawl.check.folder import open_folder  # Its server is slow to load.

    problems = []
    web = Web(settings, secrets, fetcher)
    with open_folder(order.folder, start) if order.folder else nullcontext() as folder:
        walk = CheckLinks(web, PageCache(shell), folder.served_url if folder else None)
        crawl = Walk(web, walk, walk.log)
        files = folder.pages() if folder else []
        try:
            for _ in crawl.steps(files):
                show(crawl.progress())
        except InterruptedCrawlError as error:
            problems.append(f"the walk was cut short: {error}")

    survey = Survey(walk, folder.file_of if folder else lambda url: None, order.all_referrers)
    first = None if folder else survey.add(start, order.fragment)
    for url in (listed := files or crawl.listed):
        survey.add(url)
    for key in sorted(walk.walked):
        survey.add_links_of(key)

    if first and first.verdict == Verdict.UNVERIFIED:
        problems.append(
            f"the start page is unverified: {''.join(walk.log.lost_starts) or first.explanation}"
        )
    elif not first and not folder and not problems:
        problems.append("the start page leads to a URL that is left out")
    elif settings.depth != 0 and not walk.walked and not problems:
        problems.append(
            "no page was walked: " + ("".join(walk.log.lost_starts) or f"{start} is not HTML")
        )
    pages_skipped, links_skipped = _skipped(walk, crawl)
    problems += (
        f"the walk was cut short: {counted(number, 'URL')} {reason}"
        for reason, number in (pages_skipped + links_skipped).items()
        if reason.startswith(_CUTS_SHORT)
    )
    knows_all_links = settings.sitemap and not problems and PAST_DEPTH not in pages_skipped
    return Report(
        start=settings.start,
        links=survey.links(),
        pages_walked=survey.pages,
        pages_skipped=dict(sorted(pages_skipped.items())),
        links_skipped=dict(sorted(links_skipped.items())),
        problems=sorted(problems),
        orphans=survey.orphans_among(listed, start) if knows_all_links else (),
    )


def _skipped(walk: CheckLinks, crawl: Walk) -> tuple[Counter[str], Counter[str]]:
    """Pages of the site that were not walked, and links that were not asked for, by reason."""
    pages = Counter(walk.unwalked.values())
    links = Counter({"outside the site": len(crawl.admission.outside)})
    for key, record in walk.records.items():
        failure = walk.log.failures.get(key)
        if failure and failure.cause in LEFT_OUT:
            links[record.reason] += 1
        elif record.status in (401, 403) or (failure and failure.cause in _SHUT_OUT):
            url = urls.parse(record.url)
            if walk.scope.holds(url) and not kind_of(url.path):
                pages[record.reason] += 1
    return pages, +links
