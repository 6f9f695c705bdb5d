"""Framing, pipelining, retries and time-outs, against servers good and bad."""

import gzip
import random
import socket
import threading
import time
import zlib
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from support.commands import the_one_line, wait_until
from support.scripted import (
    APACHE,
    after,
    chunked,
    in_pieces,
    in_turn,
    linking,
    reply,
    silence,
    then_close,
)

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
    "gzip twice": reply(gzip.compress(PACKED), content_encoding="gzip, gzip"),
    "two lines of codings": reply(zlib.compress(PACKED), content_encoding=["gzip", "deflate"]),
    "lines with no colon": reply(PAGE).replace(b"\r\n", b"\r\nstray line\r\n more\r\n: x\r\n", 2),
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


@pytest.mark.parametrize(
    "lines",
    [
        "server: nginx\r\ndate: D\r\nconnection: keep-alive\r\netag: 1",
        "Server: nginx\r\nDate: D\r\nETag: 1\r\nConnection: keep-alive\r\nKeep-Alive: timeout=5",
        "Server: nginx\r\nDate: D\r\nConnection: keep-alive",
        "Date: D\r\nServer: Apache\r\nETag: 1\r\nConnection: keep-alive\r\nKeep-Alive: timeout=5",
    ],
    ids=["Node, renaming", "Node, adding", "a program behind nginx", "Node before Apache"],
)
def test_a_proxy_that_passes_on_the_server_header_is_not_pipelined_to(one_lab, serve, lines):
    pages = {"/": reply(linking(*range(60))), "/robots.txt": reply("", 404), None: reply("x")}
    signed = f"\r\n{lines}\r\n".encode()
    site = serve({target: page.replace(b"\r\n", signed, 1) for target, page in pages.items()})
    one_lab.crawl(site.url)
    assert len(site.asked()) == 61
    assert not any(request.was_pipelined for request in site.log)


def test_one_connection_means_one_request_at_a_time(one_lab, serve):
    site = serve({"/": linking(*range(60)), None: "page"}, server=APACHE)
    one_lab.crawl(site.url, 1, "--connections", 1)
    assert len(site.asked()) == 61
    assert not any(request.was_pipelined for request in site.log)


def test_a_slow_server_gets_a_short_queue(one_lab, serve):
    """What is queued at the server cannot be paused."""
    site = serve(
        {"/": linking(*range(8)), None: after(0.3, linking(*range(100, 200)))}, server=APACHE
    )
    process = one_lab.start("crawler", site.url, 2, "--connections", 2)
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


@pytest.mark.parametrize(
    ("name", "sent", "kind", "expected"),
    [
        ("r.tar.gz", PACKED, "application/x-tar", PACKED),
        ("r.tgz", gzip.compress(PACKED), "application/gzip", PACKED),
        ("about/r.tar.gz", PACKED, "text/html", PAGE),
    ],
    ids=["the file's own gzip", "compressed once more on the way", "a page about the file"],
)
def test_a_gz_file_keeps_its_published_bytes(one_lab, serve, name, sent, kind, expected):
    site = serve({f"/{name}": reply(sent, type=kind, content_encoding="x-gzip")})
    one_lab.run("tcpcrawl", "fetch", site.url + name, "--output", "file")
    assert (one_lab.home / "file").read_bytes() == expected


def test_a_body_with_no_type_is_sniffed(one_lab, serve):
    long_page = f"\n <!DOCTYPE html>{' ' * 5000}{linking('end')}".encode()
    pages = {
        "/": linking("short", "long", "image", "barred"),
        "/short": reply(PAGE, type=None),
        "/long": reply(gzip.compress(long_page, 0), type=None, content_encoding="gzip"),
        "/image": reply(b"GIF89a" + PAGE * 100, type=None),
        "/barred": reply(linking("no"), type=None, x_content_type_options="nosniff"),
    }
    site = serve(pages | {None: "page"})
    one_lab.crawl(site.url)
    saved = one_lab.saved()
    assert (saved["short.html"], saved["long.html"]) == (PAGE, long_page)
    assert set(site.asked()) == {*pages, "/next", "/end"}
    assert not any(name.startswith("image") for name in saved)
    head = one_lab.run("tcpcrawl", "fetch", site.url + "short").stdout
    assert "content-type" not in head.lower()


@pytest.mark.parametrize("kind", ["multipart/x-mixed-replace; boundary=x", "text/event-stream"])
def test_an_endless_stream_is_left_at_its_head(one_lab, serve, kind):
    def endless(request):
        request.send(reply("first", type=kind, content_length=None))
        return silence

    site = serve({"/": endless})
    result = one_lab.run("tcpcrawl", "fetch", site.url, "--timeout", 600, status=1)
    assert "a stream with no end" in the_one_line(result)
    assert site.asked() == ["/"]


LONG = random.Random(0).randbytes(2_000_000)


@pytest.mark.parametrize("validator", [{"etag": '"1"'}, {"last_modified": "Fri, 01 Jan 2021"}])
def test_a_download_that_is_cut_again_and_again_is_resumed(lab, serve, validator):
    site = serve({"/f": in_pieces(LONG, 300_000, **validator)})
    head = lab.run("tcpcrawl", "fetch", site.url + "f", "--output", "f").stdout
    assert (lab.home / "f").read_bytes() == LONG
    assert head.startswith("HTTP/1.1 200")
    ranges = [request.headers.get("range") for request in site.requests_for("/f")]
    assert ranges == [None, *(f"bytes={start}-" for start in range(300_000, len(LONG), 300_000))]


@pytest.mark.parametrize(
    "second",
    [
        reply(LONG[::-1], etag='"2"'),
        reply(LONG[5:], 206, etag='"1"', content_range="bytes 5-1999999/2000000"),
        reply(LONG[300_000:], 206, etag='"2"', content_range="bytes 300000-1999999/2000000"),
        reply("", 416),
    ],
    ids=["changed", "the wrong range", "If-Range ignored", "refused"],
)
def test_two_versions_of_a_file_are_never_joined(one_lab, serve, second):
    site = serve({"/f": in_turn(in_pieces(LONG, 300_000, etag='"1"'), second, reply(LONG[::-1]))})
    one_lab.run("tcpcrawl", "fetch", site.url + "f", "--output", "f")
    assert (one_lab.home / "f").read_bytes() == LONG[::-1]
