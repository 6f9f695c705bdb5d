"""The Fetcher that has robots carry out its requests. The crawl loop cannot tell the difference."""

import io
import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from tcpcrawl.cluster.broker import Broker, BrokerAwayError, Patience
from tcpcrawl.cluster.losses import NOT_SENT, Losses
from tcpcrawl.cluster.messages import BATCH_SIZE, Answer, Batch, Parcel, Terms
from tcpcrawl.cluster.roster import Roster
from tcpcrawl.cluster.streams import BEAT, CoordinatorEnd
from tcpcrawl.cluster.trust import authorities_in, refuse_login, refuse_netrc_login
from tcpcrawl.cluster.wire import BadMessageError, pack, unpack
from tcpcrawl.crawl.settings import Settings
from tcpcrawl.engines.base import Engine
from tcpcrawl.errors import CommandError
from tcpcrawl.http.body import BodyWriter
from tcpcrawl.http.fetcher import LocalFetcher
from tcpcrawl.http.messages import Fetcher, Page, Request
from tcpcrawl.http.routes import Router
from tcpcrawl.report.console import Console
from tcpcrawl.trap import trap
from tcpcrawl.urls import Url

_Ticketed = tuple[int, Request]
_SHORT_WAIT = 0.005  # Seconds to wait for rows, while there is the broker to look at too.


@contextmanager
def open_coordinator(
    broker: str, settings: Settings, engine: Engine, console: Console
) -> Iterator[Fetcher]:
    refuse_netrc_login(settings)
    coordinator = Coordinator(Broker(broker), settings, engine, console)
    with trap(coordinator.leave):
        coordinator.announce()  # A broker that is away from the start is likely a typing error.
        yield coordinator


class _Sent(NamedTuple):
    host: str
    unanswered: dict[int, _Ticketed]  # By their number in the batch.


