"""Stopping a crawl, steering it from another terminal, and taking it up again."""

import json
import signal
import subprocess
from collections import Counter
from contextlib import contextmanager

import pytest

from support.commands import Lab, the_one_line, wait_until
from support.scripted import after, linking, redirect, reply
from tcpcrawl import urls
from tcpcrawl.store.catalog import open_catalog


def slow_site():
    def page(number):
        def answer(request):
            links = (2 * number + 1, 2 * number + 2, f"old{number}", f"lost{number % 3}", "a.png")
            return linking(*links) if "cookie" in request.headers else reply("", 403)

        return after(0.1, answer)

    pages = {f"/{number}": page(number) for number in range(50)}
    pages |= {f"/old{number}": redirect(f"/{number + 1}") for number in range(50)}
    start = reply(linking(0, "excluded"), set_cookie="a=1")
    return pages | {"/": start, "/a.png": reply(type="image/png")}


@pytest.fixture
def running(lab, serve):
    site = serve(slow_site())
    process = lab.start("crawler", site.url, "inf", "--exclude", "excluded", "--connections", 2)
    wait_until(lambda: len(lab.saved()) > 15)
    yield site, process
    process.kill()
    process.communicate()


@pytest.mark.parametrize("stop", ["kill -9", "TERM", "stop"])
def test_resume_ends_as_an_unbroken_run_does(lab, running, stop, tmp_path_factory):
    site, process = running
    if stop == "stop":
        lab.run("tcpcrawl", "stop")
    else:
        process.send_signal(signal.SIGKILL if stop == "kill -9" else signal.SIGTERM)
    assert process.wait() != 0
    assert "stopped" in lab.run("tcpcrawl", "status").stdout
    summary = lab.run("crawler", "--resume").stdout
    repeated = [target for target, total in Counter(site.asked()).items() if total > 1]
    assert len(repeated) <= 6

    unbroken = Lab(tmp_path_factory.mktemp("unbroken"))
    unbroken.crawl(site.url, "inf", "--exclude", "excluded")
    assert (lab.saved(), lab.broken()) == (unbroken.saved(), unbroken.broken())
    assert "Saved 51 pages" in summary and "1 matched by --exclude" in summary
    assert lab.litter() == []


def test_status_pause_and_continue(lab, running):
    site, process = running
    assert "another crawl is running" in the_one_line(lab.crawl(site.url, status=1))
    lab.run("tcpcrawl", "pause")

    def has_settled():
        """What was asked before the pause has been answered and noted."""
        done = json.loads(lab.run("tcpcrawl", "list", "done", "--format", "json").stdout)
        return {site.url + target[1:] for target in site.asked()} <= {row["url"] for row in done}

    wait_until(has_settled)
    asked = len(site.log)
    status = dict(line.split(":", 1) for line in lab.run("tcpcrawl", "status").stdout.splitlines())
    status = {name: value.strip() for name, value in status.items()}
    assert (status["state"], status["recent hosts"]) == ("paused", site.host)
    assert int(status["successes"]) == len(lab.saved()) and int(status["failures"]) >= 3
    assert (
        status["mean size"] == f"{sum(map(len, lab.saved().values())) / len(lab.saved()):.0f} bytes"
    )
    assert has_settled() and len(site.log) == asked
    lab.run("tcpcrawl", "continue")
    assert (process.wait(), len(lab.saved())) == (0, 51)
    assert "no crawl is running" in the_one_line(lab.run("tcpcrawl", "pause", status=1))


def test_skip(lab, running):
    site, process = running
    assert site.host in the_one_line(lab.run("tcpcrawl", "skip", "other.test", status=1))
    lab.run("tcpcrawl", "skip", "127.0.0.1")
    assert "host skipped on request" in process.stdout.read()
    assert process.wait() == 0 and len(lab.saved()) < 51
    lab.run("crawler", "--resume")
    assert len(lab.saved()) == 51


def test_resume_is_refused_where_it_makes_no_sense(lab, running):
    site, process = running
    process.terminate()
    process.wait()
    assert site.url in lab.crawl(site.url + "other/", 1, "--resume", status=2).stderr
    assert "no unfinished crawl" in the_one_line(
        lab.run("crawler", "--resume", "--dir", "new", status=1)
    )
    assert "no crawl" in the_one_line(lab.run("tcpcrawl", "status", "--dir", "new", status=1))


@contextmanager
def small_disk(folder, size):
    """Yields a function that makes the disk large."""
    folder.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", folder]).returncode:
        pytest.skip("a small disk cannot be mounted here")
    try:
        yield lambda: subprocess.run(["mount", "-o", "remount,size=9m", folder], check=True)
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.mark.parametrize("size", ["24k", "100k", "600k"])
@pytest.mark.parametrize("is_paced", [True, False], ids=["paced", "burst"])
def test_a_full_disk(lab, serve, size, is_paced):
    site = serve({"/": linking(*range(40)), None: after(0.1 * is_paced, "x" * 30_000)})
    options = ["--connections", 2 if is_paced else 6]
    with small_disk(lab.folder, size) as make_room:
        line = the_one_line(lab.crawl(site.url, "inf", *options, status=1))
        assert str(lab.folder) in line
        assert all(len(body) == 30_000 for name, body in lab.saved().items() if "index" not in name)
        make_room()
        with open_catalog(str(lab.folder / "crawl.db")) as catalog:
            recorded = [urls.parse(saved.url).target for saved in catalog.files()]
        lab.crawl(site.url, "inf", "--resume", *options)
        assert (len(lab.saved()), lab.litter()) == (41, [])
    assert all(site.asked().count(target) == 1 for target in recorded)
    # In a burst, how many pages still wait for the links stage depends on the machine's load.
    if is_paced:
        assert len(site.asked()) < 41 + 16
