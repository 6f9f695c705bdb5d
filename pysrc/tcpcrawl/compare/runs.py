"""Takes one page through every stage, in both engines, and times each."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from tcpcrawl.engines.scripts import ShellEngine
from tcpcrawl.engines.twins import twin_of
from tcpcrawl.localserver import serving
from tcpcrawl.shell import Shell
from tcpcrawl.stages.index import STAGES, TARGET_ROWS, TOKENIZER, Step
from tcpcrawl.urls import Url
from tcpcrawl.wording import printable

CLASSIC = "words-classic"


class Subject(NamedTuple):
    """The page under study."""

    content: bytes
    name: str
    url: Url
    charset: str | None
    stoplist: bytes


class Timed(NamedTuple):
    output: bytes
    seconds: float


class StageRun(NamedTuple):
    step: Step
    given: bytes
    python: Timed
    shell: Timed | None  # None for a step that only Python has.
    classic: Timed | None = None  # sort | uniq -c, beside `words`.

    @property
    def name(self) -> str:
        return self.step[0]

    @property
    def output(self) -> bytes:
        return (self.shell or self.python).output

    @property
    def agrees(self) -> bool:
        return all(side.output == self.python.output for side in (self.shell, self.classic) if side)


class Workbench:
    """Runs single stages, and serves bytes on loopback for those that fetch."""

    def __init__(self, shell: Shell, folder: str, port: str) -> None:
        self.shell = shell
        self._engine = ShellEngine(shell)
        self._folder = folder
        self._port = port

    def fetch_step(self, content: bytes) -> Step:
        with open(f"{self._folder}/page.html", "wb") as file:
            file.write(content)
        return ("fetch", "127.0.0.1", self._port, "/page.html")

    def run(self, step: Step, given: bytes) -> StageRun:
        twin = twin_of(step[0])
        python = _timed(lambda: twin(given, *step[1:]))
        shell = self._run_script(step, given) if STAGES[step[0]].has_script else None
        classic = self._run_script((CLASSIC,), given) if step[0] == "words" else None
        return StageRun(step, given, python, shell, classic)

    def run_all(self, subject: Subject) -> dict[str, StageRun]:
        runs: dict[str, StageRun] = {}

        def run(given: bytes, *step: str) -> bytes:
            runs[step[0]] = self.run(step, given)
            return runs[step[0]].output

        twin_of("decode")("é".encode())  # Loading its library is no part of its time.
        fetch = self.fetch_step(subject.content)
        request = f"GET {fetch[3]} HTTP/1.0\r\nHost: {fetch[1]}:{fetch[2]}\r\n\r\n"
        run(request.encode(), "connect", *fetch[1:3])
        page = run(run(b"", *fetch), "decode", *filter(None, [subject.charset]))

        rows = run(page, "links")
        label = f"{subject.url.host}\t{printable(subject.name)}"
        run(twin_of("references")(_labelled(label, rows)), "outgoing")
        anchors = twin_of("links")(page, *TARGET_ROWS)
        run(twin_of("resolve")(_labelled(str(subject.url), anchors)), "top-links")

        data = page
        stopwords = ("stopwords", self.shell.scratch_file(subject.stoplist))
        for step in (*TOKENIZER, ("fold",), stopwords, ("rank",)):
            data = run(data, *step)
        return runs

    def _run_script(self, step: Step, given: bytes) -> Timed:
        return _timed(lambda: self._engine.run([step], [given]))


@contextmanager
def open_workbench(shell: Shell) -> Iterator[Workbench]:
    folder = shell.scratch_name()
    os.mkdir(folder)
    with serving(folder) as url:
        yield Workbench(shell, folder, port=url.rpartition(":")[2].strip("/"))


def _timed(work: Callable[[], bytes]) -> Timed:
    began = time.perf_counter()
    return Timed(work(), time.perf_counter() - began)


def _labelled(label: str, rows: bytes) -> bytes:
    return b"".join(b"%s\t%s\n" % (label.encode(), row) for row in rows.splitlines())
