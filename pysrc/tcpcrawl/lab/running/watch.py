"""One run from start to end: serve the site, send the signal, hold the program to its limits."""

import math
import os
import time
from contextlib import closing, suppress

from tcpcrawl.lab.running.job import Job, Limits, Run, Started, Venue
from tcpcrawl.lab.running.tree import folders_of
from tcpcrawl.lab.server import Reply, Server, refusal

_TICK = 0.05
_MOST_REQUESTS = 1000
_KEPT_OUTPUT = 4000
_SETTLING = 0.1  # Seconds for a program to reach the read at which a signal is to find it.
_GRACE = 2.0  # Seconds for its background jobs to end after it.


def run_job(job: Job, venue: Venue) -> Run:
    with venue.start(job) as started:
        watch = _Watch(job, started, venue.limits)
        with closing(watch.server):
            watch.until_the_end()
            tree = started.finish()
    given = {*job.files, *folders_of(job.files), f"/tmp/{venue.user}"}
    watch.run.made = {
        path: content
        for path, content in sorted(tree.items())
        if path not in given and not path.startswith(f"{venue.home}/.tools")
    }
    return watch.run


class _Watch:
    def __init__(self, job: Job, started: Started, limits: Limits) -> None:
        self.run = Run()
        self.server = Server(started.listener, self._answer, self.run.requests.append)
        self._job, self._started, self._limits = job, started, limits
        _, self._orders, self._reports, self._output = started.supervisor
        self._output_size = 0
        self._is_writing = True
        self._held_path = job.held_path
        self._signal_at: float | None = None
        self._ended_at = math.inf
        self.server.watch(self._reports, self._read_report)
        self.server.watch(self._output, self._read_output)

    def until_the_end(self) -> None:
        self._order("go")
        began = checked = time.monotonic()
        while not self.run.breach and not self._is_over():
            self.server.handle_events(_TICK)
            self._signal_when_due()
            now = time.monotonic()
            if self.run.status is None and now > began + self._limits.seconds:
                self.run.ran_out_of_time = True
                self.run.breach = f"it still ran after {self._limits.seconds} seconds"
            elif now > checked + _TICK or self._is_over():
                checked = now
                self.run.breach = self._breach()

    def _is_over(self) -> bool:
        has_ended = self.run.status is not None
        return has_ended and (not self._is_writing or time.monotonic() > self._ended_at + _GRACE)

    def _breach(self) -> str:
        if self._output_size > self._limits.output_mb * 1e6:
            return f"it printed more than {self._limits.output_mb} MB"
        if len(self.run.requests) > _MOST_REQUESTS:
            return f"it sent more than {_MOST_REQUESTS} requests"
        return self._started.breach()

    def _answer(self, path: str) -> Reply | None:
        if path == self._held_path:
            self._signal_at = self._signal_at or time.monotonic() + _SETTLING
            return None
        site = self._job.site
        if f"{path}/" in site:
            return refusal(301, f"http://{self._job.hosts[0]}{path}/")
        return site.get(path) or site.get(path.removesuffix("index.html")) or refusal(404)

    def _signal_when_due(self) -> None:
        if self._signal_at and time.monotonic() > self._signal_at:
            self._signal_at = math.inf
            self._order(self._job.signal)

    def _order(self, word: str) -> None:
        with suppress(BrokenPipeError):  # The program has killed its supervisor.
            self._orders.write(f"{word}\n".encode())

    def _read_report(self) -> None:
        data = os.read(self._reports, 4096)
        if not data:
            self.server.unwatch(self._reports)
        for word in data.split() if data else [b"137"]:
            if word == b"sent":  # A program that lives on must not wait for ever.
                self._held_path = ""
                self.server.answer_held()
            elif word.isdigit() and self.run.status is None:
                self.run.status, self._ended_at = int(word[:3]), time.monotonic()

    def _read_output(self) -> None:
        data = os.read(self._output, 65_536)
        self._output_size += len(data)
        self.run.output += data[: _KEPT_OUTPUT - len(self.run.output)]
        if not data:
            self._is_writing = False
            self.server.unwatch(self._output)
