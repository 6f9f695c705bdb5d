"""A crawl through robots gives what a crawl on one machine gives, with the same manners."""

import os
import random
import re
import shutil
import threading
from contextlib import contextmanager
from itertools import pairwise

from support.broker import in_background
from support.commands import Lab, wait_until
from support.scripted import APACHE, in_turn, linking, redirect, reply, then_close

MIXED = {
    "/": linking("a", "dir/", "old", "gone", "cut", "in", "latin", "x.png", "no", "http://[oops"),
    "/robots.txt": reply("User-agent: *\nDisallow: /no", type="text/plain"),
    "/a": linking(*(f"n{number}" for number in range(250))),
    **{f"/n{number}": f"page {number}" + linking("dir/deep") for number in range(250)},
    "/dir/": reply(linking("../a", "big.txt"), etag='"1"'),
    "/dir/big.txt": reply(random.Random(1).randbytes(5_000_000), type="text/plain"),
    "/old": redirect("/new", 301),
    "/new": reply(b"", type="text/plain"),
    "/cut": then_close(reply("whole")[:-2]),
    "/in": lambda asked: (
        "in" if "cookie" in asked.headers else redirect("/in", set_cookie="a=\xe9")
    ),
    "/latin": reply(linking("café").encode("latin-1"), type="text/html; charset=latin1"),
    "/caf%C3%A9": "accent",
    "/x.png": reply("png", type="image/png"),
}


def outcome(lab, result):
    said = re.sub(r" in [\d.]+ s", "", result.stdout.replace(str(lab.folder), ""))
    return lab.saved(), lab.broken(), sorted(said.splitlines())


def test_a_crawl_and_its_update_equal_those_of_one_machine(lab, cluster, serve, tmp_path):
    site = serve(MIXED, server=APACHE)
    site.pages["/a"] = lambda asked: (
        reply(status=304) if "if-none-match" in asked.headers else reply(MIXED["/a"], etag='"a"')
    )
    (tmp_path / "alone").mkdir()
    alone = Lab(tmp_path / "alone", lab.engine)
    for _ in range(2):
        cluster.start("robot", "--engine", lab.engine)
    for _ in ("crawl", "update"):
        expected = outcome(alone, alone.crawl(site.url, "inf", "-v"))
        site.log.clear()
        assert outcome(lab, lab.crawl(site.url, "inf", "-v", "--broker", cluster.url)) == expected
    assert len(lab.saved()) == 258
    assert lab.broken() == ["/cut", "/dir/deep", "/gone"]
    assert [asked.headers["if-none-match"] for asked in site.requests_for("/a")] == ['"a"']
    assert lab.litter() == []
    assert [key for key in cluster.keys("*") if ":unread:" not in key] == []
    wait_until(lambda: os.listdir(cluster.folder / "tmp") == [])


def test_a_robot_pipelines(one_lab, cluster, serve):
    site = serve({"/": linking(*range(250)), None: reply("page", etag='"1"')}, server=APACHE)
    cluster.start("robot")
    one_lab.crawl(site.url, 1, "--broker", cluster.url)
    assert any(asked.was_pipelined for asked in site.log)


def test_a_check_of_several_hosts_equals_that_of_one_machine(one_lab, cluster, serve):
    other = serve({"/": "page", "/old": redirect("/", 301)}, address="127.0.0.2")
    links = [other.url + each for each in ("", "old", "gone")]
    site = serve({"/": linking("a#absent", *links), "/a": "<img src=lost.png>"})
    cluster.start("robot")
    expected = one_lab.check("-r", site.url, status=1)
    assert set(expected.verdicts.values()) == {"ok", "broken", "missing-fragment", "moved"}
    assert one_lab.check("-r", site.url, "--broker", cluster.url, status=1).links == expected.links


def test_a_focused_crawl_equals_that_of_one_machine(cluster, serve, tmp_path):
    def page(request):
        links = (f"{request.target[1:]}{word}" for word in ("x", "tea", "y", ".pdf"))
        return f"<title>{request.target}</title>{linking(*links)}"

    site = serve({None: page, "/.pdf": reply("file", type="application/pdf")})
    cluster.start("robot")
    aims = ("--keyword", "tea=2", "--max-pages", 12, "--accept", "pdf", "--file-delay", 0)
    results = []
    for options in ((), ("--broker", cluster.url)):
        lab = Lab(tmp_path)
        lab.run("tcpcrawl", "focus", site.url, *aims, *options)
        files = (path for path in lab.folder.glob("*/**/*") if path.is_file())
        results.append({path: path.read_bytes() for path in files})
        shutil.rmtree(lab.folder)
    assert {path.relative_to(lab.folder).parts[0] for path in results[0]} == {
        "data",
        "found",
        "files",
    }
    assert results[1] == results[0]


