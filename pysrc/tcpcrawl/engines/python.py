"""The Python engine: runs the twins in this process, with a thread for each connection."""

import os
import selectors
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence

from tcpcrawl.engines.base import Relay, Workers
from tcpcrawl.engines.twins import run_twin, run_twin_on_file
from tcpcrawl.pipes import Pipes
from tcpcrawl.shell import Shell
from tcpcrawl.stages.connect import carry, dial
from tcpcrawl.stages.index import Step
from tcpcrawl.stages.route import Route

_SHARE = 1 << 22  # Bytes of text that are held at a time.


class PythonEngine:
    def __init__(self, shell: Shell) -> None:
        self.shell = shell

    def run(self, steps: Sequence[Step], chunks: Iterable[bytes]) -> bytes:
        data = b"".join(chunks)
        for step in steps:
            data = run_twin(step, data)
        return data

    def run_on_pages(self, steps: Sequence[Step], paths: Iterable[str]) -> Iterator[bytes]:
        share = bytearray()
        for path in paths:
            share += run_twin_on_file(steps[0], path)
            if len(share) > _SHARE:
                yield self.run(steps[1:], [bytes(share)])
                share.clear()
        yield self.run(steps[1:], [bytes(share)])

    def workers(self, step: Step, selector: selectors.BaseSelector) -> Workers:
        return _InlineWorkers(step)

    def connect(self, route: Route, pipes: Pipes, timeout: float) -> Relay:
        return _ThreadRelay(route, pipes, timeout)


class _InlineWorkers:
    def __init__(self, step: Step) -> None:
        self._step = step

    def submit(self, path: str, size: int, on_output: Callable[[bytes], None]) -> None:
        on_output(run_twin_on_file(self._step, path))

    def flush(self, more_is_coming: bool) -> bool:
        return False


class _ThreadRelay:
    def __init__(self, route: Route, pipes: Pipes, timeout: float) -> None:
        self._has_connected = False
        self._error = ""
        self._dialled, dialling = os.pipe()  # The thread closes its end when it has dialled.
        arguments = (route, dialling, pipes.their_stdin, pipes.their_stdout, timeout)
        threading.Thread(target=self._run, args=arguments, daemon=True).start()

    def fileno(self) -> int:
        return self._dialled

    def has_connected(self) -> bool:
        return self._has_connected

    def finish(self) -> str:
        self.stop()
        return self._error

    def stop(self, is_overdue: bool = False) -> None:
        """The thread ends by itself when the caller closes the pipes."""
        os.close(self._dialled)

    def _run(
        self, route: Route, dialling: int, requests: int, replies: int, timeout: float
    ) -> None:
        try:
            # The caller holds the deadline; this later one only lets the thread end.
            with dial(route, 2 * timeout) as server:
                self._has_connected = True
                os.close(dialling)
                carry(server, requests, replies)
        except OSError as error:
            cause = (error.strerror or str(error)).lower()
            self._error = "connection lost" if self._has_connected else cause
        finally:
            if not self._has_connected:
                os.close(dialling)
            os.close(requests)
            os.close(replies)
