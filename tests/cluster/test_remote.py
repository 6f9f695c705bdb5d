"""`tcpcrawl check --remote` and `tcpcrawl serve`."""

import os
import pty
import re
import shlex
import threading

import pytest
import redis

from support.broker import in_background, kill
from support.commands import ROOT, the_one_line, wait_until
from support.scripted import linking, redirect, tls_context
from tcpcrawl.check.order import Order
from tcpcrawl.cli.remote import RemoteOrder
from tcpcrawl.cluster.broker import PREFIX, Broker
from tcpcrawl.cluster.messages import pack
from tcpcrawl.cluster.orders import OrderClient
from tcpcrawl.crawl.settings import Settings
from tcpcrawl.errors import CommandError
from tcpcrawl.report.console import Console

PAGES = {"/": linking("a#absent", "gone", "old", "café"), "/a": "a", "/old": redirect("/a", 301)}


@pytest.fixture
def slow_site(serve):
    """Its page /slow waits for `.gate`."""
    gate = threading.Event()
    made = serve({"/": linking("slow"), "/slow": lambda request: (gate.wait(60), "page")[1]})
    made.gate = gate
    yield made
    gate.set()


def remotely(site, broker, *options):
    return "tcpcrawl", "check", "-r", site.url, "--broker", broker, "--remote", *options


def checking(lab, site, cluster, **options):
    return in_background(lab, *remotely(site, cluster.url, "--timeout", 60), **options)


def assert_passes(client):
    out, err = client.communicate(timeout=120)
    assert client.returncode == 0, err
    assert "2 pages" in out
    return err


def test_the_report_and_status_are_those_of_a_local_check(one_lab, cluster, serve):
    site = serve(PAGES)
    cluster.start("serve")
    for options in (["-v"], ["--format", "json"], ["--format", "html"], ["--fail-on", "none"]):
        status = 0 if "none" in options else 1
        local = one_lab.run("tcpcrawl", "check", "-r", site.url, *options, status=status)
        remote = one_lab.run(*remotely(site, cluster.url, *options), status=status)
        assert "gone" in local.stdout
        assert (remote.stdout, remote.stderr) == (local.stdout, local.stderr)
    wait_until(lambda: cluster.keys() == [])


def test_a_slow_check_shows_progress_and_holds_up_no_other(one_lab, cluster, serve, slow_site):
    cluster.start("serve")
    screen, terminal = pty.openpty()
    on_terminal = {"stdout": terminal, "stderr": terminal, "env": {"TERM": "xterm"}}
    with checking(one_lab, slow_site, cluster, **on_terminal) as slow:
        os.close(terminal)
        shown = b""
        while b"done 1 " not in shown:
            shown += os.read(screen, 1000)
        quick = one_lab.run(*remotely(serve(PAGES), cluster.url), status=1)
        assert "gone" in quick.stdout
        assert slow_site.host not in quick.stdout
        slow_site.gate.set()
        assert slow.wait(60) == 0
    os.close(screen)


def test_a_check_waits_for_a_server_and_outlasts_its_death(one_lab, cluster, slow_site):
    with checking(one_lab, slow_site, cluster) as client:
        assert "no server at the broker" in client.stderr.readline()
        first = cluster.start("serve")
        wait_until(lambda: slow_site.requests_for("/slow"))
        kill(first)
        slow_site.gate.set()
        cluster.start("serve")
        assert "The server died" in assert_passes(client)


def test_a_check_outlasts_a_restart_of_the_broker(one_lab, cluster, slow_site):
    cluster.start("serve")
    with checking(one_lab, slow_site, cluster) as client:
        wait_until(lambda: slow_site.requests_for("/slow"))
        cluster.kill_broker()
        assert "Waiting: cannot use the broker" in client.stderr.readline()
        slow_site.gate.set()
        cluster.start_broker()
        assert_passes(client)


def test_a_client_that_leaves_frees_its_place(one_lab, cluster, serve, slow_site):
    cluster.start("serve", "--jobs", 1)
    with checking(one_lab, slow_site, cluster) as client:
        wait_until(lambda: slow_site.requests_for("/slow"))
        client.terminate()
        client.wait()
    wait_until(lambda: os.listdir(cluster.folder / "tmp") == [])
    one_lab.run(*remotely(serve({"/": "page"}), cluster.url))


