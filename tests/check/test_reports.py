"""The formats of `tcpcrawl check`, each read by what would read it."""

import csv
import io
import json
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from support.commands import write_tree
from support.scripted import linking, redirect

HOSTILE = "</script><img src=x onerror=window.ran=1>\x1b[2J\uffff"
SITE = {
    "index.html": linking("gone", "sub", "#no") + "\n" + linking("gone#a", f"#{HOSTILE}"),
    "=a,b.html": linking("gone"),
    "sub/index.html": "x",
}


@pytest.fixture
def report(one_lab):
    write_tree(one_lab.home, SITE)

    def in_format(name, *options):
        result = one_lab.run("tcpcrawl", "check", ".", "--format", name, *options, status=1)
        assert "\x1b" not in result.stdout
        assert "Walked 3 pages; skipped 0." in (result.stdout if name == "text" else result.stderr)
        return result.stdout

    return in_format


def test_text_has_one_entry_for_a_dead_page(report):
    places = "".join(
        f'    {at}:10 "link"\n' for at in ("=a,b.html:1", "index.html:1", "index.html:2")
    )
    assert f"broken http://127.0.0.1/gone (status 404)\n{places}" in report("text")
    assert "moved http://127.0.0.1/sub (now at http://127.0.0.1/sub/)\n" in report("text")
    assert "Not ok: 5 links to 4 targets, in 6 places on 2 pages." in report("text")


def test_csv_has_a_row_for_each_reference_and_no_formula(report):
    rows = [row for row in csv.DictReader(io.StringIO(report("csv"))) if row["verdict"] == "broken"]
    released = [
        "url",
        "verdict",
        "status",
        "reason",
        "moved_to",
        "baseline",
        "page",
        "line",
        "file",
    ]
    assert list(rows[0])[:9] == released
    found = [(row["file"], row["line"], row["status"]) for row in rows]
    assert found == [
        ("'=a,b.html", "1", "404"),
        ("index.html", "1", "404"),
        ("index.html", "2", "404"),
    ]


def test_junit_fails_what_the_gate_fails(report):
    suite = ElementTree.fromstring(report("junit")).find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "skipped")] == ["8", "4", "1"]
    assert suite.find("testcase/failure").text == '=a,b.html:1:10 "link"\nindex.html:1:10 "link"\n'
    suite = ElementTree.fromstring(report("junit", "--fail-on", "moved")).find("testsuite")
    assert suite.get("failures") == "1"


def test_github_annotates_each_target_before_any_second_place(report):
    lines = report("github").splitlines()
    assert lines[0] == (
        "::error file==a%2Cb.html,line=1,col=10,title=broken"
        "::broken http://127.0.0.1/gone (status 404), one of 3 places"
    )
    titles = [line.partition("title=")[2].partition("::")[0] for line in lines]
    assert titles == ["broken", *["missing-fragment"] * 2, "moved", "broken", "broken"]
    assert [line.split()[0] for line in lines[2:4]] == ["::error", "::warning"]


def test_markdown_keeps_the_text_of_a_site_as_code(one_lab):
    link = '<a href="gone">`` @all [x](http://a.invalid) &lt;img src=x> `</a>'
    write_tree(one_lab.home, {"index.html": link})
    one_lab.run("tcpcrawl", "check", ".", "--output", "comment.md", status=1)
    parsed = MarkdownIt().parse((one_lab.home / "comment.md").read_text())
    inline = [each for token in parsed for each in token.children or ()]
    assert inline[0].content == "Link check failed"
    assert [each.type for each in inline if "@all" in each.content] == ["code_inline"]
    assert not {"link_open", "html_inline"} & {each.type for each in inline}


def test_markdown_fits_a_comment(one_lab):
    pages = {f"{n}.html": linking(f"{'x' * 200}{n}") for n in range(300)}
    write_tree(one_lab.home, pages)
    text = one_lab.run("tcpcrawl", "check", ".", "--format", "markdown", status=1).stdout
    assert len(text) < 65_536 and text.endswith(" more causes\n")


