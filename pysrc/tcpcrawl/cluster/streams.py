"""One crawl's keys in the broker, and every command that its coordinator and workers use on them.

    PREFIX:crawls                  the set of all crawls, which workers watch
    PREFIX:crawl:ID:terms
    PREFIX:crawl:ID:batches        a stream; its consumer group gives each batch to one worker
    PREFIX:crawl:ID:parcels        a stream of what the workers bring back
    PREFIX:crawl:ID:unread:WORKER  holds back that worker's next parcel until its last is read

A crawl's keys expire unless its coordinator renews them, so a dead one leaves nothing behind.
"""

from collections.abc import Collection, Iterable, Sequence

from tcpcrawl.cluster.broker import LEASE, LIFETIME, PREFIX, Broker, BrokerAwayError

BEAT = 1.0  # Seconds between signs of life.
_CRAWLS = f"{PREFIX}:crawls"
_GROUP = "workers"

StreamEntry = tuple[str, dict[bytes, bytes]]


def running_crawls(broker: Broker) -> list[str]:
    with broker.talk() as redis:
        listed = [name.decode(errors="replace") for name in redis.smembers(_CRAWLS)]
        dead = [name for name in listed if not redis.exists(f"{PREFIX}:crawl:{name}:terms")]
        if dead:
            redis.srem(_CRAWLS, *dead)
    return [name for name in listed if name not in dead]


def _entries_in(
    reply: Sequence[tuple[bytes, list[tuple[bytes, dict[bytes, bytes]]]]],
) -> list[StreamEntry]:
    """From the reply to XREAD or XREADGROUP."""
    return [(name.decode(), fields) for _, entries in reply for name, fields in entries]


def _blocking(seconds: float) -> int | None:
    """The value for BLOCK, where 0 would mean for ever."""
    return round(seconds * 1000) or None


class _Keys:
    def __init__(self, broker: Broker, crawl: str) -> None:
        self._talk = broker.talk
        self._crawl = crawl
        self._terms, self._batches, self._parcels, self._unread = (
            f"{PREFIX}:crawl:{crawl}:{name}" for name in ("terms", "batches", "parcels", "unread")
        )
        self._all = (self._terms, self._batches, self._parcels)


class CoordinatorEnd(_Keys):
    def open(self, terms: bytes) -> None:
        with self._talk() as redis, redis.pipeline() as together:
            together.set(self._terms, terms)
            together.xgroup_create(self._batches, _GROUP, mkstream=True)
            together.xadd(self._parcels, {"": ""}, maxlen=0, approximate=False)  # Leaves it empty.
            for key in self._all:
                together.expire(key, LIFETIME)
            together.execute()
        self.renew()

    def renew(self) -> list[str]:
        """Returns the batches whose workers have gone silent. Fails if the keys are gone."""
        with self._talk() as redis, redis.pipeline() as together:
            together.sadd(_CRAWLS, self._crawl)
            for key in (*self._all, _CRAWLS):
                together.expire(key, LIFETIME)
            together.xpending_range(self._batches, _GROUP, "-", "+", 10_000, idle=LEASE * 1000)
            return [entry["message_id"].decode() for entry in together.execute()[-1]]

    def close(self) -> None:
        with self._talk() as redis:
            redis.pipeline().delete(*self._all).srem(_CRAWLS, self._crawl).execute()

    def send(self, batches: Iterable[bytes]) -> list[str]:
        """Returns the name of each."""
        with self._talk() as redis, redis.pipeline(transaction=False) as together:
            for batch in batches:
                together.xadd(self._batches, {"batch": batch}, nomkstream=True)
            names = together.execute()
        if not all(names):
            raise BrokerAwayError("the broker has lost this crawl's keys")
        return [name.decode() for name in names]

    def receive(self, seconds: float) -> list[StreamEntry]:
        with self._talk() as redis:
            return _entries_in(redis.xread({self._parcels: 0}, count=8, block=_blocking(seconds)))

    def forget(self, parcels: Sequence[StreamEntry], batches: Collection[str]) -> None:
        """XACK alone would leave an entry in its stream."""
        with self._talk() as redis, redis.pipeline(transaction=False) as together:
            for name, fields in parcels:
                together.xdel(self._parcels, name)
                together.delete(f"{self._unread}:".encode() + fields.get(b"worker", b""))
            if batches:
                together.xack(self._batches, _GROUP, *batches).xdel(self._batches, *batches)
            together.execute()


class WorkerEnd(_Keys):
    def __init__(self, broker: Broker, crawl: str, worker: str) -> None:
        super().__init__(broker, crawl)
        self._worker = worker

    def terms(self) -> bytes | None:
        with self._talk() as redis:
            terms: bytes | None = redis.get(self._terms)
        return terms

    def take(self, most: int, seconds: float) -> list[StreamEntry]:
        with self._talk() as redis:
            new = {self._batches: ">"}
            return _entries_in(
                redis.xreadgroup(_GROUP, self._worker, new, most, _blocking(seconds))
            )

    def keep(self, batches: Collection[str]) -> bool:
        """Renew the lease on batches. False if the coordinator has given one of them up."""
        if not batches:
            return True
        with self._talk() as redis:
            kept = redis.xclaim(self._batches, _GROUP, self._worker, 0, list(batches), justid=True)
        return len(kept) == len(batches)

    def may_send(self) -> bool:
        with self._talk() as redis:
            return not redis.exists(f"{self._unread}:{self._worker}")

    def send(self, parcel: bytes, bodies: bytes) -> None:
        with self._talk() as redis, redis.pipeline() as together:
            fields = {"worker": self._worker, "parcel": parcel, "bodies": bodies}
            together.xadd(self._parcels, fields, nomkstream=True)
            together.set(f"{self._unread}:{self._worker}", "", ex=LIFETIME)
            together.execute()
