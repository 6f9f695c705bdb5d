"""The stages as data: their names, their arguments, their source files, and the pipelines."""

import os
import re
from typing import NamedTuple

from tcpcrawl.paths import LIB

Step = tuple[str, ...]  # A stage's name, then its arguments.

# The lab has special characters removed. The lexicon keeps them for `fold` to decode.
TOKENIZER: list[Step] = [("text",), ("entities",), ("words",)]
LEXICON: list[Step] = [("text",), ("words", "--references")]

# What `links` is asked for.
LAB_ROWS = ("base.href", "a.href", "link.href", "script.src")
TARGET_ROWS = ("base.href", "a.href")

_TOKENIZER_FILES = ("html.awk", "shapes.awk", "pages.awk")
_TWINS = os.path.dirname(__file__)


class Stage(NamedTuple):
    name: str
    arguments: str = ""  # A regular expression for them, each behind a tab.
    has_script: bool = True  # If not, both engines run the Python.
    on_tokenizer: bool = False

    def shell_files(self, with_shared: bool) -> list[str]:
        own = [f"{self.name}.sh", f"{self.name}.awk"] if self.has_script else []
        shared = _TOKENIZER_FILES if self.on_tokenizer and with_shared else ()
        return list(filter(os.path.exists, (f"{LIB}/{name}" for name in (*own, *shared))))

    def python_files(self, with_shared: bool) -> list[str]:
        shared = ["html"] if self.on_tokenizer and with_shared else []
        return [f"{_TWINS}/{name}.py" for name in (self.name.replace("-", "_"), *shared)]

    def contract(self) -> list[str]:
        """The comment that opens its script, or else its function's docstring."""
        path = self.shell_files(False)[0] if self.has_script else self.python_files(False)[0]
        with open(path, encoding="utf-8") as file:
            found = re.search(
                r"Usage: (?:.*\n#)*.*" if self.has_script else r'Usage: (?s:.*?)(?=\s*""")',
                file.read(),
            )
        assert found
        return [re.sub(r"^(# ?|    )", "", line) for line in found[0].splitlines()]


_ANY = r"\t[^\t]+"
STAGES = {
    stage.name: stage
    for stage in (
        Stage("connect", rf"{_ANY}\t\d{{1,5}}"),
        Stage("fetch", rf"{_ANY}\t\d{{1,5}}\t/[!-~]*"),
        Stage("decode", f"({_ANY})?", has_script=False),
        Stage("links", r"(\t--batch)?(\t[a-z0-9*]+\.[a-z#:-]+)*", on_tokenizer=True),
        Stage("references", has_script=False),
        Stage("outgoing"),
        Stage("resolve", has_script=False),
        Stage("top-links"),
        Stage("text", r"(\t--batch)?", on_tokenizer=True),
        Stage("entities"),
        Stage("words", r"(\t--references)?"),
        Stage("fold", has_script=False),
        Stage("stoplist", has_script=False),
        Stage("stopwords", _ANY),
        Stage("rank"),
    )
}
