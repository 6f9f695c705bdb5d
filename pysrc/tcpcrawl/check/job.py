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
from tcpcrawl.crawl.frontier import Visit
from tcpcrawl.crawl.settings import Secrets
from tcpcrawl.crawl.web import Web
from tcpcrawl.errors import InterruptedCrawlError
from tcpcrawl.failures import Cause, Failure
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
    folder = Folder(order.folder, start, order.only) if order.folder else None
    files = folder.pages() if folder else []
    web = Web(settings, secrets, fetcher)
    policy = CheckLinks(
        web, PageCache(shell, web.scope.rules, with_fragments=True), folder, order.outside_fragments
    )
    walk = Walk(web, policy, policy.log)

    foreign: list[Url] = []

    def steps() -> Iterator[None]:
        if order.sitemaps or order.listed:
            yield from web.steps([_push_listed(order, web, walk)])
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

    survey = Survey(policy, folder, order.all_referrers)
    firsts = [None if folder else survey.add(start, order.fragment)]
    for typed in settings.more_starts:
        firsts.append(survey.add(urls.parse(typed), typed.partition("#")[2] or None))
    for url in (listed := [*files, *walk.listed]):
        survey.add(url)
    for key in sorted(policy.walked):
        survey.add_links_of(key)

    coverage = Coverage(walk, policy)
    at_the_starts = {cut_short or _problem_at_the_start(order, first, policy) for first in firsts}
    problems = [*filter(None, at_the_starts)]
    problems += coverage.problems(survey.pages, web.has_login)
    if public := policy.public_site(tried=len(foreign)):
        problems.append(
            f"the site's links name {public.host}, so its own pages went unchecked; "
            f"give --base-url {public}"
        )
    coverage.links_skipped += survey.other_schemes
    saw_all = not problems and not order.only and PAST_DEPTH not in coverage.pages_skipped
    links, hints = _with_advice(survey, policy, folder)
    return Report(
        start=settings.start,
        links=links,
        pages_walked=survey.pages,
        pages_skipped=dict(sorted(coverage.pages_skipped.items())),
        links_skipped=dict(sorted(coverage.links_skipped.items())),
        problems=sorted(problems),
        orphans=survey.orphans_among(listed, start) if saw_all and order.has_sitemap else (),
        left=sorted(coverage.left, key=lambda each: each["url"]),
        partial=cut_short is not None,
        hints=hints,
        walked=[policy.records[key].url for key in policy.walked],
        unasked=sorted(survey.unasked),
    )


async def _push_listed(order: Order, web: Web, walk: Walk) -> None:
    """Starts the walk from the pages of the sitemaps that the user named, too."""
    from tcpcrawl.crawl.sitemaps import pages_in

    scope, sitemaps = web.scope, list(map(urls.parse, order.sitemaps))
    listing = await pages_in(sitemaps, scope.start, web.client, scope.rules.apply)
    for url, failure in listing.problems:
        walk.admission.turn_away(str(url), failure)
    listed = list(map(scope.rules.apply, [*listing.pages, *map(urls.parse, order.listed)]))
    if listed and not any(url.host in scope.hosts for url in listed):
        reason = f"sitemap not used (its pages are on {listed[0].host}; see --base-url)"
        walk.admission.turn_away(str(listed[0]), Failure(Cause.SITEMAP_UNREAD, reason))
    starts = {scope.rules.apply(url).key for url in scope.starts}
    walk.listed = [url for url in listed if url.host in scope.hosts and url.key not in starts]
    for visit in (Visit(url, depth=0) for url in walk.listed):
        if not walk.admission.objection_to(visit):
            walk.frontier.push(visit)


def _with_advice(
    survey: Survey, policy: CheckLinks, folder: Folder | None
) -> tuple[list[Link], list[str]]:
    """The links, each dead one with what it likely meant, and hints on the check as a whole."""
    links = survey.links()
    if all(link.verdict == Verdict.OK for link in links):
        return links, []
    from tcpcrawl.check.suggest import Suggester, base_url_hint

    working = (link for link in links if link.verdict == Verdict.OK)
    suggest = Suggester(policy, folder, working, survey.anchors_at).suggestion_for
    hint = folder and base_url_hint(links, folder, policy.scope.start)
    advised = [
        link if link.verdict is Verdict.OK else link._replace(suggestion=suggest(link))
        for link in links
    ]
    return advised, [hint] if hint else []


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
