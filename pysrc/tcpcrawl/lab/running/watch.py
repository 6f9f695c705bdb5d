"""One run from start to end: serve the site, send the signal, hold the program to its limits."""

import math
import os
import time
from contextlib import closing, suppress

from tcpcrawl.lab.request import Request
from tcpcrawl.lab.running.job import STARTED, Job, Limits, ProgramRun, Started, Venue
from tcpcrawl.lab.running.tree import folders_of
from tcpcrawl.lab.server import LabServer, Reply
from tcpcrawl.lab.wording import Phrase

_TICK = 0.05
_KEPT_OUTPUT = 50_000
_SETTLING = 0.1  # Seconds for a program to reach the read at which a signal is to find it.
_GRACE = 2.0  # Seconds for its background jobs to end after it.


def run_job(job: Job, venue: Venue) -> ProgramRun:
    with venue.start(job) as started:
        watch = _Watch(job, started, venue.limits)
        with closing(watch.server):
            watch.until_the_end()
            tree = started.finish()
    run, results, tools = watch.run, f"/tmp/{venue.user}", f"{venue.home}/.tools"
    given = {*job.files, *job.folders, *folders_of([*job.files, *job.folders]), results}
    for path, content in sorted(tree.items()):
        if path.startswith(f"{tools}/{STARTED}"):
            run.started.append(content or b"")
        elif path not in given and not path.startswith(tools):
            run.made[path] = content
        if path.startswith(f"{results}/"):
            run.results[path] = content
    return run


class _Watch:
    def __init__(self, job: Job, started: Started, limits: Limits) -> None:
        self.run = ProgramRun()
        self.server = LabServer(started.listener, self._answer, self._note, job.manner)
        self._job, self._started, self._limits = job, started, limits
        _, self._orders, self._reports, self._output = started.supervisor
        self._output_size = 0
        self._is_writing = True
        self._held_path = job.held_path
        self._signal_at: float | None = None
        self._ended_at = math.inf
        self._asked_at = time.monotonic()
        self.server.watch(self._reports, self._read_report)
        self.server.watch(self._output, self._read_output)

    def until_the_end(self) -> None:
        self._order("go")
        began = checked = time.monotonic()
        seconds = self._limits.seconds * self._job.time_factor
        while not self.run.breach and not self._is_over():
            self.server.handle_events(_TICK)
            self._signal_when_due()
            now = time.monotonic()
            deadline = min(began + seconds, self._asked_at + self._job.patience)
            if self.run.status is None and now > deadline:
                self.run.ran_out_of_time = True
                self.run.breach = Phrase("too-long", limit=round(deadline - began))
            elif now > checked + _TICK or self._is_over():
                checked = now
                self.run.breach = self._breach()

    def _is_over(self) -> bool:
        has_ended = self.run.status is not None
        return has_ended and (not self._is_writing or time.monotonic() > self._ended_at + _GRACE)

    def _breach(self) -> Phrase | None:
        if self._output_size > self._limits.output_mb * 1e6:
            return Phrase("too-much-output", limit=self._limits.output_mb)
        if len(self.run.requests) > self._job.most_requests:
            return Phrase("too-many-requests", limit=self._job.most_requests)
        return self._started.breach()

    def _answer(self, path: str) -> Reply | None:
        if path == self._held_path:
            self._signal_at = self._signal_at or time.monotonic() + _SETTLING
            return None
        assert self._job.site
        return self._job.site(path)

    def _note(self, request: Request) -> None:
        self.run.requests.append(request)
        self._asked_at = time.monotonic()

    def _signal_when_due(self) -> None:
        if self._signal_at and time.monotonic() > self._signal_at:
            self._signal_at = math.inf
            self.run.requests_before_signal = len(self.run.requests)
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
