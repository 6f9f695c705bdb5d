"""Runs the `links` stage on files, and turns its output into text."""

import os
import re
import selectors
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tcpcrawl.engines.base import Engine
from tcpcrawl.stages.decode import charset_of, decode, has_ascii_markup, to_text

# In a query, such a character is sent in the page's charset.
_REFERENCE_BEYOND_ASCII = re.compile(rb"&(?!amp;|quot;|[lg]t;|#\d\d?;)#?\w+;")


class Rows(NamedTuple):
    text: str = ""
    charset: str = "UTF-8"  # The page's own, where a row has anything but ASCII.


class RowReader:
    """The stage reads the page's own bytes where it can, and only its few rows are decoded."""

    def __init__(
        self, engine: Engine, wanted: Sequence[str], selector: selectors.BaseSelector
    ) -> None:
        self._shell = engine.shell
        self._workers = engine.workers(("links", *wanted), selector)
        self.flush = self._workers.flush

    def submit(self, path: str, http_charset: str | None, on_rows: Callable[[Rows], None]) -> None:
        def from_copy(output: bytes) -> None:
            os.unlink(copy)
            on_rows(Rows(output.decode(errors="replace")))

        page = _read(path)
        if has_ascii_markup(page):
            self.submit_ascii(path, len(page), http_charset, on_rows)
        else:
            copy = self._shell.scratch_file(decode(page, http_charset))
            self._workers.submit(copy, len(page), from_copy)

    def submit_ascii(
        self, path: str, size: int, http_charset: str | None, on_rows: Callable[[Rows], None]
    ) -> None:
        """For a page that is known to have ASCII markup."""

        def from_page(output: bytes) -> None:
            if output.isascii() and not _REFERENCE_BEYOND_ASCII.search(output):
                on_rows(Rows(output.decode()))
            else:
                charset = charset_of(_read(path), http_charset)
                on_rows(Rows(to_text(output, charset), charset))

        self._workers.submit(path, size, from_page)


def _read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read()
