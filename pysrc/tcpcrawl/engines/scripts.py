"""The shell engine: runs the scripts in lib/. No process is started for a single URL."""

import os
import select
import selectors
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from tcpcrawl.engines.base import Relay, Workers
from tcpcrawl.engines.batches import (
    CORES,
    SHARE,
    Batches,
    in_batch_mode,
    name_line,
    would_stall_awk,
)
from tcpcrawl.engines.relay import ScriptRelay
from tcpcrawl.engines.twins import run_twin_on_file
from tcpcrawl.errors import CommandError
from tcpcrawl.pipes import Pipes
from tcpcrawl.shell import Shell, failure_of
from tcpcrawl.stages.index import Step, seconds_for, stall_of
from tcpcrawl.stages.route import Route


class ShellEngine:
    def __init__(self, shell: Shell) -> None:
        self.shell = shell

    def run(self, steps: Sequence[Step], chunks: Iterable[bytes]) -> bytes:
        pipeline = _Pipeline(self.shell, steps)
        pipeline.feed(chunks)
        return pipeline.output()

    def run_on_pages(self, steps: Sequence[Step], paths: Iterable[str]) -> Iterator[bytes]:
        sizes: dict[str, int] = {}
        for path in paths:
            if would_stall_awk(path, size := os.path.getsize(path)):
                yield self.run(steps[1:], [run_twin_on_file(steps[0], path)])
            else:
                sizes[path] = size
        shares: list[list[str]] = [[] for _ in range(min(CORES, 1 + sum(sizes.values()) // SHARE))]
        for number, path in enumerate(sorted(sizes, key=sizes.__getitem__)):
            shares[number % len(shares)].append(path)
        pipelines = []
        for share in shares:
            pipelines.append(_Pipeline(self.shell, [in_batch_mode(steps[0]), *steps[1:]]))
            pipelines[-1].size = sum(map(sizes.__getitem__, share))
            pipelines[-1].feed([b"".join(name_line(path, self.shell) for path in share)])
        for pipeline in pipelines:
            yield pipeline.output()

    def workers(self, step: Step, selector: selectors.BaseSelector) -> Workers:
        return Batches(self.shell, step, selector)

    def connect(self, route: Route, pipes: Pipes, timeout: float) -> Relay:
        return ScriptRelay(self.shell, route, pipes)


class _Pipeline:
    """first.sh | second.sh > file. With a file at the end, writing to it can never deadlock."""

    def __init__(self, shell: Shell, steps: Sequence[Step]) -> None:
        self.size = 0  # Of its work, which decides how long it may take.
        self._result = shell.scratch_name()
        self._stages: list[tuple[str, subprocess.Popen[bytes]]] = []
        joints = [os.pipe() for _ in steps]
        self._input = joints[0][1]
        os.set_blocking(self._input, False)
        result = os.open(self._result, os.O_WRONLY | os.O_CREAT, 0o600)
        sinks = [sink for _, sink in joints[1:]] + [result]
        for step, (source, _), sink in zip(steps, joints, sinks, strict=True):
            self._stages.append((step[0], shell.start(*step, stdin=source, stdout=sink)))
            os.close(source)
            os.close(sink)

    def feed(self, chunks: Iterable[bytes]) -> None:
        with suppress(BrokenPipeError):  # output() will say which stage failed.
            for chunk in chunks:
                self.size += len(chunk)
                unsent = memoryview(chunk)
                while unsent:
                    self._wait_for([], [self._input])
                    unsent = unsent[os.write(self._input, unsent) :]
        os.close(self._input)

    def output(self) -> bytes:
        # From the end, as a failure there also breaks the pipes of the stages before it.
        for name, process in reversed(self._stages):
            said = self._stderr_of(process)
            if process.returncode:
                raise failure_of(name, said)
        with open(self._result, "rb") as file:
            return file.read()

    def _stderr_of(self, process: subprocess.Popen[bytes]) -> str:
        """Once it has ended, however much it says before that."""
        assert process.stderr
        said = bytearray()
        with process.stderr as errors:
            while self._wait_for([errors.fileno()], []) and (
                more := os.read(errors.fileno(), 4096)
            ):
                said += more[: 4096 - len(said)]
        try:
            process.wait(seconds_for(self.size))
        except subprocess.TimeoutExpired:
            raise self._stall() from None
        return said.decode(errors="replace")

    def _wait_for(self, to_read: list[int], to_write: list[int]) -> bool:
        if not any(select.select(to_read, to_write, [], seconds_for(self.size))):
            raise self._stall()
        return True

    def _stall(self) -> CommandError:
        return stall_of([name for name, process in self._stages if process.poll() is None])
