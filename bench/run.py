"""Usage: run.py [--rounds N] [--site NAME-OR-FOLDER]... [JOB...]

Runs tcpcrawl and its peers in turns; see docs/speed.md.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import trustme
from measure import ROOT, Tool, delayed, in_turns, run_once, wget2_command
from sites import blog

from support.realservers import REAL_SITES, apache, caddy, nginx

WGET_STATUSES = (0, 8)  # 8: some link was broken.

# How many times as fast as each peer we mean to be.
TARGETS = {
    ("caddy-80ms", "wget2"): 1.2,
    ("caddy-20ms", "wget2"): 0.7,
    ("nginx-80ms", "wget2"): 1.2,
    ("nginx-20ms", "wget2"): 0.65,
    ("unchanged-80ms", "wget2"): 2,
    ("mirror-80ms", "wget2"): 1.2,
    ("check-80ms", "wget2"): 1.2,
    ("check-folder", "lychee"): 2.5,
    ("crawl-20ms", "wget2"): 5,
    ("crawl", "wget"): 2.5,
    ("crawl", "wget2"): 0.46,
    ("lexicon", "lexbor"): 1.5,
    ("outgoing", "lexbor"): 1,
}
SCRIPTS = ("inputs", "focus", "robots", "grading")  # Jobs with no peer, each in a file of its own.
LYCHEE = Path(sys.executable).with_name("lychee")


class Bench:
    """Each public method is a job: it measures all tools on one site."""

    def __init__(self, work, rounds):
        self.work = work
        self.rounds = rounds
        authority, self._ca, self._chain = trustme.CA(), work / "ca.pem", work / "server.pem"
        authority.cert_pem.write_to_path(self._ca)
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(self._chain)

    def caddy_80ms(self, site):
        return self._https_crawl(site, caddy, 80)

    def caddy_20ms(self, site):
        return self._https_crawl(site, caddy, 20)

    def nginx_80ms(self, site):
        return self._https_crawl(site, nginx, 80)

    def nginx_20ms(self, site):
        return self._https_crawl(site, nginx, 20)

    def crawl(self, site):
        with apache(site) as server:
            url = f"http://{server.host}/index.html"
            tools = [self._ours(url), self._wget(url), self._wget2(url), self._httrack(url)]
            return self._race([*tools, self._ours(url, "python")], server)

    def crawl_20ms(self, site):
        with apache(site) as server, delayed(server, 20) as host:
            url = f"http://{host}/index.html"
            return self._race(
                [self._ours(url), self._wget2(url), self._ours(url, "python")], server
            )

    def unchanged_80ms(self, site):
        with self._https(site, caddy, 80) as (server, url):
            tools = [self._ours(url), self._wget2(url, "-N")]
            for tool in tools:
                run_once(tool)
            return self._race([tool._replace(prepare=lambda: None) for tool in tools], server)

    def mirror_80ms(self, site):
        with self._https(site, caddy, 80) as (server, url):
            ours = self._tool("ours", [ROOT / "bin/tcpcrawl", "mirror", *self._trust(url), url])
            peer = self._wget2(url, "-k", "-p", "--domains=127.0.0.1", tags=[])
            figures = in_turns([ours, peer], self.rounds, server)
        # We spell a name otherwise if it has a query, or differs from another only in case.
        ours_have = set(files_in(self.work / "ours"))
        theirs = (name.partition("/")[2] for name in files_in(self.work / "wget2"))
        plain = {name for name in theirs if "?" not in name} - {"robots.txt"}
        if lacking := sorted(plain - ours_have):
            sys.exit(f"wget2 has files that we lack: {lacking[:5]}")
        return figures

    def check_80ms(self, site):
        with self._https(site, caddy, 80) as (server, url):
            ours = self._check("-r", url, *self._trust(url))
            tools = [ours, self._wget2(url, "--spider", tags=[])]
            return in_turns(tools, self.rounds, server)

    def check_folder(self, site):
        options = ["--offline", "--no-progress", "--include-fragments", "--root-dir", site]
        peer = Tool("lychee", [LYCHEE, *options, f"{site}/**/*.html"], statuses=(0, 2))
        return in_turns([self._check(site), peer], self.rounds)

    def lexicon(self, site):
        return self._analysis(site, "lexicon", "lexicon")

    def outgoing(self, site):
        return self._analysis(site, "show-outgoing-links", "links")

    def focus_100ms(self, site):
        with apache(site) as server, delayed(server, 100) as host:
            command = [ROOT / "bin/tcpcrawl", "focus", f"http://{host}/index.html"]
            options = ["--keyword", "index", "--max-pages", "100", "--dir"]
            return in_turns([self._tool("ours", [*command, *options])], self.rounds, server)

    def one_page(self, site):
        with apache(site) as server:
            fetch = self._ours(f"http://{server.host}/index.html", depth=0)
            option = ["tokenizer-stopwords-removed", site / "index.html"]
            analyze = Tool("ours-analyze", [ROOT / "analyzer", *option, "--dir", self.work / "one"])
            bare = Tool("python", [ROOT / ".venv/bin/python", "-c", "pass"])
            return in_turns([fetch, analyze, bare], 3 * self.rounds, server)

    def compare(self, site):
        page = min(site.rglob("*.html"), key=lambda page: abs(page.stat().st_size - 100_000))
        command = [ROOT / "analyzer", "compare", page, "--dir", self.work / "one"]
        html = Tool("ours-html", [*command, "--html", self.work / "lecture.html"])
        return in_turns([Tool("ours", command), html], self.rounds)

    @contextmanager
    def _https(self, site, start_server, round_trip_ms):
        with start_server(site, tls=self._chain) as server, delayed(server, round_trip_ms) as host:
            yield server, f"https://{host}/index.html"

    def _https_crawl(self, site, start_server, round_trip_ms):
        with self._https(site, start_server, round_trip_ms) as (server, url):
            return self._race([self._ours(url), self._wget2(url)], server)

    def _trust(self, url):
        return ["--ca-file", self._ca] if url.startswith("https") else []

    def _analysis(self, site, option, peer_job):
        with apache(site) as server:
            run_once(self._ours(f"http://{server.host}/index.html"))
        folder = self.work / "ours"
        ours = [ROOT / "analyzer", option, "--dir", folder]
        peer = [
            sys.executable,
            ROOT / "bench/lexbor.py",
            peer_job,
            folder / "data",
            folder / "peer",
        ]
        twins = Tool("ours-python", [*ours, "--engine", "python"])
        return in_turns([Tool("ours", ours), Tool("lexbor", peer), twins], self.rounds)

    def _race(self, tools, server):
        figures = in_turns(tools, self.rounds, server)
        ours = html_files(self.work / "ours/data")
        # HTTrack renames and rewrites pages, so its files cannot be held against ours.
        for peer in (tool.name for tool in tools if tool.name.startswith("wget")):
            theirs = html_files(self.work / peer)
            if lacking := [name for name in theirs if ours.get(name) != theirs[name]]:
                sys.exit(f"{peer} has pages that we lack, or other bytes: {lacking[:5]}")
            if len(theirs) < 0.99 * len(ours):
                sys.exit(f"{peer} saved {len(theirs)} pages and we {len(ours)}: not the same work")
        return figures

    def _tool(self, name, command, statuses=(0,)):
        """The command ends with the option that takes the output folder."""
        folder = self.work / name
        return Tool(name, [*command, folder], lambda: shutil.rmtree(folder, True), statuses)

    def _ours(self, url, engine="shell", depth="inf"):
        name = "ours" if engine == "shell" else "ours-python"
        options = ["--engine", engine, *self._trust(url)]
        return self._tool(name, [ROOT / "crawler", url, depth, *options, "--dir"])

    def _check(self, *subject):
        command = [ROOT / "bin/tcpcrawl", "check", *subject, "--internal-only", "--fail-on", "none"]
        return Tool("ours", command)

    def _wget(self, url):
        options = ["-q", "-r", "-l", "inf", "-np", "--follow-tags=a,link,script"]
        return self._tool("wget", ["wget", url, *options, "-P"], WGET_STATUSES)

    def _wget2(self, url, *extra, tags=("--ignore-tags=img",)):
        options = ["-q", "-r", "-l", "0", "-np", *tags, "--max-threads=8", *extra]
        if url.startswith("https"):
            options += [f"--ca-certificate={self._ca}", "--no-ocsp"]
        return self._tool("wget2", [*wget2_command(), url, *options, "-P"], WGET_STATUSES)

    def _httrack(self, url):
        unleashed = ["--disable-security-limits", "-A0", "-%c0", "-c8"]
        images = [f"-*.{ending}" for ending in ("png", "gif", "jpg", "svg")]
        command = ["httrack", url, "-q", "-Q", "-C0", "-I0", *unleashed, *images, "-O"]
        return self._tool("httrack", command)._replace(max_rounds=1)


def files_in(folder):
    files = (path for path in folder.rglob("*.*") if path.is_file())
    return [str(path.relative_to(folder)).casefold() for path in files]


def html_files(folder):
    """By path below the host's folder, whose name differs between tools."""
    pages = folder.rglob("*.html")
    return {page.relative_to(folder).parts[1:]: page.read_bytes() for page in pages}


