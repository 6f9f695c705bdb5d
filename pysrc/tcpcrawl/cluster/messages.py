"""What a coordinator and its workers tell each other, as JSON that is checked when it is read."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

from tcpcrawl import urls
from tcpcrawl.errors import CommandError
from tcpcrawl.failures import Cause, Failure
from tcpcrawl.http.messages import Page, Request
from tcpcrawl.stages.index import WANTED

T = TypeVar("T")

BATCH_SIZE = 100
MAX_BODY = 20_000_000
NOT_SENT = Failure(Cause.UNSENT, "not answered")  # The crawl loop asks again, at the host's pace.

_HEADER_LINES = re.compile(
    r"(?:(?!(?i:host|content-length|transfer-encoding):)"
    r"[A-Za-z-]+: [^\0\r\n\u0100-\U0010ffff]*\r\n)*"
)
_ROW_NAME = re.compile(WANTED)


class Terms(NamedTuple):
    """The settings that bear on fetching. All others stay with the coordinator."""

    timeout: float
    verify: bool
    authorities: str | None  # What --ca-file holds.
    one_at_a_time: bool = False  # If not, a batch may fill its one connection.


class Batch(NamedTuple):
    """Requests to one host, which a worker sends over one connection."""

    requests: Sequence[Request]
    started_in_public: bool | None


class Answer(NamedTuple):
    batch: str
    number: int  # Of the request, in its batch.
    page: Page


class Parcel(NamedTuple):
    """Also a sign of life, so it may be empty. The pages' bodies go with it, one after another."""

    answers: Sequence[Answer]
    refusals: Mapping[str, str]  # Why, for each batch that the worker would not take.
    started_in_public: bool | None


class BadMessageError(CommandError):
    """Its text names the message, as in "a malformed Batch message"."""


def pack(message: object) -> bytes:
    import msgspec  # Not at the top: if it is missing, Broker says what to install.

    try:
        return msgspec.json.encode(message)
    except UnicodeEncodeError:
        raise CommandError("text that is not UTF-8 cannot go through a broker") from None


def unpack(kind: type[T], data: bytes) -> T:
    """What comes back has the declared types, whoever wrote it."""
    import msgspec

    try:
        return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise BadMessageError(f"a malformed {kind.__name__} message") from None


def read_batch(data: bytes) -> Batch:
    batch = unpack(Batch, data)
    if not 0 < len(batch.requests) <= BATCH_SIZE:
        raise BadMessageError(f"a batch of {len(batch.requests):,} requests")
    for request in batch.requests:
        if flaw := _flaw_in(request):
            raise BadMessageError(f"a request with {flaw}")
    return batch


def _flaw_in(request: Request) -> str | None:
    """Its parts are pasted into an HTTP request and a script's arguments, as they are."""
    if request.method not in ("GET", "HEAD"):
        return "a method other than GET and HEAD"
    if not _HEADER_LINES.fullmatch(request.headers):
        return "a malformed header"
    if not all(map(_ROW_NAME.fullmatch, request.rows)):
        return "a malformed row name"
    try:
        url = urls.resolve(None, str(request.url))
    except ValueError:
        url = None
    return None if url and url[:3] == request.url[:3] else "a malformed URL"