@pytest.mark.parametrize(
    ("options", "start"),
    [
        (["--output", "a.HTML"], "<!DOCTYPE html>"),
        (["--output", "a.json"], "{"),
        (["--output", "a.xml"], "<?xml"),
        (["--output", "a.log"], "Checked"),
        (["--output", "a.html", "--format", "text"], "Checked"),
    ],
)
def test_the_ending_of_the_output_chooses_the_format(one_lab, options, start):
    write_tree(one_lab.home, {"site/index.html": "x"})
    one_lab.run("tcpcrawl", "check", "site", *options)
    assert (one_lab.home / options[1]).read_text().startswith(start)


def test_a_baseline_is_a_json_report_of_any_release(one_lab):
    write_tree(one_lab.home, {"site/index.html": linking("gone"), "old.html": "<!DOCTYPE html>"})
    said = one_lab.run("tcpcrawl", "check", "site", "--baseline", "old.html", status=2).stderr
    assert "not a report of 'tcpcrawl check --format json'" in said
    top = "http://127.0.0.1/"
    link = {"url": f"{top}gone", "verdict": "broken", "status": 404}
    link["referrers"] = [{"page": f"{top}index.html", "line": 1, "file": "site/index.html"}]
    old = {"format": 1, "start": top, "links": [link], "pages_walked": 1, "pages_skipped": {}}
    old |= {"links_skipped": {}, "problems": [], "orphans": [], "fixed": []}
    write_tree(one_lab.home, {"old.json": json.dumps(old)})
    report = one_lab.check("site", "--baseline", "old.json", "--fail-on", "new")
    assert report.links["/gone"]["baseline"] == "still there"


def test_a_moved_link_keeps_its_fragment(one_lab, serve):
    site = serve({"/": linking("old#team", "old#jobs"), "/old": redirect("/new", 301)})
    site.pages["/new"] = "<p id=team><p id=jobs>"
    text = one_lab.run("tcpcrawl", "check", "-r", site.url).stdout
    for name in ("team", "jobs"):
        assert f"/old#{name} (now at {site.url}new#{name})" in text


def headings(tab):
    return tab.locator("main > details > summary > :nth-child(2)").all_inner_texts()


def test_the_page_filters_and_groups_in_a_browser(report, one_lab, browser):
    report("html", "--output", "report.page")
    (one_lab.home / "report.page").rename(page := one_lab.home / "report.html")
    tab, troubles = browser.new_page(), []
    tab.on("pageerror", troubles.append)
    tab.on("request", lambda sent: sent.url == page.as_uri() or troubles.append(sent.url))
    tab.goto(page.as_uri())

    assert headings(tab) == ["broken", "missing-fragment", "moved"]
    assert tab.inner_text("#count") == "Showing 5 links to 4 targets, in 6 places."
    assert "onerror=window.ran=1" in tab.inner_text("main")
    tab.get_by_label("missing-fragment").uncheck()
    assert headings(tab) == ["broken", "moved"]
    tab.get_by_label("Filter").fill("SUB")
    tab.get_by_label("page", exact=True).check()
    assert tab.locator("li").all_inner_texts() == [
        "line 1, column 33 link moved http://127.0.0.1/sub now at http://127.0.0.1/sub/"
    ]
    assert troubles == [] and tab.evaluate("window.ran") is None


def test_the_controls_of_the_page_agree_with_its_list(one_lab, serve, browser):
    site = serve({"/": linking("old")})
    check = ("tcpcrawl", "check", "-r", site.url)
    one_lab.run(*check, "--output", "known.json", status=1)
    site.pages["/"] = linking("old", "caf%C3%A9")
    one_lab.run(*check, "--baseline", "known.json", "--output", "report.html", status=1)
    tab = browser.new_page()
    tab.goto((one_lab.home / "report.html").as_uri())

    def shown():
        return [url.removeprefix(site.url) for url in tab.locator("summary a").all_inner_texts()]

    tab.get_by_label("Filter").fill("CAFÉ")
    assert shown() == ["café"]
    tab.locator("li a").click()
    tab.wait_for_url(site.url)
    tab.go_back()
    assert (tab.get_by_label("Filter").input_value(), shown()) == ("CAFÉ", ["café"])
    tab.get_by_label("Filter").fill("")
    assert shown() == ["café", "old"]
    for kind in ("broken", "still there"):
        tab.get_by_label(kind).uncheck()
    assert shown() == ["café"]
