"""A report says what to mend first, where it stands, and what was likely meant."""

from support.commands import write_tree
from support.scripted import linking

TOP = "http://127.0.0.1"


def test_causes_are_ranked_by_their_places(one_lab):
    footer = '<a href="/imprint">Imprint</a><a href="/terms">Terms</a>'
    pages = {f"p{n}.html": footer + linking(f"/old/v1/{n}", "p0.html") for n in range(8)}
    pages["list.html"] = linking(
        *"wxyz", *(f"p0.html#{name}" for name in "abc"), "lone#a", "lone#b"
    )
    pages["other.html"] = linking("lone#c", "lone#d", "lone#e", "sub")
    write_tree(one_lab.home, pages | {"sub/index.html": "x"})
    text = one_lab.run("tcpcrawl", "check", ".", status=1).stdout
    assert text.partition("Fix first:\n")[2].splitlines()[:5] == [
        "1. broken links, alike on 8 pages, as in a shared footer or menu (16 places, 2 targets)",
        f"2. broken links into {TOP}/old/v1/ (8 places, 8 targets)",
        f"3. broken {TOP}/lone (5 places)",
        "4. broken links on the page list.html (4 places, 4 targets)",
        f"5. missing-fragment fragments that {TOP}/p0.html lacks (3 places, 3 targets)",
    ]
    assert text.count('"Imprint"') == 3 and "    and 5 more places\n" in text
    assert one_lab.run("tcpcrawl", "check", ".", "-v", status=1).stdout.count('"Imprint"') == 8


def test_a_place_has_its_column_and_its_text(one_lab):
    page = (
        '<meta charset=utf-8>é<a title="a>b" href=a><b>One</b> &amp;\r\n two</a>'
        "<a href=b><img src=c alt='Logo'></a><a href=d>open<a href=e>" + "long " * 50
    )
    write_tree(one_lab.home, {"index.html": page})
    links = one_lab.check(".", status=1).links
    places = [links[f"/{name}"]["referrers"][0] for name in "abcde"]
    assert [(each["line"], each["column"], each["text"]) for each in places] == [
        (1, 42, "One & two"),
        (2, 17, "Logo"),
        (2, 28, "Logo"),
        (2, 53, "open"),
        (2, 67, "long " * 11 + "long…"),
    ]


MEANT = {
    "/Guide/Install.html": "/guide/install.html",
    "/guide/instal.html#linux": "/guide/install.html#linux",
    "/guide/install.md": "/guide/install.html",
    "/install.html": "/guide/install.html",
    "/guide/install.html#Linux": "/guide/install.html#linux",
    "/guide/install.html#requirments": "/guide/install.html#requirements",
    "/guide/faq.html": "/guide/faq/index.html",
    "/img/Logo.PNG": "/img/logo.png",
    "/guide/chapter-3.html": None,
    "/guide/install.html#windows": None,
    "/about.html": None,  # Two are as likely.
    "/nothing-like-it": None,
}


def test_did_you_mean(one_lab):
    files = ["guide/faq/index.html", "guide/chapter-2.html", "img/logo.png"]
    site = dict.fromkeys([*files, "en/about.html", "de/about.html"], "x")
    site |= {"index.html": linking(*MEANT), "guide/install.html": "<p id=linux><p id=requirements>"}
    write_tree(one_lab.home, site)
    links = one_lab.check(".", status=1).links
    found = {dead: links[dead].get("suggestion") for dead in MEANT}
    assert found == {dead: meant and TOP + meant for dead, meant in MEANT.items()}


def test_a_site_built_for_a_folder_gets_a_hint_and_its_stubs_are_no_orphans(one_lab):
    menu = "<link rel=stylesheet href=/docs/a.css>" + linking("/docs/", "/docs/post/")
    stub = '<meta http-equiv="refresh" content="0; url=/docs/post/">'
    site = {"index.html": menu, "post/index.html": menu, "404.html": menu, "a.css": ""}
    write_tree(one_lab.home, site | {"page/1/index.html": stub, "alone.html": "x"})
    assert "give --base-url /docs/\n" in one_lab.check(".", status=1).said
    report = one_lab.check(".", "--base-url", "/docs/", "--sitemap")
    assert (report.orphans, report.hints) == ([f"{TOP}/docs/alone.html"], [])