def report(job, by_site):
    """Prints the figures, and returns a line with each peer's ratio."""
    print(f"\n{job:16}{'':14}seconds    CPU   peak MB  requests  connections")
    for site, by_tool in by_site.items():
        for name, run in by_tool.items():
            figures = f"{run.seconds:7.3f} {run.cpu:6.2f} {run.peak_mb:9.0f}"
            print(
                f"  {site:14}{name:14}{figures} {run.requests:9} {run.connections:12}", flush=True
            )
    sites = list(by_site.values())
    if job == "compare":
        worst = max(run.seconds for each in sites for run in each.values())
        yield f"{job:18}{'100 kB page':14}at worst {worst:.2f} s; target 1"
        return
    if job == "one-page":
        for name in ("ours", "ours-analyze"):
            worst = max(each[name].seconds - each["python"].seconds for each in sites) * 1000
            yield f"{job:18}{name:14}at worst {worst:.0f} ms more than python -c pass; target 150"
        return
    for peer in list(sites[0])[1:]:
        ratios = [each[peer].seconds / each["ours"].seconds for each in sites]
        mean = statistics.geometric_mean(ratios)
        line = f"{job:18}{peer:14}{mean:6.2f}x  ({', '.join(f'{ratio:.2f}' for ratio in ratios)})"
        if target := TARGETS.get((job, peer)):
            line += f"  target {target}x: {'met' if mean >= target else 'MISSED'}"
        yield line


