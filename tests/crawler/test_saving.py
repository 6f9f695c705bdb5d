"""What is saved, and under which name."""

import os

import pytest

from support.scripted import APACHE, linking, reply, silence
from tcpcrawl.store.names import Namer


def text(request):
    return reply(request.target, type="text/plain")


def test_only_html_and_text_are_saved_byte_for_byte(lab, serve):
    body = bytes(range(256)) + b"\r\n\r\n"
    kept = ("text/plain", "TEXT/CSS; charset=x", "application/javascript", "text/html")
    dropped = ("image/png", "application/json", None)
    pages = {f"/{n}": reply(body, type=kind) for n, kind in enumerate(kept + dropped)}
    site = serve(pages | {"/": linking(*pages)})
    lab.crawl(site.url)
    assert lab.saved() == {"index.html": linking(*pages).encode()} | dict.fromkeys(
        ["0", "1", "2", "3.html"], body
    )
    assert lab.broken() == []


def test_a_binary_name_gets_a_head_and_a_get_only_if_needed(lab, serve):
    def head_fails(status):
        return lambda request: reply("", status if request.method == "HEAD" else 200, "image/png")

    pages = {f"/{status}.png": head_fails(status) for status in (404, 405, 500)}
    pages |= {"/ok.png": reply("x", type="image/png"), "/page.pdf": "text after all"}
    site = serve(pages | {"/": linking(*pages, "lost.png")}, server=APACHE)
    lab.crawl(site.url)
    assert sorted(site.asked("HEAD")) == sorted([*pages, "/lost.png"])
    assert set(site.asked("HEAD")) - set(site.asked()) == {"/ok.png"}
    assert (sorted(lab.saved()), lab.broken()) == (["index.html", "page.pdf.html"], ["/lost.png"])


def test_a_head_that_gets_no_answer_proves_nothing(lab, serve):
    site = serve({"/": linking("a.png")})
    site.pages["/a.png"] = lambda r: silence if r.method == "HEAD" else reply(type="image/png")
    lab.crawl(site.url, 1, "--timeout", 1)
    assert (site.asked(), lab.broken()) == (["/", "/a.png"], [])


def test_a_large_unwanted_body_is_not_downloaded(lab, serve):
    sent = []

    def film(request):
        request.send(reply(type="video/mp4", content_length=10**9))
        for _ in range(1000):
            request.send(bytes(10**6))
            sent.append(1)

    site = serve({"/": linking("film", *range(30)), "/film": film, None: "page"}, server=APACHE)
    lab.crawl(site.url)
    assert len(sent) < 50
    assert (len(lab.saved()), lab.broken()) == (31, [])


def test_names(lab, serve):
    names = {
        "dir/": "dir/index.html",
        "plain": "plain.html",
        "Old.HTM": "Old.HTM",
        "a%20b/caf%C3%A9.html": "a b/café.html",
        "q.php?a=1&b=x/y": "q.php?a=1&b=x%2Fy.html",
        "?page=2": "index.html?page=2.html",
        "f/a%2Fb": "f/a%2Fb.html",
        "..%2F..%2Fup": "..%2F..%2Fup.html",
        "%00%0A%1B%FF": "%00%0A%1B%FF.html",
        "$(touch%20x);-rf": "$(touch x);-rf.html",
    }
    site = serve({"/": linking(*names), None: lambda request: request.target})
    lab.crawl(site.url)
    saved = lab.saved()
    del saved["index.html"]
    assert saved == {name: f"/{link}".encode() for link, name in names.items()}
    assert os.listdir(lab.folder / "data") == [site.host]


@pytest.mark.parametrize("step", [1, -1], ids=["forwards", "backwards"])
def test_two_pages_never_share_a_file(lab, serve, step):
    long, deep = "é" * 150, "/".join(f"{n}{'d' * 200}" for n in range(30))
    links = ["guide", "guide/x", "guide/x/y", "a/b", "a//b", "a%2Cb", "a,b", "s%2Fx", "s%252Fx"]
    links += [f"{long}1", f"{long}2", f"{long}/in", f"{deep}/1", f"{deep}/2/1", "p", "p.html"]
    site = serve({"/": linking(*links[::step]), "/p": "/p", None: text})
    lab.crawl(site.url, 1, "--connections", 1)
    saved = lab.saved()
    assert sorted(body.decode() for name, body in saved.items() if name != "index.html") == sorted(
        site.asked()[1:]
    )
    assert len(saved) == len(links) + 1
    site.pages["/"] = linking(*links[::-step])
    lab.crawl(site.url, 1)
    assert lab.saved() | {"index.html": b""} == saved | {"index.html": b""}


def test_a_symbolic_link_does_not_lead_out_of_data(one_lab, serve, tmp_path):
    site = serve({"/": linking("out/a"), None: text})
    (one_lab.folder / "data" / site.host).mkdir(parents=True)
    (tmp_path / "elsewhere").mkdir()
    (one_lab.folder / "data" / site.host / "out").symlink_to(tmp_path / "elsewhere")
    one_lab.crawl(site.url)
    assert os.listdir(tmp_path / "elsewhere") == []
    assert b"/out/a" in one_lab.saved().values()


@pytest.mark.parametrize("links", [("d/", "d/index.html"), ("d/index.html", "d/")])
class TestFolderAndItsIndex:
    @pytest.mark.parametrize("proof", [{"etag": '"1"'}, {"last_modified": "yesterday"}])
    def test_the_second_gets_only_a_head(self, lab, serve, links, proof):
        site = serve({"/": linking(*links), None: reply("same", **proof)})
        lab.crawl(site.url)
        assert (site.asked(), site.asked("HEAD")) == (["/", f"/{links[0]}"], [f"/{links[1]}"])
        assert sorted(lab.saved()) == ["d/index.html", "index.html"]

    def test_the_same_bytes_are_saved_once(self, lab, serve, links):
        lab.crawl(serve({"/": linking(*links), None: "same"}).url)
        assert sorted(lab.saved()) == ["d/index.html", "index.html"]

    def test_if_they_differ_the_first_keeps_the_plain_name(self, lab, serve, links):
        lab.crawl(serve({"/": linking(*links), None: lambda request: request.target}).url)
        assert lab.saved()["d/index.html"] == f"/{links[0]}".encode()
        assert f"/{links[1]}".encode() in lab.saved().values()

    def test_a_later_crawl_by_the_other_url_makes_no_second_file(self, lab, serve, links):
        site = serve({None: reply("old", etag='"1"')})
        lab.crawl(site.url + links[0])
        site.pages[None] = reply("new", etag='"2"')
        lab.crawl(site.url + links[1])
        assert lab.saved() == {"d/index.html": b"new"}


def test_names_stay_apart_after_more_folders_than_are_kept_in_mind(tmp_path):
    namer = Namer(str(tmp_path), [])
    assert namer.name(["host", "file"], "1") == "host/file"
    assert namer.name(["host", "folder", "a"], "2") == "host/folder/a"
    beside_file = os.path.dirname(namer.name(["host", "file", "a"], "3"))
    for number in range(2100):
        namer.name(["host", str(number), "index.html"], str(number))
    assert namer.name(["host", "file", "b"], "4") == f"{beside_file}/b" != "host/file/b"
    assert namer.name(["host", "folder"], "5").startswith("host/folder-")
    assert namer.name(["host", "folder", "a"], "6").startswith("host/folder/a-")
