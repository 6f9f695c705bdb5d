"""Orders from other terminals to the running crawl: a file each, in its scratch folder."""

import os
import time
from collections.abc import Callable

from tcpcrawl.errors import CommandError

_PATIENCE = 10  # Seconds.


class Inbox:
    def __init__(self, folder: str, scratch: str) -> None:
        self._path = f"{folder}/{scratch}/inbox"

    def open(self) -> None:
        os.mkdir(self._path)

    def send(self, command: str, host: str = "") -> None:
        """Returns once the crawl has carried out the order."""
        order = f"{self._path}/{time.time_ns()} {command} {host}"
        os.close(os.open(order, os.O_CREAT | os.O_WRONLY, 0o600))
        deadline = time.monotonic() + _PATIENCE
        while os.path.exists(order):
            if time.monotonic() > deadline:
                raise CommandError("the crawl does not respond; the order stands until it does")
            time.sleep(0.02)

    def take(self, obey: Callable[[str, str], None]) -> None:
        for name in sorted(os.listdir(self._path)):
            _, command, host = name.split(" ")
            obey(command, host)
            os.unlink(f"{self._path}/{name}")
