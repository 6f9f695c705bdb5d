"""All that a browser would use in a page or a stylesheet."""

import re

from tcpcrawl.crawl.embedded import FIELD, spans_in
from tcpcrawl.crawl.links import fields_after
from tcpcrawl.crawl.source import Source
from tcpcrawl.http.messages import Page
from tcpcrawl.page.css import urls_in_css
from tcpcrawl.stages.resolve import Resolver, resolver_for

ANCHOR = fields_after(r"\ta\thref=")
OTHER = fields_after(r"\t(?<!\ta\t)(?:href|src|data|poster|background|xlink:href|action)=")

_BARE_ANCHOR = r"a\thref=(?!.*\t)"
_NO_URL = r"\w++\t(?:id|style)=(?:[^\t\n&(]++|(?<=rgb)\()*+\n"  # A URL needs a bracket.
_UNUSUAL_ROW = re.compile(rf"\n\d++\t(?!{_BARE_ANCHOR}|{_NO_URL}).*")
# No browser sends a GET for these. They name a server, a service, an author or a base.
_SERVICES = r"preconnect|dns-prefetch|pingback|webmention|edituri|profile|openid[\w.]*"
_NO_LINK = re.compile(
    rf"\tlink\thref=[^\t\n]*\t(?:rev=|rel= *(?i:(?:{_SERVICES}) *)+(?=[\t\n]))"
    r"|\tform\taction=[^\t\n]*\tmethod= *(?i:post|dialog)|\tbase\thref=[^\t\n]*"
)
_NOT_A_PART = re.compile(
    r"\t(?:(?:area|form)\t(?:href|action)=[^\t\n]*|meta\t[^\n]*"
    r"|link\t(?![^\n]*\trel=[^\t\n]*(?i:stylesheet|icon|preload|manifest))[^\n]*)"
)
_ACTION = fields_after(r"\tform\taction=")


class BrowserLinks:
    """Nearly all rows are a bare <a href>. The others are set apart, for a closer look."""

    def __init__(self, page: Page, with_fragments: bool = False) -> None:
        self.page = page
        self.with_fragments = with_fragments
        self.unusual_rows = "".join(_UNUSUAL_ROW.findall(f"\n{page.rows.text}")) + "\n"
        self.other_rows = _NO_LINK.sub("", self.unusual_rows)
        self.anchors = dict.fromkeys(ANCHOR[with_fragments].findall(page.rows.text))
        self.others = self._raws_in(self.other_rows)

    @property
    def raws(self) -> dict[str, None]:
        return self.others | self.anchors

    def resolver(self, lab_rules: bool = False) -> Resolver:
        """Good until one is made for another page."""
        url, charset = self.page.request.url, self.page.rows.charset
        return resolver_for(url, self.unusual_rows, charset, lab_rules)[0]

    def parts(self) -> set[str]:
        """Those that the page needs in order to be shown."""
        if not _NOT_A_PART.search(self.other_rows):
            return set(self.others)
        return set(self._raws_in(_NOT_A_PART.sub("", self.other_rows)))

    def form_targets(self) -> set[str]:
        """Those that only a form leads to."""
        targets = set(_ACTION[self.with_fragments].findall(self.other_rows))
        return {
            raw for raw in targets - self.anchors.keys() if f"href={raw}" not in self.other_rows
        }

    def _raws_in(self, rows: str) -> dict[str, None]:
        """A link that is only part of a value is written as if it were a whole one."""
        spans = [spans_in(*field) for field in dict.fromkeys(FIELD.findall(rows))]
        if self.page.body and self.page.media_type == "text/css":
            spans.append(urls_in_css(Source(self.page).css))
        embedded = (as_raw(span.link, self.with_fragments) for each in spans for span in each)
        return dict.fromkeys([*OTHER[self.with_fragments].findall(rows), *embedded])


def as_raw(link: str, with_fragment: bool) -> str:
    link = link if with_fragment else link.partition("#")[0]
    return re.sub("[\t\n\r]", "", link).replace("&", "&amp;")
