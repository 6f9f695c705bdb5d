"""A command's output, with a live last line when a person is watching."""

import os
import sys
import time
from contextlib import suppress

from tcpcrawl.wording import printable

_ERASE_LINE = "\r\x1b[K"


class Console:
    def __init__(self, quiet: bool = False, verbose: bool = False) -> None:
        self._quiet = quiet
        self.verbose = verbose
        is_watched = os.isatty(1) and os.isatty(2) and os.environ.get("TERM") != "dumb"
        self._is_live = is_watched and not quiet
        self._progress_is_shown = False
        self._next_progress = 0.0

    def say(self, line: str) -> None:
        if not self._quiet:
            self.clear_progress()
            print(printable(line), flush=True)

    def aside(self, line: str) -> None:
        """A remark that is no part of the result. Safe in a signal handler."""
        if not self._quiet:
            self.clear_progress()
            _write_to_stderr(printable(line) + "\n")

    def show_progress(self, line: str) -> None:
        if self._is_live and time.monotonic() >= self._next_progress:
            self._next_progress = time.monotonic() + 0.1
            with suppress(OSError):  # A line that wraps could not be erased.
                line = line[: (os.get_terminal_size(2).columns or 80) - 1]
            self._progress_is_shown = True
            _write_to_stderr(_ERASE_LINE + printable(line))

    def clear_progress(self) -> None:
        if self._progress_is_shown:
            self._progress_is_shown = False
            _write_to_stderr(_ERASE_LINE)


def _write_to_stderr(text: str) -> None:
    with suppress(OSError):  # After a hang-up there is nobody to tell.
        os.write(2, text.encode(sys.getfilesystemencoding(), "replace"))
