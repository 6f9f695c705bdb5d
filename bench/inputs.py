"""Usage: inputs.py [INPUT...]. Times every command, in both engines, on generated sites."""

import shutil
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import sites
from measure import ROOT, Tool, delayed, run_once

from support.realservers import free_port, nginx

TCPCRAWL = ROOT / "bin/tcpcrawl"
HOSTS = [f"127.0.1.{number}" for number in range(1, 201)]


def commands(url, results, reach):
    """In this order, as the analyses read what the crawl saved."""
    analyses = ("lexicon", "show-outgoing-links", "top-links", "graph")
    topic = ["--keyword", "socket", *["--span-hosts"] * (reach == "web")]
    return {
        "fetch": ["fetch", url],
        "crawl": ["crawl", url, "inf", "--dir", results],
        "again": ["crawl", url, "inf", "--dir", results],
        "tokenizer": ["analyze", "tokenizer-stopwords-removed", "index.html", "--dir", results],
        **{
            name.removeprefix("show-")[:9]: ["analyze", name, "--dir", results] for name in analyses
        },
        "check": ["check", "-r", url],
        "mirror": ["mirror", url, results / "mirror"],
        "focus": ["focus", url, *topic, "--dir", results / "focus"],
    }


@contextmanager
def served(name, folder):
    """Every link in these sites stays on loopback."""
    if name == "200 hosts":
        port = free_port()
        sites.write(folder, "page.html", "socket")
        links = (f'<a href="http://{host}:{port}/page.html">socket</a>' for host in HOSTS)
        sites.write(folder, "index.html", '<a href="page.html">own</a>' + "".join(links))
        with nginx(folder, extra="".join(f"listen {host}:{port};" for host in HOSTS)) as server:
            yield server.host
    elif name == "100 ms":
        sites.tree(folder, 1000)
        with nginx(folder) as server, delayed(server, 100) as host:
            yield host
    else:
        sites.SITES[name](folder)
        with nginx(folder) as server:
            yield server.host


def measure(name, work):
    (folder := work / "site").mkdir()
    with served(name, folder) as host:
        jobs = commands(
            f"http://{host}/", work / "results", "web" if name == "200 hosts" else "host"
        )
        for engine in ("shell", "python"):
            shutil.rmtree(work / "results", ignore_errors=True)
            tools = (
                Tool(job, [TCPCRAWL, *words, "--engine", engine]) for job, words in jobs.items()
            )
            yield engine, {tool.name: run_once(tool) for tool in tools}


def main(names):
    print("Seconds/MB of the largest process, in one run each, against nginx")
    print(f"{'':22}", *(f"{job:>10}" for job in commands("", Path(), "")))
    by_site = {}
    for name in names:
        with tempfile.TemporaryDirectory(prefix="tcpcrawl-bench-", dir="/dev/shm") as work:
            Path(work).chmod(0o755)
            for engine, runs in measure(name, Path(work)):
                cells = (f"{run.seconds:6.2f}/{run.peak_mb:<3.0f}" for run in runs.values())
                print(f"{name:15}{engine:7}", *cells, flush=True)
                by_site.setdefault(name, runs)
    if by_site.keys() >= {"10,000 pages", "100,000 pages"}:
        for job in ("crawl", "check", "mirror", "graph"):
            small, large = by_site["10,000 pages"][job], by_site["100,000 pages"][job]
            ratio = large.seconds / small.seconds
            verdict = "met" if ratio <= 12 and large.peak_mb < 150 else "MISSED"
            print(
                f"{job} of 100,000 pages: {ratio:.1f}x the time of 10,000, "
                f"{large.peak_mb:.0f} MB; target 12x and 150 MB: {verdict}"
            )


main(sys.argv[1:] or [*sites.SITES, "200 hosts", "100 ms"])
