"""Passwords, TLS, private addresses, and messages that no command of ours would write."""

import json
import subprocess
import sys

import pytest

from support.broker import Cluster, in_background
from support.commands import ENVIRONMENT, ROOT, the_one_line, wait_until
from support.realservers import free_port
from support.scripted import linking, tls_context
from tcpcrawl.cluster.broker import Broker
from tcpcrawl.cluster.messages import (
    BadMessageError,
    Batch,
    Parcel,
    Terms,
    pack,
    read_batch,
    unpack,
)
from tcpcrawl.cluster.streams import CoordinatorEnd
from tcpcrawl.cluster.trust import authorities_in
from tcpcrawl.errors import CommandError
from tcpcrawl.http.messages import Request
from tcpcrawl.urls import Url, parse

GOOD = Request(parse("site.test/a%2Fb?c"), "GET", "Cookie: \xe9\r\n", ("text/",), ("a.href",), 9)
BAD_REQUESTS = {
    "method": {"method": "DELETE"},
    "second request in the headers": {"headers": "A: b\r\n\r\nGET /x HTTP/1.1\r\n"},
    "bare line feed": {"headers": "A: b\nC: d\r\n"},
    "body": {"headers": "A: b\r\ncontent-length: 5\r\n"},
    "header that is not bytes": {"headers": "A: \u20ac\r\n"},
    "line break in the target": {"url": Url("http", "site.test", "/ HTTP/1.1\r\nA: b", "")},
    "line break in the host": {"url": Url("http", "site.test\r\n", "/", "")},
    "scheme": {"url": Url("file", "", "/etc/hostname", "")},
    "row name": {"rows": ('a.href" system("date")',)},
    "number as text": {"max_size": "9"},
    "truth as number": {"max_size": True},
    "text as list": {"keep": "text/"},
}


def test_a_batch_comes_back_as_it_was():
    assert read_batch(pack(Batch([GOOD], None))) == Batch([GOOD], None)


@pytest.mark.parametrize("fields", BAD_REQUESTS.values(), ids=BAD_REQUESTS)
def test_a_bad_request_is_refused(fields):
    with pytest.raises(BadMessageError):
        read_batch(pack(Batch([GOOD, GOOD._replace(**fields)], None)))


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"\x80\x04N.",
        b"{}",
        b"[1,true]",
        b"[NaN,true,null]",
        b"[1e999,true,null]",
        b'[1,true,"\xff"]',
        b"[1,true,null,4]",
        b"[" * 100_000,
    ],
    ids=lambda data: str(data[:20]),
)
def test_a_malformed_message_is_refused(data):
    with pytest.raises(BadMessageError):
        unpack(Terms, data)


def test_text_that_is_not_utf_8_is_refused_in_words():
    with pytest.raises(CommandError, match="not UTF-8"):
        pack(Terms(1, True, "\udce9"))


def answers_to(cluster, batch):
    """Plays the coordinator, and returns the first parcel that says anything."""
    streams = CoordinatorEnd(Broker(cluster.url), "test")
    streams.open(pack(Terms(5, True, None)))
    streams.send([batch])
    while True:
        streams.renew()
        entries = streams.receive(1)
        streams.forget(entries, [])
        for parcel in (unpack(Parcel, fields[b"parcel"]) for _, fields in entries):
            if parcel.answers or parcel.refusals:
                return parcel


def test_a_robot_refuses_a_bad_batch_and_goes_on(cluster, serve):
    site = serve({None: "page"})
    cluster.start("robot")
    parcel = answers_to(cluster, pack(Batch([Request(parse(site.url), "DELETE")], None)))
    assert list(parcel.refusals.values()) == ["a request with a method other than GET and HEAD"]
    assert site.log == []


def test_a_crawl_that_started_in_public_stays_off_private_addresses_on_robots(cluster, serve):
    site = serve({None: "page"})
    cluster.start("robot")
    (answer,) = answers_to(cluster, pack(Batch([Request(parse(site.url))], True))).answers
    assert answer.page.problem == "a private address, reached from a public site"
    assert site.log == []


def test_the_coordinator_tells_all_robots_where_the_crawl_started(one_lab, cluster, serve):
    """The test plays a robot that found the start page to be public. A real one does the rest."""
    site = serve({None: "page"})
    with in_background(one_lab, "crawler", site.url, 0, "--broker", cluster.url) as crawler:
        wait_until(lambda: cluster.keys("*:parcels"))
        (parcels,) = cluster.keys("*:parcels")
        cluster.redis.xadd(parcels, {"parcel": "nonsense"})
        cluster.redis.xadd(parcels, {"worker": "first", "parcel": pack(Parcel([], {}, True))})
        cluster.start("robot")
        said = crawler.communicate(timeout=60)[1]
    assert "A robot sent a malformed Parcel message." in said
    assert "a private address, reached from a public site" in said
    assert site.log == []


