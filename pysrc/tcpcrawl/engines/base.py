"""What both engines offer."""

import selectors
from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

from tcpcrawl.pipes import Pipes
from tcpcrawl.shell import Shell
from tcpcrawl.stages.index import Step
from tcpcrawl.stages.route import Ending, Route


class Relay(Protocol):
    """A running `connect` stage."""

    def finish(self) -> Ending:
        """Say how it ended, once its output has."""

    def stop(self, is_overdue: bool = False) -> Ending:
        """End it now, and say how far it got. If it is overdue, it may be at fault itself."""


class Workers(Protocol):
    """A page stage that takes one file after another."""

    def submit(self, path: str, size: int, on_output: Callable[[bytes], None]) -> None: ...

    def flush(self, more_is_coming: bool) -> None:
        """Start on what was submitted, or soon if more is coming. Call this before each wait."""


class Engine(Protocol):
    shell: Shell

    def run(self, steps: Sequence[Step], chunks: Iterable[bytes]) -> bytes:
        """Send the chunks through a pipeline."""

    def run_on_pages(self, steps: Sequence[Step], paths: Iterable[str]) -> Iterable[bytes]:
        """Run a pipeline that starts with a page stage: one output for each share of the files."""

    def workers(self, step: Step, selector: selectors.BaseSelector) -> Workers: ...

    def connect(self, route: Route, pipes: Pipes, timeout: float) -> Relay: ...