class Crowd:
    """Counts how many requests a site is answering at once."""

    def __init__(self):
        self._lock = threading.Lock()
        self.now = self.most = 0

    @contextmanager
    def joined(self):
        with self._lock:
            self.now += 1
            self.most = max(self.most, self.now)
        yield
        with self._lock:
            self.now -= 1


def test_the_connection_limit_holds_over_all_robots(one_lab, cluster, serve):
    crowd, robots, is_open = Crowd(), [], threading.Event()

    def start_page(request):  # It waits, so that all robots are there for the rest.
        wait_until(lambda: all("Working" in robot.said() for robot in robots))
        return linking(*range(60))

    def beats():
        return cluster.redis.info("commandstats")["cmdstat_xpending"]["calls"]

    def page(request):
        """The first ones wait for two of the coordinator's beats, in which a fourth could come."""
        with crowd.joined():
            if not is_open.is_set():
                wait_until(lambda: crowd.most >= 3)
                enough = beats() + 2
                wait_until(lambda: beats() >= enough)
                is_open.set()
        return "page"

    site = serve({"/": start_page, None: page})
    robots += [cluster.start("robot", "--batches", 2) for _ in range(3)]
    one_lab.crawl(site.url, 1, "--connections", 3, "--broker", cluster.url)
    assert len(one_lab.saved()) == 61
    assert crowd.most == 3  # More than one robot may open, and fewer than all could.


def test_a_delay_holds_over_all_robots(one_lab, cluster, serve):
    site = serve({"/": linking(*range(5)), None: "page"})
    for _ in range(2):
        cluster.start("robot")
    one_lab.crawl(site.url, 1, "--delay", 0.2, "--broker", cluster.url)
    assert len(site.log) == 7
    assert min(later.time - earlier.time for earlier, later in pairwise(site.log)) >= 0.2


def test_the_rest_of_a_batch_waits_out_a_retry_after(one_lab, cluster, serve):
    busy = in_turn(reply(status=429, retry_after=1), "page")
    site = serve({"/": linking(*range(10)), "/0": busy, None: "page"})
    cluster.start("robot")
    one_lab.crawl(site.url, 1, "--connections", 1, "--broker", cluster.url)
    refused = site.requests_for("/0")[0]
    assert site.log[site.log.index(refused) + 1].time >= refused.time + 1
    assert len(one_lab.saved()) == 11


def test_a_body_past_the_cap_is_refused_with_the_reason(one_lab, cluster, serve):
    site = serve({"/": linking("big"), "/big": reply(content_length=20_000_001)})
    cluster.start("robot")
    result = one_lab.crawl(site.url, 1, "--broker", cluster.url)
    assert "larger than 20,000,000 bytes, the most that goes through a broker" in result.stdout
    assert one_lab.broken() == ["/big"]


def test_it_says_when_no_robot_is_there_and_status_shows_one_that_comes(one_lab, cluster, serve):
    may_answer = threading.Event()
    site = serve({"/": lambda request: (may_answer.wait(60), "page")[1]})

    def robots():
        return one_lab.run("tcpcrawl", "status").stdout.partition("robots:")[2].strip()

    with in_background(one_lab, "crawler", site.url, 0, "--broker", cluster.url) as crawler:
        assert "no robot is at the broker" in crawler.stderr.readline()
        assert robots() == "none; waiting for one"
        assert site.log == []
        robot = cluster.start("robot")
        wait_until(lambda: robots().endswith(f"-{robot.pid} (1 request)"))
        may_answer.set()
        assert crawler.wait(60) == 0
    assert robots() == ""


def test_one_robot_works_for_two_crawls_at_once(cluster, serve, tmp_path):
    both = threading.Barrier(2, timeout=60)
    sites = [serve({"/": lambda _, name=name: (both.wait(), name)[1]}) for name in "ab"]
    labs = [Lab(tmp_path / name) for name in "ab"]
    cluster.start("robot")
    crawlers = [
        lab.start("crawler", site.url, 0, "--timeout", 60, "--broker", cluster.url, cwd=tmp_path)
        for lab, site in zip(labs, sites, strict=True)
    ]
    for crawler in crawlers:
        crawler.communicate(timeout=90)
    assert [lab.saved() for lab in labs] == [{"index.html": b"a"}, {"index.html": b"b"}]


def test_a_robot_that_is_stopped_leaves_nothing_behind(one_lab, cluster, serve):
    site = serve({"/": lambda request: (request.site.stopping.wait(60), "page")[1]})
    robot = cluster.start("robot")
    with in_background(one_lab, "crawler", site.url, 0, "--broker", cluster.url) as crawler:
        wait_until(site.asked)
        assert os.listdir(cluster.folder / "tmp")
        robot.terminate()
        wait_until(lambda: os.listdir(cluster.folder / "tmp") == [])
        crawler.terminate()
        crawler.wait()
    assert [key for key in cluster.keys("*") if ":unread:" not in key] == []