def test_a_robot_of_a_distant_broker_needs_leave_for_private_addresses(one_lab, cluster, serve):
    site = serve({"/": "page"})
    # To this machine, the unspecified address means itself, but it is no loopback address.
    distant = f"redis://0.0.0.0:{cluster.port}"
    robot = cluster.start("robot", url=distant)
    result = one_lab.crawl(site.url, 0, "--broker", cluster.url, status=1)
    assert "--allow-private" in result.stderr
    assert site.log == []
    robot.terminate()
    cluster.start("robot", "--allow-private", url=distant)
    one_lab.crawl(site.url, 0, "--broker", cluster.url)
    assert one_lab.saved() == {"index.html": b"page"}


@pytest.mark.parametrize("command", [("crawler", 0), ("tcpcrawl", "check", "--remote")])
def test_a_netrc_login_is_refused_before_anything_is_sent(one_lab, cluster, serve, command):
    site = serve({"/": "page"})
    (one_lab.home / ".netrc").write_text("machine 127.0.0.1 login me password hunter2\n")
    result = one_lab.run(*command[:-1], site.url, command[-1], "--broker", cluster.url, status=2)
    assert "netrc file has a login for 127.0.0.1" in result.stderr
    assert "hunter2" not in result.stderr
    assert "cmdstat_set" not in cluster.redis.info("commandstats")


def test_a_sites_own_authority_reaches_the_robot_without_its_key(lab, cluster, serve, authority):
    site = serve({"/": linking("a"), "/a": "a"}, tls=tls_context(authority.issue_cert("127.0.0.1")))
    both = lab.home / "ca-and-key.pem"
    both.write_bytes(authority.private_key_pem.bytes() + authority.cert_pem.bytes())
    assert authorities_in(str(both)).encode() == authority.cert_pem.bytes()
    cluster.start("robot", "--engine", lab.engine)
    assert "bad certificate" in lab.crawl(site.url, 1, "--broker", cluster.url, status=1).stderr
    lab.crawl(site.url, 1, "--ca-file", both, "--broker", cluster.url)
    assert len(lab.saved()) == 2


def test_the_brokers_password_and_tls(one_lab, serve, authority, tmp_path):
    site, pem = serve({"/": "page"}), tmp_path / "broker.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    with Cluster(tmp_path / "cluster", "--requirepass", "open/sesame", tls=pem) as cluster:
        place = f"127.0.0.1:{cluster.port}?ssl_ca_certs={authority.path}"
        secret = {"TCPCRAWL_BROKER_PASSWORD": "open/sesame"}
        robot = cluster.start("robot", url=f"rediss://{place}", env=secret)
        result = one_lab.crawl(site.url, 0, "--broker", f"rediss://:open%2Fsesame@{place}")
        assert one_lab.saved() == {"index.html": b"page"}
        said = result.stdout + result.stderr + robot.said()
        assert b"sesame" not in (one_lab.folder / "crawl.db").read_bytes() + said.encode()

        for url, cause in {
            f"rediss://:sesame@{place}": "wants another user name or password",
            f"rediss://{place}": "wants another user name or password",
            f"rediss://:sesame@127.0.0.1:{cluster.port}": "certificate verify failed",
            f"rediss://:sesame@{place}".replace("127.0.0.1", "localhost"): "Hostname mismatch",
        }.items():
            line = the_one_line(one_lab.crawl(site.url, 0, "--broker", url, status=1))
            assert cause in line
            assert "sesame" not in line
        one_lab.run("tcpcrawl", "robot", "--broker", f"rediss://{place}", status=1)


@pytest.mark.parametrize(
    "url",
    [
        "localhost:6379",
        "redis://:sesame@localhost:port",
        "redis://:1/sesame@localhost",
        "redis://:sesame@localhost?colour=red",
        "redis://:sesame@a..b",
    ],
)
def test_a_bad_broker_url_is_refused_and_not_shown(one_lab, url):
    result = one_lab.run("tcpcrawl", "robot", "--broker", url, status=2)
    assert "redis://" in result.stderr
    assert "sesame" not in result.stdout + result.stderr


def test_a_coordinator_does_not_wait_for_a_broker_that_was_never_there(one_lab):
    url = f"redis://127.0.0.1:{free_port()}"
    line = the_one_line(one_lab.crawl("127.0.0.1:1", 0, "--broker", url, status=1))
    assert "cannot use the broker at 127.0.0.1" in line
    assert "Connection refused" in line


def without(package, *arguments):
    program = (
        f"import sys; sys.modules[{package!r}] = None; "
        f"sys.argv[1:] = {json.dumps(arguments)}; "
        "from tcpcrawl.cli.main import tcpcrawl; tcpcrawl()"
    )
    environment = ENVIRONMENT | {"PYTHONPATH": str(ROOT / "pysrc")}
    command = [sys.executable, "-c", program]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("package", ["redis", "msgspec"])
def test_only_a_broker_needs_the_extra(serve, tmp_path, package):
    crawl = ("crawl", serve({"/": "page"}).url, "0", "--dir", str(tmp_path))
    assert without(package, *crawl).returncode == 0
    assert without(package, "status", "--dir", str(tmp_path)).returncode == 0
    assert "extra [broker]" in the_one_line(
        without(package, *crawl, "--broker", "redis://localhost")
    )
