"""Shares what was worked out for a link among all the pages in which it means the same.

A site's pages repeat their menus, so most links are met hundreds of times.
"""

import re
from collections.abc import Callable, Hashable, Iterable
from functools import lru_cache
from typing import Generic, TypeVar

from tcpcrawl.urls import Url

T = TypeVar("T")

_MOST_TABLES, _MOST_IN_A_TABLE = 64, 5000
_NO_PATH = re.compile(r"[\x00- ]|(https?:)?([?#]|$)", re.IGNORECASE)


class LinkMemo(Generic[T]):
    def __init__(self) -> None:
        self._table_for: Callable[..., dict[str, T]] = lru_cache(_MOST_TABLES)(lambda *key: {})

    def seen_from(self, base: Url, context: Hashable) -> "MemoView[T]":
        """`context` is all else on which the results depend."""
        folder = base.path.rpartition("/")[0]
        parts = (("folder", folder), ("parent", folder.rpartition("/")[0]), "site")
        return MemoView(*(self._table_for(base.origin, part, context) for part in parts))


class MemoView(Generic[T]):
    """By raw link. "a" depends on the page's folder, "../a" on its parent, "/a" on the site."""

    def __init__(self, folder: dict[str, T], parent: dict[str, T], site: dict[str, T]) -> None:
        self._folder, self._parent, self._site = folder, parent, site

    def get(self, raw: str) -> T | None:
        return self._folder.get(raw) or self._parent.get(raw) or self._site.get(raw)

    def all_of(self, raws: Iterable[str], work_out: Callable[[str], T]) -> list[T]:
        folder, parent, site = self._folder.get, self._parent.get, self._site.get
        return [folder(raw) or parent(raw) or site(raw) or work_out(raw) for raw in raws]

    def unknown_among(self, raws: set[str]) -> set[str]:
        return raws.difference(self._folder).difference(self._parent).difference(self._site)

    def put(self, raw: str, text: str, result: T) -> None:
        """`text` is the link as read. One such as "?page=2" depends on its page: it is not kept."""
        if _NO_PATH.match(text):
            return
        table = self._parent if raw.startswith("../") else self._folder
        table = self._site if raw.startswith(("/", "http://", "https://")) else table
        if len(table) >= _MOST_IN_A_TABLE:
            table.clear()
        table[raw] = result
