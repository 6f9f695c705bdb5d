"""Bash's `trap`, in Python: clean up on the way out, whether by return, error or signal.

A signal raises no exception here, since one could surface anywhere and be swallowed. As in bash,
the handler itself runs the clean-ups. Then the process dies of that signal, so that the calling
shell sees status 128 + N and, after Ctrl-C, leaves its own loop too.
"""

import os
import resource
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import NoReturn

_clean_ups: list[Callable[[], object]] = []
_postponed: list[int] = []
_is_cleaning = False
_stop_requests: list[int] | None = None


def catch_signals() -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGQUIT):
        signal.signal(number, _on_signal)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # Ignored, it means nohup.
        signal.signal(signal.SIGHUP, _on_signal)


@contextmanager
def trap(clean_up: Callable[[], object], *, on_exit: bool = True) -> Iterator[None]:
    """Like `trap clean_up EXIT INT TERM HUP QUIT`, for the length of a with block."""
    global _is_cleaning
    _clean_ups.append(clean_up)
    try:
        yield
    finally:
        _is_cleaning = True
        try:
            _clean_ups.remove(clean_up)
            if on_exit:
                clean_up()
        finally:
            _is_cleaning = False
            if _postponed:
                die_of(_postponed[0])


@contextmanager
def stopping_gently() -> Iterator[None]:
    """Here the first Ctrl-C or TERM only asks the work to stop. It ends us after the block."""
    global _stop_requests
    _stop_requests = []
    try:
        yield
    finally:
        requests, _stop_requests = _stop_requests, None
        if requests:
            die_of(requests[0])


def is_asked_to_stop() -> bool:
    return bool(_stop_requests)


def die_of(number: int) -> NoReturn:
    global _is_cleaning
    _is_cleaning = True
    try:
        with ExitStack() as stack:  # The newest first, and all of them even if one fails.
            for clean_up in _clean_ups:
                stack.callback(clean_up)
    finally:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core file would be litter too.
        signal.signal(number, signal.SIG_DFL)
        os.kill(os.getpid(), number)
        os._exit(128 + number)  # A container's first process cannot signal itself.


def _on_signal(number: int, _frame: object) -> None:
    if _stop_requests == [] and number in (signal.SIGINT, signal.SIGTERM):
        _stop_requests.append(number)
    elif _is_cleaning:
        _postponed.append(number)
    else:
        die_of(number)
