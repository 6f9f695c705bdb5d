"""Orders from other terminals to the running crawl: a file each, in its scratch folder."""

import os
import time
from collections.abc import Callable

from tcpcrawl.errors import CommandError

_PATIENCE = 10  # Seconds.


def send_order(inbox: str, command: str, argument: str = "") -> None:
    """Returns once the crawl has carried it out."""
    order = f"{inbox}/{time.time_ns()} {command} {os.fsencode(argument).hex()}"
    os.close(os.open(order, os.O_CREAT | os.O_WRONLY))
    deadline = time.monotonic() + _PATIENCE
    while os.path.exists(order):
        if time.monotonic() > deadline:
            raise CommandError("the crawl does not respond; the order stands until it does")
        time.sleep(0.02)


def take_orders(inbox: str, obey: Callable[[str, str], None]) -> None:
    for name in sorted(os.listdir(inbox)):
        _, command, argument = name.split(" ")
        obey(command, os.fsdecode(bytes.fromhex(argument)))
        os.unlink(f"{inbox}/{name}")
