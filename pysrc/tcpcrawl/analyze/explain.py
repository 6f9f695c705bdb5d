"""`analyzer OPTION --explain`: the same job as a pipeline that can be pasted into bash."""

import os
import sys
from collections.abc import Callable, Sequence

from tcpcrawl import paths
from tcpcrawl.analyze.links import OUTGOING_ROWS, outgoing_label, rows_of
from tcpcrawl.analyze.pages import SavedPage
from tcpcrawl.engines import engine_named
from tcpcrawl.shell import open_shell
from tcpcrawl.stages.decode import decoded_file
from tcpcrawl.stages.index import STAGES, TARGET_ROWS, Step
from tcpcrawl.wording import shell_word

_LABEL = r"""label() { local IFS=$'\t' row; while IFS= read -r row; do echo "$*$IFS$row"; done; }"""


def word_pipeline(steps: list[Step], pages: list[SavedPage], stop_file: str) -> bytes:
    stoplist = f"<(stage stoplist <{shell_word(os.path.abspath(stop_file))})"
    rest = [
        *map(_command, steps[1:]),
        "stage fold",
        f'"$lib"/stopwords.sh {stoplist}',
        _command(("rank",)),
    ]
    return _script([_reading(page, steps[0]) for page in pages], rest)


def outgoing_pipeline(pages: list[SavedPage]) -> bytes:
    return _link_script(pages, OUTGOING_ROWS, outgoing_label, "references", "outgoing")


def top_links_pipeline(pages: list[SavedPage]) -> bytes:
    # `decode` loses a page's charset, which `resolve` needs for a query. So the label carries it.
    with open_shell() as shell:
        found = rows_of(engine_named("python", shell), pages, TARGET_ROWS)
        charsets = {page: [rows.charset] for page, rows in found if rows.charset != "UTF-8"}

    def label(page: SavedPage) -> list[str]:
        return [str(page.url()), *charsets.get(page, [])]

    return _link_script(pages, TARGET_ROWS, label, "resolve", "top-links")


def _link_script(
    pages: list[SavedPage], wanted: Step, label: Callable[[SavedPage], Sequence[str]], *rest: str
) -> bytes:
    sources = [
        f"{_reading(page, ('links', *wanted))} | label {' '.join(map(shell_word, label(page)))}"
        for page in pages
    ]
    return _script(sources, [_command((name,)) for name in rest], _LABEL)


def _script(sources: list[str], rest: list[str], *helpers: str) -> bytes:
    launcher = [paths.LAUNCHER] if paths.LAUNCHER else [sys.executable, "-m", "tcpcrawl"]
    first = (
        sources[0]
        if len(sources) == 1
        else "\n".join(["{", *(f"    {each}" for each in sources), "  }"])
    )
    lines = [
        "( # In a subshell, to leave your own shell as it is.",
        f"  lib={shell_word(paths.LIB)}",
        f'  stage() {{ {" ".join(map(shell_word, launcher))} stage "$@"; }} # Shared steps.',
        *(f"  {helper}" for helper in helpers),
        "  " + " |\n    ".join([first, *rest]),
        ")\n",
    ]
    return "\n".join(lines).encode()


def _reading(page: SavedPage, step: Step) -> str:
    source = f"<{shell_word(page.path)}"
    if decoded_file(page.path, page.charset, store=lambda _: "") == page.path:
        return f"{_command(step)} {source}"
    decode = ("decode", page.charset) if page.charset else ("decode",)
    return f"{_command(decode)} {source} | {_command(step)}"


def _command(step: Step) -> str:
    program = f'"$lib"/{step[0]}.sh' if STAGES[step[0]].has_script else f"stage {step[0]}"
    return " ".join([program, *map(shell_word, step[1:])])
