"""Times whole commands in turns."""

import ctypes
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from support.realservers import free_port, listening, program

ROOT = Path(__file__).resolve().parent.parent
_PR_SET_CHILD_SUBREAPER = 36


class Tool(NamedTuple):
    name: str
    command: list
    prepare: Callable[[], object] = lambda: None
    statuses: tuple = (0,)
    max_rounds: int = 1000


class Figures(NamedTuple):
    seconds: float
    cpu: float  # Of the whole process tree.
    peak_mb: float  # Of its largest process.
    requests: int = 0
    connections: int = 0


def in_turns(tools, rounds, server=None):
    """Each tool's median run."""
    runs = {tool.name: [] for tool in tools}
    for number in range(rounds):
        for tool in tools:
            if number < tool.max_rounds:
                runs[tool.name].append(run_once(tool, server))
    return {name: statistics.median_low(figures) for name, figures in runs.items()}


def run_once(tool, server=None):
    # Orphans become our children, so that their CPU time is counted too.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
    tool.prepare()
    if server:
        server.take_log()
    # A child's peak memory starts at its parent's, so GNU time stands between.
    command = ["time", "-f", "%M", "--", *map(str, tool.command)]
    began = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    before = os.times()
    said = process.communicate(timeout=600)[1].decode()
    seconds = time.perf_counter() - began
    if process.returncode not in tool.statuses:
        raise SystemExit(f"{tool.name} ended with status {process.returncode}: {said}")
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    cpu = sum(os.times()[2:4]) - sum(before[2:4])
    log = server.take_log() if server else []
    ports = {line.client_port for line in log}
    return Figures(seconds, cpu, int(said.split()[-1]) / 1024, len(log), len(ports))


@contextmanager
def delayed(server, round_trip_ms):
    port = free_port()
    arguments = map(str, (ROOT / "bench/latency.py", port, server.port, round_trip_ms))
    with listening([sys.executable, *arguments], port):
        yield f"127.0.0.1:{port}"


@cache
def wget2_command():
    """wget2 2.2 or later, which is several times as fast over HTTP/2 as Debian 12's.

    Unless that is installed, it comes from a tree of Debian 13: the one that TCPCRAWL_WGET2_TREE
    names, or one that is made in the user's cache.
    """
    named = os.environ.get("TCPCRAWL_WGET2_TREE")
    if not named and shutil.which("wget2"):
        said = subprocess.check_output(["wget2", "--version"], text=True)
        if tuple(map(int, re.search(r"(\d+)\.(\d+)", said).groups())) >= (2, 2):
            return ["wget2"]
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    tree = Path(named or caches / "tcpcrawl/trixie")
    if not (tree / "usr/bin/wget2").exists():
        if named:
            raise SystemExit(f"TCPCRAWL_WGET2_TREE names {tree}, which has no usr/bin/wget2")
        _make_debian_13(tree)
    loader = next(tree.glob("usr/lib/*-linux-gnu*/ld-linux*.so.*"))
    libraries = f"{loader.parent}:{loader.parent}/libproxy"
    return [loader, "--library-path", libraries, tree / "usr/bin/wget2"]


def _make_debian_13(tree):
    print(f"Making a tree of Debian 13 in {tree}, once, for its wget2. This takes minutes.")
    tree.parent.mkdir(parents=True, exist_ok=True)
    query = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
    mirror = subprocess.check_output(query, text=True).split()[:1]
    as_root = ["sudo", "-n"] if os.geteuid() else []
    options = ["--variant=minbase", "--include=wget2", "trixie", tree, *mirror]
    if subprocess.call([*as_root, program("debootstrap"), *options], stdout=subprocess.DEVNULL):
        raise SystemExit("debootstrap failed; set TCPCRAWL_WGET2_TREE to a Debian 13 with wget2")
