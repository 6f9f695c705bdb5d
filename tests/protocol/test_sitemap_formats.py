"""The forms that sitemaps.org allows, and the slips that real sitemaps have."""

import pytest

from tcpcrawl.crawl.sitemaps import _parse, _resolved
from tcpcrawl.urls import parse

ATOM = 'xmlns="http://www.w3.org/2005/Atom"'


def urlset(*entries):
    return f"<urlset>{''.join(f'<url><loc>{each}</loc></url>' for each in entries)}</urlset>"


CASES = {
    "bare ampersands": (
        urlset("/?a&b", "/?a&amp;c&#38;d", "/?a&copy;", "<![CDATA[/?a&e&amp;f]]>").encode(),
        ["/?a&b", "/?a&c&d", "/?a&copy;", "/?a&e&amp;f"],
    ),
    "stray bytes": (urlset("/é", "/a\x1bb", " ").encode("latin-1"), ["/%E9", "/a%1Bb"]),
    "declared charset": (
        f'<?xml version="1.0" encoding="Shift_JIS"?>{urlset("/ツ?a&b")}'.encode("shift-jis"),
        ["/%E3%83%84?a&b"],
    ),
    "UTF-16": (urlset("/é?a&b").encode("utf-16"), ["/%C3%A9?a&b"]),
    "plain": ("\nhttp://site.test/a\r\nhttp://site.test/b".encode("utf-8-sig"), ["/a", "/b"]),
    "RSS 2.0": (
        f"<rss><channel><link>/home</link><item><link {ATOM} href='/x'/><link> /a?b&c </link>"
        "<description>&nbsp;</description></item></channel></rss>".encode(),
        ["/a?b&c"],
    ),
    "RSS 1.0": (b"<r:RDF xmlns:r='r' xmlns='s'><item><link>/a</link></item></r:RDF>", ["/a"]),
    "Atom": (
        f"<feed {ATOM} xml:base='/blog/'><link href='/home'/><entry><link href='a'/>"
        "<link rel='edit' href='/x'/></entry><entry><link rel='alternate' href='/b'/></entry>"
        "</feed>".encode(),
        ["/blog/a", "/b"],
    ),
}


@pytest.mark.parametrize(("content", "targets"), CASES.values(), ids=CASES)
def test_the_pages_of_a_sitemap(content, targets):
    is_index, entries = _parse(content)
    assert not is_index
    assert [url.target for url in _resolved(parse("site.test/map"), entries)] == targets
