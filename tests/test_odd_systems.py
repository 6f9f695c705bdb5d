"""Tools that stall, closed descriptors, few open files, and a read-only disk."""

import os
import shutil
import socket
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.commands import Lab, in_bash, the_one_line
from support.scripted import linking
from tcpcrawl.localserver import serving


def test_a_tool_that_stalls_is_named_in_time(serve, tmp_path):
    """Each command waits out the limit, so all run at once."""
    url = serve({"/": linking("a"), "/a": "words"}).url
    cases = [
        ("mawk", ["crawler", url, 1]),
        ("mawk", ["tcpcrawl", "check", "-r", url]),
        ("mawk", ["analyzer", "lexicon"]),
        ("sed", ["analyzer", "tokenizer-stopwords-removed", "page.html"]),
        ("cat", ["crawler", url, 1, "--timeout", 5]),
        ("mawk", ["tcpcrawl", "doctor"]),
        ("cat", ["tcpcrawl", "doctor"]),
    ]
    labs = [Lab(tmp_path / str(number)) for number in range(len(cases))]
    for lab, (tool, _) in zip(labs, cases, strict=True):
        lab.put({"host/page.html": "<body>words"})
        (lab.home / tool).write_text("#!/bin/sh\nexec sleep 200\n")
        (lab.home / tool).chmod(0o755)
        lab.environment["PATH"] = f"{lab.home}:{os.environ['PATH']}"
    with ThreadPoolExecutor(len(cases)) as pool:
        results = pool.map(lambda lab, case: lab.run(*case[1], status=1), labs, cases)
    for (tool, command), result in zip(cases, results, strict=True):
        if "doctor" in command:
            (line,) = [line for line in result.stdout.splitlines() if "UNFIT" in line]
            assert line.startswith(tool.replace("mawk", "awk"))
        else:
            assert tool in the_one_line(result).partition("has stalled, in ")[2], command


@pytest.mark.parametrize("command", [["analyzer", "lexicon"], ["tcpcrawl", "stage", "rank"]])
def test_closed_stdout_gets_one_line(one_lab, command):
    one_lab.put({"host/page.html": "<body>words"})
    result = one_lab.run(*command, before=in_bash('exec "$@" >&-'), status=1)
    assert "stdout is closed" in the_one_line(result)


def test_closed_stdin_and_stderr_do_no_harm(lab, serve):
    closed = in_bash('exec "$@" <&- 2>&-')
    lab.crawl(serve({"/": linking("a"), "/a": "café"}).url, 1, before=closed)
    assert lab.analyze("lexicon", before=closed).stdout == "1 café\n1 link\n"
    assert lab.run("tcpcrawl", "stage", "rank", before=closed).stdout == ""
    assert lab.analyze("lexicon", "no-such-host", before=closed, status=1).stdout == ""


@pytest.mark.parametrize("limit", [8, 24, 31])
def test_too_few_open_files_are_refused(one_lab, serve, limit):
    site = serve({"/": "words"})
    result = one_lab.crawl(site.url, before=in_bash(f'ulimit -n {limit}; exec "$@"'), status=1)
    assert f"allows {limit} open files" in result.stderr.splitlines()[-1]
    assert not site.log


def test_a_crawl_makes_do_with_few_open_files(lab, serve):
    few, names = in_bash('ulimit -n 64; exec "$@"'), [f"p{number}" for number in range(50)]
    lab.crawl(serve({"/": linking(*names), None: "café"}).url, before=few)
    assert "50 café\n" in lab.analyze("lexicon", before=few).stdout


def test_results_on_a_read_only_disk_are_printed_but_not_saved(lab):
    lab.put({"host/page.html": "<body>café"})
    disk = [shutil.which("bwrap"), "--dev-bind", "/", "/", "--ro-bind", lab.folder, lab.folder]
    result = lab.analyze("lexicon", before=disk)
    assert result.stdout == "1 café\n"
    assert "lexicon.txt was not saved" in result.stderr
    assert "cannot write" in the_one_line(lab.analyze("lexicon", "-q", before=disk, status=1))


def test_our_own_server_looks_up_no_name(tmp_path, monkeypatch):
    monkeypatch.setattr(socket, "getfqdn", lambda name="": pytest.fail("a look-up"))
    (tmp_path / "index.html").write_text("hello")
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with serving(str(tmp_path)) as url, without_proxy.open(url) as reply:
        assert reply.read() == b"hello"


def test_a_tool_that_warns_and_then_takes_its_time_loses_no_output(one_lab):
    one_lab.put({"host/a.html": "word"})
    sort = f'#!/bin/sh\necho warning >&2; sleep 5; exec {shutil.which("sort")} "$@"\n'
    (one_lab.home / "sort").write_text(sort)
    (one_lab.home / "sort").chmod(0o755)
    path = {"PATH": f"{one_lab.home}:{os.environ['PATH']}"}
    assert one_lab.analyze("lexicon", env=path).stdout == "1 word\n"
