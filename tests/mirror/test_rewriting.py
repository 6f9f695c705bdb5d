"""What a mirror takes, what it calls each file, and what becomes of each link."""

import os
import re
from urllib.parse import unquote

import pytest

from support.commands import write_tree
from support.mirrors import WIDE_GIF, css, files_in, image, mirror
from support.realservers import apache, public_folder
from support.scripted import in_turn, linking, redirect, reply

# Each link as the site has it, and as the copy of docs/a/p.html must. ORIGIN stands for the site.
LINKS = {
    "already right": ("<A  HREF = './../i.gif' >", None),
    "own fragment": ('<a href="#x"><a href="">', None),
    "other schemes": ('<a href="mailto:a@b"><img src="data:,"><a href="http://[oops">', None),
    "outside": ('<a href="HTTP://other.invalid/a b">', None),
    "comment and script": (
        '<!-- <a href="/docs/"> --><script>"<img src=/docs/i.gif>"</script>',
        None,
    ),
    "absolute": ('<a href="ORIGIN/docs/#caf&eacute;">', '<a href="../index.html#caf&eacute;">'),
    "unquoted": ("<img src=/docs/i.gif alt=x>", "<img src=../i.gif alt=x>"),
    "two lines": ('<img src="/docs/\r\n\ti.gif">', '<img src="../i.gif">'),
    "folder": ('<a href="..">', '<a href="../index.html">'),
    "out and back in": ('<img src="../../docs/i.gif">', '<img src="../i.gif">'),
    "redirect": ('<a href="../old#x">', '<a href="../guide.html#x">'),
    "redirect to a fragment": (
        '<a href="../faq"><a href="../faq#x"><a href="../guide#y">',
        '<a href="../guide.html#faq"><a href="../guide.html#faq"><a href="../guide.html#y">',
    ),
    "above": ("<a href='../../up?a=1&amp;b=&#39;'>", "<a href='ORIGIN/up?a=1&amp;b=%27'>"),
    "missing": ('<a href="gone#x">', '<a href="ORIGIN/docs/a/gone#x">'),
    "form": ('<form action="find">', '<form action="ORIGIN/docs/a/find">'),
    "no scheme": ('<a href="//other.invalid">', '<a href="http://other.invalid/">'),
    "srcset": (
        '<img srcset="/docs/w_1,h_1/a.gif 1x,/docs/i.gif  2x">',
        '<img srcset="../w_1%2Ch_1/a.gif 1x,../i.gif  2x">',
    ),
    "refresh": (
        "<meta http-equiv=refresh content=\"9; URL='/docs/guide'\">",
        "<meta http-equiv=refresh content=\"9; URL='../guide.html'\">",
    ),
    "style attribute": (
        '<p style="a:&#39;é&#39;;b:url(&quot;/docs/i.gif#x&quot;)">',
        '<p style="a:&#39;é&#39;;b:url(&quot;../i.gif#x&quot;)">',
    ),
    "style element": (
        "<style>\r\n/*é*/a{b:URL( /docs/\\69.gif );c:url('/docs/(x)');d:url(#x)}</style>",
        "<style>\r\n/*é*/a{b:URL( ../i.gif );"
        "c:url('ORIGIN/docs/\\000028x\\000029');d:url(#x)}</style>",
    ),
    "base": (
        '<base href="/docs/" target=_top><img src="i.gif"><a href="#x">',
        '<base  target=_top><img src="../i.gif"><a href="../index.html#x">',
    ),
    "integrity": (
        '<img src=../i.gif integrity="a" crossorigin><script src=x.js integrity="b"></script>',
        '<img src=../i.gif  ><script src=ORIGIN/docs/a/x.js integrity="b"></script>',
    ),
}


def test_each_kind_of_link(lab, serve):
    site = serve({"/docs/i.gif": image(), "/docs/w_1,h_1/a.gif": image(), "/docs/guide": "g"})
    origin = site.url.removesuffix("/")
    site.pages |= {
        f"/docs/a/{n}.html": page.replace("ORIGIN", origin)
        for n, (page, _) in enumerate(LINKS.values())
    }
    site.pages["/docs/"] = linking(*(f"a/{number}.html" for number in range(len(LINKS))))
    site.pages |= {"/docs": redirect("/docs/", 301), "/docs/old": redirect("guide")}
    site.pages["/docs/faq"] = redirect("old#faq")
    said = mirror(lab, f"{site.url}docs").stdout
    files = files_in(lab)
    assert {name: files[f"a/{n}.html"].decode() for n, name in enumerate(LINKS)} == {
        name: (after or before).replace("ORIGIN", origin) for name, (before, after) in LINKS.items()
    }
    assert all(target.startswith("/docs") for target in site.asked())
    assert "lacks or withholds 3 URLs" in said
    assert not lab.folder.exists()


