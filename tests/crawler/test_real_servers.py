"""The real manuals behind Apache, nginx and Python's http.server, held against wget."""

import socket
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager

import pytest

from support.commands import ENVIRONMENT, in_bash, write_tree
from support.realservers import (
    REAL_SITES,
    apache,
    caddy,
    free_port,
    listening,
    nginx,
    public_folder,
)
from support.scripted import Application, linking, reply
from tcpcrawl.http.origin import PIPELINE_DEPTH, Pipeline
from tcpcrawl.http.reply import ReplyReader
from tcpcrawl.http.routes import Way


def html_in(files):
    return {name: body for name, body in files.items() if name.endswith(".html")}


@pytest.mark.parametrize("site", REAL_SITES.values(), ids=REAL_SITES)
def test_we_save_every_page_that_wget_finds(lab, site, tmp_path):
    with apache(site) as server:
        lab.crawl(f"{server.host}/index.html")
        log = server.take_log()
        options = ["-q", "-r", "-l", "inf", "-nH", "--follow-tags=a,link,script", "-P", "wget"]
        url = f"http://{server.host}/index.html"
        subprocess.run(["wget", *options, url], cwd=tmp_path, env=ENVIRONMENT, timeout=120)
    theirs = (tmp_path / "wget").rglob("*.html")
    theirs = {str(path.relative_to(tmp_path / "wget")): path.read_bytes() for path in theirs}
    assert len(theirs) > 500
    assert html_in(lab.saved()) == theirs
    asked = [line.target for line in log if line.method == "GET"]
    assert len(asked) == len(set(asked))
    assert len({line.client_port for line in log}) < len(log) / 20
    assert set(lab.broken()) == {line.target for line in log[1:] if line.status == 404}


@contextmanager
def http_server(root, protocol):
    port = free_port()
    options = ["-b", "127.0.0.1", "-d", root, "-p", protocol, str(port)]
    with listening([sys.executable, "-m", "http.server", *options], port):
        yield type("Running", (), {"host": f"127.0.0.1:{port}"})


SERVERS = {
    "nginx": lambda root: nginx(root, extra="keepalive_requests 7;"),
    "Apache without keep-alive": lambda root: apache(root, extra="KeepAlive Off"),
    "http.server": lambda root: http_server(root, "HTTP/1.0"),
    "http.server with keep-alive": lambda root: http_server(root, "HTTP/1.1"),
}


@pytest.mark.parametrize("start", SERVERS.values(), ids=SERVERS)
def test_other_servers(lab, start):
    site = REAL_SITES["postgresql"]
    with start(site) as server:
        lab.crawl(f"{server.host}/index.html", 1)
    assert len(lab.saved()) > 100
    assert all(body == (site / name).read_bytes() for name, body in lab.saved().items())


def test_apache_over_https_with_gzip_and_then_304(lab, authority):
    pages = {f"{n}.html": f"<a href={n + 1}.html><a href={2 * n}.html>" * 900 for n in range(200)}
    # On loopback we ask for no compression, so this Apache asks in our place.
    gzip = "SetOutputFilter DEFLATE\nRequestHeader set Accept-Encoding gzip"
    with public_folder() as root:
        write_tree(root, pages)
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(root / "pem")
        with apache(root, tls=root / "pem", modules=["deflate", "headers"], extra=gzip) as server:
            for status in (200, 304):
                lab.crawl(f"https://{server.host}/0.html", "inf", "--ca-file", authority.path)
                assert lab.saved() == {name: page.encode() for name, page in pages.items()}
                assert [line.status for line in server.take_log()].count(status) == 200


HTTP2_SERVERS = {
    "Caddy": lambda root, tls: caddy(root, tls=tls),
    "nginx": lambda root, tls: nginx(root, tls=tls, extra="keepalive_requests 50;"),
    "nginx with 2 streams": lambda root, tls: nginx(
        root, tls=tls, extra="http2_max_concurrent_streams 2;"
    ),
    "Apache": lambda root, tls: apache(root, tls=tls, modules=["http2"], extra="Protocols h2"),
}


@pytest.mark.parametrize("start", HTTP2_SERVERS.values(), ids=HTTP2_SERVERS)
def test_http2_and_then_304(lab, authority, start):
    pages = {
        f"{n}.html": f"<a href={2 * n + 1}.html><a href={2 * n}.html>" * 900 for n in range(200)
    }
    pages["0.html"] += "".join(f"<a href={name}>" for name in pages)
    with public_folder() as root:
        write_tree(root, pages)
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(root / "pem")
        with start(root, root / "pem") as server:
            for status in (200, 304):
                lab.crawl(f"https://{server.host}/0.html", "inf", "--ca-file", authority.path)
                assert lab.saved() == {name: page.encode() for name, page in pages.items()}
                assert len(lab.broken()) == 200
                log = server.take_log()
                assert [line.status for line in log].count(status) == 200
                assert {line.protocol for line in log} == {"HTTP/2.0"}


