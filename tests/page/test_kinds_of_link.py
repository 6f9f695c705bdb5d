"""Each kind of link counts alike for `check`, `mirror` and `crawler --links all`."""

import json

import pytest

from support.commands import write_tree
from support.mirrors import files_in, image, mirror
from support.scripted import in_turn, linking, reply
from tcpcrawl.page.rows import TEMPLATE_ROWS, outside_templates
from tcpcrawl.page.scripts import urls_in_manifest, urls_in_script
from tcpcrawl.stages.links import links as links_stage

# Every /gone- is a link, and no /never- is.
FILES = {
    "index.html": """<link rel=manifest href=/app/manifest.json>
        <meta property="og:image" content="/gone-og"><meta name=twitter:image content=/gone-card>
        <meta property="og:title" content="/never-title"><meta name=author content=/never-name>
        <img src="" data-src="/gone-lazy" data-srcset="/gone-1x 1x, /gone-2x 2x">
        <img data-src="/never-{{name}}"><div data-src="/never-div"></div><img src="/art/a.svg">
        <template><a href="/never-{{url}}"></a><template></template><img src=/never-t></template>
        <template shadowrootmode=open><img src=/gone-shadow></template>
        <script type=importmap>{"imports": {"lib": "\\/js/lib.js", "n/": "/never-dir/"}}</script>
        <script type=module>import "lib"; import {a} from '/js/a.js' // import "/never-c"</script>
        <script type=text/template>import "/never-text"</script>""",
    "js/a.js": 'export * from "/js/b.js";import("./gone-late.js");"\x1b é\0"',
    "js/b.js": 'import "../gone-import";new URL("gone.wasm",import.meta.url)',
    "js/lib.js": "export default 1",
    "art/a.svg": """<svg><style>a{fill:url(/gone-paint#p)}</style><use href="#own"/>
        <a xlink:href="/gone-a"><image href="/art/b.svg"/></a></svg>""",
    "art/b.svg": "<svg/>",
    "app/manifest.json": '{"id": "/never-id", "icons": [{"src": "/art/b.svg"}, {"src": "gone"}]}',
}
GONE = {
    *(f"/gone-{name}" for name in ("og", "card", "lazy", "1x", "2x", "shadow", "import")),
    *("/gone-paint", "/gone-a", "/js/gone-late.js", "/js/gone.wasm", "/app/gone"),
}
TYPES = {"html": "text/html", "js": "text/javascript", "svg": "image/svg+xml", "json": "x/json"}


@pytest.fixture
def site(serve):
    pages = {f"/{n}": reply(text, type=TYPES[n.rpartition(".")[2]]) for n, text in FILES.items()}
    return serve(pages | {"/": pages["/index.html"]})


def test_check_finds_each_with_its_line(lab, site):
    write_tree(lab.home / "site", FILES)
    for given in (["-r", site.url], ["site"]):
        links = lab.check(*given, status=1).links
        broken = {url: link for url, link in links.items() if link["verdict"] == "broken"}
        assert {url.partition("#")[0] for url in broken} == GONE
        lines = {url: [each["line"] for each in link["referrers"]] for url, link in broken.items()}
        assert (lines["/gone-2x"], lines["/gone-a"], lines["/app/gone"]) == ([4], [2], [1])


def test_the_crawler_follows_each_and_still_saves_only_text(lab, site):
    lab.crawl(site.url, "inf", "--links", "all")
    assert set(lab.broken()) == GONE
    assert sorted(lab.saved()) == ["index.html", "js/a.js", "js/b.js", "js/lib.js"]


def test_the_plain_crawler_leaves_a_template_alone(lab, site):
    lab.crawl(site.url)
    assert "/app/manifest.json" in site.asked() and lab.broken() == []


def test_a_mirror_copies_and_rewrites_each(lab, site):
    mirror(lab, site.url)
    assert {target for target in site.asked() if "gone" in target or "never" in target} == GONE
    files = {name: data.decode().replace(site.url, "LIVE/") for name, data in files_in(lab).items()}
    assert files.keys() == FILES.keys()
    assert files["js/a.js"] == 'export * from "./b.js";import("LIVE/js/gone-late.js");"\x1b é\0"'
    assert '<a xlink:href="LIVE/gone-a"><image href="b.svg"/>' in files["art/a.svg"]
    assert json.loads(files["app/manifest.json"])["icons"][0] == {"src": "../art/b.svg"}
    for text in ('"lib": "./js/lib.js"', "from './js/a.js'", '"LIVE/gone-1x 1x,', '"/never-{{url'):
        assert text in files["index.html"]


def test_a_refresh_header_is_a_link(one_lab, serve):
    first = reply("<!doctype html>Wait", refresh="3; url=/next#a", etag='"1"')
    forwarding = lambda asked: reply(status=304) if "if-none-match" in asked.headers else first  # noqa: E731
    site = serve({"/": forwarding, "/next": reply("<p id=a>", refresh="0;/gone")})
    assert one_lab.check("-r", site.url, status=1).links["/gone"]["referrers"]
    for _ in range(2):
        mirror(one_lab, site.url, "--prune")
        assert files_in(one_lab)["index.html"] == (
            b'<!doctype html><meta http-equiv="refresh" content="3; url=next.html#a">Wait'
        )