def test_a_stray_byte_in_a_link_within_a_value(one_lab, serve):
    page = b"<meta charset=utf-8><img alt=\xff srcset='/\xe2\x82.gif 1x, /i.gif 2x'>"
    mirror(one_lab, serve({"/": reply(page), "/%EF%BF%BD.gif": image(), "/i.gif": image()}).url)
    assert files_in(one_lab)["index.html"].endswith(b"\xff srcset='%EF%BF%BD.gif 1x, i.gif 2x'>")


def test_stylesheets(lab, serve):
    site = serve({f"/img/{name}.gif": image() for name in "abc"})
    site.pages |= {
        "/": '<style>@import "s/a.css";@import url( "s/b.css?v=2" );</style>',
        "/s/a.css": css(f"@import 'a.css';@import '{site.url}s/b.css?v=2';@namespace url(/n);"),
        "/s/b.css?v=2": css(
            f"a{{b:url(../img/a.gif),url('/img/b.gif'),url(\"{site.url}img/c.gif\")}}"
        ),
    }
    mirror(lab, site.url)
    files = files_in(lab)
    assert files["index.html"] == b'<style>@import "s/a.css";@import url( "s/b@v=2.css" );</style>'
    assert files["s/a.css"] == b"@import 'a.css';@import 'b@v=2.css';@namespace url(/n);"
    assert (
        files["s/b@v=2.css"]
        == b"""a{b:url(../img/a.gif),url('../img/b.gif'),url("../img/c.gif")}"""
    )
    assert sorted(site.asked()) == sorted(site.pages)


LONG = "x" * 299
HARD_NAMES = [
    *("/guide", "/guide/x", "/guide.html", "/bin", "/bin/x", "/pic?s=1&u=a%2Fb", "/pic?s=2"),
    *(
        f"/{LONG}1",
        f"/{LONG}2",
        "/f/a%2Fb",
        "/A",
        "/a",
        "/a%3A%2A",
        "/%2E%2E%2Fx",
        "/%FF",
        "/100%25",
    ),
    *("/.tcpcrawl/crawl.db", "/a%C3%A7%C3%A3o", "/a%20b%23c"),
]


@pytest.mark.parametrize("targets", [HARD_NAMES, HARD_NAMES[::-1]], ids=["forth", "back"])
def test_each_link_names_its_own_file(one_lab, serve, targets):
    types = {"/bin": "application/zip", "/.tcpcrawl/crawl.db": "application/zip"}
    site = serve({name: reply(name, type=types.get(name, "text/html")) for name in targets})
    site.pages["/"] = linking(*(name.replace("&", "&amp;") for name in targets))
    mirror(one_lab, site.url)
    files = files_in(one_lab)
    links = re.findall('href="(.*?)"', files["index.html"].decode())
    assert [files[unquote(link)].decode() for link in links] == targets
    assert files["guide.html"] == b"/guide.html" and files["bin/x.html"] == b"/bin/x"
    assert len({name.lower() for name in files}) == len(targets) + 1
    assert not re.search(r'[?*:"<>|]', "".join(files))


def test_a_page_at_the_depth_limit_gets_its_parts(one_lab, serve):
    edge = "<link rel=stylesheet href=s.css><link rel=next href=far><iframe src=frame></iframe>"
    pages = {"/": linking("edge"), "/edge": edge + linking("far"), "/far": "x", "/i": image()}
    site = serve(pages | {"/s.css": css("a{b:url(i)}"), "/frame": "<img src=j>", "/j": image()})
    mirror(one_lab, site.url, "--depth", 1)
    files = files_in(one_lab)
    assert sorted(files) == ["edge.html", "frame.html", "i.gif", "index.html", "j.gif", "s.css"]
    assert linking(f"{site.url}far").encode() in files["edge.html"]


