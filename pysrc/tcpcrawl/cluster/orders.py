"""A remote check's keys in the broker, and every command that its client and server use on them.

    PREFIX:orders             a list of the IDs that wait for a server
    PREFIX:check:ID:order     expires unless the client renews it, which calls the check off
    PREFIX:check:ID:progress  expires unless the server renews it
    PREFIX:check:ID:outcome   a list, so that the client can wait for its one item

An ID cannot be guessed, and no command of a client's shows or moves another's. That is why the
queue is no stream: whoever may add to a stream may also trim it.
"""

from typing import NamedTuple

from tcpcrawl.cluster.broker import LIFETIME, PREFIX, Broker, BrokerAwayError

_ORDERS = f"{PREFIX}:orders"
_PROGRESS_LIFETIME = 2  # Seconds.


class Outcome(NamedTuple):
    report: str = ""
    error: str = ""


class Standing(NamedTuple):
    place: int | None  # In the queue, from 0.
    progress: bytes | None


def next_order(broker: Broker, seconds: float) -> "Ticket | None":
    with broker.talk() as redis:
        taken = redis.blpop([_ORDERS], seconds)
    return Ticket(broker, taken[1].decode(errors="replace")) if taken else None


class Ticket:
    def __init__(self, broker: Broker, name: str) -> None:
        self._talk = broker.talk
        self.name = name
        self._order, self._progress, self._outcome = (
            f"{PREFIX}:check:{name}:{key}" for key in ("order", "progress", "outcome")
        )

    # The client's commands.

    def hand_in(self, order: bytes) -> int:
        """Returns the length of the queue."""
        with self._talk() as redis:
            redis.set(self._order, order, ex=LIFETIME)
            return int(redis.rpush(_ORDERS, self.name))

    def standing(self) -> Standing:
        with self._talk() as redis, redis.pipeline(transaction=False) as together:
            together.expire(self._order, LIFETIME).lpos(_ORDERS, self.name).get(self._progress)
            is_kept, place, progress = together.execute()
        if not is_kept:
            raise BrokerAwayError("the broker has lost this check's keys")
        return Standing(place, progress)

    def outcome(self, seconds: float) -> bytes | None:
        with self._talk() as redis:
            found = redis.blpop([self._outcome], seconds)
        return found[1] if found else None

    def withdraw(self) -> None:
        with self._talk() as redis:
            redis.delete(self._order, self._progress, self._outcome)
            redis.lrem(_ORDERS, 1, self.name)

    # The server's commands.

    def order(self) -> bytes | None:
        with self._talk() as redis:
            order: bytes | None = redis.get(self._order)
        return order

    def vouch(self) -> bool:
        """Show that the server is alive. Returns whether the client is."""
        with self._talk() as redis, redis.pipeline() as together:
            together.set(self._progress, "starting", nx=True)
            together.expire(self._progress, _PROGRESS_LIFETIME).exists(self._order)
            return bool(together.execute()[-1])

    def show(self, progress: str) -> None:
        with self._talk() as redis:
            redis.set(self._progress, progress, ex=_PROGRESS_LIFETIME)

    def finish(self, outcome: bytes) -> None:
        with self._talk() as redis, redis.pipeline() as together:
            together.rpush(self._outcome, outcome).expire(self._outcome, LIFETIME).execute()