def test_an_empty_src_and_a_usemap_with_no_map_are_broken(one_lab):
    page = """<img src=i usemap="#m"><map name=m></map><iframe src=""></iframe><a href="">
        <img src=i usemap="#p"><p id=p>
        <img src=" "><template><img src=""></template>"""
    write_tree(one_lab.home / "site", {"index.html": page, "i": ""})
    links = one_lab.check("site", status=1).links.values()
    broken = (link for link in links if link["verdict"] != "ok")
    assert {link["url"]: [each["line"] for each in link["referrers"]] for link in broken} == {
        '<img usemap="#p">': [2],
        '<img src="">': [3],
    }


def test_no_fragment_names_a_meta_or_what_a_template_holds(one_lab):
    page = "<meta name=author content=x><template><p id=t></template>" + linking("#author", "#t")
    write_tree(one_lab.home / "site", {"index.html": page})
    verdicts = one_lab.check("site", status=1).verdicts
    assert [url for url, verdict in verdicts.items() if verdict != "ok"] == [
        "/index.html#author",
        "/index.html#t",
    ]


def test_the_plain_crawler_hints_at_a_start_page_that_only_forwards(lab, serve):
    stub = "<meta http-equiv=Refresh content='0; url=en/'>"
    site = serve({"/": in_turn(stub, stub + linking("en/")), "/en/": "<img src=i>", "/i": image()})
    assert "--links all" in lab.crawl(site.url).stderr
    assert "--links all" not in lab.crawl(site.url).stderr


def test_files_that_vite_and_vitepress_load_later(one_lab):
    chunk = """const __vite__mapDeps=(i,m=__vite__mapDeps,
        d=(m.f||(m.f=["assets/late.css","./near.css","elsewhere/x.css"])))=>i.map(i=>d[i]);"""
    files = {
        "docs/index.html": "<link rel=modulepreload href=/docs/assets/index.md.x-1.lean.js>",
        "docs/assets/index.md.x-1.lean.js": "",
        "docs/assets/index.md.x-1.js": 'import "./chunks/a.js"',
        "docs/assets/chunks/a.js": chunk,
    }
    write_tree(one_lab.home / "site", files)
    verdicts = one_lab.check("site", status=1).verdicts
    assert [url for url, verdict in verdicts.items() if verdict != "ok"] == [
        "/docs/assets/chunks/near.css",
        "/docs/assets/late.css",
    ]


SCRIPTS = {
    'import a, {b as c} from "./1";import*as d from"./2";import"/3"': ["./1", "./2", "/3"],
    "import {\n a, // (first)\n b\n} from '../1' with {type: 'json'}": ["../1"],
    'export{a}from"./1";export*as b from"./2";export const from="./no"': ["./1", "./2"],
    "import(`./1`);import(/* c */ './2', {});import(`./${no}`);import('./no' + x)": ["./1", "./2"],
    'import "react";a.import("./no");reimport("./no");new URL("./no", base)': [],
    'new URL("a.png", import.meta.url);new URL("./", import.meta.url)': ["a.png"],
    """/* import "./no" */ 'import "./no"' // import "./no"\nimport "./1" """: ["./1"],
    """`import "./no" ${ {a: import("./1")} } import "./no"`;import("./2")""": ["./1", "./2"],
    """s.split(/["'`/]/);import("./1");a = b / 2;import("./2");c / 3""": ["./1", "./2"],
    "import {" + "name, " * 500 + "} from './1'": ["./1"],
}


@pytest.mark.parametrize(("script", "expected"), SCRIPTS.items(), ids=range(len(SCRIPTS)))
def test_what_a_script_imports(script, expected):
    assert [script[span.start : span.end] for span in urls_in_script(script)] == expected


@pytest.mark.parametrize(
    "text", ["", "[1]", "[" * 100_000, '{"icons": [1, {"src": 2}]}', '{"a'], ids=range(5)
)
def test_a_malformed_manifest_has_no_links(text):
    assert urls_in_manifest(text) == []


def test_a_base_in_a_template_counts_for_nothing(lab, serve):
    site = serve({"/": "<template><base href=/other/></template><a href=a>", None: "page"})
    lab.crawl(site.url)
    assert site.asked() == ["/", "/a"]


TEMPLATES = [
    "<template><b></template><i>",
    "<TEMPLATE id='>'><template></template><b></Template ><i>",
    "<p title='<template>'><!-- <template> --><script>'<template>'</script><i>",
    "<template-list><i></i></template-list></template><i>",
    "<i><template><script>'</template>'</script><b>",
]


@pytest.mark.parametrize("page", TEMPLATES)
def test_a_template_ends_where_chromium_ends_it(page, browser):
    tab = browser.new_page()
    tab.set_content(page)
    shown = tab.eval_on_selector_all("b, i", "all => all.map(each => each.localName)")
    tab.close()
    rows = outside_templates(links_stage(page.encode(), "b", "i", *TEMPLATE_ROWS).decode())
    assert [name for name in rows.split() if name in ("b", "i")] == shown
