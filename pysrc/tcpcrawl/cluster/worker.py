"""The process behind `tcpcrawl robot`: watches the broker for crawls, and works for each."""

import sys
import time
from contextlib import suppress
from functools import partial
from multiprocessing.process import BaseProcess
from typing import NamedTuple, NoReturn

from tcpcrawl.cluster.broker import LEASE, Backoff, Broker, BrokerAwayError
from tcpcrawl.cluster.children import start_child
from tcpcrawl.cluster.shift import Shift
from tcpcrawl.cluster.streams import WorkerEnd, running_crawls
from tcpcrawl.engines import engine_named
from tcpcrawl.errors import CommandError
from tcpcrawl.report.console import Console
from tcpcrawl.shell import open_shell

MAX_CRAWLS = 16
_LOOK_EVERY = 0.1  # Seconds.


class Worker(NamedTuple):
    broker: Broker
    name: str
    engine: str
    batches: int  # At once, for each crawl.
    allow_private: bool
    console: Console


def run_worker(worker: Worker) -> NoReturn:
    backoff = Backoff(worker.broker, worker.console)
    shifts: dict[str, BaseProcess] = {}
    resting: dict[str, float] = {}  # Crawls whose shift failed, and when to try them again.
    while True:
        with backoff.retrying():
            now = time.monotonic()
            for crawl in [crawl for crawl, shift in shifts.items() if not shift.is_alive()]:
                # If the fault is this machine's, other workers should get the batches first.
                if shifts.pop(crawl).exitcode:
                    resting[crawl] = now + 1.5 * LEASE
            resting = {crawl: until for crawl, until in resting.items() if until > now}
            for crawl in running_crawls(worker.broker):
                if crawl not in shifts and crawl not in resting and len(shifts) < MAX_CRAWLS:
                    shifts[crawl] = start_child(partial(_work_for, crawl, worker))
        time.sleep(_LOOK_EVERY)


def _work_for(crawl: str, worker: Worker) -> None:
    streams = WorkerEnd(worker.broker, crawl, worker.name)
    try:
        with open_shell() as shell:
            if terms := streams.terms():
                worker.console.say(f"Working for crawl {crawl}.")
                engine = engine_named(worker.engine, shell)
                Shift(streams, terms, engine, worker.batches, worker.allow_private).run()
    except (CommandError, OSError) as error:
        with suppress(BrokerAwayError):  # The worker's own loop will say so.
            if streams.terms():  # Else the crawl has ended, and its keys went with it.
                Console().aside(f"Cannot work for crawl {crawl}: {error}")
                sys.exit(1)
