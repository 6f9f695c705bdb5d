"""Framing, pipelining, retries and time-outs, against servers good and bad."""

import gzip
import socket
import threading
import time
import zlib
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from support.commands import the_one_line, wait_until
from support.scripted import APACHE, after, chunked, in_turn, linking, reply, silence, then_close

PAGE = linking("next").encode()
PACKED = gzip.compress(PAGE)
FRAMINGS = {
    "chunked": chunked(PAGE[:5], PAGE[5:]),
    "until the close": then_close(reply(PAGE, content_length=None)),
    "HTTP/1.0": then_close(b"HTTP/1.0 200 OK\nContent-type: text/html\n\n" + PAGE),
    "interim replies": b"HTTP/1.1 100 X\r\n\r\nHTTP/1.1 103 X\r\nLink: </a>\r\n\r\n" + reply(PAGE),
    "gzip": reply(PACKED, content_encoding="gzip"),
    "chunked gzip": chunked(PACKED[:9], PACKED[9:], content_encoding="GZIP"),
    "two gzip members": reply(
        gzip.compress(PAGE[:5]) + gzip.compress(PAGE[5:]), content_encoding="gzip"
    ),
    "deflate": reply(zlib.compress(PAGE), content_encoding="deflate"),
    "no content type": reply(PAGE, type=None),
    "bytes after the body": reply(PAGE) + b"junk",
}
CUTS = {
    "short body": then_close(reply("x" * 400, content_length=1000, etag='"1"')),
    "short chunks": then_close(chunked(b"x" * 400)[:-5]),
    "short gzip": reply(PACKED[:-9], content_encoding="gzip"),
    "reset": lambda request: request.hang_up(reply("x", content_length=None), reset=True),
    "nothing": then_close(b""),
    "not HTTP": b"hello\r\n\r\n",
}


@pytest.mark.parametrize("answer", FRAMINGS.values(), ids=FRAMINGS)
def test_framing(lab, serve, answer):
    lab.crawl(serve({"/": answer, "/next": "next"}).url)
    assert lab.saved() == {"index.html": PAGE, "next.html": b"next"}


@pytest.mark.parametrize("cut", CUTS.values(), ids=CUTS)
def test_a_cut_reply_is_never_saved_and_is_tried_a_few_times(lab, serve, cut):
    site = serve({"/": linking("once", "ever"), "/once": in_turn(cut, "x" * 1000), "/ever": cut})
    lab.crawl(site.url)
    assert lab.saved() == {"index.html": linking("once", "ever").encode(), "once.html": b"x" * 1000}
    assert lab.broken() == ["/ever"]
    assert Counter(site.asked()) == {"/": 1, "/once": 2, "/ever": 4}
    assert "if-none-match" not in site.requests_for("/once")[1].headers
    assert site.requests_for("/ever")[3].time - site.requests_for("/ever")[2].time >= 2


@pytest.mark.parametrize(
    ("server", "via", "pipelines"),
    [
        (APACHE, None, True),
        ("nginx", None, True),
        ("Apache-Coyote/1.1", None, False),
        (None, None, False),
        (APACHE, "1.1 cache", False),
    ],
)
def test_only_a_server_known_to_keep_order_is_pipelined_to(lab, serve, server, via, pipelines):
    pages = {"/": reply(linking(*range(100)), via=via), "/robots.txt": reply("", 404, via=via)}
    site = serve(pages | {None: lambda request: reply(request.target, via=via)}, server=server)
    lab.crawl(site.url)
    assert any(request.was_pipelined for request in site.log) == pipelines
    assert len({request.connection for request in site.log}) <= 6
    assert all(lab.saved()[f"{n}.html"] == f"/{n}".encode() for n in range(100))


def test_a_slow_server_gets_a_short_queue(one_lab, serve):
    """What is queued at the server cannot be paused."""
    site = serve(
        {"/": linking(*range(8)), None: after(0.3, linking(*range(100, 200)))}, server=APACHE
    )
    process = one_lab.start("crawler", site.url, 2, "--connections", 1)
    wait_until(lambda: "/100" in site.asked())
    one_lab.run("tcpcrawl", "skip", site.host)
    process.communicate()
    assert len(site.asked()) < 40


def test_an_anomaly_ends_pipelining(lab, serve):
    pages = {"/": linking(*range(60)), "/3": in_turn(CUTS["short body"], linking(*range(100, 160)))}
    site = serve(pages | {None: "page"}, server=APACHE)
    lab.crawl(site.url)
    assert len(lab.saved()) == 121
    assert not any(request.was_pipelined for request in site.log[-60:])


def test_a_server_that_closes_without_saying_so(lab, serve):
    site = serve({"/": linking(*range(40)), None: then_close(reply("page"))})
    lab.crawl(site.url)
    assert (len(lab.saved()), len(site.asked()), lab.broken()) == (41, 41, [])


def test_a_server_with_one_thread_is_not_kept_waiting(lab):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.close_connection = False
            self.wfile.write(reply(linking("a", "b"), 404 if "robots" in self.path else 200))

        protocol_version = "HTTP/1.1"

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        lab.crawl(f"127.0.0.1:{server.server_port}", 1, "--timeout", 600)
        server.shutdown()
    assert len(lab.saved()) == 3


def test_receiving_times_out(lab, serve):
    site = serve({"/": linking("silent", "slow"), "/silent": silence, "/slow": after(0.3, "ok")})
    assert "no whole reply within 1 s" in lab.crawl(site.url, 1, "--timeout", 1).stdout
    assert (lab.broken(), site.asked().count("/silent")) == (["/silent"], 2)


def test_connecting_times_out(lab):
    """Once a listener's queue is full, the kernel leaves further connections unanswered."""
    with (
        socket.create_server(("127.0.0.1", 0), backlog=0) as full,
        socket.create_connection(full.getsockname()),
    ):
        result = lab.crawl(f"127.0.0.1:{full.getsockname()[1]}", 1, "--timeout", 1, status=1)
    assert the_one_line(result).endswith("no connection within 1 s")


def test_sending_times_out(lab):
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        deaf.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        headers = [f"--header=X-{n}: {'x' * 100_000}" for n in range(15)]
        url = f"127.0.0.1:{deaf.getsockname()[1]}"
        result = lab.crawl(url, 1, "--timeout", 1, *headers, status=1)
    assert "within 1 s" in the_one_line(result)


def test_ipv6(lab, serve):
    try:
        site = serve({"/": linking("a"), "/a": "a"}, address="::1")
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    lab.crawl(site.host)
    assert (lab.folder / "data" / site.host / "a.html").exists()
    assert site.log[0].headers["host"] == site.host


@pytest.mark.parametrize("comes_back", [True, False])
def test_a_server_that_goes_away(lab, serve, comes_back):
    pages = {"/": linking(*range(20)), None: after(0.1, "page")}
    site = serve(pages)
    process = lab.start("crawler", site.url, 1, "--connections", 1, "--timeout", 4)
    wait_until(lambda: len(site.log) > 3)
    site.stop()
    if comes_back:
        time.sleep(1)
        serve(pages, port=site.port)
    else:
        assert "stopped answering: connection refused" in process.communicate()[1]
        assert (process.returncode, (lab.folder / "brokenurls.txt").exists()) == (1, False)
        serve(pages, port=site.port)
        process = lab.start("crawler", "--resume")
    process.communicate()
    assert (process.returncode, len(lab.saved()), lab.broken()) == (0, 21, [])
