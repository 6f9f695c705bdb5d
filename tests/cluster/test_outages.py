"""A robot, the coordinator and the broker die in turn, and nothing is lost."""

import signal
import threading

import pytest

from support.broker import Cluster, in_background, kill
from support.commands import Lab, wait_until
from support.scripted import linking, reply
from tcpcrawl.cluster.broker import LEASE, Backoff, Broker, BrokerAwayError
from tcpcrawl.report.console import Console

PAGES = {f"{number}.html": f"page {number}".encode() for number in range(40)}
EVERYTHING = PAGES | {"index.html": linking(*PAGES).encode()}


@pytest.fixture
def site(serve):
    """Its second half waits for `.gate`, so that a crawl can be caught in the middle."""
    gate, reached = threading.Event(), threading.Event()

    def answer(request):
        if int(request.target[1:-5]) >= 20:
            reached.set()
            gate.wait(60)
        return reply(PAGES[request.target[1:]])

    made = serve({"/": linking(*PAGES), None: answer})
    made.gate, made.reached = gate, reached
    yield made
    gate.set()


def crawling(lab, site, cluster):
    return in_background(lab, "crawler", site.url, 1, "--timeout", 60, "--broker", cluster.url)


def finished(crawler):
    out, err = crawler.communicate(timeout=120)
    assert crawler.returncode == 0, err
    return out + err


def test_a_dead_robots_batches_go_to_another(one_lab, cluster, site):
    first = cluster.start("robot")
    with crawling(one_lab, site, cluster) as crawler:
        assert site.reached.wait(60)
        kill(first)
        site.gate.set()
        cluster.start("robot")
        finished(crawler)
    assert (one_lab.saved(), one_lab.broken()) == (EVERYTHING, [])


def test_a_live_robot_keeps_its_batch_however_slow_the_server(one_lab, cluster, site):
    cluster.start("robot")
    with crawling(one_lab, site, cluster) as crawler:
        assert site.reached.wait(60)
        (batches,) = cluster.keys("*:batches")

        def held():
            return cluster.redis.xpending_range(batches, "workers", "-", "+", 100)

        wait_until(lambda: len(held()) == 6)
        age = LEASE * 1000 // 3  # As if that much of the lease had passed. Only renewal undoes it.
        for batch in held():
            cluster.redis.xclaim(
                batches, "workers", batch["consumer"], 0, [batch["message_id"]], idle=age
            )
        wait_until(lambda: sum(batch["time_since_delivered"] < age for batch in held()) == 6)
        site.gate.set()
        finished(crawler)
    assert sorted(site.asked()) == sorted(["/", *(f"/{name}" for name in PAGES)])


def test_a_dead_coordinator_is_resumed_and_its_keys_expire(one_lab, cluster, site):
    cluster.start("robot")
    with crawling(one_lab, site, cluster) as crawler:
        assert site.reached.wait(60)
        wait_until(lambda: len(one_lab.saved()) > 1)
        crawler.kill()
    left = cluster.keys()
    assert left
    assert all(cluster.redis.ttl(key) != -1 for key in left)
    site.gate.set()
    one_lab.run("crawler", "--resume", "--broker", cluster.url)
    assert (one_lab.saved(), one_lab.broken()) == (EVERYTHING, [])
    assert len(site.requests_for("/")) == 1


@pytest.mark.parametrize("keeps_data", ["no", "yes"])
def test_the_broker_may_restart(tmp_path, site, keeps_data):
    lab = Lab(tmp_path)
    with Cluster(tmp_path / "cluster", "--appendonly", keeps_data) as cluster:
        robot = cluster.start("robot")
        with crawling(lab, site, cluster) as crawler:
            assert site.reached.wait(60)
            cluster.kill_broker()
            site.gate.set()
            wait_until(lambda: "Waiting: cannot use the broker" in robot.said())
            wait_until(lambda: "waiting for the broker" in lab.run("tcpcrawl", "status").stdout)
            cluster.start_broker()
            said = finished(crawler)
    assert "Waiting: cannot use the broker" in said
    assert "Going on" in said
    assert (lab.saved(), lab.broken()) == (EVERYTHING, [])


def test_a_robot_may_start_before_the_broker(one_lab, cluster, serve):
    cluster.kill_broker()
    robot = cluster.start("robot")
    wait_until(lambda: "Waiting" in robot.said())
    cluster.start_broker()
    one_lab.crawl(serve({"/": "page"}).url, 0, "--broker", cluster.url)
    assert one_lab.saved() == {"index.html": b"page"}


def test_pauses_grow_to_thirty_seconds():
    backoff, pauses = Backoff(Broker("redis://localhost"), Console(quiet=True)), []
    for _ in range(10):
        backoff.on_failure(BrokerAwayError())
        pauses.append(backoff.pause)
    assert pauses == [0.25, 0.5, 1, 2, 4, 8, 16, 30, 30, 30]


@pytest.fixture
def deadly_site(cluster, serve):
    """Whichever robot asks for /deadly is killed, and a new one started."""
    robots = [cluster.start("robot")]

    def deadly(request):
        kill(robots[-1])
        (batches,) = cluster.keys("*:batches")
        for entry in cluster.redis.xpending_range(batches, "workers", "-", "+", 100):
            # Spares the test the wait for the lease to run out.
            cluster.redis.xclaim(batches, "workers", "dead", 0, [entry["message_id"]], idle=60_000)
        robots.append(cluster.start("robot"))
        request.hang_up()

    return serve({"/": linking("deadly", "a", "b"), "/deadly": deadly, "/a": "a", "/b": "b"})


def test_a_page_that_kills_every_robot_fails_a_check(one_lab, cluster, deadly_site):
    options = ("--connections", 1, "--broker", cluster.url)
    report = one_lab.check("-r", deadly_site.url, *options, status=1)
    assert report.verdicts == {"/": "ok", "/a": "ok", "/b": "ok", "/deadly": "unverified"}
    assert "cut off after 3 tries" in report.said


def test_a_page_that_kills_every_robot_is_skipped_by_the_crawler(one_lab, cluster, deadly_site):
    site = deadly_site
    result = one_lab.crawl(site.url, 1, "--connections", 1, "--broker", cluster.url)
    assert f"1 cut off after 3 tries: its robot died or went silent: {site.url}deadly" in (
        result.stdout
    )
    assert len(site.requests_for("/deadly")) == 3
    assert (sorted(one_lab.saved()), one_lab.broken()) == (["a.html", "b.html", "index.html"], [])


def test_a_stalled_coordinator_does_not_fill_the_broker(one_lab, cluster, serve):
    crawlers, body = [], reply(b"x" * 3_000_000, type="text/plain")

    def stall_and_answer(request):
        if len(site.asked()) == 2:
            crawlers[0].send_signal(signal.SIGSTOP)
        return body

    site = serve({"/": linking(*range(30)), None: stall_and_answer}, server="Apache")
    cluster.start("robot")
    with in_background(
        one_lab, "crawler", site.url, 1, "--connections", 1, "--broker", cluster.url
    ) as crawler:
        crawlers.append(crawler)
        scratch = cluster.folder / "tmp"
        wait_until(lambda: len(list(scratch.glob("*/*"))) >= 20)  # They wait at the robot.
        assert cluster.redis.info("memory")["used_memory"] < 25_000_000  # Of 90 MB.
        crawler.send_signal(signal.SIGCONT)
        finished(crawler)
    assert len(one_lab.saved()) == 31
