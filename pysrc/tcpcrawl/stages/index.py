"""The stages as data: their names, their arguments, their source files, and the pipelines."""

import os
import re
from typing import NamedTuple

from tcpcrawl.errors import CommandError
from tcpcrawl.paths import LIB, PACKAGE

Step = tuple[str, ...]  # A stage's name, then its arguments.

# The lab has special characters removed. The lexicon keeps them for `fold` to decode.
TOKENIZER: list[Step] = [("text",), ("entities",), ("words",)]
LEXICON: list[Step] = [("text",), ("words", "--references")]

# What `links` is asked for.
LAB_ROWS = ("base.href", "a.href", "link.href", "script.src")
TARGET_ROWS = ("base.href", "a.href")

_TOKENIZER_FILES = ("html.awk", "pages.awk")


class Stage(NamedTuple):
    name: str
    tools: str = ""  # What its script runs. With none, both engines run the Python.
    arguments: str = ""  # A regular expression for them, each behind a tab.
    on_tokenizer: bool = False
    module: str = ""  # Of its Python, unless that is stages/NAME.py.

    @property
    def has_script(self) -> bool:
        return bool(self.tools)

    @property
    def twin(self) -> tuple[str, str]:
        """The module and the name of its Python function."""
        function = self.name.replace("-", "_")
        return self.module or f"stages.{function}", function

    def shell_files(self, with_shared: bool) -> list[str]:
        own = [f"{self.name}.sh", f"{self.name}.awk"] if self.has_script else []
        shared = _TOKENIZER_FILES if self.on_tokenizer and with_shared else ()
        return list(filter(os.path.exists, (f"{LIB}/{name}" for name in (*own, *shared))))

    def python_files(self, with_shared: bool) -> list[str]:
        shared = ["stages.html"] if self.on_tokenizer and with_shared else []
        return [f"{PACKAGE}/{name.replace('.', '/')}.py" for name in (self.twin[0], *shared)]

    def contract(self) -> list[str]:
        """The comment that opens its script, or else its function's docstring."""
        path = self.shell_files(False)[0] if self.has_script else self.python_files(False)[0]
        with open(path, encoding="utf-8") as file:
            rest = r"(?:.*\n#)*.*" if self.has_script else r'(?s:.*?)(?=\s*""")'
            found = re.search(f"Usage: {self.name}{rest}", file.read())
        assert found
        return [re.sub(r"^(# ?|    )", "", line) for line in found[0].splitlines()]


_ANY = r"\t[^\t]+"
WANTED = r"[a-z][a-z0-9]*|[a-z0-9*]+\.[a-z#:-]+"  # An argument of `links`.
STAGES = {
    stage.name: stage
    for stage in (
        Stage("connect", "cat", rf"{_ANY}\t\d{{1,5}}"),
        Stage("fetch", "cat", rf"{_ANY}\t\d{{1,5}}\t/[!-~]*"),
        Stage("decode", "", f"({_ANY})?"),
        Stage("links", "awk", rf"(\t--batch)?(\t({WANTED}))*", on_tokenizer=True),
        Stage("references", module="page.reports"),
        Stage("outgoing", "awk sort sed"),
        Stage("resolve", module="page.reports"),
        Stage("top-links", "sort uniq sed"),
        Stage("text", "awk", r"(\t--batch)?", on_tokenizer=True),
        Stage("entities", "sed"),
        Stage("words", "tr awk sort", r"(\t--references)?"),
        Stage("fold"),
        Stage("stoplist"),
        Stage("stopwords", "awk", _ANY),
        Stage("rank", "sort"),
    )
}


def seconds_for(size: int) -> float:
    """How long a stage may stay silent over this many bytes. The slowest awk needs a tenth."""
    return 15 + size / 100_000


def tool_named(tool: str) -> str:
    """The program that a script runs for it. lib/common.sh chooses the awk."""
    import shutil

    if tool != "awk":
        return tool
    return os.environ.get("AWK") or ("mawk" if shutil.which("mawk") else "awk")


def stall_of(stages: list[str]) -> CommandError:
    """The first stage that has not ended is either stuck, or waits for a later one that is."""
    tools = (tool for name in stages if name in STAGES for tool in STAGES[name].tools.split())
    return CommandError(
        f"the {' | '.join(stages)} stage has stalled, in "
        f"{' or '.join(map(tool_named, dict.fromkeys(tools))) or 'bash'}; "
        "see 'tcpcrawl doctor', or use --engine python"
    )