def main():
    jobs = [name.replace("_", "-") for name in vars(Bench) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description=f"Jobs: {', '.join([*jobs, *SCRIPTS])}")
    parser.add_argument("jobs", nargs="*", default=[*jobs, *SCRIPTS])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--site", action="append", help=f"{', '.join(REAL_SITES)}, blog or a folder"
    )
    options = parser.parse_args()
    chosen = options.site or REAL_SITES
    sites = {Path(name).name: REAL_SITES.get(name) or Path(name).resolve() for name in chosen}
    if unknown := set(options.jobs) - {*jobs, *SCRIPTS}:
        parser.error(f"no such job: {', '.join(unknown)}. {parser.description}")
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]  # Loopback only.
    for command in (
        [ROOT / "crawler"],
        ["wget"],
        wget2_command(),
        ["httrack"],
        [LYCHEE],
        [sys.executable],
    ):
        if shutil.which(command[0]):  # A job that is run alone needs only its own peers.
            said = subprocess.check_output([*command, "--version"], text=True)
            print(said.strip().splitlines()[0])
    print(f"{os.cpu_count()} cores; the median of {options.rounds} rounds")

    lines = []
    with tempfile.TemporaryDirectory(prefix="tcpcrawl-bench-", dir="/dev/shm") as work:
        bench = Bench(Path(work), options.rounds)
        if "blog" in chosen:
            Path(work).chmod(0o755)
            sites["blog"] = Path(work, "blog")
            blog(sites["blog"])
        for job in options.jobs:
            if job in SCRIPTS:
                print(f"\n{job}", flush=True)
                subprocess.run([sys.executable, ROOT / f"bench/{job}.py"], check=True)
                continue
            measure = getattr(bench, job.replace("-", "_"))
            lines += report(job, {name: measure(site) for name, site in sites.items()})
    print(f"\nHow many times as fast as each peer we are: geometric mean ({', '.join(sites)})")
    print("\n".join(lines))


main()
