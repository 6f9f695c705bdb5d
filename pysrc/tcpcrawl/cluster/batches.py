"""The coordinator's account of its requests: which batch each is in, and what came of it."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from tcpcrawl.cluster.broker import TRIES
from tcpcrawl.cluster.messages import BATCH_SIZE, NOT_SENT, Answer
from tcpcrawl.failures import Cause, Failure
from tcpcrawl.http.messages import Body, Page, Request
from tcpcrawl.urls import Url

_Ticketed = tuple[int, Request]


class OpenBatch(NamedTuple):
    host: str
    unanswered: dict[int, _Ticketed]  # By their number in the batch.

    @property
    def requests(self) -> list[Request]:
        return [request for _, request in self.unanswered.values()]


class BatchTracker:
    """A batch is one connection, so counting a host's batches holds its limit over all workers."""

    def __init__(self, connections: int) -> None:
        self._connections = connections
        self._losses = Losses()
        self._unsent: dict[str, list[_Ticketed]] = {}  # By host, until the next poll.
        self._sent: dict[str, OpenBatch] = {}  # By the batch's name.
        self._batches_of: Counter[str] = Counter()  # By host.
        self._batch_sizes: dict[str, int] = {}  # For hosts that are too slow for a full one.
        self.finished: list[str] = []  # Batches that the broker has yet to forget.
        self.ready: list[tuple[int, Page]] = []

    @property
    def is_waiting(self) -> bool:
        return bool(self._unsent or self._sent)

    def has_room(self, request: Request) -> bool:
        host = request.url.host
        places = self._free(host) * self._batch_sizes.get(host, BATCH_SIZE)
        return len(self._unsent.get(host, ())) < places and not self._losses.must_wait(request)

    def add(self, ticket: int, request: Request) -> None:
        self._losses.on_submit(request)
        self._unsent.setdefault(request.url.host, []).append((ticket, request))

    def unsent_batches(self) -> list[OpenBatch]:
        """Each host's requests, dealt out over its free connections."""
        batches = []
        for host, waiting in self._unsent.items():
            hands = min(self._free(host), len(waiting))
            batches += [
                OpenBatch(host, dict(enumerate(waiting[hand::hands]))) for hand in range(hands)
            ]
        return batches

    def on_sent(self, names: Sequence[str], batches: Sequence[OpenBatch]) -> None:
        self._unsent.clear()
        self._sent.update(zip(names, batches, strict=True))
        self._batches_of.update(batch.host for batch in batches)

    def awaits(self, answer: Answer) -> bool:
        """Not if it comes from a worker that was given up."""
        return answer.batch in self._sent and answer.number in self._sent[answer.batch].unanswered

    def on_answer(self, answer: Answer, body: Body | None) -> None:
        batch = self._sent[answer.batch]
        ticket, request = batch.unanswered.pop(answer.number)
        self._hand_over(ticket, answer.page._replace(request=request, body=body))
        self._fit_batch_size(batch.host, answer)
        if not batch.unanswered:
            self._finish(answer.batch)

    def on_loss(self, name: str, reason: str) -> None:
        if name in self._sent:
            for ticket, request in self._finish(name).unanswered.values():
                failure = self._losses.verdict_on(request, reason)
                self._hand_over(ticket, Page(request, failure=failure))

    def take_all_back(self) -> None:
        sent = [self._finish(name).unanswered.values() for name in list(self._sent)]
        for requests in (*self._unsent.values(), *sent):
            for ticket, request in requests:
                self._hand_over(ticket, Page(request, failure=NOT_SENT))
        self._unsent.clear()
        self.finished.clear()

    def _free(self, host: str) -> int:
        return self._connections - self._batches_of[host]

    def _fit_batch_size(self, host: str, answer: Answer) -> None:
        """Else one connection to a slow host would hold its whole queue, while the others idle."""
        size = self._batch_sizes.get(host, BATCH_SIZE)
        if answer.page.failure == NOT_SENT:
            self._batch_sizes[host] = min(size, max(answer.number, 1))
        elif answer.number == size - 1:
            self._batch_sizes[host] = min(size + size // 4 + 1, BATCH_SIZE)

    def _finish(self, name: str) -> OpenBatch:
        batch = self._sent.pop(name)
        self._batches_of[batch.host] -= 1
        self.finished.append(name)
        return batch

    def _hand_over(self, ticket: int, page: Page) -> None:
        self._losses.on_return(page.request)
        self.ready.append((ticket, page))


class Losses:
    """Decides what becomes of a request whose worker died, or would not take it.

    A page that kills its worker takes all the worker's other requests with it, each time. So the
    last tries go one at a time, and only the one that is to blame is given up.
    """

    def __init__(self) -> None:
        self._counts: Counter[Url] = Counter()
        self._on_trial: Url | None = None

    def must_wait(self, request: Request) -> bool:
        return self._on_trial is not None and self._is_last_try(request)

    def on_submit(self, request: Request) -> None:
        if self._is_last_try(request):
            self._on_trial = request.url

    def on_return(self, request: Request) -> None:
        if self._on_trial == request.url:
            self._on_trial = None

    def verdict_on(self, request: Request, reason: str) -> Failure:
        if not self._is_last_try(request):
            self._counts[request.url] += 1
            return NOT_SENT
        return Failure(Cause.WORKER_LOST, f"cut off after {TRIES} tries: {reason}")

    def _is_last_try(self, request: Request) -> bool:
        return bool(self._counts) and self._counts[request.url] == TRIES - 1
