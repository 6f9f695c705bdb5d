"""Depth, order, scope, and what counts as a link."""

import pytest

from support.commands import the_one_line
from support.scripted import APACHE, after, linking, redirect, reply

TREE = {
    "/": linking("a", "b"),
    "/a": after(0.2, linking("a1", "b")),
    "/b": linking("b1"),
    "/a1": linking("deep"),
    "/b1": "leaf",
    "/deep": "leaf",
}


@pytest.mark.parametrize(("depth", "total"), [(0, 1), (1, 3), (2, 5), ("INF", 6)])
def test_depth(lab, serve, depth, total):
    site = serve(TREE)
    lab.crawl(site.host, depth)
    assert sorted(site.asked()) == sorted(list(TREE)[:total])
    assert len(lab.saved()) == total


def test_order_is_that_of_the_links_whatever_the_timing(lab, serve):
    site = serve(TREE)
    lab.crawl(site.url, "inf", "--connections", "1")
    assert site.asked() == list(TREE)


def test_a_level_waits_for_the_slowest_reply_of_the_one_before(lab, serve):
    site = serve(TREE | {"/": linking("b", "a")})
    lab.crawl(site.url)
    assert site.requests_for("/b1")[0].time >= site.requests_for("/a")[0].time + 0.2


def test_a_slow_redirect_still_gives_the_shortest_depth(lab, serve):
    pages = {"/": linking("fast", "slow"), "/fast": linking("x"), "/x": linking("y"), "/y": "y"}
    site = serve(pages | {"/slow": after(0.3, redirect("/x"))})
    lab.crawl(site.url, 2)
    assert sorted(site.asked()) == ["/", "/fast", "/slow", "/x", "/y"]


def test_lifo_goes_deep_first(lab, serve):
    site = serve(TREE)
    lab.crawl(site.url, "inf", "-o", "LIFO")
    assert site.asked() == ["/", "/b", "/b1", "/a", "/a1", "/deep"]


def test_lifo_expands_a_page_again_on_a_shorter_path_without_fetching_it(lab, serve):
    pages = {"/": linking("short", "long"), "/long": linking("on"), "/on": linking("x", "lost")}
    site = serve(pages | {"/short": linking("x", "lost"), "/x": linking("y"), "/y": "y"})
    lab.crawl(site.url, 3, "--order", "lifo")
    assert sorted(site.asked()) == ["/", "/long", "/lost", "/on", "/short", "/x", "/y"]
    assert lab.broken() == ["/lost"]


def test_only_links_under_the_start_folder_are_followed(lab, serve):
    other = serve({None: "other"})
    links = ("in.html", "../up.html", "/docs2/a", "/docs", other.url + "docs/a", "mailto:a@b")
    site = serve({"/docs/start.html": linking(*links, "out"), "/docs/out": redirect(other.url)})
    result = lab.crawl(site.url + "docs/start.html")
    assert sorted(site.asked()) == ["/docs/in.html", "/docs/out", "/docs/start.html"]
    assert other.log == []
    assert lab.broken() == ["/docs/in.html"]
    assert "5 outside" in result.stdout


def test_each_kind_of_link(lab, serve):
    site = serve({None: "page"})
    site.pages["/"] = f"""
        <a href="double"><A HREF='single'><a href=bare.html><a\nid=x\nhref\n=\n"split">
        <link rel=stylesheet href="link"><script src="script"></script>
        <a href="{site.url}absolute#part"><a href="//{site.host}/no-scheme">
        <a href="{site.host}/own-host"><a href="/long- \r\n\tname.html">
        <a href="http://[oops"><a href="/&eacute;.txt"><a href="/q?a=1&amp;b=2">
        <a href="/q?a=1&#38;b=2"><a href="/r?a=1&copy=2"><a href="/f/a%2Fb">
        <!-- <a href="comment"> --><script>i<n; j<m; k>0; '<a href="code">'</script>
        <textarea><a href="typed"></textarea><img src="image"><form action="form"></form>"""
    result = lab.crawl(site.url, 1)
    assert sorted(site.asked()) == sorted(
        [
            "/",
            "/double",
            "/single",
            "/bare.html",
            "/split",
            "/link",
            "/script",
            "/absolute",
            "/no-scheme",
            "/own-host",
            "/long-name.html",
            "/%C3%A9.txt",
            "/q?a=1&b=2",
            "/r?a=1&copy=2",
            "/f/a%2Fb",
        ]
    )
    assert "1 malformed URL: http://[oops" in result.stdout


