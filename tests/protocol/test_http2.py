"""HTTP/2 against a server that misbehaves on request."""

import random
from collections import Counter

import pytest
from warcio.archiveiterator import ArchiveIterator

from support.commands import the_one_line
from support.scripted import Application, in_pieces, in_turn, linking, reply, tunnel_to
from support.scripted_http2 import (
    HTTP_1_1_REQUIRED,
    INTERNAL_ERROR,
    PROTOCOL_ERROR,
    REFUSED_STREAM,
    AskedOnStream,
    Http2Site,
    reset,
)

TOTAL = 60
PAGES = {"/": linking(*range(TOTAL)), None: lambda request: request.target}
SAVED = {"index.html": PAGES["/"].encode()} | {f"{n}.html": f"/{n}".encode() for n in range(TOTAL)}


@pytest.fixture
def http2(authority):
    sites = []

    def start(pages, **options):
        sites.append(Http2Site(pages, authority.issue_cert("127.0.0.1"), **options))
        return sites[-1]

    yield start
    for site in sites:
        site.stop()


def crawl(lab, site, *options, **more):
    return lab.crawl(site.url, 1, "--insecure", *options, **more)


def is_all_http2(site):
    return all(isinstance(request, AskedOnStream) for request in site.log)


def on_http2(fault):
    return lambda request: (
        fault if isinstance(request, AskedOnStream) else PAGES.get(request.target, request.target)
    )


def test_a_crawl_needs_one_connection(lab, http2):
    site = http2(PAGES)
    crawl(lab, site, "--header", "X-Name: é")
    assert lab.saved() == SAVED
    assert is_all_http2(site) and len({request.connection for request in site.log}) == 1
    headers = site.log[-1].headers
    assert (headers[":authority"], headers["x-name"]) == (site.host, "é")


def test_through_a_proxy(lab, http2, serve):
    site = http2(PAGES)
    proxy = serve({site.host: tunnel_to(site)})
    crawl(lab, site, env={"https_proxy": proxy.url})
    assert (lab.saved(), proxy.asked("CONNECT")) == (SAVED, [site.host])
    assert is_all_http2(site)


@pytest.mark.parametrize("requests", [1, 7])
def test_replies_that_follow_goaway_count(one_lab, http2, requests):
    pages = PAGES if requests > 1 else PAGES | {"/": linking(*range(8))}
    site = http2(pages, requests_per_connection=requests)
    crawl(one_lab, site)
    assert len(one_lab.saved()) == len(site.asked()) == 1 + pages["/"].count("<a")
    assert is_all_http2(site)


def test_a_low_stream_limit_is_kept(one_lab, http2):
    site = http2(PAGES | {None: Application(0.01)}, streams=2)
    crawl(one_lab, site)
    assert (one_lab.saved(), site.most_open) == (SAVED, 2)


FAULTS = {
    "refused": reset(REFUSED_STREAM),
    "reset": reset(INTERNAL_ERROR),
    "reset in the body": reset(INTERNAL_ERROR, after=reply("x" * 99)[:-9]),
    "no body after all": lambda request: (
        request.send(reply("x" * 99)[:-99])
        or request.peer.write(b"\0\0\0\0\1" + request.stream.to_bytes(4))
    ),
    "hung up": lambda request: request.hang_up(reply("x" * 99)[:-9]),
    "stalled": lambda request: request.send(reply("x" * 99)[:-9]),
}


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_a_passing_fault_loses_nothing(one_lab, http2, fault):
    site = http2(PAGES | {f"/{n}": in_turn(fault, f"/{n}") for n in (3, 20, 21, 59)})
    crawl(one_lab, site, "--timeout", 3)
    assert (one_lab.saved(), one_lab.broken(), one_lab.litter()) == (SAVED, [], [])


@pytest.mark.parametrize("name", ["refused", "reset", "hung up", "stalled"])
def test_a_lasting_fault_costs_only_its_own_page(one_lab, http2, name):
    site = http2(PAGES | {"/20": FAULTS[name]})
    crawl(one_lab, site, "--timeout", 3)
    assert (one_lab.saved() | {"20.html": b"/20"}, one_lab.broken()) == (SAVED, ["/20"])
    assert is_all_http2(site)


