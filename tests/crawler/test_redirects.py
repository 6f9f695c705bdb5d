"""Redirects, and the list of broken URLs."""

import pytest

from support.commands import the_one_line
from support.scripted import linking, redirect, reply

DOCS = {"/docs": redirect("/docs/", 301), "/docs/": linking("intro", "../up"), "/docs/intro": "i"}


def test_a_start_redirect_moves_the_scope(lab, serve):
    site = serve(DOCS)
    lab.crawl(site.url + "docs", 1)
    assert site.asked() == ["/docs", "/docs/", "/docs/intro"]


def test_a_redirect_costs_no_depth_and_is_the_base_of_links(lab, serve):
    site = serve(DOCS | {"/": linking("docs")})
    lab.crawl(site.url, 2)
    assert sorted(lab.saved()) == ["docs/index.html", "docs/intro.html", "index.html"]


def test_a_start_redirect_to_another_site_names_it(lab, serve):
    other = serve({})
    result = lab.crawl(serve({"/": redirect(other.url)}).url, status=1)
    assert other.url in the_one_line(result)
    assert other.log == []


def test_broken_links_are_listed_as_linked(lab, serve):
    site = serve(
        {
            "/": linking("z", "to-lost", "z", "both", "to-both", "ping", "self", "bad", "to-ok"),
            "/z": linking("empty", "error", "b%20c"),
            "/to-lost": redirect("hop"),
            "/hop": redirect("lost", 308),
            "/to-both": redirect("both"),
            "/ping": redirect("pong"),
            "/pong": redirect("ping"),
            "/self": redirect("self"),
            "/bad": redirect("http://["),
            "/to-ok": redirect("/caf\xc3\xa9", 303),
            "/caf%C3%A9": "ok",
            "/empty": reply("", 204),
            "/error": reply("", 500),
        }
    )
    lab.crawl(site.url)
    assert (lab.folder / "brokenurls.txt").read_text().split() == [
        f"{site.host}/{path}"
        for path in ["b%20c", "bad", "both", "empty", "error", "ping", "self", "to-both", "to-lost"]
    ]
    assert sorted(lab.saved()) == ["café.html", "index.html", "z.html"]
    assert len(site.asked()) == len(set(site.asked()))


def test_a_loop_that_two_links_enter_is_broken(lab, serve):
    site = serve({"/": linking("a", "b"), "/a": redirect("b"), "/b": redirect("a")})
    lab.crawl(site.url)
    assert lab.broken() == ["/a", "/b"]


def test_no_redirects_is_the_literal_rule(lab, serve):
    site = serve(DOCS | {"/": linking("docs")})
    lab.crawl(site.url, "inf", "--no-redirects")
    assert (site.asked(), lab.broken()) == (["/", "/docs"], ["/docs"])


def test_an_endless_chain_stops(lab, serve):
    site = serve({"/": linking("x"), None: lambda request: redirect(request.target + "x")})
    assert "more than 20 redirects" in lab.crawl(site.url).stdout
    assert (len(site.asked()), lab.broken()) == (22, ["/x"])


@pytest.mark.parametrize("gate", ["/in", "/gate"])
def test_a_redirect_that_sets_a_cookie_is_not_final(lab, serve, gate):
    def door(request):
        if request.headers.get("cookie") == "a=1; b=2":
            return "inside"
        return redirect("/gate") if gate == "/gate" else give

    give = redirect("/in", set_cookie=["a=1", "b=2; Path=/", "c=3; Path=/else", "d=4; Secure"])
    site = serve({"/": linking("in"), "/in": door, "/gate": give})
    lab.crawl(site.url)
    assert (lab.saved()["in.html"], lab.broken()) == (b"inside", [])
    assert site.asked().count("/in") == 2


def test_a_loop_that_keeps_setting_cookies_stops(lab, serve):
    site = serve({"/": linking("in")})
    site.pages["/in"] = lambda request: redirect("/in", set_cookie=f"n={len(site.log)}")
    lab.crawl(site.url)
    assert (lab.broken(), site.asked().count("/in")) == (["/in"], 21)


def test_only_a_finished_run_writes_the_list_anew(lab, serve):
    site = serve({"/": linking("lost")})
    lab.crawl(site.url)
    site.pages["/"] = reply("", 500)
    assert "status 500" in the_one_line(lab.crawl(site.url, status=1))
    assert lab.broken() == ["/lost"]
    site.pages["/"] = "mended"
    lab.crawl(site.url)
    assert lab.broken() == []
