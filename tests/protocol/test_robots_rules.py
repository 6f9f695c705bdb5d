"""The text of robots.txt, with no server."""

import pytest

from tcpcrawl.crawl.robots_rules import Rule
from tcpcrawl.crawl.robots_txt import _rules_from, parse_rules
from tcpcrawl.failures import Cause
from tcpcrawl.http.messages import Body, Page, Request
from tcpcrawl.urls import parse

ALL = "User-agent: *\n"


def objection(rules, path):
    found = rules.objection(parse(f"site.test{path}"))
    return found and found.cause


@pytest.mark.parametrize(
    ("text", "forbidden", "allowed", "delay"),
    [
        ("User-agent: tcpcrawl\nCrawl-delay: 2\nUser-agent: b\nDisallow: /a", "/a", "/b", 2),
        (f"{ALL}Crawl-delay: .5\nUser-agent: b\nCrawl-delay: 99\nDisallow: /a", "/a", "/b", 0.5),
        (f"User-agent: b\nCrawl-delay: 99\n{ALL}Disallow: /a", "/a", "/b", 0),
        (f"{ALL}Noindex: /b\nSitemap: /s\nUser-agent: b\nDisallow: /a", "/a", "/b", 0),
        (f"{ALL}Disallow: /a\nCrawl-delay: 3\nUser-agent: b\nDisallow: /", "/a", "/b", 3),
        (f"{ALL}Disallow: /b\nUser-agent: TCPcrawl/1.0\nDisallow: /a", "/a", "/b", 0),
        (f"User-agent: tcp\nDisallow: /b\n{ALL}Disallow: /a\nCrawl-delay: inf", "/a", "/b", 0),
        ("user agent *\rdissallow /a # why", "/a", "/b", 0),
        (f"{ALL}Disallow: /\nAllow: /d/index.html", "/d/x", "/d/", 0),
        (f"{ALL}Disallow: /*.pdf$", "/a.pdf.pdf", "/a.pdf?x", 0),
        (f"{ALL}Disallow: /*?\nAllow: /a/b", "/x?y", "/a/b?y", 0),
        (f"{ALL}Disallow: /a%2fb", "/a%2Fb", "/a/b", 0),
        (f"{ALL}Disallow: /%2A$", "/*", "/a", 0),
        (f"{ALL}Disallow: /é", "/%c3%a9", "/e", 0),
        (f"{ALL}Disallow: *", "/", "/robots.txt", 0),
    ],
)
def test_rules_and_groups(text, forbidden, allowed, delay):
    rules = parse_rules(text.encode())
    assert (objection(rules, forbidden), objection(rules, allowed)) == (Cause.FORBIDDEN, None)
    assert rules.delay == delay


@pytest.mark.parametrize("shape", ["/page/{}/", "/*/{}/", "/*e*/{}/$"])
def test_a_url_meets_few_of_many_rules(monkeypatch, shape):
    text = ALL + "".join(f"Disallow: {shape.format(number)}\n" for number in range(20_000))
    rules, tried, matches = parse_rules(text.encode()), [], Rule.matches
    monkeypatch.setattr(Rule, "matches", lambda *pair: tried.append(1) or matches(*pair))
    assert objection(rules, "/page/19999/") is Cause.FORBIDDEN
    assert objection(rules, "/page/20000/") is None
    assert len(tried) < 200


def test_rules_that_no_index_can_sort_are_refused_past_the_limit():
    text = ALL + "".join(f"Disallow: *{'*'.join(f'{number:b}')}\n" for number in range(5000))
    rules = parse_rules(text.encode())
    assert (objection(rules, "/01"), objection(rules, "/a")) == (Cause.ROBOTS_TXT_UNREAD, None)


@pytest.mark.parametrize(
    ("status", "cause"),
    [(200, Cause.FORBIDDEN), (203, Cause.FORBIDDEN), (404, None), (500, Cause.ROBOTS_TXT_UNREAD)],
)
def test_the_body_of_any_success_holds_rules_and_no_other(tmp_path, status, cause):
    size = (tmp_path / "body").write_text(f"{ALL}Disallow: /")
    url = parse("site.test/robots.txt")
    page = Page(Request(url), status, body=Body(str(tmp_path / "body"), size, ""))
    assert objection(_rules_from(page, url), "/a") is cause
