"""Opens a TCP connection to the first of a name's addresses that answers (RFC 8305)."""

import math
import selectors
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from tcpcrawl.engines.base import Engine, Relay
from tcpcrawl.pipes import Pipes
from tcpcrawl.stages.route import Route

_HEAD_START = 0.25  # Seconds that one address gets before the next is tried too.
_MOST_AT_ONCE = 3


class Line(NamedTuple):
    """A running `connect` stage, and our ends of it."""

    route: Route
    pipes: Pipes
    relay: Relay


class Dialer:
    """It ends with `on_line` or `on_failure`. What the line then brings goes to `on_data`."""

    def __init__(
        self,
        routes: list[Route],
        engine: Engine,
        selector: selectors.BaseSelector,
        timeout: float,
        on_line: Callable[[Line], None],
        on_failure: Callable[[str], None],
        on_data: Callable[[bytes], None],
    ) -> None:
        self._untried = deque(routes)
        self._engine = engine
        self._selector = selector
        self._timeout = timeout
        self._on_line = on_line
        self._on_failure = on_failure
        self._on_data = on_data
        self._attempts: dict[Route, Line] = {}
        self.next_try = math.inf  # When to call try_next().
        self.try_next()

    def try_next(self) -> None:
        if len(self._attempts) == _MOST_AT_ONCE:
            self._abandon(list(self._attempts)[1])  # The first keeps the whole time-out.
        route = self._untried.popleft()
        pipes = Pipes(self._selector, partial(self._on_output, route))
        relay = self._engine.connect(route, pipes, self._timeout)
        self._attempts[route] = Line(route, pipes, relay)
        self._selector.register(relay, selectors.EVENT_READ, partial(self._on_dialled, route))
        self.next_try = time.monotonic() + _HEAD_START if self._untried else math.inf

    def stop(self) -> None:
        self.next_try = math.inf
        for route in list(self._attempts):
            self._abandon(route)

    def _on_output(self, route: Route, data: bytes) -> None:
        line = self._attempts.get(route)
        self._on_dialled(route)  # Its output may be noticed first.
        if not (line and line.pipes.closed):
            self._on_data(data)

    def _on_dialled(self, route: Route) -> None:
        if not (line := self._attempts.pop(route, None)):
            return
        self._selector.unregister(line.relay)
        if line.relay.has_connected():
            self.stop()
            self._on_line(line)
            return
        line.pipes.close()
        reason = line.relay.finish()
        if self._untried:
            self.try_next()
        elif not self._attempts:
            self._on_failure(reason)

    def _abandon(self, route: Route) -> None:
        line = self._attempts.pop(route)
        self._selector.unregister(line.relay)
        line.relay.stop()
        line.pipes.close()
