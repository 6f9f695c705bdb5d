"""The shell engine: runs the scripts in lib/. No process is started per URL or per page."""

import os
import selectors
from collections.abc import Iterable, Iterator, Sequence

from tcpcrawl.engines.base import Relay, Workers
from tcpcrawl.engines.batches import in_batch_mode, least_loaded, name_line, would_stall_awk
from tcpcrawl.engines.pipeline import Pipeline
from tcpcrawl.engines.relay import ScriptRelay
from tcpcrawl.engines.twins import run_twin_on_file
from tcpcrawl.engines.workers import WorkerPool
from tcpcrawl.pipes import Pipes
from tcpcrawl.shell import Shell
from tcpcrawl.stages.index import Step
from tcpcrawl.stages.route import Route


class ShellEngine:
    def __init__(self, shell: Shell) -> None:
        self.shell = shell

    def run(self, steps: Sequence[Step], chunks: Iterable[bytes]) -> bytes:
        pipeline = Pipeline(self.shell, steps)
        for chunk in chunks:
            pipeline.write(chunk)
        pipeline.close()
        return pipeline.output()

    def run_on_pages(self, steps: Sequence[Step], paths: Iterable[str]) -> Iterator[bytes]:
        batched = [in_batch_mode(steps[0]), *steps[1:]]
        loads: dict[Pipeline, int] = {}
        for path in paths:
            size = os.path.getsize(path)
            if would_stall_awk(path, size):
                yield self.run(steps[1:], [run_twin_on_file(steps[0], path)])
                continue
            pipeline = least_loaded(loads, lambda: Pipeline(self.shell, batched))
            loads[pipeline] += size
            pipeline.write(name_line(path, self.shell))
        for pipeline in loads:
            pipeline.close()
        for pipeline in loads:
            yield pipeline.output()

    def workers(self, step: Step, selector: selectors.BaseSelector) -> Workers:
        return WorkerPool(self.shell, step, selector)

    def connect(self, route: Route, pipes: Pipes, timeout: float) -> Relay:
        return ScriptRelay(self.shell, route, pipes)
