"""A second crawl of the same site."""

import random
import sqlite3
import threading
from contextlib import closing

import pytest

from support.commands import Lab, the_one_line
from support.scripted import linking, redirect, reply, then_close


def tagged(body):
    tag = f'"{hash(body)}"'
    return lambda r: (
        reply("", 304) if r.headers.get("if-none-match") == tag else reply(body, etag=tag)
    )


@pytest.fixture
def site(lab, serve):
    pages = {f"/{name}": tagged(name) for name in ("same", "changes", "goes", "d/hidden", "errs")}
    site = serve(pages | {"/": tagged(linking(*pages))})
    lab.crawl(site.url)
    site.log.clear()
    return site


def test_an_unchanged_site_is_only_asked(lab, site):
    times = {path: path.stat().st_mtime_ns for path in lab.folder.rglob("*.html")}
    assert "0 new, 0 changed, 6 unchanged, 0 gone" in lab.crawl(site.url).stdout
    assert all("if-none-match" in request.headers for request in site.log[1:])
    assert times == {path: path.stat().st_mtime_ns for path in times}


def test_new_changed_and_gone_and_only_prune_deletes(lab, site):
    site.pages |= {"/": linking("same", "changes", "goes", "errs", "new"), "/new": "new"}
    site.pages |= {"/changes": "other", "/goes": reply("", 410), "/errs": reply("", 500)}
    del site.pages["/d/hidden"]
    assert "1 new, 2 changed, 1 unchanged, 2 gone (kept" in lab.crawl(site.url).stdout
    assert (len(lab.saved()), lab.broken()) == (7, ["/errs", "/goes"])
    lexicon = lab.analyze("lexicon")
    assert "goes" not in lexicon.stdout and "left out: 2 gone" in lexicon.stderr

    lab.crawl(site.url, "inf", "--prune", "--max-pages", 3)
    assert len(lab.saved()) == 7
    assert "2 gone (removed)" in lab.crawl(site.url, "inf", "--prune").stdout
    assert sorted(lab.saved()) == [
        "changes.html",
        "errs.html",
        "index.html",
        "new.html",
        "same.html",
    ]
    assert not (lab.folder / "data" / site.host / "d").exists()


def test_a_page_that_comes_back_is_read_again(lab, site):
    site.pages["/goes"] = reply("", 404)
    lab.crawl(site.url)
    site.pages["/goes"] = tagged("goes")
    lab.crawl(site.url)
    assert "1 goes" in lab.analyze("lexicon").stdout


def test_a_shallower_crawl_asks_for_nothing_deeper(lab, site):
    lab.crawl(site.url, 0, "--prune")
    assert (len(site.log), len(lab.saved())) == (2, 6)


def test_a_deleted_or_edited_file_is_fetched_again(lab, site):
    before, folder = lab.saved(), lab.folder / "data" / site.host
    (folder / "same.html").write_text("SAME")
    (folder / "d/hidden.html").unlink()
    (folder / "d").rmdir()
    lab.crawl(site.url)
    assert lab.saved() == before


def test_a_failed_fetch_keeps_the_good_copy(lab, site):
    site.pages["/same"] = then_close(reply("ha", content_length=4))
    lab.crawl(site.url, "inf", "--prune")
    assert (lab.saved()["same.html"], lab.broken()) == (b"same", ["/same"])


@pytest.mark.parametrize(("date", "is_conditional"), [("later", True), ("then", False)])
def test_a_date_is_trusted_unless_it_is_the_second_of_the_fetch(lab, serve, date, is_conditional):
    site = serve({"/": reply("page", last_modified="then", date=date)})
    lab.crawl(site.url)
    assert "1 unchanged" in lab.crawl(site.url).stdout
    assert (site.log[-1].headers.get("if-modified-since") == "then") == is_conditional


def test_a_newer_or_damaged_catalog_is_refused_and_left_alone(lab, site):
    catalog = lab.folder / "crawl.db"
    with closing(sqlite3.connect(catalog)) as database:
        database.execute("PRAGMA user_version = 99")
    for content, cause in ((catalog.read_bytes(), "format 99"), (b"junk" * 99, "not a database")):
        catalog.write_bytes(content)
        for command in (("crawler", site.url, 1), ("analyzer", "lexicon"), ("tcpcrawl", "status")):
            assert cause in the_one_line(lab.run(*command, status=1))
        assert catalog.read_bytes() == content


def test_a_page_that_has_moved_for_good_is_counted_once(one_lab, serve):
    site = serve({"/": "<a href=old></a>", "/old": "word"})
    one_lab.crawl(site.url)
    site.pages |= {"/old": reply("", 301, location="/new"), "/new": "word"}
    one_lab.crawl(site.url)
    assert one_lab.analyze("lexicon").stdout == "1 word\n"


