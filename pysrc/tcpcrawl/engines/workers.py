"""Scripts that stay running, and answer for one file after another."""

import os
import selectors
from collections import deque
from collections.abc import Callable
from functools import partial

from tcpcrawl.engines.batches import in_batch_mode, least_loaded, name_line, would_stall_awk
from tcpcrawl.engines.twins import run_twin_on_file
from tcpcrawl.pipes import Pipes
from tcpcrawl.shell import Shell, failure_of, last_words
from tcpcrawl.stages.index import Step

# mawk reads nothing from a pipe until its buffer is full, so blank lines push the names through.
_PADDING = (b" " * 255 + b"\n") * 64


class _Worker:
    """One script in batch mode: file names go in, and a blank line ends each file's output."""

    def __init__(self, shell: Shell, step: Step, selector: selectors.BaseSelector) -> None:
        self._name = step[0]
        self._shell = shell
        self._pipes = pipes = Pipes(selector, self._on_data)
        self._process = shell.start(
            *in_batch_mode(step), stdin=pipes.their_stdin, stdout=pipes.their_stdout
        )
        pipes.release_their_ends()
        # All work passes through this one Python process, so it should not wait for a core.
        os.setpriority(os.PRIO_PROCESS, self._process.pid, os.nice(0) + 5)
        self._names = b""
        self._waiting: deque[Callable[[bytes], None]] = deque()
        self._output = bytearray(b"\n")  # So that even an empty output ends in two line breaks.

    def submit(self, path: str, on_output: Callable[[bytes], None]) -> None:
        self._names += name_line(path, self._shell)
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


class WorkerPool:
    def __init__(self, shell: Shell, step: Step, selector: selectors.BaseSelector) -> None:
        self._step = step
        self._start = partial(_Worker, shell, step, selector)
        self._loads = {self._start(): 0}  # The first gets ready while the first page is on its way.

    def submit(self, path: str, size: int, on_output: Callable[[bytes], None]) -> None:
        def finish(output: bytes) -> None:
            self._loads[worker] -= size
            on_output(output)

        if would_stall_awk(path, size):
            on_output(run_twin_on_file(self._step, path))
            return
        worker = least_loaded(self._loads, self._start)
        self._loads[worker] += size
        worker.submit(path, finish)

    def flush(self) -> None:
        for worker in self._loads:
            worker.flush()
