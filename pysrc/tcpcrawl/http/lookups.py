"""Turns names into addresses, without ever making the crawl wait for a name server."""

import ipaddress
import os
import selectors
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress

OnAddresses = Callable[[list[str] | None], None]  # Empty for no such name, None for no answer.
_NO_ANSWER = "?"


class Lookups:
    """getaddrinfo() blocks and has no time-out, so each call gets a thread and a pipe to answer on.

    A late thread cannot be stopped, so it is counted until it ends, and its answer is dropped.
    """

    def __init__(self, selector: selectors.BaseSelector, timeout: float) -> None:
        self._selector = selector
        self._timeout = timeout
        self._waiting: dict[int, tuple[float, OnAddresses]] = {}  # By the pipe's descriptor.
        self.threads = 0

    def start(self, hostname: str, on_addresses: OnAddresses) -> None:
        if _is_address(hostname):
            on_addresses([hostname])
            return
        if hostname.rstrip(".").endswith(".invalid"):  # RFC 6761: no name server need be asked.
            on_addresses([])
            return
        ours, theirs = os.pipe()
        self._waiting[ours] = (time.monotonic() + self._timeout, on_addresses)
        self._selector.register(ours, selectors.EVENT_READ, lambda: self._read(ours))
        self.threads += 1
        threading.Thread(target=_look_up, args=(hostname, theirs), daemon=True).start()

    def expire(self, now: float) -> None:
        for pipe in [pipe for pipe, (deadline, _) in self._waiting.items() if deadline < now]:
            self._waiting.pop(pipe)[1](None)

    def _read(self, pipe: int) -> None:
        addresses = os.read(pipe, 1 << 16).decode().split()
        self._selector.unregister(pipe)
        os.close(pipe)
        self.threads -= 1
        if pipe in self._waiting:
            self._waiting.pop(pipe)[1](None if addresses == [_NO_ANSWER] else addresses)


def _is_address(hostname: str) -> bool:
    try:
        ipaddress.ip_address(hostname)
    except ValueError:
        return False
    return True


def _look_up(hostname: str, pipe: int) -> None:
    try:
        found = socket.getaddrinfo(hostname.encode(), None, type=socket.SOCK_STREAM)
        words = " ".join(dict.fromkeys(str(address[0]) for *_, address in found))
    except OSError as error:  # With our own network down, a name is not known to be dead.
        words = "" if error.errno in (socket.EAI_NONAME, socket.EAI_NODATA) else _NO_ANSWER
    with suppress(OSError), open(pipe, "wb", buffering=0) as answer:
        answer.write(words.encode())
