"""What a focused crawl is after."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class FocusOptions(NamedTuple):
    keywords: Mapping[str, float] = {}  # With their ranks.
    context: int = 50  # Characters on each side of a link.
    link_weight: float = 3
    context_weight: float = 1
    follow_percent: float = 25
    seed: int = 0
    tags: Sequence[str] = ("title",)
    excerpt: int = 300
    accept: Sequence[str] = ()
    reject: Sequence[str] = ()
    file_delay: Sequence[float] = (0.2, 1)

    def takes_files_ending(self, ending: str) -> bool:
        return bool(ending) and ending not in self.reject and bool({ending, "*"} & {*self.accept})
