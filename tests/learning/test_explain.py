"""Stages as filters, pasteable pipelines, the narrated crawl, and the pictures of a site."""

import re
import subprocess
from xml.etree import ElementTree

import pytest

from support.commands import ENVIRONMENT, the_one_line
from support.scripted import linking, redirect, reply, then_close
from tcpcrawl.stages.index import STAGES


def bash(script):
    return subprocess.check_output(["bash"], input=script, env=ENVIRONMENT, text=True, cwd="/")


def test_stage_lists_every_contract(one_lab):
    listed = one_lab.run("tcpcrawl", "stage").stdout
    assert re.findall(r"(?m)^  Usage: ([a-z-]+)", listed) == list(STAGES)


@pytest.mark.parametrize("engine", ["shell", "python"])
def test_stages_are_plain_filters(one_lab, engine):
    def stage(given, *arguments, status=0):
        (one_lab.home / "in").write_text(given)
        with open(one_lab.home / "in") as stdin:
            return one_lab.run(
                "tcpcrawl", "stage", *arguments, "--engine", engine, stdin=stdin, status=status
            )

    assert stage("<img src=a>", "links", "img.src").stdout == "0\timg\tsrc=a\n"
    assert stage("A&b; a", "words", "--references").stdout == "1 A&b;\n1 a\n"
    assert stage("      1 a\n      2 b\n", "rank").stdout == "      2 b\n      1 a\n"
    assert stage("1 É\n", "fold").stdout == "1 é\n"
    (one_lab.home / "page").write_text("<p>a")
    assert stage(f"{one_lab.home}/page\n" * 2, "text", "--batch").stdout == "a\n\na\n\n"
    assert "COUNT TOKEN" in the_one_line(stage("no counts", "fold", status=1))
    assert "Usage: stopwords.sh LIST" in stage("", "stopwords", status=2).stderr
    assert "choose from" in stage("", "absent", status=2).stderr


@pytest.mark.parametrize(
    "option",
    [
        ["tokenizer-stopwords-removed", "greek.html"],
        ["lexicon"],
        ["show-outgoing-links"],
        ["top-links"],
    ],
    ids=lambda option: option[0],
)
def test_a_pasted_pipeline_gives_the_same_bytes(one_lab, serve, option):
    odd = "it's $(false) é\\n!.html"
    pages = {
        "/": "<base href=/d/>The caf&eacute;"
        + linking("/greek", "/hidden", "x&#10; y?a&amp;b", "#a"),
        "/greek": reply(
            ("Λόγος the λόγος" + linking("λ")).encode("greek"), type="text/html;charset=greek"
        ),
        "/hidden": "<meta name=robots content=noindex>hidden",
    }
    site = serve(pages)
    one_lab.crawl(site.url)
    one_lab.put(
        {
            f"{site.host}/{odd}": "odd" + linking("z", "z"),
            f"{site.host}/a\nb\x1b.html": linking("w"),
        }
    )
    (one_lab.home / "stopwords.txt").write_text("THE\r\n")
    pipeline = one_lab.analyze(*option, "--explain").stdout
    assert "\x1b" not in pipeline
    assert bash(pipeline) == one_lab.analyze(*option).stdout != ""


def test_a_crawl_is_narrated(lab, serve):
    links = linking("a#top", "./a", "../out", "mailto:a@b", "no", "http://[")
    start = then_close(reply(links, connection="close", set_cookie="id=hunter2"))
    site = serve({"/d/": start, "/d/a": linking("deep")})
    flags = ["--explain", "--exclude", "no$", "--header", "X-Key: hunter2", "--ignore-robots"]
    told = lab.crawl(f"me:hunter2@{site.host}/d/", 1, *flags).stdout

    assert re.findall(r'link "(.*)"(?: -> http://[^/]*(\S+))?  \((.*)\)', told) == [
        ("a#top", "/d/a", "followed: joins the queue"),
        ("./a", "/d/a", "not followed: already seen"),
        ("../out", "/out", "not followed: outside the start page's host or folder"),
        ("mailto:a@b", "", "not followed: neither http nor https"),
        ("no", "/d/no", "not followed: matched by --exclude"),
        ("http://[", "", "not followed: malformed URL"),
        ("deep", "/d/deep", "not followed: this page is at depth 1, the limit"),
    ]
    assert f"=== Depth 1. The queue holds 1 URL:\n    {site.url}d/a\n" in told
    assert "< HTTP/1.1 200 X\\r\\n\n" in told
    assert "hunter2" not in told and site.log[0].headers["authorization"] not in told
    typed = re.search(r"(?s)\$ (exec 5<>/dev/tcp/.*?>&5)", told)[1].replace("\n$ ", "\n")
    assert bash(f"{typed}\ncat <&5").endswith(links)


def test_top_links(lab):
    lab.put(
        {
            "h/index.html": linking("d/a", "d/a#x", "#y", "mailto:z"),
            "h/d/a": "",
            "h/d/b.html": linking("a", "../"),
        }
    )
    assert lab.analyze("top-links").stdout == "3 http://h/d/a\n1 http://h/\n"
    assert (lab.folder / "toplinks.txt").read_text().startswith("3 ")


@pytest.mark.parametrize("has_catalog", [True, False])
def test_graph(lab, serve, has_catalog):
    odd = "%22%5C&amp;amp;%3Cb%3E"
    pages = {"/": linking("a", "lost", "old"), "/a": linking("./", odd), "/old": redirect("a")}
    lab.crawl(serve(pages | {"/%22%5C&amp;%3Cb%3E": "leaf"}).url)
    if not has_catalog:
        (lab.folder / "crawl.db").unlink()
    dot = lab.analyze("graph").stdout
    assert [len(re.findall(r" n\d+ \[label", column)) for column in dot.split("rank=same")[1:]] == [
        1,
        2,
        1,
    ]

    lab.analyze("graph", "--svg", "site.svg")
    svg = ElementTree.parse(lab.home / "site.svg")
    colours = {text.text: text.get("fill") for text in svg.iterfind(".//{*}text")}
    assert (
        colours.items()
        >= (
            dict.fromkeys(
                ["depth 0", "depth 1", "depth 2", "index.html", "a.html", '"\\&amp;<b>.html']
            )
            | {"lost (broken)": "red", "lost is linked from 1 page: index.html": "red"}
        ).items()
    )
    assert sum(text.endswith(".html") for text in colours) == 4
    assert len(svg.findall(".//*[@class='edge']")) == 4
