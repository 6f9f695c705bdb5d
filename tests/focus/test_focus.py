"""tcpcrawl focus, and tcpcrawl list"""

import csv
import io
import json
import random
import signal

import pytest

from support.commands import Lab, the_one_line, wait_until
from support.realservers import free_port
from support.scripted import after, linking, redirect, reply

GAP = "<p>" + "filler " * 20
PDF = reply("%PDF", type="application/pdf")


def focus(lab, *arguments, **how):
    return lab.run("tcpcrawl", "focus", *arguments, **how)


def listed(lab, name):
    return json.loads(lab.run("tcpcrawl", "list", name, "--format", "json").stdout)


def names(rows):
    return [row["url"].split("/", 3)[3] for row in rows]


HOME = GAP.join(
    [
        "<a href=plain>plain</a>",
        "<a href=ads>socket ads</a>",
        "About Sockets: <a href=near>this</a>",
        "<a href=tcp_notes>notes</a>",
        "<a href=text><b>Sock</b>ets</a>",
        "<a href=inside>websocket</a><script>socket</script>",
        "<a href=both><img alt='TCP socket'></a>",
    ]
)
RANKS = ["--keyword", "socket=5", "--keyword", "TCP=2", "--keyword", "ads=-9"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], "both text tcp_notes near plain inside ads"),
        (["--context", 3], "both text tcp_notes plain near inside ads"),
        (["--context-weight", 10], "near both text tcp_notes plain inside ads"),
        (["--link-weight", 0], "near plain ads tcp_notes text inside both"),
    ],
)
def test_the_best_link_goes_first(lab, serve, options, expected):
    site = serve({"/": HOME, None: "leaf"})
    focus(lab, site.url, *RANKS, "--connections", 1, *options)
    assert site.asked()[1:] == [f"/{name}" for name in expected.split()]


def test_the_budget_follows_the_topic_and_a_larger_one_goes_on(lab, serve):
    decoys = linking(*(f"d{number}" for number in range(10))) + GAP
    pages = {f"/docs/{n}": f"{decoys}<a href=/docs/{n + 1}>socket</a>" for n in range(9)}
    pages["/docs/2"] = redirect("/top")
    site = serve(pages | {"/top": "<a href=/docs/3>socket</a>", None: "decoy"})
    focus(lab, f"{site.url}docs/0", "--keyword", "socket", "--max-pages", 4)
    assert site.asked() == ["/docs/0", "/docs/1", "/docs/2", "/top", "/docs/3"]
    assert sorted(lab.saved()) == ["docs/0.html", "docs/1.html", "docs/3.html", "top.html"]
    assert names(listed(lab, "pending"))[:2] == ["docs/4", "docs/d0"]
    assert "tcpcrawl focus --resume" in lab.run("crawler", "--resume", status=2).stderr
    site.log.clear()
    focus(lab, "--resume", "--max-pages", 5)
    assert site.asked() == ["/docs/4"]
    assert [row["id"] for row in listed(lab, "found")] == [1, 2, 4, 5, 6]


def test_an_off_topic_page_has_a_seeded_share_of_its_links_followed(one_lab, serve):
    def leaves(prefix):
        return linking(*(f"{prefix}{number}" for number in range(20)))

    pages = {"/": linking("one"), "/one": leaves("a") + linking("off", "on")}
    pages |= {"/off": leaves("b") + linking("socket.html"), "/on": "A socket." + leaves("c")}
    site = serve(pages | {None: "leaf"})

    def followed(*options):
        site.log.clear()
        focus(one_lab, site.url, *options)
        return {letter: {t for t in site.asked() if t[1:2] == letter} for letter in "abcs"}

    first = followed("--keyword", "socket")
    assert [len(found) for found in first.values()] == [20, 5, 20, 1]
    assert followed("--keyword", "socket") == first != followed("--keyword", "socket", "--seed", 1)
    assert len(followed("--keyword", "socket", "--follow-percent", 0)["b"]) == 0
    assert len(followed("--follow-percent", 0)["b"]) == 20


def test_it_stays_on_the_start_hosts_unless_told(one_lab, serve):
    third, second = serve({"/": "x"}), serve({"/": "x", "/b": "x"})
    first = serve({"/": linking(f"{second.url}b", third.url)})
    result = focus(one_lab, first.url, second.url, f"127.0.0.1:{free_port()}")
    assert "connection refused" in the_one_line(result)
    assert (second.asked(), third.log) == (["/", "/b"], [])
    focus(one_lab, first.url, "--span-hosts")
    assert third.asked() == ["/"]


def test_found_holds_the_tags_and_for_a_keyword_link_an_excerpt(lab, serve):
    page = (
        "<title>A &amp; B</title><h1>One<br>line</h1><p>Before. Café is\n good for all.<h1>Two\x1b"
    )
    kind = "text/html; charset=latin1"
    pages = dict.fromkeys(["/a", "/b"], reply(page.encode("latin-1"), type=kind))
    site = serve(pages | {"/": f"<a href=a>CAFÉ</a>{GAP}<a href=b>other</a>"})
    focus(lab, site.url, "--keyword", "café", "--tag", "h1", "--tag", "TITLE", "--excerpt", 12)
    notes = {path.name: path.read_text() for path in (lab.folder / "found").iterdir()}
    tags = "One line\nTwo%1B\nA & B\n"
    assert notes == {"1.txt": "", "2.txt": f"{tags}Café is good\n", "3.txt": tags}
    assert names(listed(lab, "done")) == ["", "a", "b"]