@pytest.mark.parametrize(
    ("encoding", "query"), [("utf-8", "%C3%A9"), ("iso-8859-1", "%E9"), ("utf-16", "%C3%A9")]
)
def test_a_link_goes_out_as_a_browser_would_send_it(lab, serve, encoding, query):
    page = f'<meta charset={encoding}><a href="/café.html?é">'.encode(encoding)
    site = serve({"/": reply(page)})
    lab.crawl(site.url)
    assert site.asked() == ["/", f"/caf%C3%A9.html?{query}"]
    assert lab.saved() == {"index.html": page}


def test_links_are_resolved_against_base_or_else_their_own_page(lab, serve):
    pages = {"/": linking("a/p", "a/q", "a/r"), "/a/q": linking("?2", "x"), "/a/r": linking("?2")}
    site = serve(pages | {"/a/p": linking("x") + '<base href="/lib/"><base href="/no/">'})
    lab.crawl(site.url)
    assert lab.broken() == ["/a/q?2", "/a/r?2", "/a/x", "/lib/x"]


def test_no_page_is_fetched_twice_however_it_is_spelled(lab, serve):
    links = ("a", "./a", "x/../a", "%61", "a#top", "é", "%c3%a9", "", "#", "/robots.txt")
    site = serve({"/robots.txt": reply("# none", type="text/plain"), None: linking(*links)})
    lab.crawl(site.url)
    assert sorted(request.target for request in site.log) == ["/", "/%C3%A9", "/a", "/robots.txt"]
    assert lab.saved()["robots.txt"] == b"# none"


def test_links_all_follows_what_a_browser_would(lab, serve):
    page = """<img src=i.png alt=x srcset="/i/w_1,h_1/a 1x,/b 2x, c, d"><iframe src=frame></iframe>
        <meta http-equiv=Refresh content="0; URL='/next'"><video poster=poster><source src=film>
        <p style="background: url(&quot;inline&quot;)"><link href=css/s.css><form action=no>
        <style>@import "import"; /* url(no) */ p { content: "no"; x: url( block ) }</style>"""
    sheet = """a{x:url(bare)}b{x:url('one')}@media x{c{x:url("two")}}@namespace url(no);"""
    site = serve({"/": page, "/css/s.css": reply(sheet, type="text/css")})
    lab.crawl(site.url, "inf", "--links", "all")
    assert lab.broken() == sorted(
        [
            "/i.png",
            "/i/w_1,h_1/a",
            "/b",
            "/c",
            "/d",
            "/frame",
            "/next",
            "/poster",
            "/film",
            "/inline",
            "/import",
            "/block",
            "/css/bare",
            "/css/one",
            "/css/two",
        ]
    )


def test_include_and_exclude(lab, serve):
    links = linking("blog/a", "blog/draft é", "shop/a", "blog/moved")
    site = serve({"/": links, "/blog/moved": redirect("/shop/b"), None: "page"})
    result = lab.crawl(site.url, "inf", "--include", "^/blog/", "--exclude", "draft é$")
    assert sorted(site.asked()) == ["/", "/blog/a", "/blog/moved"]
    assert "1 matched by --exclude" in result.stdout
    assert "2 not matched by --include" in result.stdout


def test_max_pages_takes_the_first_and_resume_takes_the_rest(lab, serve):
    site = serve(
        {"/": linking("lost", *range(50)), "/lost": reply("", 404), None: "x"}, server=APACHE
    )
    assert "47 past --max-pages" in lab.crawl(site.url, "inf", "--max-pages", 4).stdout
    assert sorted(site.asked()) == ["/", "/0", "/1", "/2", "/lost"]
    lab.run("crawler", "--resume", "--max-pages", 100)
    assert (len(lab.saved()), len(site.asked())) == (51, 52)


def test_the_summary_counts_identical_pages(one_lab, serve):
    site = serve({"/": linking("a", "b", "c"), None: "same"})
    assert "2 duplicate" in one_lab.crawl(site.url).stdout


def test_a_start_that_is_no_text_is_an_error(one_lab, serve):
    site = serve({"/": reply("%PDF", type="application/pdf")})
    assert "application/pdf" in the_one_line(one_lab.crawl(site.url, status=1))


def test_a_reference_in_a_query_goes_out_in_the_pages_charset(lab, serve):
    site = serve({"/": '<meta charset=iso-8859-1><a href="/a?q=&eacute;">'})
    lab.crawl(site.url, 1)
    assert site.asked() == ["/", "/a?q=%E9"]