BREAKAGES = {
    "not frames": lambda request: request.peer.write(b"\0\0\1\4\0\0\0\0\0junk"),
    "bad header block": lambda request: request.peer.write(
        b"\0\0\2\1\4" + request.stream.to_bytes(4) + b"\xff\x7f"
    ),
    "a line break in a header": lambda request: request.send(reply("x", x_odd="a\nforged: b")),
    "a blank after a header": lambda request: request.send(reply("x", x_odd="a ")),
    "a header of HTTP/1.1": lambda request: request.send(reply("x", connection="close")),
    "more than it announced": lambda request: request.send(reply("x") + b"y"),
    "headers over the limit": lambda request: request.peer.write(
        b"\0\x10\x6a\1\4"
        + request.stream.to_bytes(4)
        # One field of 4,000 bytes goes into HPACK's table, and is then named 195 times.
        + (b"\x88\x40\1x\x7f\xa1\x1e" + b"a" * 4000 + b"\xbe" * 195)
    ),
    "HTTP/1.1 required": reset(HTTP_1_1_REQUIRED),
    "GOAWAY with an error": lambda request: request.peer.go_away(0, PROTOCOL_ERROR),
}
DEAD_ENDS = {
    "GOAWAY at once": lambda request: request.peer.go_away(0),
    "hangs up": lambda request: request.hang_up(),
    "refuses all": reset(REFUSED_STREAM),
    "silent": lambda request: None,
}


@pytest.mark.parametrize(
    ("target", "fault"),
    [*((None, fault) for fault in BREAKAGES.values())]
    + [("/robots.txt", fault) for fault in DEAD_ENDS.values()],
    ids=[*BREAKAGES, *DEAD_ENDS],
)
def test_a_server_whose_http2_is_broken_gets_http1(one_lab, http2, target, fault):
    site = http2(PAGES | {target: on_http2(fault)})
    crawl(one_lab, site, "--timeout", 3)
    assert one_lab.saved() == SAVED
    assert not isinstance(site.log[-1], AskedOnStream)


@pytest.mark.parametrize(
    ("headers", "broken"), [({"type": "video/mp4"}, []), ({"content_length": None}, ["/big"])]
)
def test_an_unwanted_or_too_large_body_is_reset(one_lab, http2, headers, broken):
    site = http2({"/": linking("big", "a"), "/big": reply(bytes(30_000_000), **headers), "/a": "a"})
    crawl(one_lab, site, "--max-size", "1M", "--connections", 1)
    assert (sorted(one_lab.saved()), one_lab.broken()) == (["a.html", "index.html"], broken)
    assert site.cancelled == ["/big"]
    assert site.requests_for("/big")[0].body_sent < 8_000_000
    assert len({request.connection for request in site.log}) == 1


def test_a_download_larger_than_the_windows_that_is_cut_every_8_mb(one_lab, http2):
    body = random.Random(0).randbytes(20_000_000)
    site = http2({"/f": in_pieces(body, 8_000_000, etag='"1"')})
    one_lab.run("tcpcrawl", "fetch", site.url + "f", "--insecure", "--output", "f")
    assert (one_lab.home / "f").read_bytes() == body
    assert all("range" in request.headers for request in site.requests_for("/f")[1:])


def test_only_a_large_wanted_body_gets_a_larger_window(one_lab, http2):
    sizes = {"/small": 500_000, "/barely": (1 << 20) + 20_000, "/large": 12_000_000}
    pages = {name: reply(b"x" * size, type="text/plain") for name, size in sizes.items()}
    site = http2(pages | {"/": linking(*sizes)})
    crawl(one_lab, site)
    assert all(len(one_lab.saved()[name[1:]]) == size for name, size in sizes.items())
    small, large = (site.requests_for(name)[0] for name in ("/small", "/large"))
    assert small.peer.window_of(small.stream) <= 4 << 20
    assert large.peer.window_of(large.stream) > 32 << 20


def test_a_slow_application_is_not_flooded(one_lab, http2):
    """Its start page and its images are quick, as when nginx serves those itself."""
    images = [f"{n}.png" for n in range(40)]
    application = Application(0.2, workers=4)
    pages = {f"/{name}": reply("x", type="image/png") for name in images}
    start = "".join(f"<img src={name}>" for name in images) + linking(*range(30))
    site = http2(pages | {"/": start, None: application})
    one_lab.run("tcpcrawl", "mirror", site.url, "copy", "--insecure")
    assert len(site.asked()) == 71
    assert 4 <= application.most_waiting <= 8


