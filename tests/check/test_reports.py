"""The formats of `tcpcrawl check`, each read by what would read it."""

import csv
import io
from xml.etree import ElementTree

import pytest

from support.commands import write_tree
from support.scripted import linking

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
    places = "    =a,b.html:1\n    index.html:1\n    index.html:2\n"
    assert f"broken http://127.0.0.1/gone (status 404)\n{places}" in report("text")
    assert "moved http://127.0.0.1/sub (now at http://127.0.0.1/sub/)\n" in report("text")


def test_csv_has_a_row_for_each_reference_and_no_formula(report):
    rows = [row for row in csv.DictReader(io.StringIO(report("csv"))) if row["verdict"] == "broken"]
    found = [(row["file"], row["line"], row["status"]) for row in rows]
    assert found == [
        ("'=a,b.html", "1", "404"),
        ("index.html", "1", "404"),
        ("index.html", "2", "404"),
    ]


def test_junit_fails_what_the_gate_fails(report):
    suite = ElementTree.fromstring(report("junit")).find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "skipped")] == ["8", "4", "1"]
    assert suite.find("testcase/failure").text == "=a,b.html:1\nindex.html:1\n"
    suite = ElementTree.fromstring(report("junit", "--fail-on", "moved")).find("testsuite")
    assert suite.get("failures") == "1"


def test_github_annotates_file_and_line(report):
    lines = report("github").splitlines()
    assert lines[0] == (
        "::error file==a%2Cb.html,line=1,title=broken::broken http://127.0.0.1/gone (status 404)"
    )
    assert [line.split()[0] for line in lines] == ["::error"] * 5 + ["::warning"]


def test_the_page_filters_and_groups_in_a_browser(report, one_lab, browser):
    report("html", "--output", "report.page")
    (one_lab.home / "report.page").rename(page := one_lab.home / "report.html")
    tab, troubles = browser.new_page(), []
    tab.on("pageerror", troubles.append)
    tab.on("request", lambda sent: sent.url == page.as_uri() or troubles.append(sent.url))
    tab.goto(page.as_uri())

    def headings():
        return [text.split()[0] for text in tab.locator("summary").all_inner_texts()]

    assert headings() == ["broken", "missing-fragment", "missing-fragment", "moved"]
    assert "onerror=window.ran=1" in tab.inner_text("main")
    tab.get_by_label("missing-fragment").uncheck()
    assert headings() == ["broken", "moved"]
    tab.get_by_label("page", exact=True).check()
    assert headings() == ["=a,b.html", "index.html"]
    tab.get_by_label("Filter").fill("SUB")
    assert tab.locator("li").all_inner_texts() == [
        "line 1 moved http://127.0.0.1/sub now at http://127.0.0.1/sub/"
    ]
    assert troubles == [] and tab.evaluate("window.ran") is None
