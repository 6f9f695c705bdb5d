"""The workers that a coordinator hears from, in a file for `tcpcrawl status` to show."""

import os
import time
from collections import Counter

from tcpcrawl.shell import Shell
from tcpcrawl.wording import counted

_GONE_AFTER = 5  # Seconds.


class Roster:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._heard_at: dict[str, float] = {}
        self._replies: Counter[str] = Counter()

    def __len__(self) -> int:
        return len(self._heard_at)

    def hear(self, worker: str, replies: int) -> None:
        self._heard_at[worker] = time.monotonic()
        self._replies[worker] += replies

    def update(self) -> None:
        """Drop the silent ones, and publish the rest."""
        earliest = time.monotonic() - _GONE_AFTER
        self._heard_at = {name: when for name, when in self._heard_at.items() if when > earliest}
        present = (
            f"{name} ({counted(self._replies[name], 'request')})" for name in sorted(self._heard_at)
        )
        self._publish(", ".join(present) or "none; waiting for one")

    def lose_all(self) -> None:
        self._heard_at.clear()
        self._publish("unknown; waiting for the broker")

    def _publish(self, line: str) -> None:
        draft = self._shell.scratch_file(line.encode(errors="replace"))
        os.replace(draft, f"{self._shell.scratch}/workers")


def workers_of(scratch: str) -> str | None:
    """None for a crawl that has no broker."""
    try:
        with open(f"{scratch}/workers", encoding="utf-8") as file:
            return file.read()
    except FileNotFoundError:
        return None
