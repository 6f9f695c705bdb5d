"""Why a URL was not had. Decisions read the cause; the reason is only for people."""

from enum import Enum, auto
from typing import NamedTuple


class Cause(Enum):
    # The network or the server.
    UNSENT = auto()  # The server never got to this request, through no fault of the request.
    UNREACHABLE = auto()
    NO_SUCH_HOST = auto()
    BAD_CERTIFICATE = auto()
    CUT = auto()  # No whole reply; another try may bring one.
    TOO_SLOW = auto()
    RATE_LIMITED = auto()  # The server asks for more patience than we have.
    HOST_LOST = auto()  # The host answered earlier, but there is no use in asking it more.
    WORKER_LOST = auto()  # Every robot that took this request died.
    BAD_REDIRECT = auto()
    ROBOTS_TXT_UNREAD = auto()
    SITEMAP_UNREAD = auto()
    LOGIN = auto()  # The site asks us to log in.
    SOFT_404 = auto()

    # Our limits and rules. Another try would end the same.
    OVER_LIMIT = auto()
    STREAM = auto()  # A body that has no end, such as a camera's.
    PRIVATE_ADDRESS = auto()
    MALFORMED_URL = auto()
    FORBIDDEN = auto()  # By robots.txt.
    ACTION = auto()  # Asking for it might change something.
    TRAP = auto()

    # The user's choice.
    EXCLUDED = auto()
    HOST_SKIPPED = auto()
    OUTSIDE = auto()  # Of a folder that stands for only a part of its host.


NO_CONNECTION = (Cause.UNREACHABLE, Cause.NO_SUCH_HOST, Cause.BAD_CERTIFICATE)
# These say nothing about the URL itself, so it is skipped rather than broken.
NOT_ASKED = (
    *(Cause.RATE_LIMITED, Cause.WORKER_LOST, Cause.ROBOTS_TXT_UNREAD, Cause.FORBIDDEN),
    *(
        Cause.ACTION,
        Cause.TRAP,
        Cause.EXCLUDED,
        Cause.HOST_SKIPPED,
        Cause.OUTSIDE,
        Cause.STREAM,
        Cause.LOGIN,
    ),
)
# The link was never admitted.
LEFT_OUT = (Cause.EXCLUDED, Cause.ACTION, Cause.TRAP, Cause.MALFORMED_URL, Cause.SITEMAP_UNREAD)
# We chose not to ask, so what we have of the URL stands.
BY_CHOICE = (Cause.EXCLUDED, Cause.ACTION, Cause.TRAP, Cause.HOST_SKIPPED)
# Another run may succeed.
RETRYABLE = (
    *(Cause.UNREACHABLE, Cause.CUT, Cause.TOO_SLOW, Cause.RATE_LIMITED, Cause.HOST_LOST),
    *(Cause.WORKER_LOST, Cause.ROBOTS_TXT_UNREAD),
)


class Failure(NamedTuple):
    cause: Cause
    reason: str
