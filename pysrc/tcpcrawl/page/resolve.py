"""From a link as it is written to the URL that it leads to."""

import re
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from tcpcrawl import urls
from tcpcrawl.page import rows
from tcpcrawl.page.memo import LinkMemo, MemoView, T
from tcpcrawl.page.references import browser_text, link_text
from tcpcrawl.urls import Malformed, Target, Url

_TARGETS: LinkMemo[Target] = LinkMemo()


class UrlRules(NamedTuple):
    """How a job reads a link, and which URLs it takes for one."""

    of_the_lab: bool = False  # The lab's two rules that differ from a browser's.
    by_scheme: bool = False  # A link over http may be dead, where the same over https is fine.
    strip_params: tuple[str, ...] = ()
    preview: tuple[Url, Url] | None = None  # A site's public folder, and where it is served now.

    def apply(self, url: Url) -> Url:
        if self.strip_params and ("?" in url.target or ";" in url.target):
            url = urls.without_parameters(url, self.strip_params)
        if self.preview:
            url = _in_preview(url, *self.preview)
        if self.by_scheme and " " not in url.key:
            url = Url(url.scheme, url.host, url.target, f"{url.key} {url.scheme}")
        return url


def _in_preview(url: Url, public: Url, preview: Url) -> Url:
    is_public = url.host == public.host
    # /docs/a.css, where the preview server has that folder at its top.
    is_misplaced = url.host == preview.host and not preview.path.startswith(public.path)
    if (is_public or is_misplaced) and f"{url.target}/".startswith(public.path):
        return urls.parse(f"{preview}{url.target[len(public.path) :]}")
    return url


LAB_RULES = UrlRules(of_the_lab=True)


def targets_of(page: Url, its_rows: str, charset: str = "UTF-8") -> list[Url]:
    """Where a page's links lead by the lab's rules. "#part" alone is left out."""
    raws = (raw for raw in rows.lab_links(its_rows, with_fragments=True) if raw[:1] != "#")
    targets = Resolver(page, rows.base_in(its_rows), charset, LAB_RULES).all_of(raws)
    return [target for target in targets if isinstance(target, Url)]


class Resolver:
    """Resolves the links of one page."""

    def __init__(self, page: Url, base: str | None, charset: str, rules: UrlRules) -> None:
        self._text_of = link_text if rules.of_the_lab else browser_text
        self._own_host = page.host if rules.of_the_lab else ""
        self._charset = charset
        self._rules = rules
        given = base is not None and _resolve(str(page), self._text_of(base), "", "UTF-8")
        self._base = given if isinstance(given, Url) else page
        self._known = self.view_of(_TARGETS)

    def view_of(self, memo: LinkMemo[T], context: Hashable = None) -> MemoView[T]:
        return memo.seen_from(self._base, (self._own_host, self._charset, self._rules, context))

    def all_of(self, raws: Iterable[str]) -> list[Target]:
        return self._known.all_of(raws, self._work_out)

    def resolve(self, raw: str) -> Target:
        return self._known.get(raw) or self._work_out(raw)

    def _work_out(self, raw: str) -> Target:
        text = self._text_of(raw)
        target = _resolve(str(self._base), text, self._own_host, self._charset)
        if isinstance(target, Url):
            target = self._rules.apply(target)
        if target:
            self._known.put(raw, text, target)
        return target


def _resolve(base: str, text: str, own_host: str, charset: str) -> Target:
    # The lab's rule: "example.org/a.css" is absolute, where example.org is the host being crawled.
    first = text.partition("/")[0].lower()
    if first and first in (own_host, own_host.rpartition(":")[0]):
        text = f"//{own_host}{text[len(first) :]}"
    if charset != "UTF-8" and not text.isascii():
        text = _with_query_in(charset, text)
    try:
        return urls.resolve(base, text)
    except ValueError:
        return Malformed(text)


def _with_query_in(charset: str, text: str) -> str:
    """A browser sends a path in UTF-8, but a query in the charset of the page."""
    from urllib.parse import quote

    import webencodings

    def escaped(run: re.Match[str]) -> str:
        return quote(webencodings.encode(run[0], charset, "xmlcharrefreplace"), safe="")

    path, mark, query = text.partition("?")
    return path + mark + re.sub(r"[^\x00-\x7f]+", escaped, query)