def test_the_first_requests_are_for_pages_so_that_the_server_is_soon_timed(one_lab, http2):
    styles = [f"{n}.css" for n in range(12)]
    site = http2({"/": linking(*styles, *range(12)), None: Application(0.05)})
    crawl(one_lab, site)
    assert sorted(site.asked()[1:7]) == [f"/{n}" for n in range(6)]


@pytest.mark.parametrize("option", [("--connections", 1), ("--delay", 0.001)])
def test_one_request_at_a_time(one_lab, http2, option):
    site = http2(PAGES | {None: Application(0.002)})
    crawl(one_lab, site, *option)
    assert (one_lab.saved(), site.most_open) == (SAVED, 1)


def test_the_head_reads_as_http1(one_lab, http2):
    site = http2({"/": reply("hi", set_cookie=["a=hunter2", "b=2"])})
    printed = one_lab.run("tcpcrawl", "fetch", site.url, "--insecure").stdout
    assert printed.startswith("HTTP/1.1 200 OK\ncontent-type: text/html\n")
    assert printed.endswith("\nset-cookie: a=hunter2\nset-cookie: b=2\n\nhi")

    told = crawl(one_lab, site, "--explain").stdout
    assert "$ exec 5<>/dev/tcp/127.0.0.1/" in told and "HTTP/2" in told
    assert "GET / HTTP/1.1" in told and "< HTTP/1.1 200 OK" in told and "hunter2" not in told

    one_lab.run("tcpcrawl", "mirror", site.url, "copy", "--insecure", "--warc", "site.warc")
    with open(one_lab.home / "site.warc", "rb") as file:
        replies = [
            (record.http_headers.get_statuscode(), record.content_stream().read())
            for record in ArchiveIterator(file, verify_http=True)
            if record.rec_type == "response"
        ]
    assert ("200", b"hi") in replies


def test_early_hints_and_trailers_are_passed_over(one_lab, http2):
    def answer(request):
        request.peer.write_head(request.stream, b"103", [(b"link", b"</a.css>; rel=preload")])
        request.send(reply(request.target))
        request.peer.close_stream(request.stream)
        request.peer.write_fields(request.stream, [(b"server-timing", b"a")], last=True)

    site = http2(PAGES | {f"/{n}": answer for n in range(9)})
    crawl(one_lab, site)
    assert one_lab.saved() == SAVED and is_all_http2(site)


def test_a_reply_with_no_status_is_named(one_lab, http2):
    site = http2({"/": b"HTTP/1.1 abc X\r\n\r\n"})
    assert "malformed reply" in the_one_line(crawl(one_lab, site, status=1))


@pytest.mark.parametrize("seed", range(3))
def test_under_random_faults_each_url_has_its_own_bytes(one_lab, http2, seed):
    tries = Counter()

    def answer(request):
        tries[request.target] += 1
        generator = random.Random(f"{seed} {request.target} {tries[request.target]}")
        faults = [FAULTS[name] for name in ("refused", "reset in the body", "hung up")]
        is_faulty = tries[request.target] < 3 and generator.random() < 0.15
        return generator.choice(faults) if is_faulty else request.target

    crawl(one_lab, http2(PAGES | {None: answer}, requests_per_connection=25))
    assert (one_lab.saved(), one_lab.litter()) == (SAVED, [])


def test_a_large_update_opens_its_connections_together(one_lab, http2):
    site = http2({"/": linking(*range(450)), None: reply("x", etag='"1"')})
    crawl(one_lab, site)
    site.log.clear()
    assert "451 unchanged" in crawl(one_lab, site).stdout
    first_hundred = {request.connection for request in site.log[:100]}
    assert len(first_hundred) == 3


@pytest.mark.parametrize("option", [("--max-pages", 999), ("--header", "Cookie: a=b")])
def test_unless_it_may_not_ask_ahead(one_lab, http2, option):
    site = http2({"/": linking(*range(450)), None: reply("x", etag='"1"')}, streams=1000)
    crawl(one_lab, site, *option)
    site.log.clear()
    assert "451 unchanged" in crawl(one_lab, site, *option).stdout
    assert len({request.connection for request in site.log}) == 1
