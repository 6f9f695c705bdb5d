"""How far `tcpcrawl check` goes, and that it never passes for having seen too little."""

import os

import pytest

from support.commands import write_tree
from support.realservers import free_port
from support.scripted import linking, redirect, reply

CHAIN = {"/": linking("a"), "/a": linking("b"), "/b": linking("gone")}


def test_depth_limits_pages_but_not_their_styles(one_lab, serve):
    sheet = reply("a{b:url(i.png)}", type="text/css")
    site = serve(CHAIN | {"/": linking("a") + "<link rel=stylesheet href=s.css>", "/s.css": sheet})
    report = one_lab.check("-r", site.url, "--depth", 1, status=1)
    assert report.verdicts == {"/i.png": "broken", "/": "ok", "/a": "ok", "/s.css": "ok"}
    assert (report.pages_walked, report.pages_skipped) == (1, {"at the limit of --depth": 1})


def test_both_orders_give_one_report_for_one_request_each(one_lab, serve):
    pages = {"/": linking("short", "a"), "/a": linking("b"), "/b": linking("c")}
    pages |= {"/short": linking("c"), "/c": linking("gone")}
    site = serve(pages)
    breadth_first = one_lab.check("-r", site.url, "--depth", 3, status=1)
    site.log.clear()
    assert one_lab.check("-r", site.url, "--depth", 3, "-o", "lifo", status=1) == breadth_first
    assert len(site.asked()) == len(set(site.asked()))


def test_above_the_start_folder_pages_are_checked_and_not_walked(one_lab, serve):
    site = serve({"/docs/": linking("/up#no", "/gone"), "/up": linking("/never")})
    report = one_lab.check("-r", f"{site.url}docs/", "--internal-only", status=1)
    assert report.verdicts == {"/gone": "broken", "/up#no": "missing-fragment", "/docs/": "ok"}


def endless(request):
    return linking("t/") if request.target.startswith("/t/") else reply("", 404)


TOO_LITTLE = {
    "forbidden": ({"/": reply("", 403)}, [], "start page is unverified"),
    "robots": ({"/robots.txt": reply("User-agent: *\nDisallow: /")}, [], "--ignore-robots"),
    "not HTML": ({"/": reply("x", type="text/plain")}, [], "no page was walked"),
    "missing": ({}, [], "no page was walked"),
    "max pages": (CHAIN, ["--max-pages", 2], "cut short: 1 URL past --max-pages"),
    "trap": ({"/": linking("t/"), None: endless}, [], "trap"),
    "no sitemap": ({"/": "x"}, ["--sitemap"], "sitemap not read"),
    "large": (CHAIN | {"/a": "x" * 2000}, ["--max-size", "1k"], "body larger"),
}


@pytest.mark.parametrize(("pages", "options", "cause"), TOO_LITTLE.values(), ids=TOO_LITTLE)
def test_having_seen_too_little_fails(one_lab, serve, pages, options, cause):
    arguments = ["-r", serve(pages).url, "--fail-on", "none", *options]
    result = one_lab.run("tcpcrawl", "check", *arguments, status=1)
    assert cause in result.stderr
    assert "Walked " in result.stdout and "; skipped " in result.stdout


def test_a_start_page_that_leads_elsewhere_is_not_walked_there(one_lab, serve):
    other = serve(CHAIN)
    site = serve({"/": redirect(other.url, 301)})
    assert one_lab.check(site.url).verdicts == {"/": "moved"}
    assert "another site" in one_lab.check("-r", site.url, status=1).said
    assert set(other.asked()) == {"/"}


def test_a_site_that_goes_down_cuts_the_walk_short(one_lab, serve):
    def go_down(request):
        request.site.stop()
        request.hang_up()

    site = serve(CHAIN | {"/a": go_down})
    assert "cut short" in one_lab.check("-r", site.url, "--timeout", 1, status=1).said


def test_an_outside_host_that_goes_down_does_not(one_lab, serve):
    def go_down(request):
        request.site.stop()
        request.hang_up()

    site = serve({"/": linking(serve({"/x": go_down}).url + "x")})
    assert one_lab.check("-r", site.url, "--timeout", 1).verdicts["/x"] == "unverified"


def test_orphans(one_lab, serve):
    site = serve(
        {"/": linking("old"), "/old": redirect("a"), "/a": "x", "/alone": linking("#", "gone")}
    )
    listed = "".join(f"{site.url}{name}\n" for name in ("", "a", "alone", "dead"))
    site.pages["/sitemap.xml"] = reply(listed, type="text/plain")
    report = one_lab.check("-r", site.url, "--sitemap", status=1)
    assert report.orphans == [f"{site.url}alone"]
    assert report.verdicts["/gone"] == report.verdicts["/dead"] == "broken"


