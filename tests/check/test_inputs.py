"""What `check` can be given: several URLs, single files, a sitemap, a preview, a cookie file."""

import gzip

import pytest

from support.commands import write_tree
from support.scripted import linking, redirect, reply

PUBLIC = "https://site.invalid"
SITE = {
    "public/index.html": linking("gone-from-home"),
    "public/blog/a.html": linking("/index.html", "../style.css", "b.html#top2", "gone-from-a"),
    "public/blog/b.html": linking("gone-from-b"),
    "public/shop/c.html": linking("gone-from-c"),
    "public/style.css": "",
}


def sitemap(*urls, kind="urlset"):
    return f"<{kind}>{''.join(f'<x><loc>{url}</loc></x>' for url in urls)}</{kind}>"


def bad(report):
    return sorted(name for name, verdict in report.verdicts.items() if verdict != "ok")


def test_single_files_are_checked_within_their_site(one_lab):
    write_tree(one_lab.home, SITE)
    report = one_lab.check("public/blog/a.html", status=1)
    assert bad(report) == ["/blog/b.html#top2", "/blog/gone-from-a"]
    assert report.pages_walked == 1 and "Taking public as the site's top" in report.said
    report = one_lab.check("public/blog/b.html", "public/shop", "--root", ".", status=1)
    assert bad(report) == ["/public/blog/gone-from-b", "/public/shop/gone-from-c"]


def test_several_urls_make_one_report(lab, serve):
    one = serve({"/a/": linking("1", "/c/"), "/a/1": linking("x"), "/c/": linking("unseen")})
    one.pages |= {"/b": redirect("/b/"), "/b/": linking("2"), "/b/2": linking("y")}
    two = serve({"/d/": linking("z", f"{one.url}a/x")})
    starts = [f"{one.url}a/", f"{one.url}b", f"{two.url}d/"]
    report = lab.check("-r", *starts, "--header", "X-Key: secret", status=1)
    assert bad(report) == ["/a/x", "/b/y", "/d/z"] and len(one.requests_for("/a/x")) == 1
    assert not any("x-key" in request.headers for request in two.log)
    alone = lab.check(f"{one.url}c/", f"{two.url}d/#no", f"{two.url}gone", status=1)
    assert alone.verdicts == {"/c/": "ok", "/d/#no": "missing-fragment", "/gone": "broken"}


@pytest.mark.parametrize("name", ["URL", "map.xml", "map.xml.gz", "index.xml"])
def test_a_named_sitemap(one_lab, serve, name):
    site = serve({"/": linking("a"), "/a": "a", "/alone": linking("gone")})
    listing = sitemap(*(f"{PUBLIC}/{page}" for page in ("", "a", "alone")))
    site.pages["/my.xml"] = reply(listing, type="text/xml")
    files = {"map.xml": listing, "map.xml.gz": gzip.compress(listing.encode())}
    write_tree(
        one_lab.home, files | {"index.xml": sitemap(f"{PUBLIC}/my.xml", kind="sitemapindex")}
    )
    named = name.replace("URL", f"{site.url}my.xml")
    report = one_lab.check("--sitemap-from", named, site.url, "--base-url", PUBLIC, status=1)
    assert (bad(report), report.orphans) == (["/gone"], [f"{site.url}alone"])
    assert "/sitemap.xml" not in site.asked()


def test_a_sitemap_that_is_of_no_use_fails_the_check(one_lab, serve):
    site = serve({"/": "x"})
    write_tree(one_lab.home, {"map.xml": sitemap(f"{PUBLIC}/a")})
    assert "see --base-url" in one_lab.check(site.url, "--sitemap-from=map.xml", status=1).said
    assert "not read" in one_lab.check(site.url, f"--sitemap-from={site.url}no", status=1).said


def test_sitemap_takes_no_value(one_lab, serve):
    site = serve({"/": "x", "/a": "a"})
    site.pages["/sitemap.xml"] = reply(sitemap(f"{site.url}a"), type="text/xml")
    assert one_lab.check("--sitemap", site.url).orphans == [f"{site.url}a"]


@pytest.mark.parametrize("folder", ["", "docs/"])
def test_a_preview_stands_in_for_redirects_and_fragments_too(one_lab, serve, folder):
    home = linking(f"{PUBLIC}/docs/old", f"{PUBLIC}/docs/a#no", f"{PUBLIC}/blog/")
    pages = {"": home, "old": redirect(f"{PUBLIC}/docs/a"), "a": linking("/docs/gone")}
    site = serve({f"/{folder}{name}": page for name, page in pages.items()})
    options = ["--base-url", f"{PUBLIC}/docs/", "--internal-only"]
    report = one_lab.check("-r", site.url + folder, *options, status=1)
    assert bad(report) == [f"/{folder}a#no", f"/{folder}gone"]
    assert report.links_skipped == {"outside the site": 1}


def test_a_cookie_file_logs_in_at_the_site_alone(lab, serve):
    def private(request):
        is_in = request.headers.get("cookie") == "session=s3cret"
        return linking("gone", other.url) if is_in else redirect("/login")

    other, site = serve({"/": "x"}), serve({"/": private})
    lines = [
        "# Netscape HTTP Cookie File",
        "#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\ts3cret",
        "127.0.0.1\tFALSE\t/\tFALSE\t1\texpired\tx",
        ".bank.invalid\tTRUE\t/\tFALSE\t0\tbank\tx",
    ]
    write_tree(lab.home, {"jar": "\r\n".join(lines)})
    report = lab.check("-r", site.url, "--cookies", "jar", status=1)
    assert bad(report) == ["/gone"] and "s3cret" not in str(report)
    assert other.log and not any("cookie" in request.headers for request in other.log)


def test_fragments_of_outside_pages_on_request(lab, serve):
    other = serve(
        {"/a": "<p id=here><p id=user-content-use>" + linking("unseen")}, address="127.0.0.2"
    )
    site = serve({"/": linking(*(f"{other.url}a#{name}" for name in ("here", "use", "no")))})
    assert bad(lab.check("-r", site.url)) == []
    report = lab.check("-r", site.url, "--outside-fragments", status=1)
    assert (bad(report), report.pages_skipped) == (["/a#no"], {})
    assert "/unseen" not in other.asked()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["public", "http://127.0.0.1:1/"], "either URLs, or files"),
        (["public/index.html", "public/typo.html"], "no folder or file public/typo.html"),
        (["typo.html"], "no folder or file typo.html"),
        (["public/style.css"], "not an .html"),
        (["public/index.html", "--root", "public/blog"], "is not in --root"),
        (["public", "--sitemap-from", "none.xml"], "none.xml: No such file"),
        (["public", "--sitemap-from", "public/index.html"], "not a sitemap"),
        (["public", "--cookies", "public/index.html"], "line 1 is not a cookie"),
        (["127.0.0.1:1", "127.0.0.1:1/a", "--sitemap"], "goes with one URL"),
    ],
)
def test_wrong_inputs(one_lab, arguments, cause):
    write_tree(one_lab.home, SITE)
    assert cause in one_lab.run("tcpcrawl", "check", *arguments, status=2).stderr