class Coordinator:
    """A batch is one connection, so counting a host's batches holds its limit over all robots."""

    def __init__(
        self, broker: Broker, settings: Settings, engine: Engine, console: Console
    ) -> None:
        self._broker = broker
        self._console = console
        self._shell = engine.shell
        self._connections = settings.connections
        self._terms = Terms(settings.timeout, settings.verify, authorities_in(settings.ca_file))
        self._local = LocalFetcher(engine, Router(), 1, settings.timeout)  # For extract() alone.
        self._extracting = 0
        self._patience = Patience(broker, console)
        self._roster = Roster(engine.shell)
        self._losses = Losses()
        self._streams = self._new_streams()
        self._started_in_public: bool | None = None
        self._unsent: dict[str, list[_Ticketed]] = {}  # By host, until the next poll.
        self._sent: dict[str, _Sent] = {}  # By the batch's name.
        self._batches_of: Counter[str] = Counter()  # By host.
        self._batch_sizes: dict[str, int] = {}  # For hosts that are too slow for a full one.
        self._finished: list[str] = []  # Batches that the broker has yet to forget.
        self._ready: list[tuple[int, Page]] = []
        self._next_beat = self._not_before = 0.0
        self._miss_robots_at: float | None = None

    def announce(self) -> None:
        self._streams.open(pack(self._terms))
        self._miss_robots_at = time.monotonic() + 2 * BEAT

    def leave(self) -> None:
        if not self._patience.pause:
            with suppress(CommandError):  # Then the keys expire.
                self._streams.close()

    def has_room(self, request: Request) -> bool:
        if not self._roster or self._losses.must_wait(request):
            return False
        # The first request goes by itself: its address decides which others are allowed.
        if self._started_in_public is None and (self._unsent or self._sent):
            return False
        host = request.url.host
        free = self._connections - self._batches_of[host]
        has_place = len(self._unsent.get(host, ())) < free * self._batch_sizes.get(host, BATCH_SIZE)
        return has_place and time.monotonic() >= self._not_before

    def awaits_replies(self) -> bool:
        return bool(self._unsent or self._sent or self._ready)

    def submit(self, ticket: int, request: Request) -> None:
        refuse_login(request)
        self._losses.on_submit(request)
        self._unsent.setdefault(request.url.host, []).append((ticket, request))

    def warm_up(self, url: Url) -> None:
        """No connection outlives its batch, so there is none to open ahead."""

    def extract(self, ticket: int, page: Page) -> None:
        self._extracting += 1
        self._local.extract(ticket, page)

    def poll(self, timeout: float) -> list[tuple[int, Page]]:
        waits_for_robots = bool(self._unsent or self._sent) and not self._extracting
        try:
            if self._patience.pause and time.monotonic() >= self._patience.next_try:
                self._start_afresh()
            if not self._patience.pause:
                self._send_batches()
                self._receive(timeout if waits_for_robots else 0)
        except BrokerAwayError as error:
            self._patience.on_failure(error)
            self._take_all_back()
        if waits_for_robots or self._ready:
            timeout = 0
        extracted = self._local.poll(min(timeout, _SHORT_WAIT) if self._sent else timeout)
        self._extracting -= len(extracted)
        ready, self._ready = self._ready + extracted, []
        return ready

    def _send_batches(self) -> None:
        batches = []
        for host, waiting in self._unsent.items():
            ways = min(self._connections - self._batches_of[host], len(waiting))
            batches += [_Sent(host, dict(enumerate(waiting[way::ways]))) for way in range(ways)]
        names = self._streams.send(
            pack(Batch([each for _, each in batch.unanswered.values()], self._started_in_public))
            for batch in batches
        )
        self._unsent.clear()
        for name, batch in zip(names, batches, strict=True):
            self._sent[name] = batch
            self._batches_of[batch.host] += 1

    def _receive(self, seconds: float) -> None:
        parcels = self._streams.receive(seconds)
        for _, fields in parcels:
            try:
                self._open_parcel(fields)
            except BadMessageError as error:  # Its batches will count as lost.
                self._console.aside(f"A robot sent {error}.")
        if time.monotonic() >= self._next_beat:
            self._next_beat = time.monotonic() + BEAT
            for name in self._streams.renew():
                self._lose(name, "its robot died or went silent")
            self._call_the_roll()
        finished, self._finished = self._finished, []
        self._streams.forget(parcels, finished)

    def _open_parcel(self, fields: dict[bytes, bytes]) -> None:
        parcel, bodies = unpack(Parcel, fields.get(b"parcel", b"")), fields.get(b"bodies", b"")
        sizes = [page.body.size if page.body else 0 for *_, page in parcel.answers]
        if sum(sizes) != len(bodies) or min(sizes, default=0) < 0:
            raise BadMessageError("a parcel whose bodies do not fit its pages")
        if self._started_in_public is None:
            self._started_in_public = parcel.started_in_public
        replies = sum(answer.page.failure != NOT_SENT for answer in parcel.answers)
        self._roster.hear(fields.get(b"robot", b"").decode(errors="replace"), replies)
        read = io.BytesIO(bodies).read
        for answer, size in zip(parcel.answers, sizes, strict=True):
            self._accept(answer, read(size))
        for name, reason in parcel.refusals.items():
            self._lose(name, f"the robot took it for {reason}")

    def _accept(self, answer: Answer, content: bytes) -> None:
        """Of the robot's page, neither the request nor the body's path and digest are believed."""
        batch = self._sent.get(answer.batch)
        if not batch or answer.number not in batch.unanswered:  # Too late: it was given up.
            return
        ticket, request = batch.unanswered.pop(answer.number)
        self._fit_batch_size(batch.host, answer)
        body = None
        if answer.page.body:
            writer = BodyWriter(self._shell.scratch_name(), "", len(content))
            writer.write(content)
            body = writer.finish()
        self._hand_over(ticket, answer.page._replace(request=request, body=body))
        if not batch.unanswered:
            self._finish(answer.batch)

    def _fit_batch_size(self, host: str, answer: Answer) -> None:
        """Else one connection to a slow host would hold its whole queue, while the others idle."""
        size = self._batch_sizes.get(host, BATCH_SIZE)
        if answer.page.failure == NOT_SENT:
            self._batch_sizes[host] = min(size, max(answer.number, 1))
        elif answer.number == size - 1:
            self._batch_sizes[host] = min(2 * size, BATCH_SIZE)

    def _lose(self, name: str, reason: str) -> None:
        if name in self._sent:
            for ticket, request in self._finish(name).unanswered.values():
                failure = self._losses.verdict_on(request, reason)
                self._hand_over(ticket, Page(request, failure=failure))

    def _finish(self, name: str) -> _Sent:
        batch = self._sent.pop(name)
        self._batches_of[batch.host] -= 1
        self._finished.append(name)
        return batch

    def _hand_over(self, ticket: int, page: Page) -> None:
        self._losses.on_return(page.request)
        self._ready.append((ticket, page))

    def _call_the_roll(self) -> None:
        self._roster.call()
        if self._roster:
            self._miss_robots_at = 0
        elif self._miss_robots_at is not None and time.monotonic() >= self._miss_robots_at:
            self._miss_robots_at = None  # Said once.
            self._console.aside(
                f"Waiting: no robot is at {self._broker.name}; "
                "start one with 'tcpcrawl robot --broker URL'."
            )

    def _take_all_back(self) -> None:
        """A restarted broker may have kept all, some or none of it, so none is relied on."""
        sent = (batch.unanswered.values() for batch in self._sent.values())
        for requests in (*self._unsent.values(), *sent):
            for ticket, request in requests:
                self._hand_over(ticket, Page(request, failure=NOT_SENT))
        self._unsent, self._sent, self._batches_of, self._finished = {}, {}, Counter(), []
        self._roster.lose_all()

    def _start_afresh(self) -> None:
        self._streams.close()
        self._streams = self._new_streams()
        self.announce()
        self._patience.on_success()
        self._not_before = time.monotonic() + 1.5 * BEAT  # By then, robots drop the old batches.

    def _new_streams(self) -> CoordinatorEnd:
        return CoordinatorEnd(self._broker, os.urandom(8).hex())
