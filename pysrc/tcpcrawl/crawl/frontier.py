"""The URLs still to visit, in an order that does not depend on which reply comes first."""

from collections import deque
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from tcpcrawl.urls import Url


class Visit(NamedTuple):
    url: Url
    depth: int
    referrer: Url | None = None
    chain: tuple[tuple[Url, int], ...] = ()  # Redirects so far, each with its version of cookies.
    is_from_stale_page: bool = False  # See traps.py.
    is_start: bool = False
    is_part: bool = False  # Its referrer needs it in order to be shown, as it does an image.
    score: float = 0  # These two are for a focused crawl.
    held_keyword: bool = False

    @property
    def is_redirect(self) -> bool:
        return bool(self.chain)

    @property
    def is_repeat(self) -> bool:
        """A redirect came back to this key: with a new cookie, say, or over https."""
        return any(url.key == self.url.key for url, _ in self.chain)


class Frontier:
    """Breadth first: all of a level is answered, redirects included, before the next one starts.

    The next level need not wait for the last links of this one: they only make it longer.
    """

    def __init__(self) -> None:
        self._levels: dict[int, deque[Visit]] = {}
        self._depths: dict[str, int] = {}
        self._tickets = count()
        self._unfinished: deque[int] = deque()
        self.taken: dict[int, Visit] = {}  # Under way, by ticket.
        self._findings: dict[int, list[Visit]] = {}
        self._never_linked: set[str] = set()  # Keys that only redirects lead to.
        self.depth = 0

    def __len__(self) -> int:
        return sum(map(len, self._levels.values()))

    def __iter__(self) -> Iterator[Visit]:
        """In the order in which they would be taken."""
        return (visit for depth in sorted(self._levels) for visit in self._levels[depth])

    def __contains__(self, key: str) -> bool:
        return key in self._depths

    def is_linked(self, key: str) -> bool:
        return key in self._depths and key not in self._never_linked

    def is_news(self, key: str, depth: int) -> bool:
        """Whether a link to this key, at this depth, would change anything."""
        return self._depths.get(key, depth + 1) > depth or key in self._never_linked

    def push(self, visit: Visit) -> None:
        known = self._note(visit)
        if known is None or visit.depth < known or visit.is_repeat:
            self._depths[visit.url.key] = visit.depth
            self._queue(visit)

    def take(self, all_answered: bool) -> tuple[int, Visit] | None:
        """The next visit and its ticket, or None if none may start yet."""
        while visit := self._next(all_answered):
            if visit.depth == self._depths[visit.url.key]:  # Else a shorter path was found since.
                self.depth = visit.depth
                self._unfinished.append(ticket := next(self._tickets))
                self.taken[ticket] = visit
                return ticket, visit
        return None

    def finish(self, ticket: int, found: list[Visit]) -> None:
        """Pushes what a visit found, but only after all that earlier visits found."""
        del self.taken[ticket]
        self._findings[ticket] = found
        while self._unfinished and self._unfinished[0] in self._findings:
            for visit in self._findings.pop(self._unfinished.popleft()):
                self.push(visit)

    def _note(self, visit: Visit) -> int | None:
        """Keeps track of what is linked, and returns the depth at which this key is known."""
        key, known = visit.url.key, self._depths.get(visit.url.key)
        if not visit.is_redirect:
            self._never_linked.discard(key)
        elif known is None:
            self._never_linked.add(key)
        return known

    def _queue(self, visit: Visit) -> None:
        self._levels.setdefault(visit.depth, deque()).append(visit)

    def _next(self, all_answered: bool) -> Visit | None:
        depth = min(self._levels, default=None)
        if depth is None or (depth > self.depth and not self._level_is_over(all_answered)):
            return None
        visit = self._levels[depth].popleft()
        if not self._levels[depth]:
            del self._levels[depth]
        return visit

    def _level_is_over(self, all_answered: bool) -> bool:
        """Only a redirect can add to a level, and one may be held back among the findings."""
        if not self._unfinished:
            return True
        held = (visit for found in self._findings.values() for visit in found[:1])
        return all_answered and not any(visit.is_redirect for visit in held)


class Stack(Frontier):
    """Last in, first out, one visit at a time. A shorter path to a page expands it again."""

    def __init__(self) -> None:
        super().__init__()
        self._stack: list[Visit] = []

    def __len__(self) -> int:
        return len(self._stack)

    def __iter__(self) -> Iterator[Visit]:
        return reversed(self._stack)

    def _queue(self, visit: Visit) -> None:
        self._stack.append(visit)

    def _next(self, all_answered: bool) -> Visit | None:
        return self._stack.pop() if self._stack and not self._unfinished else None
