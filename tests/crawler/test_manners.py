"""robots.txt, page marks, pace, and saying who we are."""

import gzip
import time
from email.utils import formatdate
from itertools import pairwise

import pytest

from support.commands import the_one_line, wait_until
from support.scripted import APACHE, after, in_turn, linking, redirect, reply, silence
from tcpcrawl import __version__, urls
from tcpcrawl.crawl.pace import is_within
from tcpcrawl.crawl.robots_txt import parse_rules

ROBOTS = "User-agent: *\nDisallow: /\n\nUser-agent: TCPcrawl\nDisallow: /no\nAllow: /no/but$\n"
SMALL = {"/": linking("a", "b", "c"), None: "page"}


def gaps(requests):
    return [second.time - first.time for first, second in pairwise(requests)]


@pytest.mark.parametrize(
    "content", [ROBOTS.encode(), ROBOTS.replace("\n", "\r\n").encode("utf-8-sig")]
)
def test_robots_txt(lab, serve, content):
    pages = {"/robots.txt": redirect("/rules"), "/rules": reply(content, type="text/plain")}
    site = serve(
        pages | {"/": linking("no", "no/but", "to-no"), "/to-no": redirect("no/x"), None: "x"}
    )
    assert "2 forbidden by robots.txt" in lab.crawl(site.url).stdout
    assert (sorted(site.asked()), lab.broken()) == (["/", "/no/but", "/rules", "/to-no"], [])
    assert "--ignore-robots" in the_one_line(lab.crawl(site.url + "no", status=1))
    site.log.clear()
    lab.crawl(site.url, 1, "--ignore-robots")
    assert ("/no" in site.asked(), site.requests_for("/robots.txt")) == (True, [])


@pytest.mark.parametrize(
    ("agent", "is_ours"), [("tcp", False), ("tcpcrawler", False), ("TCPCRAWL/2.0 # us", True)]
)
def test_a_group_is_ours_only_by_our_whole_name(agent, is_ours):
    rules = parse_rules(f"User-agent: {agent}\nDisallow: /\n".encode())
    assert bool(rules.objection(urls.parse("host/page"))) == is_ours


@pytest.mark.parametrize(
    ("answer", "cause"),
    [(reply("", 500), "status 500"), (reply("", 503), "status 503"), (silence, "no whole reply")],
)
def test_a_robots_txt_that_cannot_be_read_forbids_all(lab, serve, answer, cause):
    site = serve(SMALL | {"/robots.txt": answer})
    result = lab.crawl(site.url, 1, "--timeout", 1, status=1)
    assert f"robots.txt could not be read ({cause}" in the_one_line(result)
    assert site.asked() == []


@pytest.mark.parametrize("answer", [reply("", 404), reply("", 403), redirect("/robots.txt")])
def test_a_robots_txt_that_is_not_there_allows_all(lab, serve, answer):
    lab.crawl(serve(SMALL | {"/robots.txt": answer}).url)
    assert len(lab.saved()) == 4


@pytest.mark.parametrize(
    ("robots", "options"),
    [("User-agent: *\nCrawl-delay: 0.3", []), ("", ["--delay", "0.3"]), ("", ["--delay", ".3-.4"])],
)
def test_delays(lab, serve, robots, options):
    site = serve(SMALL | {"/robots.txt": reply(robots, type="text/plain")}, server=APACHE)
    lab.crawl(site.url, 1, *options)
    assert len(site.log) == 5
    assert min(gaps(site.log)) >= 0.3


def test_connections(lab, serve):
    site = serve({"/": linking(*range(20)), None: after(0.05, "page")})
    lab.crawl(site.url, 1, "--connections", 2)
    assert len({request.connection for request in site.log}) == 2


def test_nofollow_and_noindex(lab, serve):
    pages = {
        "/meta": '<META content="NoFollow" name=Robots>alpha' + linking("x1"),
        "/header": reply("beta" + linking("x2"), x_robots_tag=["noarchive", "tcpcrawl: none"]),
        "/noindex": '<meta name="robots" content="noindex, follow">gamma' + linking("x3"),
        "/others": reply(
            "delta" + linking("x4"),
            x_robots_tag=["bot: noindex, nofollow", "max-image-preview: none"],
        ),
    }
    site = serve(pages | {"/": linking(*pages)})
    summary = lab.crawl(site.url).stdout
    assert "2 marked noindex" in summary and "2 marked nofollow" in summary
    assert (len(lab.saved()), lab.broken()) == (5, ["/x3", "/x4"])
    lexicon = lab.analyze("lexicon")
    assert lexicon.stdout == "6 link\n1 alpha\n1 delta\n"
    assert "left out: 2 marked noindex" in lexicon.stderr

    lab.crawl(site.url, "inf", "--ignore-robots")
    assert lab.broken() == ["/x1", "/x2", "/x3", "/x4"]
    assert "gamma" in lab.analyze("lexicon").stdout


