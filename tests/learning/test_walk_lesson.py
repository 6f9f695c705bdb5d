"""The two small crawlers that `compare --stage walk` sets side by side."""

import os
import re
import signal
import socket
import subprocess
import sys

import pytest

from support.commands import ROOT, Lab, wait_until
from tcpcrawl.localserver import serving

EXAMPLE = [sys.executable, ROOT / "examples/crawler.py"]


@pytest.mark.parametrize(("depth", "files"), [(0, 1), (1, 4), (2, 6)])
def test_both_save_what_the_crawler_saves(tmp_path, depth, files):
    ours, in_bash, in_python = (Lab(tmp_path / name) for name in ("ours", "bash", "python"))
    ours.home.mkdir()
    with serving(str(ROOT / "examples/site")) as url:
        ours.crawl(url, depth)
        subprocess.run([*EXAMPLE, url, str(depth), in_python.folder], check=True)
        subprocess.run(
            ["bash", ROOT / "examples/model-answer/crawler", url, str(depth)],
            env=os.environ | {"USER": f"../..{in_bash.folder}"},
            check=True,
        )
    assert len(ours.saved()) == files
    assert in_python.saved() == in_bash.saved() == ours.saved()
    assert (in_python.broken(), in_python.litter()) == (ours.broken(), [])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_the_example_cleans_up_and_dies_of_the_signal(one_lab, number):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        host = f"127.0.0.1:{silent.getsockname()[1]}"
        with subprocess.Popen([*EXAMPLE, host, "1", one_lab.folder]) as process, silent.accept()[0]:
            assert one_lab.litter() != []
            process.send_signal(number)
            wait_until(lambda: process.poll() is not None)
    assert (process.returncode, one_lab.litter()) == (-number, [])


def test_compare_shows_both_loops_and_each_request(one_lab):
    page = ROOT / "examples/site/index.html"
    shown = one_lab.analyze("compare", page, "--stage", "walk", env={"COLUMNS": "160"}).stdout
    assert re.search(r"for \(\(depth = 0.*print\(depth", shown)
    assert re.findall(r"(?m)^ +(\d) +(/\S*)", shown) == [
        ("0", "/"),
        ("1", "/css/site.css"),
        ("1", "/schedule.html"),
        ("1", "/notes/"),
        ("1", "/syllabus.pdf"),
        ("2", "/notes/sockets.html"),
        ("2", "/notes/filters.html"),
    ]
    assert "both save the same files" in shown and one_lab.litter() == []
