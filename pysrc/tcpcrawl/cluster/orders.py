"""Remote checks: a client hands in an order, and a server carries it out. The broker's keys are:

    PREFIX:orders             a list of the IDs that wait for a server
    PREFIX:check:ID:order     expires unless the client renews it, which calls the check off
    PREFIX:check:ID:progress  expires unless the server renews it
    PREFIX:check:ID:result   a list, so that the client can wait for its one item

An ID cannot be guessed, and no command of a client's shows or moves another's. That is why the
queue is no stream: whoever may add to a stream may also trim it.
"""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.process import BaseProcess
from typing import NamedTuple, NoReturn

from tcpcrawl.cluster.broker import LEASE, LIFETIME, PREFIX, TRIES, Backoff, Broker, BrokerAwayError
from tcpcrawl.cluster.children import start_child
from tcpcrawl.cluster.messages import pack, unpack
from tcpcrawl.errors import CommandError
from tcpcrawl.report.console import Console
from tcpcrawl.trap import trap

Work = Callable[[bytes, Callable[[str], None]], str]  # From an order to a report, with progress.

MAX_WAITING = 100
MAX_REPORT = 50_000_000
_ORDERS = f"{PREFIX}:orders"
_PROGRESS_LIFETIME = 2  # Seconds.
_LOOK_EVERY = 0.2  # Seconds.
_SHORT_WAIT = 2  # Seconds in the queue that need no remark.


class OrderResult(NamedTuple):
    report: str = ""
    error: str = ""


class QueuePlace(NamedTuple):
    place: int | None  # In the queue, from 0.
    progress: bytes | None


def next_order(broker: Broker, seconds: float) -> "Ticket | None":
    with broker.talk() as redis:
        taken = redis.blpop([_ORDERS], seconds)
    return Ticket(broker, taken[1].decode(errors="replace")) if taken else None


class Ticket:
    """One order's keys, and every command that its client and its server use on them."""

    def __init__(self, broker: Broker, name: str) -> None:
        self._talk = broker.talk
        self.name = name
        self._order, self._progress, self._result = (
            f"{PREFIX}:check:{name}:{key}" for key in ("order", "progress", "result")
        )

    # The client's commands.

    def hand_in(self, order: bytes) -> int:
        """Returns the length of the queue."""
        with self._talk() as redis:
            redis.set(self._order, order, ex=LIFETIME)
            return int(redis.rpush(_ORDERS, self.name))

    def standing(self) -> QueuePlace:
        with self._talk() as redis, redis.pipeline(transaction=False) as together:
            together.expire(self._order, LIFETIME).lpos(_ORDERS, self.name).get(self._progress)
            is_kept, place, progress = together.execute()
        if not is_kept:
            raise BrokerAwayError("the broker has lost this check's keys")
        return QueuePlace(place, progress)

    def result(self, seconds: float) -> bytes | None:
        with self._talk() as redis:
            found = redis.blpop([self._result], seconds)
        return found[1] if found else None

    def withdraw(self) -> None:
        with self._talk() as redis:
            redis.delete(self._order, self._progress, self._result)
            redis.lrem(_ORDERS, 1, self.name)

    # The server's commands.

    def order(self) -> bytes | None:
        with self._talk() as redis:
            order: bytes | None = redis.get(self._order)
        return order

    def keep_alive(self) -> bool:
        """Show that the server is alive. Returns whether the client is."""
        with self._talk() as redis, redis.pipeline() as together:
            together.set(self._progress, "starting", nx=True)
            together.expire(self._progress, _PROGRESS_LIFETIME).exists(self._order)
            return bool(together.execute()[-1])

    def show(self, progress: str) -> None:
        with self._talk() as redis:
            redis.set(self._progress, progress, ex=_PROGRESS_LIFETIME)

    def finish(self, result: bytes) -> None:
        with self._talk() as redis, redis.pipeline() as together:
            together.rpush(self._result, result).expire(self._result, LIFETIME).execute()


