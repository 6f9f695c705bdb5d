"""A worker's work for one crawl: take batches, fetch them with the LocalFetcher, send the pages."""

import math
import os
import time
from collections import deque
from dataclasses import dataclass
from itertools import count

from tcpcrawl.cluster.messages import (
    MAX_BODY,
    NOT_SENT,
    Answer,
    BadMessageError,
    Parcel,
    Terms,
    pack,
    read_batch,
    unpack,
)
from tcpcrawl.cluster.streams import BEAT, WorkerEnd
from tcpcrawl.cluster.trust import ca_file_of
from tcpcrawl.engines.base import Engine
from tcpcrawl.http.fetcher import LocalFetcher
from tcpcrawl.http.messages import BUSY, Page, Request
from tcpcrawl.http.routes import Router

_BATCH_SECONDS = 2  # What has been handed out cannot be paused, skipped or slowed down.
_PARCEL_SIZE = 4_000_000
_MOST_AT_A_TIME = 8  # Batches, so that other workers get their share.
_STEP = 0.02  # Seconds between looks at the broker, while there are servers to listen to.


@dataclass
class _Work:
    name: str
    unsent: deque[tuple[int, Request]]
    awaited: int = 0
    deadline: float = math.inf  # For sending any more, once the first request has gone.


class Shift:
    def __init__(
        self, streams: WorkerEnd, terms: bytes, engine: Engine, batches: int, allow_private: bool
    ) -> None:
        timeout, verify, authorities, one_at_a_time = unpack(Terms, terms)
        self._router = Router(ca_file_of(authorities, engine.shell), verify, allow_private)
        self._fetcher = LocalFetcher(engine, self._router, 1, timeout)
        self._fetcher.one_at_a_time = one_at_a_time
        self._streams = streams
        self._most_batches = batches
        self._working: dict[str, _Work] = {}
        self._tickets = count()
        self._submitted: dict[int, tuple[_Work, int, Request]] = {}
        self._answers: deque[Answer] = deque()
        self._refusals: dict[str, str] = {}
        self._next_beat = 0.0

    def run(self) -> None:
        """Until a batch turns out to have gone to another worker, as after a long sleep."""
        while True:
            is_beat = time.monotonic() >= self._next_beat
            if is_beat:
                self._next_beat = time.monotonic() + BEAT
                if not self._streams.keep(self._held()):
                    return
            if (is_beat or self._answers or self._refusals) and self._streams.may_send():
                self._send_parcel()
            has_taken = self._take()
            if self._held():
                self._fetch(seconds=0 if has_taken else _STEP / 4 if self._answers else _STEP)

    def _held(self) -> set[str]:
        return self._working.keys() | {answer.batch for answer in self._answers}

    def _take(self) -> bool:
        held = len(self._held())
        room = min(self._most_batches - held, _MOST_AT_A_TIME)
        entries = self._streams.take(room, seconds=0 if held else BEAT / 2) if room else []
        for name, fields in entries:
            try:
                batch = read_batch(fields.get(b"batch", b""))
            except BadMessageError as error:
                self._refusals[name] = str(error)
                continue
            if batch.started_in_public is not None:
                self._router.started_in_public = batch.started_in_public
            self._working[name] = _Work(name, deque(enumerate(batch.requests)))
        return bool(entries)

    def _fetch(self, seconds: float) -> None:
        """For that long, or until a batch is done: the coordinator has the next one waiting."""
        until = time.monotonic() + seconds
        while True:
            for work in self._working.values():
                self._advance(work)
            for ticket, page in self._fetcher.poll(max(until - time.monotonic(), 0)):
                self._on_page(*self._submitted.pop(ticket), page)
            done = [work for work in self._working.values() if not (work.unsent or work.awaited)]
            for work in done:
                # Before its last answer leaves, which lets the coordinator open another connection.
                self._fetcher.hang_up(work.name)
                del self._working[work.name]
            if done or time.monotonic() >= until:
                return

    def _advance(self, work: _Work) -> None:
        if time.monotonic() > work.deadline:
            self._give_back(work)
        while work.unsent and self._fetcher.has_room(work.unsent[0][1], work.name):
            number, request = work.unsent.popleft()
            self._submitted[ticket := next(self._tickets)] = (work, number, request)
            capped = request._replace(max_size=min(request.max_size, MAX_BODY))
            self._fetcher.submit(ticket, capped, work.name)
            work.awaited += 1
            work.deadline = min(work.deadline, time.monotonic() + _BATCH_SECONDS)

    def _on_page(self, work: _Work, number: int, request: Request, page: Page) -> None:
        work.awaited -= 1
        if page.failure and request.max_size > MAX_BODY and f"{MAX_BODY:,}" in page.problem:
            reason = f"{page.problem}, the most that goes through a broker"
            page = page._replace(failure=page.failure._replace(reason=reason))
        self._answers.append(Answer(work.name, number, page))
        if page.failure or page.status in BUSY:  # The crawl loop may want to slow down.
            self._give_back(work)

    def _give_back(self, work: _Work) -> None:
        for number, request in work.unsent:
            self._answers.append(Answer(work.name, number, Page(request, failure=NOT_SENT)))
        work.unsent.clear()

    def _send_parcel(self) -> None:
        answers, bodies, size = [], [], 0
        while self._answers and size < _PARCEL_SIZE:
            answers.append(self._answers.popleft())
            page = answers[-1].page
            size += len(page.rows.text) + len(page.head)
            if page.body:
                with open(page.body.path, "rb") as file:
                    bodies.append(file.read())
                os.unlink(page.body.path)
                size += page.body.size
        parcel = Parcel(answers, self._refusals, self._router.started_in_public)
        self._streams.send(pack(parcel), b"".join(bodies))
        self._refusals = {}
