"""The shell engine: runs the scripts in lib/. No process is started per URL or per page."""

import os
import selectors
import subprocess
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

from tcpcrawl.engines.base import Relay, Step, Workers
from tcpcrawl.engines.relay import ScriptRelay
from tcpcrawl.pipes import Pipes
from tcpcrawl.shell import Shell, failure_of, last_words
from tcpcrawl.stages.route import Route

T = TypeVar("T")

_CORES = min(os.cpu_count() or 1, 8)
_SHARE = 1 << 18  # With fewer bytes than this ahead of a page, another awk does not pay.
# mawk reads nothing from a pipe until its buffer is full, so blank lines push the names through.
_PADDING = (b" " * 255 + b"\n") * 64


class ShellEngine:
    def __init__(self, shell: Shell) -> None:
        self.shell = shell

    def run(self, steps: Sequence[Step], chunks: Iterable[bytes]) -> bytes:
        pipeline = _Pipeline(self.shell, steps)
        for chunk in chunks:
            pipeline.write(chunk)
        pipeline.close()
        return pipeline.output()

    def run_on_pages(self, steps: Sequence[Step], paths: Iterable[str]) -> Iterator[bytes]:
        steps = [_in_batch_mode(steps[0]), *steps[1:]]
        loads: dict[_Pipeline, int] = {}
        for path in paths:
            pipeline = _least_loaded(loads, lambda: _Pipeline(self.shell, steps))
            loads[pipeline] += os.path.getsize(path)
            pipeline.write(_name_line(path, self.shell))
        for pipeline in loads:
            pipeline.close()
        return (pipeline.output() for pipeline in loads)

    def workers(self, step: Step, selector: selectors.BaseSelector) -> Workers:
        return _WorkerPool(lambda: _Worker(self.shell, step, selector))

    def connect(self, route: Route, pipes: Pipes, timeout: float) -> Relay:
        return ScriptRelay(self.shell, route, pipes)


def _in_batch_mode(step: Step) -> Step:
    return (step[0], "--batch", *step[1:])


def _name_line(path: str, shell: Shell) -> bytes:
    if "\n" in path:  # It would read as two names.
        os.symlink(path, path := shell.scratch_name())
    return os.fsencode(path) + b"\n"


def _least_loaded(loads: dict[T, int], start: Callable[[], T]) -> T:
    if not loads or (len(loads) < _CORES and min(loads.values()) > _SHARE):
        loads[start()] = 0
    return min(loads, key=loads.__getitem__)


class _Pipeline:
    """first.sh | second.sh > file. With a file at the end, writing to it can never deadlock."""

    def __init__(self, shell: Shell, steps: Sequence[Step]) -> None:
        self._result = shell.scratch_name()
        self._stages: list[tuple[str, subprocess.Popen[bytes]]] = []
        joints = [os.pipe() for _ in steps]
        self._input = open(joints[0][1], "wb", buffering=4096)  # noqa: SIM115
        sinks = [sink for _, sink in joints[1:]] + [
            os.open(self._result, os.O_WRONLY | os.O_CREAT, 0o600)
        ]
        for step, (source, _), sink in zip(steps, joints, sinks, strict=True):
            self._stages.append((step[0], shell.start(*step, stdin=source, stdout=sink)))
            os.close(source)
            os.close(sink)

    def write(self, data: bytes) -> None:
        with suppress(BrokenPipeError):  # output() will say which stage failed.
            self._input.write(data)

    def close(self) -> None:
        with suppress(BrokenPipeError):
            self._input.close()

    def output(self) -> bytes:
        # From the end, as a failure there also breaks the pipes of the stages before it.
        for name, process in reversed(self._stages):
            said = last_words(process)
            if process.returncode:
                raise failure_of(name, said)
        with open(self._result, "rb") as file:
            return file.read()


class _Worker:
    """One script in batch mode: file names go in, and a blank line ends each file's output."""

    def __init__(self, shell: Shell, step: Step, selector: selectors.BaseSelector) -> None:
        self._name = step[0]
        self._shell = shell
        self._pipes = pipes = Pipes(selector, self._on_data)
        self._process = shell.start(
            *_in_batch_mode(step), stdin=pipes.their_stdin, stdout=pipes.their_stdout
        )
        pipes.release_their_ends()
        # All work passes through this one Python process, so it should not wait for a core.
        os.setpriority(os.PRIO_PROCESS, self._process.pid, os.nice(0) + 5)
        self._names = b""
        self._waiting: deque[Callable[[bytes], None]] = deque()
        self._output = bytearray(b"\n")  # So that even an empty output ends in two line breaks.

    def submit(self, path: str, on_output: Callable[[bytes], None]) -> None:
        self._names += _name_line(path, self._shell)
        self._waiting.append(on_output)

    def flush(self) -> None:
        if self._names:
            self._pipes.send(self._names + _PADDING)
            self._names = b""

    def _on_data(self, data: bytes) -> None:
        if not data:
            raise failure_of(self._name, last_words(self._process))
        searched = len(self._output) - 1
        self._output += data
        while (end := self._output.find(b"\n\n", searched)) >= 0:
            output, searched = bytes(self._output[1 : end + 1]), 0
            del self._output[: end + 1]
            self._waiting.popleft()(output)


class _WorkerPool:
    def __init__(self, start: Callable[[], _Worker]) -> None:
        self._start = start
        self._loads = {start(): 0}  # The first gets ready while the first page is on its way.

    def submit(self, path: str, size: int, on_output: Callable[[bytes], None]) -> None:
        def finish(output: bytes) -> None:
            self._loads[worker] -= size
            on_output(output)

        worker = _least_loaded(self._loads, self._start)
        self._loads[worker] += size
        worker.submit(path, finish)

    def flush(self) -> None:
        for worker in self._loads:
            worker.flush()
