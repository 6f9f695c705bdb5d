"""Tells when a site asks us to log in, and when the session that we were given has ended."""

import os
import re
from urllib.parse import unquote

from tcpcrawl import urls
from tcpcrawl.crawl.client import Client
from tcpcrawl.crawl.scope import Scope
from tcpcrawl.crawl.tasks import Future
from tcpcrawl.errors import InterruptedCrawlError
from tcpcrawl.failures import Cause, Failure
from tcpcrawl.http.messages import HTML_TYPES, Page, Request
from tcpcrawl.page.words import lines_of, start_of
from tcpcrawl.urls import Url

_LOGIN_URL = re.compile(
    r"(?i)(?<![a-z])(?:(?:user|service)?(?:log|sign)[-_]?(?:in|on)|sso|saml2?|oauth2?|auth"
    r"|authorize|authenticate|sessions?/new)(?![a-z])"
)
_PASSWORD_FIELD = re.compile(rb"""(?i)<input\s[^<>]*?type\s*=\s*["']?password""")
_LINK_TO = rb"""(?i)(?:href|action)\s*=\s*["']?[^"'<>\s]{0,500}?(?:log|sign)[-_]?(?:%s)(?![a-z])"""
_WAY_IN, _WAY_OUT = re.compile(_LINK_TO % b"in|on"), re.compile(_LINK_TO % b"out|off")
_HEADED_AS_LOGIN = re.compile(
    rb"(?i)<(?:title|h1)[^<>]*>(?:<[^/<>]*>)?[^<]*"
    rb"(?:(?:log|sign)[- ]?(?:in|on)\b|denied|authenticat)"
)
_LINK_TO_CONTENT = re.compile(
    rb"""(?i)<a\s[^<>]*?href\s*=\s*["']?+(?!#|https?:|mailto:|/["'\s>]|[^"'<>\s]*"""
    rb"(?:log|sign|regist|forgot|reset|passw|help|privacy|terms))"
)
_FEW_WORDS = 200
LOGIN_FORM = Failure(Cause.LOGIN, "shows only a login form")


def is_login_url(url: Url) -> bool:
    return _LOGIN_URL.search(unquote(url.target)) is not None


def login_redirect_in(page: Page) -> Url | None:
    """Where the reply sends us to log in, if it does."""
    asked, target = page.request.url, target_of(page)
    if not target or not is_login_url(target) or is_login_url(asked):
        return None
    has_way_back = f"={asked.path}" in unquote(target.target).replace(asked.origin, "")
    return target if has_way_back or page.status not in (301, 308) else None


def target_of(page: Page) -> Url | None:
    try:
        return urls.resolve(str(page.request.url), page.location) if page.location else None
    except ValueError:
        return None


def is_login_form(page: Page) -> bool:
    """A form for a new password has two such fields, and its page offers to log out."""
    html = start_of(page)
    if len(_PASSWORD_FIELD.findall(html)) != 1 or _WAY_OUT.search(html):
        return False
    if sum(len(line.split()) for line in lines_of(page)) > _FEW_WORDS:
        return False
    # Else it is a small page that has a login box beside its content.
    return bool(_HEADED_AS_LOGIN.search(html) or not _LINK_TO_CONTENT.search(html))


class Logins:
    def __init__(self, client: Client, scope: Scope, max_size: int) -> None:
        self._client = client
        self._scope = scope
        self._max_size = max_size
        self._witnesses: list[tuple[Url, bool]] = []  # First and last, and if they had a way out.
        self._inquiry: Future[None] | None = None

    def judged(self, page: Page, is_start: bool) -> Page:
        """The page, as a failure if the site only asks us to log in."""
        url, scope = page.request.url, self._scope
        if page.failure or url.host not in scope.hosts:
            return page
        if target := login_redirect_in(page):
            reason = f"redirects to a login at {target.origin}{target.path}"
            return page._replace(failure=Failure(Cause.LOGIN, reason))
        if not (is_start or scope.logs_in_at(url)) or not is_login_form(page):
            return page
        was_asked_for = is_login_url(scope.starts[0] if is_start else url)
        return page if was_asked_for else page._replace(failure=LOGIN_FORM)

    async def watch(self, page: Page) -> None:
        """For each reply from the origin that gets the login. Raises once the session is over.

        One page that refuses us proves nothing: it may be for other users. So pages that did let
        us in are asked again, to see whether they now refuse us too.
        """
        url = page.request.url
        if is_login_url(url) or page.request.method != "GET":
            return
        if not self._refusal_in(page, any(way_out for _, way_out in self._witnesses)):
            if page.status == 304 or (page.is_ok and page.media_type in HTML_TYPES):
                self._witnesses[1:] = [(url, bool(_WAY_OUT.search(start_of(page))))]
            return
        if self._inquiry:
            await self._inquiry  # It may have asked just before the session ended.
        if self._inquiry:
            await self._inquiry
            return
        self._inquiry = inquiry = Future[None]()
        for witness, had_way_out in list(self._witnesses):
            again = await self._client.fetch(
                Request(witness, keep=HTML_TYPES, max_size=self._max_size)
            )
            if refusal := self._refusal_in(again, had_way_out):
                raise InterruptedCrawlError(f"the session has ended: {witness} now {refusal}")
            if again.body:
                os.unlink(again.body.path)
        self._inquiry = None
        inquiry.set(None)

    def _refusal_in(self, page: Page, had_way_out: bool) -> str | None:
        if page.status in (401, 403):
            return f"answers {page.status}"
        if target := login_redirect_in(page):
            return f"redirects to {target}"
        if is_login_form(page):
            return "shows a login form"
        html = start_of(page) if had_way_out else b""
        return "offers to log in" if _WAY_IN.search(html) and not _WAY_OUT.search(html) else None
