"""Times whole commands in turns."""

import ctypes
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from support.realservers import free_port, listening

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
def delayed(server, round_trip_ms=20):
    port = free_port()
    arguments = map(str, (ROOT / "bench/latency.py", port, server.port, round_trip_ms))
    with listening([sys.executable, *arguments], port):
        yield f"127.0.0.1:{port}"