def chain_of(length):
    """Each page links only to the next."""
    return {
        f"/{n or ''}": tagged(linking(n + 1) if n < length else "end") for n in range(length + 1)
    }


def test_an_update_does_not_wait_for_one_level_after_another(lab, serve):
    site = serve(chain_of(12))
    lab.crawl(site.url)
    last_was_asked, first, last = threading.Event(), site.pages["/1"], site.pages["/12"]
    site.pages["/12"] = lambda request: last_was_asked.set() or last(request)
    site.pages["/1"] = lambda request: first(request) if last_was_asked.wait(15) else reply("", 500)
    site.log.clear()
    assert "0 new, 0 changed, 13 unchanged" in lab.crawl(site.url).stdout
    assert sorted(site.asked()) == sorted(site.pages)


def test_a_reply_that_was_asked_ahead_counts_only_if_its_page_is_still_linked(lab, serve):
    site = serve(chain_of(12))
    lab.crawl(site.url)
    before = lab.saved()
    site.pages |= {"/": linking(1, 3), "/4": tagged("new"), "/9": tagged("changed, and unlinked")}
    assert "0 new, 2 changed, 3 unchanged" in lab.crawl(site.url).stdout
    assert (lab.saved()["4.html"], lab.saved()["9.html"]) == (b"new", before["9.html"])


def test_a_page_that_needs_a_cookie_from_an_earlier_one_is_asked_again(lab, serve):
    inner = tagged("inner")
    site = serve(
        {
            "/": tagged(linking("door")),
            "/door": reply(linking("inner"), set_cookie="in=1"),
            "/inner": lambda r: inner(r) if "cookie" in r.headers else reply("", 403),
        }
    )
    lab.crawl(site.url)
    assert "3 unchanged" in lab.crawl(site.url).stdout
    assert lab.broken() == []


@pytest.mark.parametrize(
    "options", [("--connections", 1), ("--delay", 0.001), ("--max-pages", 99), ("--header", "X: y")]
)
def test_these_options_keep_an_update_to_the_links_that_it_finds(one_lab, serve, options):
    site = serve(chain_of(12))
    one_lab.crawl(site.url, "inf", *options)
    site.pages["/"] = linking(12)
    site.log.clear()
    one_lab.crawl(site.url, "inf", *options)
    assert site.asked() == ["/", "/12"]


def test_a_site_whose_start_page_fails_is_asked_little(one_lab, serve):
    site = serve(chain_of(40))
    one_lab.crawl(site.url)
    site.pages["/"] = reply("", 500)
    site.log.clear()
    one_lab.crawl(site.url, status=1)
    assert len(site.asked()) <= 6


def test_a_start_page_that_now_redirects_to_a_deep_page(one_lab, serve):
    site = serve(chain_of(12))
    one_lab.crawl(site.url)
    site.pages["/"] = redirect("/10")
    site.log.clear()
    assert "0 new, 0 changed, 3 unchanged" in one_lab.crawl(site.url).stdout
    assert [site.asked().count(f"/{n}") for n in (10, 11, 12)] == [1, 1, 1]


def test_an_update_of_a_site_with_a_sitemap(one_lab, serve):
    site = serve(chain_of(12))
    site.pages["/sitemap.xml"] = "\n".join(f"{site.url}{n}" for n in range(1, 13))
    one_lab.crawl(site.url, 0, "--sitemap")
    assert "0 new, 0 changed, 13 unchanged" in one_lab.crawl(site.url, 0, "--sitemap").stdout


@pytest.mark.parametrize("seed", range(5))
def test_an_update_equals_a_fresh_crawl_of_the_changed_site(tmp_path, serve, seed):
    draw = random.Random(seed)
    names = [draw.choice(["/{}", "/{}/", "/{}/index.html"]).format(n // 2) for n in range(80)]

    def any_page():
        links = linking(*draw.sample(names, 4))
        others = [reply("", 404), redirect(draw.choice(names)), reply(links, type="text/plain")]
        return draw.choice([tagged(links)] * 8 + [links, *others])

    site = serve({name: any_page() for name in names} | {"/": tagged(linking(*names[:9]))})
    updated, fresh = Lab(tmp_path / "updated"), Lab(tmp_path / "fresh")
    for each in (updated, fresh):
        each.home.mkdir()
    updated.crawl(site.url)
    site.pages |= {name: any_page() for name in draw.sample(names, 25)}
    results = []
    for each in (updated, fresh):
        each.crawl(site.url)
        results.append((each.broken(), each.analyze("top-links").stdout))
    assert results[0] == results[1]
