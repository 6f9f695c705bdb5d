"""One thing that the lab asks for, and how to tell whether a submission does it."""

from collections.abc import Callable
from typing import NamedTuple

from tcpcrawl.lab.items.trial import Trial

Judge = Callable[[Trial], None]  # Raises Miss.


class Item(NamedTuple):
    name: str
    judge: Judge
    rule: str  # Word for word in the handout.
    hint: str
    needs: tuple[str, ...]  # It is tried only if one of these has passed.


def item(*, rule: str, hint: str, needs: tuple[str, ...] = ()) -> Callable[[Judge], Item]:
    return lambda judge: Item(judge.__name__.replace("_", "-"), judge, rule, hint, needs)


CRAWLER_WORKS = ("first-page",)
TOKENIZER_WORKS = ("words",)
ANALYZER_WORKS = ("words", "outgoing-links")
