"""One run of `tcpcrawl check`, from the first request to the report."""

from collections.abc import Callable, Iterator

from tcpcrawl import trap, urls
from tcpcrawl.check.coverage import Coverage, likely_public_links
from tcpcrawl.check.folder import Folder
from tcpcrawl.check.order import Order
from tcpcrawl.check.policy import PAST_DEPTH, CheckLinks
from tcpcrawl.check.report import Link, Report, Verdict
from tcpcrawl.check.survey import Survey
from tcpcrawl.crawl.bfs import Walk
from tcpcrawl.crawl.settings import Secrets
from tcpcrawl.crawl.web import Web
from tcpcrawl.errors import InterruptedCrawlError
from tcpcrawl.http.messages import Fetcher
from tcpcrawl.page.cache import PageCache
from tcpcrawl.shell import Shell
from tcpcrawl.urls import Url


def check(
    order: Order,
    secrets: Secrets,
    fetcher: Fetcher,
    shell: Shell,
    show: Callable[[str], None],
    remark: Callable[[str], None] = lambda line: None,
) -> Report:
    """`show` is given a line of progress at each step, and `remark` what a user should know."""
    settings, start = order.settings, urls.parse(order.settings.start)
    folder = Folder(order.folder, start) if order.folder else None
    files = folder.pages() if folder else []
    web = Web(settings, secrets, fetcher)
    policy = CheckLinks(web, PageCache(shell), folder)
    walk = Walk(web, policy, policy.log)

    foreign: list[Url] = []

    def steps() -> Iterator[None]:
        yield from walk.steps(files)
        foreign.extend(likely_public_links(policy))
        yield from web.steps(map(policy.try_here, foreign))
        web.notices += web.scope.unused_patterns()

    cut_short = None
    try:
        for _ in steps():
            show(walk.progress())
            while web.notices:
                remark(web.notices.pop(0))
            if trap.is_asked_to_stop():
                raise InterruptedCrawlError("stopped by a signal")
    except InterruptedCrawlError as error:
        cut_short = f"the walk was cut short: {error}"
    for notice in web.notices:
        remark(notice)

    survey = Survey(policy, folder.file_of if folder else lambda url: None, order.all_referrers)
    first = None if folder else survey.add(start, order.fragment)
    for url in (listed := files or walk.listed):
        survey.add(url)
    for key in sorted(policy.walked):
        survey.add_links_of(key)

    coverage = Coverage(walk, policy)
    problems = [*filter(None, [cut_short or _problem_at_the_start(order, first, policy)])]
    problems += coverage.problems(survey.pages, web.has_login)
    if public := policy.public_site(tried=len(foreign)):
        problems.append(
            f"the site's links name {public.host}, so its own pages went unchecked; "
            f"give --base-url {public}"
        )
    coverage.links_skipped += survey.other_schemes
    knows_all_links = settings.sitemap and not problems and PAST_DEPTH not in coverage.pages_skipped
    return Report(
        start=settings.start,
        links=survey.links(),
        pages_walked=survey.pages,
        pages_skipped=dict(sorted(coverage.pages_skipped.items())),
        links_skipped=dict(sorted(coverage.links_skipped.items())),
        problems=sorted(problems),
        orphans=survey.orphans_among(listed, start) if knows_all_links else (),
        left=sorted(coverage.left, key=lambda each: each["url"]),
        partial=cut_short is not None,
        walked=[policy.records[key].url for key in policy.walked],
        unasked=sorted(survey.unasked),
    )


def _problem_at_the_start(order: Order, first: Link | None, policy: CheckLinks) -> str | None:
    lost = "".join(policy.log.lost_starts)
    if first and first.verdict == Verdict.UNVERIFIED:
        return f"the start page is unverified: {lost or first.explanation}"
    if not first and not order.folder:
        return "the start page leads to a URL that is left out"
    if order.walks and not policy.walked:
        if order.settings.depth == 0:
            return "no page was walked, as --depth is 0; --depth 1 checks the start page's links"
        why = "all are left out" if order.folder else f"{order.settings.start} is not HTML"
        return f"no page was walked: {lost or why}"
    return None