@pytest.mark.parametrize("start", [caddy, nginx])
def test_more_replies_under_way_than_files_may_be_open(lab, authority, start):
    pages = {f"{n}.txt": f"{n} " * 50_000 for n in range(200)}
    pages["index.html"] = linking(*pages)
    with public_folder() as root:
        write_tree(root, pages)
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(root / "pem")
        with start(root, tls=root / "pem") as server:
            few = in_bash('ulimit -n 64; exec "$@"')
            lab.crawl(f"https://{server.host}/index.html", 1, "--insecure", before=few)
    assert lab.saved() == {name: page.encode() for name, page in pages.items()}


@pytest.mark.parametrize("start", [apache, nginx])
def test_apache_and_nginx_are_known_by_their_heads(start):
    pipeline = Pipeline(Way([], None, None, False, ""))
    with public_folder() as root:
        write_tree(root, {"a.html": "a"})
        with start(root) as server:
            for name in ("robots.txt", "a.html"):
                with socket.create_connection(("127.0.0.1", server.port)) as client:
                    request = f"GET /{name} HTTP/1.1\r\nHost: a\r\nConnection: keep-alive\r\n\r\n"
                    client.sendall(request.encode())
                    reader = ReplyReader("HEAD", lambda head: pipeline.learn(head, True), None)
                    while not reader.done:
                        reader.feed(client.recv(4096))
                assert pipeline.is_safe
    pipeline.time_reply(0.001, was_first_in_line=True)
    assert pipeline.depth == PIPELINE_DEPTH


def test_an_application_behind_nginx_is_not_flooded(one_lab, serve, authority):
    application = Application(0.2, workers=4)
    behind = serve({"/": linking(*range(40)), None: application})
    with public_folder() as root:
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(root / "pem")
        passing_on = f"location / {{ proxy_pass {behind.url}; }}"
        with nginx(root, tls=root / "pem", extra=passing_on) as server:
            one_lab.crawl(f"https://{server.host}/", 1, "--insecure")
    assert len(one_lab.saved()) == 41
    assert 4 <= application.most_waiting <= 8


def test_nor_is_an_application_beside_a_static_manual(one_lab, serve, authority):
    application = Application(0.2, workers=4)
    behind, files = serve({None: application}), {f"{n}.html": "file" for n in range(20)}
    files["index.html"] = linking(*files)
    files["19.html"] = linking(*(f"app/{'?id=' * (n % 2)}{n}" for n in range(40)))
    with public_folder() as root:
        write_tree(root, files)
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(root / "pem")
        passing_on = f"location /app/ {{ proxy_pass {behind.url}; }}"
        with nginx(root, tls=root / "pem", extra=passing_on) as server:
            one_lab.crawl(f"https://{server.host}/index.html", 2, "--insecure")
    assert len(one_lab.saved()) == 61
    assert 4 <= application.most_waiting <= 8


@contextmanager
def nginx_with_room_for_20(serve, authority, status):
    """The first pages are files, so the server looks quick. Of the others, one is really broken."""
    files = {f"{n}.html": "file" for n in range(20)}
    files["index.html"] = linking(*files)
    files["19.html"] = linking(*(f"app/{n}.html" for n in range(600)))
    behind = serve({"/app/300.html": reply("broken", 502), None: reply("page", etag='"1"')})
    limit = f"limit_conn all 20; limit_conn_status {status};"
    with public_folder() as root:
        write_tree(root, files)
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(root / "pem")
        with nginx(
            root,
            tls=root / "pem",
            extra=f"location /app/ {{ {limit} proxy_pass http://{behind.host}; }}",
            zones="limit_conn_zone $server_port zone=all:1m;",
        ) as server:
            yield server


@pytest.mark.parametrize("status", [500, 502, 503])
def test_what_our_own_crowd_causes_is_not_broken_nor_repeated(one_lab, serve, authority, status):
    with nginx_with_room_for_20(serve, authority, status) as server:
        one_lab.crawl(f"https://{server.host}/index.html", 2, "--insecure")
        log = server.take_log()
    assert (len(one_lab.saved()), one_lab.broken()) == (620, ["/app/300.html"])
    assert sum(line.status == status for line in log) < 600
    assert max(Counter(line.target for line in log).values()) <= 3


def test_a_server_that_limits_the_rate_gets_no_more_pipelining(one_lab):
    pages = {f"{n}.html": "page" for n in range(700)}
    with public_folder() as root:
        write_tree(root, pages | {"index.html": linking(*pages)})
        zones = "limit_req_zone $server_port zone=all:1m rate=300r/s;"
        with nginx(root, extra="limit_req zone=all burst=50 nodelay;", zones=zones) as server:
            one_lab.crawl(f"{server.host}/index.html", 1)
            refused = sum(line.status == 503 for line in server.take_log())
    assert (len(one_lab.saved()), one_lab.broken()) == (701, [])
    assert refused < 1000
