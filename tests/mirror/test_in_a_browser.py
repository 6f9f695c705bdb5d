"""Chromium judges copies of real sites, with the live site gone and the network cut."""

import re
import subprocess
import sys
from contextlib import contextmanager
from http.client import HTTPConnection
from importlib import resources
from urllib.parse import urlsplit

from support.applications import dokuwiki
from support.commands import the_one_line, write_tree
from support.mirrors import GIF, files_in, mirror
from support.scripted import linking, reply
from tcpcrawl.localserver import serving

# What a page shows, in terms that do not depend on where its files are.
LOOK = """async () => {
    for (const image of document.images) {
        image.loading = "eager";
        await image.decode().catch(() => {});
    }
    document.body.getBoundingClientRect();
    await document.fonts.ready;
    const style = getComputedStyle(document.querySelector("h1") ?? document.body);
    return {
        heading: [style.fontFamily, style.fontSize, style.color],
        sheets: [...document.querySelectorAll("link[rel=stylesheet]")].map(link => !!link.sheet),
        images: [...document.images].map(image => image.naturalWidth),
        fonts: [...document.fonts].filter(f => f.status == "loaded").map(f => f.family).sort(),
    };
}"""
SHOWN = ("stylesheet", "image", "font")


@contextmanager
def tab_within(browser, prefix):
    """A tab that reaches nothing else. It notes which styles, images and fonts came, and not."""
    context = browser.new_context(service_workers="block")
    context.route(lambda url: not url.startswith(prefix), lambda route: route.abort())
    tab = context.new_page()
    tab.lacks = []

    def note(request, is_lacking=True):
        if is_lacking and request.resource_type in SHOWN:
            tab.lacks.append(request.resource_type)

    tab.on("requestfailed", note)
    tab.on("response", lambda response: note(response.request, response.status >= 400))
    with context:
        yield tab


def looks(browser, prefix, pages):
    with tab_within(browser, prefix) as tab:
        found = []
        for page in pages:
            tab.lacks.clear()
            tab.goto(prefix + page)
            found.append(tab.evaluate(LOOK) | {"lacks": sorted(tab.lacks)})
        return found


def looks_from_disk(browser, lab, pages):
    return looks(browser, f"{(lab.home / 'copy').as_uri()}/", pages)


@contextmanager
def view(lab):
    """Yields the start page's URL."""
    with lab.start("tcpcrawl", "view", "copy") as process:
        try:
            yield process.stdout.readline().split()[-1]
        finally:
            process.terminate()


def build(lab, files, *command):
    write_tree(lab.home, files)
    subprocess.run([sys.executable, "-m", *command], cwd=lab.home, check=True, capture_output=True)
    return str(lab.home / "site")


def test_mkdocs_material(one_lab, browser):
    files = {
        "mkdocs.yml": """{site_name: Harbour, theme: {name: material, font: false},
            markdown_extensions: [admonition]}""",
        "docs/index.md": "# Home\n\n![](dot.gif)\n\n!!! note\n    See [tides](guide/tides.md).",
        "docs/guide/tides.md": "# Tides\n\nThe ebb follows the moon. ![](../dot.gif)",
        "docs/dot.gif": GIF,
    }
    pages = ["index.html", "guide/tides/index.html"]
    with serving(build(one_lab, files, "mkdocs", "build"), "/harbour/") as url:
        live = looks(browser, url, pages)
        said = mirror(one_lab, url).stdout
    assert live[1]["images"] == [1] and live[1]["sheets"] and not live[1]["lacks"]
    assert looks_from_disk(browser, one_lab, pages) == live
    assert "1 search index file: search/search_index.json" in said and "tcpcrawl view copy" in said
    with view(one_lab) as start, tab_within(browser, start) as tab:
        tab.goto(f"{start}?q=moon")
        tab.locator(".md-search-result__link", has_text="Tides").wait_for(state="attached")


def test_sphinx(one_lab, browser):
    files = {
        "docs/conf.py": "project = 'Harbour'; html_theme = 'bizstyle'",
        "docs/index.rst": "Home\n====\n\n.. toctree::\n\n   guide/tides\n",
        "docs/guide/tides.rst": "Tides\n=====\n\nThe ebb follows the moon.\n\n.. image:: dot.gif\n",
        "docs/guide/dot.gif": GIF,
    }
    pages = ["index.html", "guide/tides.html", "genindex.html"]
    with serving(build(one_lab, files, "sphinx", "docs", "site")) as url:
        live = looks(browser, url, pages)
        said = mirror(one_lab, url).stdout
    assert live[1]["images"] == [1] and live[1]["sheets"] and not live[1]["lacks"]
    assert looks_from_disk(browser, one_lab, pages) == live and "refuses" not in said
    with tab_within(browser, "file:") as tab:
        tab.goto(f"{(one_lab.home / 'copy/search.html').as_uri()}?q=moon")
        tab.locator("#search-results a", has_text="Tides").wait_for()


