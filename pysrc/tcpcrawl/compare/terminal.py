"""The comparison on a terminal."""

import shutil
import sys
from collections.abc import Sequence

from rich.box import HORIZONTALS
from rich.console import Console, Group, RenderableType
from rich.rule import Rule
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text

from tcpcrawl.compare.excerpts import Pair, SourceFile, key_steps
from tcpcrawl.compare.exhibits import Exhibit
from tcpcrawl.compare.walk import WALK, Request

_SIDE_BY_SIDE = 120  # In fewer columns, code in two halves would be mostly line breaks.


def show(exhibits: list[Exhibit]) -> None:
    console = Console(
        width=shutil.get_terminal_size().columns, highlight=False, markup=False, emoji=False
    )
    with console.capture() as captured:
        for each in exhibits:
            _show_stage(console, each)
        if len(exhibits) > 1:
            console.print(_totals(exhibits))
    # Written here, since rich would answer a closed pipe with an exit status of its own.
    sys.stdout.write("".join(line.rstrip(" ") + "\n" for line in captured.get().splitlines()))


def _show_stage(console: Console, exhibit: Exhibit) -> None:
    console.print(Rule(Text(exhibit.name, style="bold"), align="left", characters="═"))
    whole = [Pair("", exhibit.shell, exhibit.python)]
    for pair in key_steps(WALK) if exhibit.name == WALK else whole:
        _show_pair(console, pair)
    if exhibit.requests:
        console.print(_requests(exhibit.requests))

    facts = Table.grid(padding=(0, 2))
    facts.add_column(style="bold", no_wrap=True)
    facts.add_column(overflow="fold")
    if exhibit.sample.is_made_up:
        facts.add_row("", "This stage changes nothing on this page, so here is an example.")
    facts.add_row(f"in\n{exhibit.given_size}", exhibit.sample.given)
    facts.add_row(f"out\n{exhibit.output_size}", exhibit.sample.output)
    if exhibit.removed:
        facts.add_row("removed", exhibit.removed)
    facts.add_row("time", exhibit.times)
    facts.add_row("result", _verdict(exhibit))
    console.print(Rule(style="dim"), facts, "")


def _show_pair(console: Console, pair: Pair) -> None:
    if pair.title:
        console.print(Text(f"\n{pair.title}", style="bold"))
    sides = [_code(sources) for sources in (pair.shell, pair.python) if sources]
    if len(sides) == 2 and console.width >= _SIDE_BY_SIDE:
        halves = Table.grid(expand=True, padding=(0, 2))
        for _ in sides:
            halves.add_column(ratio=1)
        halves.add_row(*sides)
        sides = [halves]
    console.print(*sides)


def _requests(requests: Sequence[Request]) -> Table:
    table = Table(
        "depth",
        "request",
        "its links",
        "the queue after it",
        "seen",
        box=HORIZONTALS,
        show_lines=True,
    )
    for each in requests:
        table.add_row(
            str(each.depth),
            each.path + (f"\nbroken: {each.broken}" if each.broken else ""),
            "\n".join(f"{fate} {link}" for link, fate in each.links),
            "\n".join(path for _, path in each.queue) or "(empty)",
            str(len(each.seen)),
        )
    return table


def _code(sources: list[SourceFile]) -> RenderableType:
    parts: list[RenderableType] = []
    for source in sources:
        parts.append(Rule(Text(source.name), align="left", style="dim"))
        # The numbers show where a long line was wrapped.
        parts.append(
            Syntax(
                source.code, source.language, theme="ansi_dark", word_wrap=True, line_numbers=True
            )
        )
    return Group(*parts)


def _verdict(exhibit: Exhibit) -> Text:
    return Text(exhibit.verdict, style="green" if exhibit.agrees else "bold red")


def _totals(exhibits: list[Exhibit]) -> Table:
    table = Table(
        "stage",
        box=None,
        caption="Shell times include starting bash. --stage NAME shows one stage in full, "
        "and --stage walk the loop of a crawler.",
        caption_justify="left",
    )
    for heading in ("in", "out", "shell ms", "python ms"):
        table.add_column(heading, justify="right")
    table.add_column("result")
    for each in exhibits:
        times = (
            f"{each.milliseconds[side]:.1f}" if side in each.milliseconds else ""
            for side in ("shell", "python")
        )
        table.add_row(each.name, each.given_size, each.output_size, *times, _verdict(each))
    return table