def test_a_check_ends_at_the_servers_time_limit(one_lab, cluster, slow_site):
    cluster.start("serve", "--time-limit", 0.5)
    result = one_lab.run(*remotely(slow_site, cluster.url), status=1)
    assert "more than the server's limit of 0.5 s" in result.stderr


def test_a_full_queue_refuses_at_once(one_lab, cluster, slow_site):
    cluster.redis.rpush(f"{PREFIX}:orders", *range(100))
    result = one_lab.run(*remotely(slow_site, cluster.url), status=1)
    assert "100 checks already wait" in the_one_line(result)
    assert cluster.redis.llen(f"{PREFIX}:orders") == 100


def test_orders_that_our_client_would_not_write_are_refused(cluster, serve, tmp_path):
    site = serve({"/": "page"})
    cluster.start("serve")

    def order(folder=None, **fields):
        return pack(RemoteOrder(Order(Settings(site.url, 0, **fields), folder=folder), None))

    for message, cause in [
        (order(folder=str(tmp_path)), "it names a file"),
        (order(ca_file=str(tmp_path / "ca.pem")), "it names a file"),
        (order(contact="me\r\nX-More: 1"), "on one line"),
        (order(connections=1000), "at most 64"),
        (order(max_size=10**12), "--max-size is above"),
        (order(timeout="soon"), "malformed"),
        (order(job_options=["a list"]), "malformed"),
        (order(job_options={"a": "DEEP"}).replace(b'"DEEP"', b"[" * 100_000), "malformed"),
        (b"\x80\x04N.", "malformed"),
    ]:
        with pytest.raises(CommandError, match=cause):
            OrderClient(Broker(cluster.url), Console(quiet=True)).report_on(message)
    assert site.log == []


def test_the_server_uses_the_clients_authority_and_none_of_its_own_logins(
    one_lab, cluster, serve, authority, tmp_path
):
    site = serve({"/": "page"}, tls=tls_context(authority.issue_cert("127.0.0.1")))
    (tmp_path / "logins").write_text("machine 127.0.0.1 login server password hunter2\n")
    cluster.start("serve", env={"NETRC": str(tmp_path / "logins")})
    one_lab.run(*remotely(site, cluster.url, "--ca-file", authority.path))
    assert site.asked()
    assert not any("authorization" in request.headers for request in site.log)


def test_the_server_of_a_distant_broker_needs_leave_for_private_addresses(one_lab, cluster, serve):
    site, distant = serve({"/": "page"}), f"redis://0.0.0.0:{cluster.port}"
    server = cluster.start("serve", url=distant)
    assert "--allow-private" in one_lab.run(*remotely(site, cluster.url), status=1).stdout
    assert site.log == []
    kill(server)
    cluster.start("serve", "--allow-private", url=distant)
    one_lab.run(*remotely(site, cluster.url))


def test_the_manuals_rule_lets_a_client_check_but_not_look_around(one_lab, cluster, serve):
    manual = (ROOT / "docs/cluster.md").read_text().replace("\\\n", "")
    (rule,) = re.findall(r"redis-cli (ACL SETUSER .*)", manual)
    cluster.redis.execute_command(*shlex.split(rule))
    url = cluster.url.replace("//", "//client:PASSWORD@")
    cluster.start("serve")
    assert "gone" in one_lab.run(*remotely(serve(PAGES), url), status=1).stdout
    with redis.Redis.from_url(url, protocol=2) as client:
        for command in (
            "KEYS *",
            "SCAN 0",
            f"LRANGE {PREFIX}:orders 0 -1",
            f"BLPOP {PREFIX}:orders 1",
            f"DEL {PREFIX}:orders",
            f"EXPIRE {PREFIX}:orders 0",
            f"SMEMBERS {PREFIX}:crawls",
        ):
            with pytest.raises(redis.exceptions.NoPermissionError):
                client.execute_command(*command.split())
