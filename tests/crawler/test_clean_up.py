"""However a command ends, it leaves no temporary file, no half-written page and no process."""

import os
import signal
import subprocess
from contextlib import suppress

import psutil
import pytest

from support.commands import the_one_line, wait_until
from support.scripted import linking, reply, silence

SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT]


def processes_of(lab):
    """Every script runs in the user's folder, which no other test shares."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.cwd() == str(lab.home) and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process.name())
    return found


def survivors(lab):
    """A process that has been killed is gone only once it has had a turn on a core."""
    with suppress(AssertionError):
        wait_until(lambda: not processes_of(lab), seconds=5)
    return processes_of(lab)


@pytest.fixture
def stuck(lab, serve):
    """A crawl that has saved two pages and is in the middle of a third."""

    def half(request):
        request.send(reply("half", content_length=1000))
        silence(request)

    site = serve({"/": linking("half", "whole"), "/whole": "whole", "/half": half})

    def start(**options):
        process = lab.start("crawler", site.url, 1, **options)
        wait_until(lambda: len(lab.saved()) == 2 and "/half" in site.asked())
        assert lab.litter() and len(processes_of(lab)) > 1
        return process

    return start


@pytest.mark.parametrize("number", SIGNALS, ids=lambda number: number.name)
def test_a_signal(lab, stuck, number):
    process = stuck()
    process.send_signal(number)
    assert process.communicate(timeout=30) == ("", "crawler: stopped; 'crawler --resume' goes on\n")
    assert process.returncode == -number
    assert sorted(os.listdir(lab.folder)) == ["crawl.db", "data"]
    assert sorted(lab.saved()) == ["index.html", "whole.html"]
    assert survivors(lab) == []


def test_a_storm_of_signals(lab, stuck):
    process = stuck()
    while process.poll() is None:
        process.send_signal(signal.SIGINT)
    assert (process.returncode, lab.litter(), survivors(lab)) == (-signal.SIGINT, [], [])


@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_kill_9(lab, stuck, kill):
    process = stuck(process_group=0)
    kill(process.pid, signal.SIGKILL)
    process.communicate()
    wait_until(lambda: not processes_of(lab))
    assert set(lab.litter()) <= {"crawl.db-wal", "crawl.db-shm"}
    assert sorted(lab.saved()) == ["index.html", "whole.html"]


def test_the_next_crawl_cleans_up_if_the_watcher_died_too(lab, stuck, serve):
    crawler = psutil.Process(stuck().pid)
    crawler.suspend()
    for process in [*crawler.children(recursive=True), crawler]:
        with suppress(psutil.NoSuchProcess):  # A tool may end when its script does.
            process.kill()
    crawler.wait()
    assert any(name.startswith(".scratch") for name in lab.litter())
    lab.crawl(serve({"/": "page"}).url)
    assert lab.litter() == []


def test_nohup_outlives_a_hang_up(lab, stuck):
    process = stuck(before=["nohup"])
    process.send_signal(signal.SIGHUP)
    process.terminate()
    process.communicate()
    assert process.returncode == -signal.SIGTERM


def test_a_normal_end_and_an_error(lab, serve):
    site = serve({"/": linking("a"), "/a": "a"})
    for path, status in (("", 0), ("lost", 1)):
        lab.crawl(site.url + path, status=status)
        assert (lab.litter(), survivors(lab)) == ([], [])


@pytest.mark.parametrize("command", [("crawler", "URL", 1, "-v"), ("analyzer", "lexicon")])
def test_a_closed_pipe(lab, serve, command):
    lab.put({"host/a.html": "word"})
    url = serve({"/": "page"}).url
    reader, writer = os.pipe()
    os.close(reader)
    arguments = [url if each == "URL" else each for each in command]
    result = lab.run(*arguments, stdout=writer, status=-signal.SIGPIPE)
    os.close(writer)
    assert (result.stderr, lab.litter(), survivors(lab)) == ("", [], [])


@pytest.mark.parametrize("number", [*SIGNALS, signal.SIGKILL], ids=lambda number: number.name)
def test_a_stopped_analyzer_keeps_the_earlier_result(one_lab, number):
    lab = one_lab
    lab.put({"host/a.html": "word"})
    lab.analyze("lexicon")
    slow = lab.home / "slow-awk"
    slow.write_text("#!/bin/sh\nexec sleep 60\n")
    slow.chmod(0o755)
    process = lab.start("analyzer", "lexicon", env={"AWK": str(slow)}, stdout=subprocess.DEVNULL)
    wait_until(lambda: "sleep" in processes_of(lab))
    process.send_signal(number)
    assert process.communicate()[1] == ""
    assert process.returncode == -number
    wait_until(lambda: not processes_of(lab))
    assert (lab.litter(), (lab.folder / "lexicon.txt").read_text()) == ([], "1 word\n")


@pytest.mark.parametrize("command", [("crawler", "URL", 1), ("analyzer", "lexicon")])
def test_a_stage_that_fails_is_named(one_lab, serve, command):
    one_lab.put({"host/a.html": "word"})
    arguments = [serve({"/": "page"}).url if each == "URL" else each for each in command]
    result = one_lab.run(*arguments, env={"AWK": "no-such-awk"}, status=1)
    assert "stage failed" in the_one_line(result) and "no-such-awk" in result.stderr
    assert (one_lab.litter(), survivors(one_lab)) == ([], [])