def test_we_say_who_we_are(lab, serve):
    site = serve(SMALL)
    lab.crawl(site.url, 1, "--contact", "me@example.test")
    headers = site.requests_for("/a")[0].headers
    assert (headers["user-agent"], headers["from"]) == (
        f"tcpcrawl/{__version__}",
        "me@example.test",
    )
    assert (headers["referer"], headers["accept"][:9]) == (site.url, "text/html")


BUSY = {
    "seconds": (reply("", 429, retry_after=2), 2),
    "a date by the server's clock": (
        reply(
            "", 503, retry_after=formatdate(1002, usegmt=True), date=formatdate(1000, usegmt=True)
        ),
        2,
    ),
    "no header": (reply("", 429), 1),
    "a senseless header": (reply("", 429, retry_after="soon"), 1),
}


@pytest.mark.parametrize(("busy", "seconds"), BUSY.values(), ids=BUSY)
def test_a_busy_server_is_waited_for(lab, serve, busy, seconds):
    site = serve(SMALL | {"/a": in_turn(busy, "page")})
    lab.crawl(site.url)
    assert (len(lab.saved()), lab.broken()) == (4, [])
    assert gaps(site.requests_for("/a"))[0] >= seconds


def test_retry_after_holds_for_the_whole_host(lab, serve):
    site = serve(SMALL | {"/a": in_turn(BUSY["seconds"][0], "page")})
    lab.crawl(site.url, 1, "--connections", 1)
    assert site.requests_for("/b")[0].time - site.requests_for("/a")[0].time >= 2


def test_an_excessive_wait_ends_as_rate_limited_and_not_broken(lab, serve):
    site = serve(SMALL | {"/a": reply("", 429, retry_after=86400)})
    assert "1 rate-limited, asked to wait 86400 s" in lab.crawl(site.url).stdout
    assert (len(lab.saved()), lab.broken(), site.asked().count("/a")) == (3, [], 1)


def test_a_host_that_sends_everyone_away_is_left_alone(lab, serve):
    site = serve({"/": linking(*range(200)), None: reply("", 429, retry_after=86400)})
    assert "--resume" in the_one_line(lab.crawl(site.url, status=1))
    assert len(site.asked()) < 20


def test_we_find_the_pace_that_a_server_allows(lab, serve):
    allowed = [0.0]

    def limited(request):
        if request.time < allowed[0]:
            return reply("", 429)
        allowed[0] = request.time + 0.1
        return "page"

    site = serve({"/": linking(*range(25)), None: limited}, server=APACHE)
    lab.crawl(site.url)
    assert len(lab.saved()) == 26
    assert len(site.asked()) < 65


def test_window(one_lab, serve):
    def window(hours_from_now):
        hour = time.localtime().tm_hour + hours_from_now
        return f"{hour % 24:02}:00-{(hour + 3) % 24:02}:00"

    site = serve(SMALL)
    process = one_lab.start("crawler", site.url, 1, "--window", window(3))
    assert process.stderr.readline() == f"Waiting for --window to open at {window(3)[:5]}.\n"
    wait_until(lambda: "running" in one_lab.run("tcpcrawl", "status").stdout)
    process.terminate()
    process.communicate()
    assert site.log == []
    one_lab.run("crawler", "--resume", "--window", window(-1))
    assert len(one_lab.saved()) == 4


@pytest.mark.parametrize(("hour", "is_open"), [(22, False), (23, True), (0, True), (5, False)])
def test_a_window_may_run_past_midnight(hour, is_open):
    assert is_within((23 * 60, 5 * 60), time.gmtime(hour * 3600)) == is_open


def sitemap(kind, *urls):
    entries = "".join(f"<e><loc> {url} </loc></e>" for url in urls)
    return (
        f'<{kind} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{kind}>'.encode()
    )


def test_sitemaps(lab, serve):
    site, other = serve({"/": "start", "/a": linking("b"), None: "page"}), serve({})
    names = [site.url + name for name in ("index.xml", "pages.gz", "plain", "bad")]
    site.pages |= {
        "/robots.txt": reply(
            f"User-agent: *\nDisallow: /no\nSitemap: {names[0]}", type="text/plain"
        ),
        "/index.xml": reply(sitemap("sitemapindex", *names, other.url), type="application/xml"),
        "/pages.gz": reply(
            gzip.compress(sitemap("urlset", site.url + "a", site.url + "no", other.url)),
            type="x/gz",
        ),
        "/plain": reply(f"{site.url}c\r\n", type="text/plain"),
        "/bad": "<urlset><",
    }
    result = lab.crawl(site.url, 1, "--sitemap")
    assert sorted(lab.saved()) == ["a.html", "b.html", "c.html", "index.html"]
    assert (result.stdout.count("sitemap not read"), other.log) == (2, [])


def test_the_usual_sitemap_is_tried_if_robots_txt_names_none(one_lab, serve):
    site = serve({None: "page"})
    site.pages["/sitemap.xml"] = reply(sitemap("urlset", site.url + "a"), type="text/xml")
    one_lab.crawl(site.url, 0, "--sitemap")
    assert sorted(one_lab.saved()) == ["a.html", "index.html"]
