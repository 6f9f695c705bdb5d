"""A frontier that gives out the best visit first."""

import heapq
from collections import deque
from collections.abc import Iterator
from itertools import count

from tcpcrawl.crawl.frontier import Frontier, Visit


class Ranked(Frontier):
    """Only visits of equal score run side by side, so timing never changes what is fetched."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self._width = width
        self._arrivals = count(1)
        self._heap: list[tuple[float, int, Visit]] = []
        self._waiting: dict[str, Visit] = {}  # The best for each key; the heap has the rest too.
        self._batch: deque[Visit] = deque()

    def __len__(self) -> int:
        return len(self._batch) + len(self._waiting)

    def __iter__(self) -> Iterator[Visit]:
        queued = (visit for *_, visit in sorted(self._heap) if self._is_current(visit))
        return iter([*self._batch, *queued])

    def best(self, number: int) -> list[Visit]:
        """Those that are next, unless better links turn up."""
        return [
            visit for *_, visit in heapq.nsmallest(number, self._heap) if self._is_current(visit)
        ]

    @property
    def has_file_next(self) -> bool:
        self._fill_batch()
        return bool(self._batch) and self._batch[0].is_part

    def is_news(self, key: str, depth: int) -> bool:
        return key not in self or key in self._waiting or key in self._never_linked

    def push(self, visit: Visit) -> None:
        key, rival = visit.url.key, self._waiting.get(visit.url.key)
        is_new = self._note(visit) is None or visit.is_repeat
        if is_new or rival:
            self._depths[key] = min(visit.depth, self._depths.get(key, visit.depth))
        if is_new or (rival and visit.score > rival.score):
            self._waiting[key] = visit
            arrival = next(self._arrivals)  # A redirect has had its wait already.
            heapq.heappush(
                self._heap, (-visit.score, -arrival if visit.is_redirect else arrival, visit)
            )

    def _next(self, all_answered: bool) -> Visit | None:
        self._fill_batch()
        return self._batch.popleft() if self._batch else None

    def _fill_batch(self) -> None:
        if self._batch or self._unfinished:
            return
        while self._heap and len(self._batch) < self._width:
            visit = self._heap[0][2]
            if self._batch and (visit.score < self._batch[0].score or self._batch[0].is_part):
                return
            if self._is_current(heapq.heappop(self._heap)[2]):
                del self._waiting[visit.url.key]
                self._batch.append(visit._replace(depth=self._depths[visit.url.key]))

    def _is_current(self, visit: Visit) -> bool:
        return self._waiting.get(visit.url.key) is visit
