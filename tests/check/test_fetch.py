"""tcpcrawl fetch"""

import gzip
import os
import pty

import pytest

from support.commands import the_one_line
from support.realservers import free_port
from support.scripted import redirect, reply, then_close

HEAD = "HTTP/1.1 200 X\nContent-Type: text/html\nContent-Length: 5\n\n"


@pytest.mark.parametrize(
    ("options", "expected"), [([], HEAD + "hello"), (["--head"], HEAD), (["--body"], "hello")]
)
def test_it_prints_the_reply_and_asks_for_nothing_else(lab, serve, options, expected):
    site = serve({"/": "hello", "/robots.txt": reply("User-agent: *\nDisallow: /")})
    assert lab.run("tcpcrawl", "fetch", site.host, *options).stdout == expected
    assert [request.target for request in site.log] == ["/"]
    assert not lab.folder.exists()


def test_output_gets_the_decoded_body_after_a_redirect_to_another_host(one_lab, serve):
    data = bytes(range(256)) * 100
    other = serve({"/f": reply(gzip.compress(data), type="image/png", content_encoding="gzip")})
    site = serve({"/": redirect(f"{other.url}f")})
    result = one_lab.run("tcpcrawl", "fetch", site.url, "--output", "f.png", "--header", "X-K: s")
    assert (one_lab.home / "f.png").read_bytes() == data
    assert result.stdout.startswith("HTTP/1.1 200")
    assert [(each.target, each.headers.get("x-k")) for each in other.log] == [("/f", None)]
    assert os.listdir(one_lab.home) == ["f.png"]


def test_an_error_page_is_printed_and_fails(one_lab, serve):
    site = serve({"/": reply("sorry", 404)})
    result = one_lab.run("tcpcrawl", "fetch", site.url, status=1)
    assert result.stdout.startswith("HTTP/1.1 404") and result.stdout.endswith("sorry")
    assert the_one_line(result) == f"tcpcrawl fetch: cannot fetch {site.url}: status 404"


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (reply("sorry", 500), "status 500"),
        (then_close(reply("half", content_length=99)), "reply cut short"),
        (redirect("/"), "redirect loop"),
        (redirect("mailto:a@b"), "not http"),
    ],
)
def test_a_failure_leaves_the_output_file_as_it_was(one_lab, serve, answer, cause):
    (one_lab.home / "out").write_text("good")
    result = one_lab.run("tcpcrawl", "fetch", serve({"/": answer}).url, "--output", "out", status=1)
    assert cause in the_one_line(result)
    assert (one_lab.home / "out").read_text() == "good"


def test_no_server(lab):
    result = lab.run("tcpcrawl", "fetch", f"127.0.0.1:{free_port()}", status=1)
    assert the_one_line(result).endswith("connection refused")


def test_a_reply_cannot_drive_the_terminal(one_lab, serve):
    site = serve({"/": reply("a\x1b[2Jb\n", x_note="\x1b]0;title\x07")})
    ours, theirs = pty.openpty()
    one_lab.run("tcpcrawl", "fetch", site.url, stdout=theirs)
    shown = os.read(ours, 10_000)
    assert b"a%1B[2Jb" in shown and b"\x1b" not in shown
