"""robots.txt (RFC 9309), and the nofollow and noindex marks of single pages."""

import re
import time
from collections.abc import Callable
from typing import NamedTuple

from tcpcrawl.crawl.client import Client
from tcpcrawl.crawl.identity import AGENT
from tcpcrawl.crawl.pace import Scheduler
from tcpcrawl.crawl.scope import Scope
from tcpcrawl.crawl.tasks import Future, advance
from tcpcrawl.failures import NO_CONNECTION, Cause, Failure
from tcpcrawl.http.messages import Page
from tcpcrawl.page.references import decode_attribute
from tcpcrawl.page.rows import contents_of_metas
from tcpcrawl.stages.decode import decode
from tcpcrawl.urls import Url

META_ROWS = ("meta.name", "meta.content")

_MAX_SIZE = 20_000_000
_PARSED_SIZE = 512 * 1024
_LONGEST_OUTSIDE_DELAY = 30  # Seconds. No link to another host is worth more.
_LIFETIME = 24 * 3600
_FORBIDDEN = Failure(Cause.FORBIDDEN, "forbidden by robots.txt")
_MOST_TRIES = 1000  # Rules for one URL. Of 20,000 usual ones, a URL meets a few dozen.
_TOO_MANY = Failure(
    Cause.ROBOTS_TXT_UNREAD, f"robots.txt has over {_MOST_TRIES:,} rules to try on one URL"
)
_FOR_AGENT = re.compile(r"\s*(?!unavailable_after|max-)([\w-]+)\s*:")


class Rules(NamedTuple):
    objection: Callable[[Url], Failure | None] = lambda url: None
    delay: float = 0
    sitemaps: tuple[str, ...] = ()


def parse_rules(content: bytes, agent: str = AGENT) -> Rules:
    from tcpcrawl.crawl.robots_rules import read_robots_file  # Many sites have no robots.txt.

    if len(content) > _PARSED_SIZE:  # Half a rule would be another rule.
        content = content[: max(content.rfind(end, 0, _PARSED_SIZE) for end in b"\r\n") + 1]
    text = decode(content, "utf-8").decode(errors="surrogateescape")
    text = re.sub("^[\ufeff\udcef\udcbb]+", "", text)  # A byte order mark, whole or in part.
    rules, delay, sitemaps = read_robots_file(text, agent)
    objections = {True: None, False: _FORBIDDEN, None: _TOO_MANY}
    return Rules(lambda url: objections[rules.allows(url.target, _MOST_TRIES)], delay, sitemaps)


class RobotsTxt:
    def __init__(self, client: Client, scheduler: Scheduler, scope: Scope, obey: bool) -> None:
        """Even without `obey`, other hosts than the scope's own are obeyed."""
        self._client = client
        self._scheduler = scheduler
        self._scope = scope
        self._obey = obey
        self._known: dict[str, tuple[float, Future[Rules]]] = {}

    async def objection_to(self, url: Url) -> Failure | None:
        return None if self._is_exempt(url.host) else (await self.rules_at(url)).objection(url)

    def _is_exempt(self, host: str) -> bool:
        return not self._obey and host in self._scope.hosts

    def rules_at(self, url: Url) -> Future[Rules]:
        expiry, rules = self._known.get(url.origin, (0, None))
        if not rules or time.monotonic() > expiry:
            rules = Future()
            self._known[url.origin] = (time.monotonic() + _LIFETIME, rules)
            advance(self._read(url, rules))
        return rules

    async def _read(self, url: Url, result: Future[Rules]) -> None:
        robots_txt = Url(url.scheme, url.host, "/robots.txt", f"{url.host}/robots.txt")
        rules = _rules_from(await self._client.internal_fetch(robots_txt, _MAX_SIZE), robots_txt)
        if rules.delay > _LONGEST_OUTSIDE_DELAY and url.host not in self._scope.hosts:
            slow = Failure(
                Cause.FORBIDDEN, f"robots.txt asks for {rules.delay:,g} s between requests"
            )
            rules = Rules(lambda url: slow)
        elif rules.delay and not self._is_exempt(url.host):
            host = self._scheduler.hosts[url.host]
            host.crawl_delay = rules.delay
            host.hold_off(rules.delay)
        result.set(rules)


def _rules_from(page: Page, asked: Url) -> Rules:
    if page.body and 200 <= page.status < 300:
        return parse_rules(page.body.read(_PARSED_SIZE + 1))
    if not page.failure and page.status < 500:
        return Rules()
    cause = page.failure and page.failure.cause
    is_out_of_reach = cause in (*NO_CONNECTION, Cause.HOST_LOST, Cause.PRIVATE_ADDRESS)
    if is_out_of_reach and page.request.url == asked:
        return Rules(lambda url: page.failure)  # The host is at fault, not its robots.txt.
    unread = Failure(Cause.ROBOTS_TXT_UNREAD, f"robots.txt could not be read ({page.problem})")
    return Rules(lambda url: unread)


def marks_of(page: Page) -> set[str]:
    """Which of "nofollow" and "noindex" the page's meta tags and X-Robots-Tag hold for us."""
    lists = list(map(decode_attribute, contents_of_metas(f"robots|{AGENT}", page.rows.text)))
    if not lists and not page.headers.get("x-robots-tag"):
        return set()
    for line in page.headers.get("x-robots-tag", "").lower().splitlines():
        addressed = _FOR_AGENT.match(line)
        if not addressed or addressed[1] == AGENT:
            lists.append(line[addressed.end() if addressed else 0 :])
    # "none" stands for both, unless it is a value, as in "max-image-preview:none".
    words = set(re.split(r"[\s,;]+", re.sub(r":\s+", ":", ",".join(lists).lower())))
    return {"nofollow", "noindex"} & ({"nofollow", "noindex"} if "none" in words else words)