def test_requisites_come_from_anywhere_but_pages_do_not(one_lab, serve):
    other = serve({"/s.css": css("a{b:url(i.gif)}"), "/i.gif": image(), "/page": "x"})
    page = f'<link rel=stylesheet href="{other.url}s.css"><img src="/up.gif">'
    page += linking(f"{other.url}page", "/far")
    site = serve({"/docs/": page, "/up.gif": redirect("/top.gif"), "/top.gif": image()})
    assert "1 file from outside this host" in mirror(one_lab, f"{site.url}docs/").stdout
    assert other.log == [] and "/far" not in site.asked()
    assert sorted(map(os.path.basename, files_in(one_lab))) == ["index.html", "top.gif"]
    assert "--requisites" not in mirror(one_lab, f"{site.url}docs/", "--requisites").stdout
    assert sorted(map(os.path.basename, files_in(one_lab))) == [
        "i.gif",
        "index.html",
        "s.css",
        "top.gif",
    ]
    assert other.asked() == ["/s.css", "/i.gif"]


def named(name, type="application/octet-stream"):
    return reply(name, type=type, content_disposition=f"attachment; filename={name}", etag='"1"')


NAMES = {
    "/get.php?id=7": (reply("7", type="application/pdf", etag='"1"'), "get.php@id=7.pdf"),
    "/get.php?id=8": (named('"../a b.docx"'), "get.php@id=8.docx"),
    "/get.php?id=9": (named("trick.html"), "get@id=9.php"),
    "/source.php": (reply("<?php", type="text/plain"), "source.php"),
    "/a.tar.gz": (named("b.zip", "application/zip"), "a.tar.gz"),
    "/aux.html": ("aux", "aux_.html"),
    "/Con/com1": ("com1", "Con_/com1_.html"),
    "/console": ("console", "console.html"),
}


def test_a_name_tells_the_type_and_suits_windows(one_lab, serve):
    site = serve({target: answer for target, (answer, _) in NAMES.items()} | {"/": linking(*NAMES)})
    mirror(one_lab, site.url)
    names = [name for _, name in NAMES.values()]
    assert files_in(one_lab)["index.html"].decode() == linking(*names)
    assert files_in(one_lab).keys() == {"index.html", *names}


def test_a_file_keeps_its_name_unless_a_browser_would_mistake_it(one_lab, serve):
    site = serve(
        {"/": linking("get.php", "b"), "/get.php": reply("1", type="text/plain"), "/b": "b"}
    )
    mirror(one_lab, site.url)
    site.pages |= dict.fromkeys(("/get.php", "/b"), reply("2", type="application/pdf"))
    mirror(one_lab, site.url)
    assert files_in(one_lab)["index.html"].decode() == linking("get.php", "b.pdf")


def test_a_script_without_its_original_is_still_rewritten(one_lab, serve):
    """As in a mirror from before scripts were read."""
    script = in_turn(reply('import "./b"', type="text/javascript", etag='"1"'), reply(status=304))
    site = serve({"/": "<script src=a.js></script>", "/a.js": script})
    site.pages["/c.js"] = reply("1", type="text/javascript")
    site.pages["/b"] = reply("1", type="application/octet-stream")
    mirror(one_lab, site.url)
    assert files_in(one_lab)["a.js"] == b'import "./b"'
    next((one_lab.home / "copy/.tcpcrawl/data").rglob("a.js")).unlink()
    site.pages["/b"] = redirect("c.js")
    mirror(one_lab, site.url)
    assert files_in(one_lab)["a.js"] == b'import "./c.js"'


def test_a_listing_is_copied_in_one_order(one_lab):
    with public_folder() as root:
        write_tree(root, {"a/1.txt": "1", "a/b/2.txt": "2"})
        extra = f"IndexOptions FancyIndexing\n<Directory {root}>\nOptions Indexes\n</Directory>"
        with apache(root, modules=["autoindex"], extra=extra) as server:
            url = f"http://{server.host}/a/"
            mirror(one_lab, url, "--follow", "C=")
            assert len(files_in(one_lab)) > 12
            said = mirror(one_lab, url, "--prune").stdout
    assert sorted(files_in(one_lab)) == ["1.txt", "b/2.txt", "b/index.html", "index.html"]
    assert "8 only a folder's listing in another order" in said


