"""A Fetcher that hands its requests to workers. The crawl uses it like the local one."""

import io
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from tcpcrawl.cluster.batches import BatchTracker
from tcpcrawl.cluster.broker import Backoff, Broker, BrokerAwayError
from tcpcrawl.cluster.messages import NOT_SENT, BadMessageError, Batch, Parcel, Terms, pack, unpack
from tcpcrawl.cluster.roster import Roster
from tcpcrawl.cluster.streams import BEAT, CoordinatorEnd
from tcpcrawl.cluster.trust import authorities_in, refuse_login, refuse_netrc_login
from tcpcrawl.crawl.settings import Settings
from tcpcrawl.engines.base import Engine
from tcpcrawl.errors import CommandError
from tcpcrawl.http.body import BodyWriter
from tcpcrawl.http.fetcher import LocalFetcher
from tcpcrawl.http.messages import Body, Fetcher, Page, Request
from tcpcrawl.http.routes import Router
from tcpcrawl.report.console import Console
from tcpcrawl.trap import trap
from tcpcrawl.urls import Url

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


class Coordinator:
    def __init__(
        self, broker: Broker, settings: Settings, engine: Engine, console: Console
    ) -> None:
        self._broker = broker
        self._console = console
        self._shell = engine.shell
        self._terms = Terms(
            settings.timeout,
            settings.verify,
            authorities_in(settings.ca_file),
            settings.connections == 1,
        )
        self._local = LocalFetcher(engine, Router(), 1, settings.timeout)  # For extract() alone.
        self._extracting = 0
        self._backoff = Backoff(broker, console)
        self._roster = Roster(engine.shell)
        self._tracker = BatchTracker(settings.connections)
        self._streams = self._new_streams()
        self._started_in_public: bool | None = None
        self._next_beat = self._not_before = 0.0
        self._miss_workers_at: float | None = None

    def announce(self) -> None:
        self._streams.open(pack(self._terms))
        self._miss_workers_at = time.monotonic() + 2 * BEAT

    def leave(self) -> None:
        if not self._backoff.pause:
            with suppress(CommandError):  # Then the keys expire.
                self._streams.close()

    def has_room(self, request: Request) -> bool:
        # The first request goes by itself: its address decides which others are allowed.
        if self._started_in_public is None and self._tracker.is_waiting:
            return False
        has_workers = bool(self._roster) and time.monotonic() >= self._not_before
        return has_workers and self._tracker.has_room(request)

    def awaits_replies(self) -> bool:
        return self._tracker.is_waiting or bool(self._tracker.ready)

    def submit(self, ticket: int, request: Request) -> None:
        refuse_login(request)
        self._tracker.add(ticket, request)

    def warm_up(self, url: Url) -> None:
        """No connection outlives its batch, so there is none to open ahead."""

    def extract(self, ticket: int, page: Page) -> None:
        self._extracting += 1
        self._local.extract(ticket, page)

    def poll(self, timeout: float) -> list[tuple[int, Page]]:
        tracker = self._tracker
        waits_for_workers = tracker.is_waiting and not self._extracting
        self._talk(timeout if waits_for_workers else 0)
        if waits_for_workers or tracker.ready:
            timeout = 0
        extracted = self._local.poll(min(timeout, _SHORT_WAIT) if tracker.is_waiting else timeout)
        self._extracting -= len(extracted)
        ready, tracker.ready = tracker.ready + extracted, []
        return ready

    def _talk(self, seconds: float) -> None:
        try:
            if self._backoff.pause:
                if time.monotonic() < self._backoff.next_try:
                    return
                self._start_afresh()
            batches = self._tracker.unsent_batches()
            messages = (pack(Batch(each.requests, self._started_in_public)) for each in batches)
            self._tracker.on_sent(self._streams.send(messages), batches)
            self._receive(seconds)
        except BrokerAwayError as error:
            # A restarted broker may have kept all, some or none of it, so none is relied on.
            self._backoff.on_failure(error)
            self._tracker.take_all_back()
            self._roster.lose_all()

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
                self._tracker.on_loss(name, "its robot died or went silent")
            self._update_roster()
        self._streams.forget(parcels, self._tracker.finished)
        self._tracker.finished.clear()

    def _open_parcel(self, fields: dict[bytes, bytes]) -> None:
        parcel, bodies = unpack(Parcel, fields.get(b"parcel", b"")), fields.get(b"bodies", b"")
        sizes = [page.body.size if page.body else 0 for *_, page in parcel.answers]
        if sum(sizes) != len(bodies) or min(sizes, default=0) < 0:
            raise BadMessageError("a parcel whose bodies do not fit its pages")
        if self._started_in_public is None:
            self._started_in_public = parcel.started_in_public
        replies = sum(answer.page.failure != NOT_SENT for answer in parcel.answers)
        self._roster.hear(fields.get(b"worker", b"").decode(errors="replace"), replies)
        contents = map(io.BytesIO(bodies).read, sizes)
        for answer, content in zip(parcel.answers, contents, strict=True):
            if self._tracker.awaits(answer):
                self._tracker.on_answer(answer, self._stored(content) if answer.page.body else None)
        for name, reason in parcel.refusals.items():
            self._tracker.on_loss(name, f"the robot took it for {reason}")

    def _stored(self, content: bytes) -> Body:
        """The path and the digest that a worker states are not used."""
        writer = BodyWriter(self._shell.scratch_name(), "", len(content))
        writer.write(content)
        return writer.finish()

    def _update_roster(self) -> None:
        self._roster.update()
        if self._roster:
            self._miss_workers_at = 0
        elif self._miss_workers_at is not None and time.monotonic() >= self._miss_workers_at:
            self._miss_workers_at = None  # Said once.
            self._console.aside(
                f"Waiting: no robot is at {self._broker.name}; "
                "start one with 'tcpcrawl robot --broker URL'."
            )

    def _start_afresh(self) -> None:
        self._streams.close()
        self._streams = self._new_streams()
        self.announce()
        self._backoff.on_success()
        self._not_before = time.monotonic() + 1.5 * BEAT  # By then, workers drop the old batches.

    def _new_streams(self) -> CoordinatorEnd:
        return CoordinatorEnd(self._broker, os.urandom(8).hex())