def test_a_wiki(one_lab, browser):
    with dokuwiki() as wiki:
        live = looks(browser, wiki.url.removesuffix("doku.php"), ["doku.php?id=tides"])
        mirror(one_lab, wiki.url, "--depth", 1, "--exclude", "do=")
    assert any(live[0]["images"]) and live[0]["sheets"] == [True]
    assert looks_from_disk(browser, one_lab, ["doku.php@id=tides.html"]) == live


SVG = '<svg xmlns="http://www.w3.org/2000/svg">'
# As Vite builds one: absolute paths, shared chunks, and more that is loaded later.
MODULES = {
    "docs/index.html": """<!doctype html><link rel=stylesheet href=/assets/site.css crossorigin>
        <script type=importmap>{"imports": {"frame": "/assets/frame.js"}}</script>
        <script type=module crossorigin src="/assets/app.js"></script>
        <h1>Home</h1><img data-src=/assets/lazy.gif>
        <svg><use href="/assets/icons.svg#box"/></svg><a href="title?v=1"></a>""",
    "assets/site.css": """@font-face {font-family: Own; src: url(/assets/own.woff2)}
        h1 {font-family: Own; --icon: url(/assets/mask.svg); mask: var(--icon)}""",
    "assets/app.js": """import{show}from"frame";const{more}=await import("/assets/late.js");
        await show(document.images[0],document.images[0].dataset.src);
        await show(document.body.appendChild(new Image),more);
        document.title=await(await fetch(["","docs","title?v=1"].join("/"))).text()""",
    "assets/frame.js": "export const show=(image,url)=>(image.src=url,image.decode())",
    "assets/late.js": 'export const more=new URL("late.gif",import.meta.url)',
    "assets/icons.svg": f'{SVG}<path id="box" d="M0 0h7v7z"/></svg>',
    "assets/mask.svg": f'{SVG}<path d="M0 0h99v99z"/></svg>',
    "assets/lazy.gif": GIF,
    "assets/late.gif": GIF,
    "docs/title": "ready",
}


def test_a_site_of_modules(one_lab, browser):
    def look_at(url):
        with tab_within(browser, "/".join(url.split("/")[:3]) + "/") as tab:
            tab.goto(url)
            tab.wait_for_function("document.title == 'ready'")
            tab.wait_for_function("document.querySelector('use').getBBox().width == 7")
            return tab.evaluate(LOOK) | {"lacks": tab.lacks}

    font = resources.files("mkdocs") / "themes/readthedocs/css/fonts/lato-normal.woff2"
    write_tree(one_lab.home / "site", MODULES | {"assets/own.woff2": font.read_bytes()})
    with serving(str(one_lab.home / "site")) as url:
        live = look_at(f"{url}docs/")
        said = mirror(one_lab, f"{url}docs/").stdout
    assert (live["images"], live["fonts"], live["lacks"]) == ([1, 1], ["Own"], [])
    assert re.findall(r"  (\d [\w ]+): _outside", said) == [
        "1 CSS mask",
        "1 SVG sprite",
        "3 modules",
    ]
    with view(one_lab) as start:
        assert look_at(start) == live


def test_view_serves_the_copy_and_nothing_else(one_lab, serve):
    site = serve({"/d/": linking("a?v=1"), "/d/a?v=1": reply("a", type="text/plain")})
    mirror(one_lab, f"{site.url}d/")
    (one_lab.home / "secret").write_text("x")
    with view(one_lab) as start:
        port = urlsplit(start).port

        def ask(target, **headers):
            connection = HTTPConnection("127.0.0.1", port)
            connection.request("GET", target, headers=headers)
            with connection.getresponse() as answer:
                connection.close()
                return answer.getheader("Location") or answer.status

        assert start == f"http://127.0.0.1:{port}/d/"
        assert [ask(target) for target in ("/d/", "/d/a?v=1", "/d/a@v=1")] == [200, "/d/a@v=1", 200]
        assert ask("/d/../secret") == ask("/d/%2e%2e/secret") == 404
        assert ask("/d/%2Etcpcrawl/crawl.db") == ask("/d/", Host="other.invalid") == 403
        taken = one_lab.run("tcpcrawl", "view", "copy", "--port", port, status=1)
        assert f"cannot use port {port}" in the_one_line(taken)
    assert "not a folder" in the_one_line(one_lab.run("tcpcrawl", "view", "secret", status=1))
    assert sorted(files_in(one_lab)) == ["a@v=1", "index.html"]