FOLDER = {
    "index.html": linking("/guide", "guide#intro", "sub", "sub/", "caf%C3%A9%3F.html", "empty/"),
    "guide.html": "<h1 id=intro>\n" + linking("Index.html"),
    "sub/index.html": linking("../../../../etc/passwd", "..%2Fguide.html"),
    "café?.html": "x",
    "empty/note.txt": "x",
    "alone.htm": linking("#nowhere"),
    "robots.txt": "User-agent: *\nDisallow: /",
    ".git/x.html": linking("never"),
}


def test_a_folder(lab):
    write_tree(lab.home / "site", FOLDER)
    report = lab.check("site", "--sitemap", status=1)
    bad = {
        name: [f"{each['file']}:{each['line']}" for each in link["referrers"]]
        for name, link in report.links.items()
        if link["verdict"] in ("broken", "missing-fragment")
    }
    assert bad == {
        "/Index.html": ["site/guide.html:2"],
        "/empty/": ["site/index.html:1"],
        "/etc/passwd": ["site/sub/index.html:1"],
        "/sub/..%2Fguide.html": ["site/sub/index.html:1"],
        "/alone.htm#nowhere": ["site/alone.htm:1"],
    }
    assert report.links["/sub"]["moved_to"] == "http://127.0.0.1/sub/"
    assert (report.pages_walked, report.orphans) == (5, ["http://127.0.0.1/alone.htm"])
    assert lab.check("site", "--sitemap", status=1) == report


@pytest.mark.parametrize("base", ["https://site.invalid/docs", "site.invalid/docs/", "/docs/"])
def test_base_url_maps_the_public_prefix_to_the_folder(one_lab, base):
    origin = "" if base.startswith("/") else "https://site.invalid"
    links = linking(f"{origin}/docs/guide#intro", "/docs/gone", "/top.css")
    write_tree(one_lab.home / "site", {"a.html": links, "guide.html": "<p id=intro>"})
    report = one_lab.check("site", "--base-url", base, "--internal-only", status=1)
    assert report.verdicts == {
        "/docs/gone": "broken",
        "/top.css": "unverified",
        "/docs/a.html": "ok",
        "/docs/guide#intro": "ok",
        "/docs/guide.html": "ok",
    }


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["."], 1, "no .html or .htm page"),
        (["./nowhere"], 2, "there is no folder"),
        (["localhost:1", "--fail-on", "dead"], 2, "is not a list of broken"),
        (["localhost:1", "--fail-on", "new"], 2, "needs --baseline"),
        (["localhost:1", "--baseline", "none.json"], 2, "cannot read the baseline"),
        (["localhost:1", "--baseline", os.devnull], 2, "cannot use the baseline"),
        (["localhost:1", "--output", "no/such/file"], 1, "cannot write no/such/file"),
        (["localhost:1", "--depth", "x"], 2, "whole number"),
    ],
)
def test_wrong_calls(one_lab, arguments, status, cause):
    assert cause in one_lab.run("tcpcrawl", "check", *arguments, status=status).stderr


@pytest.mark.parametrize("saved_as", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_baseline_holds_whatever_the_lines_and_the_port(one_lab, serve, saved_as):
    before = serve({"/": linking("stays", "mended", "dropped")})
    one_lab.run(
        "tcpcrawl", "check", "-r", before.url, "--format", "json", "--output", "old", status=1
    )
    text = (one_lab.home / "old").read_text()
    (one_lab.home / "old").write_text(text, encoding=saved_as, newline="\r\n")
    gate = ["--baseline", "old", "--fail-on", "new"]

    after = serve({"/": "\n\n" + linking("stays", "mended"), "/mended": "x"})
    report = one_lab.check("-r", after.url, *gate)
    assert report.links["/stays"]["baseline"] == "still there"
    assert [link["url"].rpartition("/")[2] for link in report.fixed] == ["dropped", "mended"]

    after.pages["/mended"] = linking("fresh")
    report = one_lab.check("-r", after.url, *gate, status=1)
    assert report.links["/fresh"]["baseline"] == "new"
    assert report.said.endswith("tcpcrawl check: 1 new broken link\n")

    assert one_lab.check("-r", f"127.0.0.1:{free_port()}", *gate, status=1).fixed == []


def test_a_site_too_large_for_memory_gives_the_same_report(one_lab, serve):
    """Then its pages and their bodies wait in one file."""
    pages = {
        "/": linking("a#here", "a#lost", "big", "s.css"),
        "/a": "<p id=here>é\n<script type=module>import './gone.js'</script>" + linking("gone"),
        "/big": "x" * 200_000 + "\n" + linking("gone"),
        "/s.css": reply("\na{b:url(gone.png)}", type="text/css"),
    }
    arguments = ("check", "-r", serve(pages).url, "--format", "json")
    in_memory = one_lab.run("tcpcrawl", *arguments, status=1).stdout
    assert in_memory.count('"line": 2') == 4
    with_no_room = (
        "import tcpcrawl.page.cache as cache, tcpcrawl.cli.main as main;"
        "cache._MEMORY *= 0; main.tcpcrawl()"
    )
    assert one_lab.run("run-python", "-c", with_no_room, *arguments, status=1).stdout == in_memory