def test_accepted_files_are_saved_by_number_at_intervals_on_top_of_the_budget(lab, serve):
    files = {"/a.PDF?v=1": PDF, "/b.ps": redirect("/get"), "/get": PDF, "/i.png": PDF}
    links = linking("a.PDF?v=1", "b.ps", "c.zip", "d.doc", "login.pdf", "page")
    site = serve(files | {"/": f"{links}<img src=i.png>", "/login.pdf": "Log in"})
    options = ["--accept", "pdf,.ps", "--accept", "*.zip png", "--reject", "zip", "--max-pages", 1]
    focus(lab, site.url, *options, "--file-delay", "0.1-0.2")
    saved = {path.name: path.read_bytes() for path in (lab.folder / "files").iterdir()}
    assert saved == dict.fromkeys(["2.pdf", "4.ps", "6.png"], b"%PDF")
    assert site.asked() == ["/", "/a.PDF?v=1", "/b.ps", "/get", "/login.pdf", "/i.png"]
    assert site.requests_for("/b.ps")[0].time - site.requests_for("/a.PDF?v=1")[0].time >= 0.1
    assert [row["path"] for row in listed(lab, "files")] == [
        f"files/{name}" for name in sorted(saved)
    ]
    site.log.clear()
    focus(lab, "--resume", "--max-pages", 2)
    assert site.asked() == ["/login.pdf", "/page"]


def test_numbers_last_from_run_to_run(one_lab, serve):
    site = serve({"/": linking("a"), None: "<title>leaf</title>"})
    focus(one_lab, site.url)
    site.pages["/"] = linking("b", "a")
    focus(one_lab, site.url)
    assert names(listed(one_lab, "found")) == ["", "a", "b"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_keywords_file_as_people_save_it(one_lab, serve, encoding):
    typed = "# topic\n\n Window Function = 9 \ncafé,5\n索引\t3\nplain\n"
    (one_lab.home / "k.txt").write_text(typed, encoding=encoding, newline="\r\n")
    links = ["none", "plain", "数据库索引", "café", "window-functions"]
    site = serve({"/": GAP.join(map(linking, links)), None: "leaf"})
    focus(one_lab, site.url, "--keywords", "k.txt", "--max-pages", 1)
    assert [row["score"] for row in listed(one_lab, "pending")] == [27, 15, 9, 3, 0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--keyword", "a=high"], "is not WORD=RANK"),
        (["--keyword", "=3"], "is not WORD=RANK"),
        (["--keywords", "none.txt"], "cannot read none.txt"),
        (["--keywords", "/dev/null"], "holds no keyword"),
        (["--follow-percent", "101"], "at most 100"),
        (["--accept", "../x"], "is not a name"),
    ],
)
def test_wrong_focus_calls(one_lab, arguments, cause):
    assert cause in focus(one_lab, "localhost:1", *arguments, status=2).stderr


def test_the_lists_of_a_stopped_crawler(one_lab, serve):
    site = serve({"/": linking("gone", "slow", "later"), "/slow": after(30, "x")})
    assert "no crawl" in the_one_line(one_lab.run("tcpcrawl", "list", "done", status=1))
    with one_lab.start("crawler", site.url, 1, "--connections", 1) as crawler:
        wait_until(lambda: "/slow" in site.asked())
        crawler.send_signal(signal.SIGTERM)
    assert names(listed(one_lab, "pending")) == ["slow", "later"]
    rows = list(
        csv.DictReader(
            io.StringIO(one_lab.run("tcpcrawl", "list", "done", "--format", "csv").stdout)
        )
    )
    assert [(row["outcome"], row["status"]) for row in rows] == [("new", "200"), ("broken", "404")]
    assert (one_lab.folder / rows[0]["path"]).is_file()
    table = one_lab.run("tcpcrawl", "list", "done").stdout.splitlines()
    assert table[0].index("outcome") == table[2].index("broken")
    assert listed(one_lab, "files") == []


def test_a_second_focus_lists_only_its_own_pages(one_lab, serve):
    site = serve({"/": "<a href=a>owl</a><a href=b>gull</a>", "/a": "owl", "/b": "gull"})
    for keyword in ("owl", "gull"):
        one_lab.run("tcpcrawl", "focus", site.url, "--keyword", keyword, "--max-pages", 2)
    found = one_lab.run("tcpcrawl", "list", "found").stdout
    assert f"{site.url}b" in found and f"{site.url}a" not in found


def test_fetching_ahead_changes_no_result(tmp_path, serve):
    draw = random.Random(1)
    links = lambda: (f"<a href={draw.randrange(300)}>{draw.choice('ab')}x</a>" for _ in range(6))  # noqa: E731
    site = serve({f"/{number}": " ".join(links()) for number in range(300)})
    lists, requests = [], []
    for options in ([], ["--delay", "0.0001"]):
        (lab := Lab(tmp_path / str(len(lists)))).home.mkdir()
        lab.run("tcpcrawl", "focus", f"{site.url}0", "--keyword=ax", "--max-pages=40", *options)
        lists.append(lab.run("tcpcrawl", "list", "done").stdout)
        requests.append(len(site.asked()) - sum(requests))
    assert lists[0] == lists[1] and requests[1] == 40 < requests[0] <= 40 + 64
