"""A pass means that the site was seen, and "fixed" that a link was seen to be mended or removed."""

import pytest

from support.commands import write_tree
from support.scripted import linking, redirect, reply

FORM = "<form><input type=password></form>" + linking("/help")
PUBLIC = "https://site.invalid"
UNSEEN = {
    "start to login": ({"/": redirect("/login?next=/"), "/login?next=/": FORM}, "/login"),
    "start to a form": ({"/": redirect("/enter"), "/enter": FORM}, "only a login form"),
    "inner logins": ({"/": linking(*"abc"), None: redirect("/signin")}, "refused access"),
    "preview": (
        {"/": linking(f"{PUBLIC}/a", f"{PUBLIC}/b"), "/a": "a", "/b": "b"},
        f"--base-url {PUBLIC}/",
    ),
    "empty shell": ({"/": "<div id=app></div><script src=a.js></script>"}, "empty shell"),
    "huge headers": ({"/": linking("a"), "/a": reply("", x="y" * 70_000)}, "headers larger"),
}


@pytest.mark.parametrize(("pages", "cause"), UNSEEN.values(), ids=UNSEEN)
def test_a_site_that_was_not_seen_fails(one_lab, serve, pages, cause):
    options = ["--internal-only", "--fail-on", "none"]
    said = one_lab.check("-r", serve(pages).url, *options, status=1).said
    assert cause in said and "whatever --fail-on says" in said


def test_a_walk_of_depth_0_has_seen_nothing(one_lab, serve):
    assert "--depth is 0" in one_lab.check("-r", serve({"/": "x"}).url, "--depth", 0, status=1).said


def test_base_url_lets_a_preview_stand_in(one_lab, serve):
    site = serve({"/": linking(f"{PUBLIC}/docs/a", "/docs/gone"), "/a": "a"})
    report = one_lab.check("-r", site.url, "--base-url", f"{PUBLIC}/docs", status=1)
    assert report.verdicts == {"/gone": "broken", "/": "ok", "/a": "ok"}


def test_only_what_was_seen_is_fixed(one_lab, serve):
    site = serve({"/": linking(*"abc", "gone#a"), **{f"/{p}": linking(f"x{p}") for p in "abc"}})
    one_lab.run(*("tcpcrawl", "check", "-r", site.url, "--format=json", "--output=old"), status=1)
    site.pages |= {"/": linking(*"abc", "gone#b"), "/a": "mended", "/b": reply("", 403)}
    report = one_lab.check("-r", site.url, "--baseline=old", "--fail-on=new", "--exclude=xc")
    assert report.links["/gone#b"]["baseline"] == "still there"
    assert [link["url"][-2:] for link in report.fixed] == ["xa"]
    assert [link["url"][-2:] for link in report.not_checked] == ["xb", "xc"]


def test_links_to_a_disk_or_a_misspelt_scheme_are_broken(one_lab):
    bad = ["file:///C:/a.html", "C:\\a.png", "htps://a.invalid/"]
    write_tree(one_lab.home / "site", {"a.html": linking(*bad, "mailto:a@b", "ftp://a.invalid/")})
    report = one_lab.check("site", status=1)
    assert {name for name, verdict in report.verdicts.items() if verdict == "broken"} == set(bad)
    assert report.links_skipped == {"neither http nor https": 2}


def test_a_folder_needs_no_network_and_is_walked_through_symbolic_links(one_lab):
    write_tree(one_lab.home, {"site/404.html": linking("x"), "more/a.html": linking("gone")})
    for name in ("site/more", "site/again", "more/round"):
        (one_lab.home / name).symlink_to(one_lab.home / "more")
    excluded = ["--exclude", "404.html", "--exclude", "nothing"]
    report = one_lab.check("site", *excluded, env={"http_proxy": "127.0.0.1:1"}, status=1)
    assert report.pages_walked == 1 and list(report.verdicts.values()).count("broken") == 1
    assert "--exclude nothing matched no URL" in report.said and "404" not in report.said


@pytest.mark.parametrize("login", [[], ["--header", "Authorization: Basic eDp5"]])
def test_a_login_box_beside_the_content_hides_nothing(one_lab, serve, login):
    box = "<aside><h2>Log in</h2><input type=password></aside>"
    site = serve({"/": box + linking("a"), "/a": box + linking("gone")})
    assert one_lab.check("-r", site.url, *login, status=1).verdicts["/gone"] == "broken"


def test_inner_pages_that_are_only_forms_are_locked(one_lab, serve):
    site = serve({"/": linking("a", "b"), "/a": FORM, "/b": FORM})
    assert (
        "refused access" in one_lab.check("-r", site.url, "--header", "Cookie: a=1", status=1).said
    )


def test_a_previews_sitemap_is_asked_of_the_preview(one_lab, serve):
    rules = reply(f"Sitemap: {PUBLIC}/map.txt", type="text/plain")
    site = serve({"/": "x", "/robots.txt": rules, "/map.txt": reply(f"{PUBLIC}/gone")})
    report = one_lab.check(site.url, "--sitemap", "--base-url", PUBLIC, status=1)
    assert (report.verdicts["/gone"], report.problems) == ("broken", [])
