"""How one item went, with the evidence for it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from tcpcrawl.lab.items import ITEMS
from tcpcrawl.wording import printable

_FIRST_LINES = 3  # Of the output. Often one of them names the fault.


@dataclass
class Evidence:
    """One run of a program."""

    call: str
    status: int | None
    output: str
    requests: list[str]
    given: dict[str, str]  # The site or the prepared files. Kept only for a lost item.


@dataclass
class Outcome:
    item: str
    passed: bool
    command: str = ""  # Reproduces it.
    expected: str = ""
    got: str = ""
    blocked_by: str = ""  # It was not tried, since this item was lost.
    depends_on_timing: bool = False
    was_run_alone: bool = False
    broke_a_limit: bool = False
    has_bare_line_feeds: bool = False
    runs: list[Evidence] = field(default_factory=list)

    @property
    def rule(self) -> str:
        return ITEMS[self.item].rule

    @property
    def hint(self) -> str:
        return f"Get {self.blocked_by} right first." if self.blocked_by else ITEMS[self.item].hint

    def explanation(self) -> Iterator[str]:
        yield from _labelled("rule", self.rule)
        for run in self.runs[-1:]:
            yield from _labelled("ran", run.call)
            yield from _labelled("printed", "\n".join(run.output.split("\n")[:_FIRST_LINES]))
        yield from _labelled("expected", self.expected)
        yield from _labelled("got", self.got)
        yield from _labelled("hint", self.hint)
        yield from _labelled("try it", self.command)

    def details(self) -> Iterator[str]:
        """Of the last run, which is the one that went wrong."""
        for run in self.runs[-1:]:
            for name, content in run.given.items():
                yield from _labelled("given", f"{name}\n{content}")
            yield from _labelled("requests", "\n".join(run.requests))
            yield from _labelled("output", run.output)
            yield from _labelled("status", "stopped" if run.status is None else str(run.status))


def _labelled(label: str, text: str) -> Iterator[str]:
    for number, line in enumerate(text.rstrip().split("\n") if text.strip() else []):
        yield f"{'' if number else label:9} {printable(line)}".rstrip()
