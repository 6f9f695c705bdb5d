"""Takes orders from the broker, and carries out several at once."""

import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.process import BaseProcess
from typing import NamedTuple, NoReturn

from tcpcrawl.cluster.broker import Broker, BrokerAwayError, Patience
from tcpcrawl.cluster.children import start_child
from tcpcrawl.cluster.orders import Outcome, Ticket, next_order
from tcpcrawl.cluster.wire import pack
from tcpcrawl.errors import CommandError
from tcpcrawl.report.console import Console

Work = Callable[[bytes, Callable[[str], None]], str]  # From an order to a report, with progress.
MAX_REPORT = 50_000_000
_LOOK_EVERY = 0.2  # Seconds.


class _Job(NamedTuple):
    ticket: Ticket
    process: BaseProcess
    deadline: float


class Server:
    def __init__(
        self, broker: Broker, work: Work, jobs: int, time_limit: float, console: Console
    ) -> None:
        self._broker = broker
        self._work = work
        self._most_jobs = jobs
        self._time_limit = time_limit
        self._console = console
        self._jobs: list[_Job] = []

    def run(self) -> NoReturn:
        patience = Patience(self._broker, self._console)
        while True:
            with patience.outlasting():
                self._jobs = [job for job in self._jobs if self._goes_on(job)]
                if len(self._jobs) == self._most_jobs:
                    time.sleep(_LOOK_EVERY)
                elif ticket := next_order(self._broker, _LOOK_EVERY):
                    self._start(ticket)

    def _start(self, ticket: Ticket) -> None:
        process = start_child(lambda: self._carry_out(ticket))
        self._jobs.append(_Job(ticket, process, time.monotonic() + self._time_limit))

    def _goes_on(self, job: _Job) -> bool:
        if not job.process.is_alive():
            error = "the check failed on the server" if job.process.exitcode else ""
        elif time.monotonic() > job.deadline:
            error = f"the check took more than the server's limit of {self._time_limit:g} s"
        elif job.ticket.vouch():
            return True
        else:
            error = ""  # Nobody waits for it any more.
        job.process.kill()  # Its watcher cleans up.
        job.process.join()
        if error:
            job.ticket.finish(pack(Outcome(error=error)))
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
                ticket.finish(pack(self._outcome_of(order, show)))

    def _outcome_of(self, order: bytes, show: Callable[[str], None]) -> Outcome:
        try:
            report = self._work(order, show)
        except BrokerAwayError:
            raise
        except CommandError as error:
            return Outcome(error=str(error))
        except OSError as error:  # Without the file's name, which is no business of the client's.
            return Outcome(error=f"the check failed on the server: {error.strerror}")
        if len(report) > MAX_REPORT:
            return Outcome(error=f"the report is larger than {MAX_REPORT:,} bytes; check less")
        return Outcome(report)
