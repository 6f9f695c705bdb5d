"""Hands an order to a server and waits for the report, through a lost server or broker."""

import os
import time
from contextlib import suppress
from functools import partial

from tcpcrawl.cluster.broker import LEASE, TRIES, Broker, BrokerAwayError, Patience
from tcpcrawl.cluster.orders import Outcome, Ticket
from tcpcrawl.cluster.wire import unpack
from tcpcrawl.errors import CommandError
from tcpcrawl.report.console import Console
from tcpcrawl.trap import trap

MAX_WAITING = 100
_LOOK_EVERY = 0.2  # Seconds.
_SHORT_WAIT = 2  # For a server, which needs no remark.


class Client:
    def __init__(self, broker: Broker, console: Console) -> None:
        self._broker = broker
        self._console = console
        self._patience = Patience(broker, console)
        self._has_handed_in = False

    def report_on(self, order: bytes) -> str:
        lost = 0
        while lost < TRIES:
            # A new name for each try, so that a server that was only slow cannot mix in.
            ticket = Ticket(self._broker, os.urandom(16).hex())
            try:
                with trap(partial(_withdraw, ticket)):
                    outcome = self._try(ticket, order)
            except BrokerAwayError as error:
                if not self._has_handed_in:  # Then it is likely a typing error.
                    raise
                self._patience.wait_after(error)
                continue
            if outcome and outcome.error:
                raise CommandError(outcome.error)
            if outcome:
                return outcome.report
            lost += 1
            self._console.aside("The server died or went silent.")
        raise CommandError(f"given up after {TRIES} tries: no server finished the check")

    def _try(self, ticket: Ticket, order: bytes) -> Outcome | None:
        if ticket.hand_in(order) > MAX_WAITING:
            raise CommandError(f"{MAX_WAITING} checks already wait for a server; try again later")
        self._has_handed_in = True
        self._patience.on_success()
        last_sign = began = time.monotonic()
        has_remarked = False
        while not (outcome := ticket.outcome(_LOOK_EVERY)):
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
        return unpack(Outcome, outcome)


def _withdraw(ticket: Ticket) -> None:
    with suppress(CommandError):  # Then its keys expire.
        ticket.withdraw()
