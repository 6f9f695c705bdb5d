"""The connection to the broker: its URL, its errors in plain words, and when to try again."""

import ipaddress
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tcpcrawl import __version__
from tcpcrawl.errors import CommandError, UsageError
from tcpcrawl.report.console import Console

PREFIX = f"tcpcrawl:{__version__}"  # Of every key, as each release has its own messages.
LIFETIME = 30  # Seconds that a key outlives its owner.
LEASE = 10  # Seconds without a sign of life, after which a worker's work goes to another.
TRIES = 3  # For work that its workers keep losing.
_SILENCE = 10  # Seconds after which a broker that says nothing counts as away.
_FIRST_PAUSE = 0.25
_LONGEST_PAUSE = 30
_URL_OPTIONS = ("db", "ssl_ca_certs", "ssl_certfile", "ssl_keyfile")


class BrokerAwayError(CommandError):
    """It may come back."""


class Broker:
    def __init__(self, url: str) -> None:
        try:
            import msgspec  # noqa: F401  For the messages.
            import redis
        except ImportError:
            raise CommandError(
                "--broker needs the Python packages redis and msgspec; "
                "install tcpcrawl with its extra [broker]"
            ) from None
        parts = _parts_of(url)
        self._errors = redis.exceptions
        self._client = redis.Redis.from_url(
            url,
            password=os.environ.get("TCPCRAWL_BROKER_PASSWORD"),  # Anyone can list arguments.
            protocol=2,  # Replies have the same shape in every release of the library.
            socket_timeout=_SILENCE,
        )
        host = parts.get("host", "localhost")
        self.name = "the broker at " + parts.get("path", f"{host}:{parts.get('port', 6379)}")
        self.is_loopback = "path" in parts or _is_loopback(host)

    @contextmanager
    def talk(self) -> Iterator[Any]:
        """Gives redis-py's client, and turns its errors into ours."""
        try:
            yield self._client
        except self._errors.AuthenticationError:
            raise CommandError(f"{self.name} wants another user name or password") from None
        except self._errors.NoPermissionError as error:
            raise CommandError(f"{self.name} refuses: {_cause(error)}") from None
        except self._errors.RedisError as error:
            raise BrokerAwayError(f"cannot use {self.name}: {_cause(error)}") from None


class Backoff:
    """Spaces the tries to reach a broker that is away, and says when it goes and comes back."""

    def __init__(self, broker: Broker, console: Console) -> None:
        self._broker = broker
        self._console = console
        self.pause = 0.0  # Zero while all is well.
        self.next_try = 0.0

    def on_failure(self, error: BrokerAwayError) -> None:
        if not self.pause:
            self._console.aside(f"Waiting: {error}.")
        self.pause = min(max(2 * self.pause, _FIRST_PAUSE), _LONGEST_PAUSE)
        self.next_try = time.monotonic() + self.pause

    def on_success(self) -> None:
        if self.pause:
            self._console.aside(f"Going on: {self._broker.name} answers.")
        self.pause = 0.0

    def wait_after(self, error: BrokerAwayError) -> None:
        self.on_failure(error)
        time.sleep(self.pause)

    @contextmanager
    def retrying(self) -> Iterator[None]:
        """For the body of a loop that has nothing else to do while the broker is away."""
        try:
            yield
        except BrokerAwayError as error:
            self.wait_after(error)
        else:
            self.on_success()


def _parts_of(url: str) -> dict[str, Any]:
    """No message shows the URL, as it may hold a password."""
    from urllib.parse import parse_qs, urlsplit

    from redis.connection import parse_url

    try:
        parts: dict[str, Any] = parse_url(url)  # type: ignore[no-untyped-call]
        split = urlsplit(url)
        parts.get("host", "").encode("idna")
        if "@" in split.path + split.query + split.fragment and split.netloc:
            raise ValueError  # The end of a password was taken for something else.
    except ValueError:
        raise UsageError(
            "--broker takes redis://[USER:PASSWORD@]HOST[:PORT], rediss://... for TLS, or "
            "unix:///PATH; in a password, write / ? # as %2F %3F %23"
        ) from None
    allowed = _URL_OPTIONS if split.scheme == "rediss" else _URL_OPTIONS[:1]
    if parse_qs(split.query).keys() - set(allowed):
        raise UsageError(f"the options of a {split.scheme}:// broker are: {', '.join(allowed)}")
    for option in _URL_OPTIONS[1:]:
        if option in parts:
            os.stat(parts[option])  # Else a missing file would pass for a broker that is away.
    return parts


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _cause(error: Exception) -> str:
    """Without the command that failed, which redis-py puts first for one of a pipeline."""
    return str(error).rpartition("caused error: ")[2].rstrip(".")
