"""Decides when each request goes out: hosts in turn, each at its own pace, in the allowed hours."""

import heapq
import time
from collections import defaultdict, deque
from collections.abc import Sequence
from itertools import count

from tcpcrawl.crawl.settings import Settings
from tcpcrawl.crawl.tasks import Future
from tcpcrawl.failures import Cause, Failure
from tcpcrawl.http.messages import Fetcher, Page, Request
from tcpcrawl.http.window import FIRST_REQUESTS, is_static_file
from tcpcrawl.urls import Url

_FIRST_PENALTY = 0.05  # Seconds between requests, once a host has said that it is busy.
_WORST_PENALTY = 2.0
_LONG_WAIT = 5
_Turn = tuple[Request, Future[Failure | None]]


class Scheduler:
    def __init__(self, fetcher: Fetcher, settings: Settings) -> None:
        self._fetcher = fetcher
        self._expects_many = settings.depth != 0 and settings.order == "fifo"
        self._window = settings.window
        self._connections = settings.connections
        self._queues: dict[str, deque[_Turn]] = {}
        self._submitted: dict[int, Future[Page]] = {}
        self._in_flight: dict[int, Request] = {}
        self._announced: set[str] = set()
        self._alarms: list[tuple[float, int, Future[None]]] = []
        self._tickets = count()
        self.hosts: defaultdict[str, Host] = defaultdict(lambda: Host(settings.delay))
        self.paused = False

    @property
    def is_out_of_hours(self) -> bool:
        return self._window is not None and not is_within(self._window, time.localtime())

    @property
    def is_quiet(self) -> bool:
        """Every request has had its reply, though some pages may still wait for their rows."""
        return not (self._queues or self._alarms or self._fetcher.awaits_replies())

    def turn(self, request: Request, urgent: bool) -> Future[Failure | None]:
        """Resolves when the request may be sent, or with the reason why it never may."""
        queue = self._queues.setdefault(request.url.host, deque())
        turn: Future[Failure | None] = Future()
        passes_early_ones = queue and queue[-1][0].is_early and not request.is_early
        place = 0 if urgent or passes_early_ones else self._place_for(request.url, queue)
        queue.insert(place, (request, turn))
        return turn

    def _place_for(self, url: Url, queue: deque[_Turn]) -> int:
        """At the end. Only a host's first few pages pass its styles and images, because it gets
        few requests at once until those pages have been timed."""
        host = self.hosts[url.host]
        if host.pages_queued > FIRST_REQUESTS or is_static_file(url) or self._keeps_order(host):
            return len(queue)
        host.pages_queued += 1
        files = (place for place, (request, _) in enumerate(queue) if is_static_file(request.url))
        return next(files, len(queue))

    def _keeps_order(self, host: "Host") -> bool:
        return self._connections == 1 or host.has_delay

    async def exchange(self, request: Request) -> Page:
        """Call this on getting a turn, with no other wait between."""
        host, ticket = self.hosts[request.url.host], next(self._tickets)
        reply = self._submitted[ticket] = Future()
        self._fetcher.submit(ticket, request)
        host.on_request()
        if self._expects_many and request.rows:  # The start page.
            self._expects_many = False
            if not host.has_delay:
                self._fetcher.warm_up(request.url)
        self._in_flight[ticket] = request
        page = await reply
        del self._in_flight[ticket]
        host.on_reply()
        return page

    def extract(self, page: Page) -> Future[Page]:
        ticket = next(self._tickets)
        reply = self._submitted[ticket] = Future()
        self._fetcher.extract(ticket, page)
        return reply

    def sleep(self, seconds: float) -> Future[None]:
        alarm: Future[None] = Future()
        heapq.heappush(self._alarms, (time.monotonic() + seconds, next(self._tickets), alarm))
        return alarm

    def skip(self, host: str) -> None:
        """Its requests under way end now too. Their replies are dropped."""
        skipped = self.hosts[host].verdict = Failure(Cause.HOST_SKIPPED, "host skipped on request")
        for ticket, request in list(self._in_flight.items()):
            if request.url.host == host:
                self._submitted.pop(ticket).set(Page(request, failure=skipped))

    def new_long_waits(self) -> list[str]:
        """A line for each host that has just begun to keep us waiting, once."""
        now, lines = time.monotonic(), []
        for name in self._queues.keys() - self._announced:
            if (seconds := self.hosts[name].not_before - now) > _LONG_WAIT:
                self._announced.add(name)
                lines.append(f"Waiting {seconds:,.0f} s before the next request to {name}.")
        return lines

    def step(self, longest: float) -> None:
        """Send what may go, wait at most this long, and resume the tasks that have news."""
        has_ended_tasks = self._give_turns()
        now = time.monotonic()
        wake_ups = [alarm for alarm, _, _ in self._alarms[:1]]
        wake_ups += [when for name in self._queues if (when := self.hosts[name].not_before) > now]
        timeout = 0 if has_ended_tasks else max(0, min([now + longest, *wake_ups]) - now)
        for ticket, page in self._fetcher.poll(timeout):
            if reply := self._submitted.pop(ticket, None):
                reply.set(page)
        now = time.monotonic()  # An alarm that is set from here on waits for the next step.
        while self._alarms and self._alarms[0][0] < now:
            heapq.heappop(self._alarms)[2].set(None)

    def _give_turns(self) -> bool:
        """Returns whether any turn was refused."""
        refused = False
        is_resting = self.paused or self.is_out_of_hours
        ready = deque(self._queues)
        while ready:
            name = ready.popleft()
            host, queue = self.hosts[name], self._queues[name]
            request, turn = queue[0]
            if host.verdict:
                refused = True
            elif is_resting or not host.is_ready or not self._fetcher.has_room(request):
                continue
            queue.popleft()
            if queue:
                ready.append(name)
            else:
                del self._queues[name]
            turn.set(host.verdict)
        return refused


class Host:
    def __init__(self, delay: Sequence[float]) -> None:
        self._delay = delay
        self._penalty = 0.0
        self._in_flight = 0
        self.pages_queued = 0  # Only the first few are counted.
        self.slowed_at = 0.0
        self.not_before = 0.0
        self.crawl_delay = 0.0
        self.verdict: Failure | None = None  # If set, every request ends so without being sent.
        self.refusals_in_a_row = 0

    @property
    def has_delay(self) -> bool:
        return bool(self._delay[1] or self.crawl_delay or self._penalty)

    @property
    def is_ready(self) -> bool:
        """A host with any delay gets one request at a time."""
        return not (self._in_flight and self.has_delay) and time.monotonic() >= self.not_before

    def on_request(self) -> None:
        self._in_flight += 1

    def on_reply(self) -> None:
        self._in_flight -= 1
        least, most = self._delay
        if least != most:
            import random

            least = random.uniform(least, most)
        self.hold_off(max(least, self.crawl_delay, self._penalty))

    def hold_off(self, seconds: float) -> None:
        self.not_before = max(self.not_before, time.monotonic() + seconds)

    def slow_down(self) -> None:
        self._penalty = min(max(2 * self._penalty, _FIRST_PENALTY), _WORST_PENALTY)
        self.slowed_at = time.monotonic()
        self.hold_off(self._penalty)

    def speed_up(self) -> None:
        self._penalty = self._penalty * 0.9 if self._penalty > _FIRST_PENALTY / 5 else 0.0
        self.refusals_in_a_row = 0


def is_within(window: Sequence[int], clock: time.struct_time) -> bool:
    """A window may run past midnight."""
    opens, closes = window
    minute = clock.tm_hour * 60 + clock.tm_min
    return opens <= minute < closes if opens < closes else not closes <= minute < opens
