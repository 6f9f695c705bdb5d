"""Crawls the example site twice: with the model answer in bash, and with examples/crawler.py."""

import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tcpcrawl.errors import CommandError
from tcpcrawl.localserver import serving
from tcpcrawl.paths import ROOT
from tcpcrawl.shell import Shell

WALK = "walk"
IN_BASH, IN_PYTHON, SITE = "examples/model-answer/crawler", "examples/crawler.py", "examples/site"
DEPTH = 2
_SECONDS = 60


class Request(NamedTuple):
    """One turn of the loop, with the queue and the seen set as it leaves them."""

    depth: int
    path: str
    broken: str  # Why it is, or "".
    links: list[tuple[str, str]]  # Each with what became of it: queued, seen or outside.
    queue: list[tuple[int, str]]
    seen: list[str]


class Crawl(NamedTuple):
    saved: dict[str, bytes]
    printed: str
    seconds: float


class WalkTrace(NamedTuple):
    shell: Crawl | None  # None if this bash is too old for the model answer.
    python: Crawl
    requests: list[Request]


def run_walk(shell: Shell) -> WalkTrace:
    from tcpcrawl.programs import run_program

    def crawl(command: list[str], folder: str) -> Crawl:
        began = time.perf_counter()
        # The model answer writes to /tmp/$USER. This USER leads it to our folder instead.
        finished = run_program(shell, command, b"", _SECONDS, {"USER": f"../..{folder}"})
        if finished.status != 0:
            cause = finished.said.strip().rpartition("\n")[2] or "it did not end in time"
            raise CommandError(f"{command[1]} failed: {cause}")
        return Crawl(_saved_in(folder), finished.output.decode(), time.perf_counter() - began)

    has_arrays = run_program(shell, ["bash", "-c", "declare -A seen"], b"", _SECONDS).status == 0
    with serving(f"{ROOT}/{SITE}") as url:
        left, right = shell.scratch_name(), shell.scratch_name()
        model = ["bash", f"{ROOT}/{IN_BASH}", url, str(DEPTH)]
        in_bash = crawl(model, left) if has_arrays else None
        in_python = crawl([sys.executable, f"{ROOT}/{IN_PYTHON}", url, str(DEPTH), right], right)
    return WalkTrace(in_bash, in_python, list(_requests(in_python.printed)))


def _saved_in(folder: str) -> dict[str, bytes]:
    return {
        str(path.relative_to(host)): path.read_bytes()
        for host in Path(folder).glob("data/*")
        for path in sorted(host.rglob("*"))
        if path.is_file()
    }


def _requests(printed: str) -> Iterator[Request]:
    """Replays what examples/crawler.py prints: "DEPTH PATH", then a line for each link."""
    queue: list[tuple[int, str]] = []
    seen: list[str] = []
    for turn in printed.replace("\n  ", "\t").splitlines():
        (depth, path), *events = (line.split(" ", 1) for line in turn.split("\t"))
        links = [(link, fate) for fate, link in events if fate != "broken"]
        new = [link for link, fate in links if fate == "queued"]
        queue = queue[1:] + [(int(depth) + 1, link) for link in new]
        seen = (seen or [path]) + new
        broken = "".join(cause for fate, cause in events if fate == "broken")
        yield Request(int(depth), path, broken, links, queue, seen)