def test_files_keep_the_servers_time(one_lab, serve):
    when = {"last_modified": "Sat, 01 Jan 2000 00:00:00 GMT"}
    mirror(one_lab, serve({"/": reply("<img src=/i.gif>", **when), "/i.gif": image(**when)}).url)
    assert {(one_lab.home / "copy" / name).stat().st_mtime for name in files_in(one_lab)} == {
        946684800
    }


@pytest.mark.parametrize(
    ("charset", "head"),
    [
        ("utf-8", "<!DOCTYPE html><html><head>"),
        ("utf-8", "<!doctype html><meta charset=windows-1252>"),
        ("iso-8859-7", "<!doctype html>"),
        ("shift_jis", "<!doctype html>"),
        ("utf-16le", "<!doctype html>"),
        ("utf-16le", "\ufeff<!doctype html>"),
    ],
)
def test_a_page_renders_from_disk_as_it_did(one_lab, serve, browser, charset, head):
    page = f"""{head}<base href="/lib/"><link rel=stylesheet href="style?v=1" crossorigin>
        <p style="font-family:'Ω';background:url(/i)">ΛΟΓΟΣ</p><img src="/i" srcset="/wide 1x">
        <script src="code" integrity="sha256-{"A" * 43}=" crossorigin=anonymous></script>"""
    site = serve(
        {
            "/": reply(page.encode(charset), type=f"text/html; charset={charset}"),
            "/lib/style?v=1": css(
                "p::after{content:'é'}".encode("latin-1"), type="text/css;charset=latin1"
            ),
            "/lib/code": reply("document.title = 'ran'".encode(charset), type="text/javascript"),
            "/i": image(),
            "/wide": image(WIDE_GIF),
        }
    )
    mirror(one_lab, site.url)
    site.stop()
    tab = browser.new_page()
    tab.goto((one_lab.home / "copy/index.html").as_uri())
    facts = """[document.body.innerText.trim(), document.title, document.compatMode,
        getComputedStyle(document.querySelector('p'), '::after').content,
        document.images[0].naturalWidth]"""
    assert tab.evaluate(facts) == ["ΛΟΓΟΣ", "ran", "CSS1Compat", '"é"', 2]
    tab.close()


def test_an_ascii_page_gains_its_charset_only_for_a_script_that_needs_it(one_lab, serve):
    kind = "text/html; charset=utf-8"
    pages = {
        "/": reply(linking("b.html"), type=kind),
        "/b.html": reply("<script src=s.js>", type=kind),
    }
    mirror(one_lab, serve(pages | {"/s.js": reply("'é'", type="text/javascript")}).url)
    files = files_in(one_lab)
    assert files["index.html"].decode() == linking("b.html")
    assert files["b.html"] == b'<meta charset="UTF-8"><script src=s.js>'


def test_a_site_too_large_for_memory_is_rewritten_and_checked_alike(one_lab, serve):
    page = linking(*[f"mailto:{'x' * 50_000}"] * 100, "/gone", "/#top")
    site = serve({"/": linking(*"abcde")} | {f"/{name}": page for name in "abcde"})
    mirror(one_lab, site.url)
    ending = linking(f"{site.url}gone", "index.html#top").encode()
    assert [files_in(one_lab)[f"{name}.html"].endswith(ending) for name in "abcde"] == [True] * 5
    assert len(one_lab.check("-r", site.url, status=1).links["/gone"]["referrers"]) == 5


def test_one_menu_in_pages_of_many_folders(one_lab, serve):
    """A link's new text is shared between pages, but only where it is the same."""
    menu = linking("/a/x/", "/a/y/", "/b/x/", "../y/", "/")
    mirror(one_lab, serve(dict.fromkeys(["/", "/a/x/", "/a/y/", "/b/x/", "/b/y/"], menu)).url)
    folders = {
        name: re.findall(r"href=.?([./\w]*)index.html", page.decode())
        for name, page in files_in(one_lab).items()
    }
    assert folders == {
        "index.html": ["a/x/", "a/y/", "b/x/", ""],
        "a/x/index.html": ["", "../y/", "../../b/x/", "../y/", "../../"],
        "a/y/index.html": ["../x/", "", "../../b/x/", "", "../../"],
        "b/x/index.html": ["../../a/x/", "../../a/y/", "", "../y/", "../../"],
        "b/y/index.html": ["../../a/x/", "../../a/y/", "../x/", "", "../../"],
    }
