"""What both engines offer."""

import selectors
from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

from tcpcrawl.pipes import Pipes
from tcpcrawl.shell import Shell
from tcpcrawl.stages.index import Step
from tcpcrawl.stages.route import Route


class Relay(Protocol):
    """A running `connect` stage."""

    def fileno(self) -> int:
        """A descriptor that can be read once it has connected, or has failed to."""

    def has_connected(self) -> bool:
        """Ask this once, when that descriptor can be read."""

    def finish(self) -> str:
        """Once its output has ended: what went wrong, or "" if the server closed in good order."""

    def stop(self, is_overdue: bool = False) -> None:
        """End it now. If a reply is overdue, the stage may be at fault itself, which raises."""


class Workers(Protocol):
    """A page stage that takes one file after another."""

    def submit(self, path: str, size: int, on_output: Callable[[bytes], None]) -> None: ...

    def flush(self, more_is_coming: bool) -> bool:
        """Call this before each wait. Returns whether it holds files back, as more are coming."""


class Engine(Protocol):
    shell: Shell

    def run(self, steps: Sequence[Step], chunks: Iterable[bytes]) -> bytes:
        """Send the chunks through a pipeline."""

    def run_on_pages(self, steps: Sequence[Step], paths: Iterable[str]) -> Iterable[bytes]:
        """Run a pipeline that starts with a page stage: one output for each share of the files."""

    def workers(self, step: Step, selector: selectors.BaseSelector) -> Workers: ...

    def connect(self, route: Route, pipes: Pipes, timeout: float) -> Relay: ...