class OrderClient:
    """Hands in an order and waits for the report, even if the server or the broker restarts."""

    def __init__(self, broker: Broker, console: Console) -> None:
        self._broker = broker
        self._console = console
        self._backoff = Backoff(broker, console)
        self._has_handed_in = False

    def report_on(self, order: bytes) -> str:
        lost = 0
        while lost < TRIES:
            # A new name for each try, so that a server that was only slow cannot mix in.
            ticket = Ticket(self._broker, os.urandom(16).hex())
            try:
                with trap(partial(_withdraw, ticket)):
                    result = self._try(ticket, order)
            except BrokerAwayError as error:
                if not self._has_handed_in:  # Then it is likely a typing error.
                    raise
                self._backoff.wait_after(error)
                continue
            if result and result.error:
                raise CommandError(result.error)
            if result:
                return result.report
            lost += 1
            self._console.aside("The server died or went silent.")
        raise CommandError(f"given up after {TRIES} tries: no server finished the check")

    def _try(self, ticket: Ticket, order: bytes) -> OrderResult | None:
        if ticket.hand_in(order) > MAX_WAITING:
            raise CommandError(f"{MAX_WAITING} checks already wait for a server; try again later")
        self._has_handed_in = True
        self._backoff.on_success()
        last_sign = began = time.monotonic()
        has_remarked = False
        while not (result := ticket.result(_LOOK_EVERY)):
            place, progress = ticket.standing()
            if progress:
                self._console.show_progress(progress.decode(errors="replace"))
            elif place is not None:
                self._console.show_progress(f"number {place + 1} in the queue")
            elif time.monotonic() > last_sign + LEASE:
                return None
            else:
                continue
            last_sign = time.monotonic()
            if place is not None and last_sign > began + _SHORT_WAIT and not has_remarked:
                has_remarked = True
                self._console.aside(
                    f"Waiting: no server at {self._broker.name} is free; "
                    "start one with 'tcpcrawl serve --broker URL'."
                )
        return unpack(OrderResult, result)


def _withdraw(ticket: Ticket) -> None:
    with suppress(CommandError):  # Then its keys expire.
        ticket.withdraw()


class _RunningOrder(NamedTuple):
    ticket: Ticket
    process: BaseProcess
    deadline: float


class OrderServer:
    """Takes orders from the broker, and carries out several at once."""

    def __init__(
        self, broker: Broker, work: Work, jobs: int, time_limit: float, console: Console
    ) -> None:
        self._broker = broker
        self._work = work
        self._most_jobs = jobs
        self._time_limit = time_limit
        self._console = console
        self._jobs: list[_RunningOrder] = []

    def run(self) -> NoReturn:
        backoff = Backoff(self._broker, self._console)
        while True:
            with backoff.retrying():
                self._jobs = [job for job in self._jobs if self._goes_on(job)]
                if len(self._jobs) == self._most_jobs:
                    time.sleep(_LOOK_EVERY)
                elif ticket := next_order(self._broker, _LOOK_EVERY):
                    self._start(ticket)

    def _start(self, ticket: Ticket) -> None:
        process = start_child(lambda: self._carry_out(ticket))
        self._jobs.append(_RunningOrder(ticket, process, time.monotonic() + self._time_limit))

    def _goes_on(self, job: _RunningOrder) -> bool:
        if not job.process.is_alive():
            error = "the check failed on the server" if job.process.exitcode else ""
        elif time.monotonic() > job.deadline:
            error = f"the check took more than the server's limit of {self._time_limit:g} s"
        elif job.ticket.keep_alive():
            return True
        else:
            error = ""  # Nobody waits for it any more.
        job.process.kill()  # Its watcher cleans up.
        job.process.join()
        if error:
            job.ticket.finish(pack(OrderResult(error=error)))
        return False

    def _carry_out(self, ticket: Ticket) -> None:
        """In the job's own process."""
        next_show = 0.0

        def show(progress: str) -> None:
            nonlocal next_show
            if time.monotonic() >= next_show:
                next_show = time.monotonic() + _LOOK_EVERY
                ticket.show(progress)

        with suppress(BrokerAwayError):  # The client will hand its order in again.
            if order := ticket.order():
                ticket.finish(pack(self._result_of(order, show)))

    def _result_of(self, order: bytes, show: Callable[[str], None]) -> OrderResult:
        try:
            report = self._work(order, show)
        except BrokerAwayError:
            raise
        except CommandError as error:
            return OrderResult(error=str(error))
        except OSError as error:  # Without the file's name, which is no business of the client's.
            return OrderResult(error=f"the check failed on the server: {error.strerror}")
        if len(report) > MAX_REPORT:
            return OrderResult(error=f"the report is larger than {MAX_REPORT:,} bytes; check less")
        return OrderResult(report)
