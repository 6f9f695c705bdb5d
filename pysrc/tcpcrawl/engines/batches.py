"""Runs a page stage on many files: one awk for each batch of them.

A batch ends with end of file. Nothing less makes every awk read what it was sent.
"""

import os
import selectors
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from tcpcrawl.engines.twins import run_twin_on_file
from tcpcrawl.pipes import Pipes
from tcpcrawl.shell import Shell, failure_of, last_words
from tcpcrawl.stages.index import Step, seconds_for, stall_of

CORES = min(os.cpu_count() or 1, 8)
SHARE = 1 << 18  # For fewer bytes than this, a second awk does not pay.
_WORTH_A_BATCH = 3_000_000  # While more pages are coming, wait for this many bytes,
_LONGEST_WAIT = 0.06  # or this many seconds.
_LONGEST_RECORD = 1 << 21


def in_batch_mode(step: Step) -> Step:
    return (step[0], "--batch", *step[1:])


def would_stall_awk(path: str, size: int) -> bool:
    """mawk's time grows with the square of a record's length: 50 MB without a "<" take it 15 s.

    The rare page with such a record goes to the twin, which gives the same bytes.
    """
    if size < _LONGEST_RECORD:
        return False
    with open(path, "rb") as file:
        blocks = iter(lambda: file.read(_LONGEST_RECORD), b"")
        return any(len(block) == _LONGEST_RECORD and b"<" not in block for block in blocks)


def name_line(path: str, shell: Shell) -> bytes:
    if "\n" in path:  # It would read as two names.
        os.symlink(path, path := shell.scratch_name())
    return os.fsencode(path) + b"\n"


class _File(NamedTuple):
    path: str
    size: int
    on_output: Callable[[bytes], None]


class Batches:
    def __init__(self, shell: Shell, step: Step, selector: selectors.BaseSelector) -> None:
        self._step = step
        self._new_batch = partial(_Batch, shell, step, selector)
        self._next = self._new_batch()  # Its awk starts up while its pages are on their way.
        self._running: list[_Batch] = []
        self._waiting: deque[_File] = deque()
        self._waiting_size = 0
        self._due = 0.0

    def submit(self, path: str, size: int, on_output: Callable[[bytes], None]) -> None:
        if would_stall_awk(path, size):
            on_output(run_twin_on_file(self._step, path))
            return
        if not self._waiting:
            self._due = time.monotonic() + _LONGEST_WAIT
        self._waiting.append(_File(path, size, on_output))
        self._waiting_size += size

    def flush(self, more_is_coming: bool) -> bool:
        self._running = [batch for batch in self._running if batch.is_running()]
        is_due = self._waiting_size > _WORTH_A_BATCH or time.monotonic() > self._due
        while self._waiting and (is_due or not more_is_coming) and len(self._running) < CORES:
            cores = 1 if more_is_coming else CORES - len(self._running)
            self._next.start(self._take(max(self._waiting_size / cores, SHARE)))
            self._running.append(self._next)
            self._next = self._new_batch()
        return bool(self._waiting) and len(self._running) < CORES

    def _take(self, size: float) -> list[_File]:
        files = []
        while self._waiting and size >= 0:
            files.append(self._waiting.popleft())
            size -= files[-1].size
            self._waiting_size -= files[-1].size
        return files


class _Batch:
    """One script in batch mode: file names go in, and a blank line ends each file's output."""

    def __init__(self, shell: Shell, step: Step, selector: selectors.BaseSelector) -> None:
        self._stage = step[0]
        self._shell = shell
        self._pipes = pipes = Pipes(selector, self._on_data)
        self._process = shell.start(
            *in_batch_mode(step), stdin=pipes.their_stdin, stdout=pipes.their_stdout
        )
        pipes.release_their_ends()
        # All work passes through this one Python process, so it should not wait for a core.
        os.setpriority(os.PRIO_PROCESS, self._process.pid, os.nice(0) + 5)
        self._files: deque[_File] | None = None
        self._output = bytearray(b"\n")  # So that even an empty output ends in two line breaks.

    def start(self, files: list[_File]) -> None:
        self._files = deque(files)
        self._seconds = seconds_for(sum(file.size for file in files))
        self._deadline = time.monotonic() + self._seconds
        self._pipes.send(b"".join(name_line(file.path, self._shell) for file in files), last=True)

    def is_running(self) -> bool:
        if self._files and time.monotonic() > self._deadline and not self._pipes.has_output():
            raise stall_of([self._stage])
        return bool(self._files)

    def _on_data(self, data: bytes) -> None:
        if not data:
            self._pipes.close()
            said = last_words(self._process)
            if self._files is None or self._files:
                raise failure_of(self._stage, said)
        if not self._files:
            return
        self._deadline = time.monotonic() + self._seconds
        searched = len(self._output) - 1
        self._output += data
        while self._files and (end := self._output.find(b"\n\n", searched)) >= 0:
            output, searched = bytes(self._output[1 : end + 1]), 0
            del self._output[: end + 1]
            self._files.popleft().on_output(output)
