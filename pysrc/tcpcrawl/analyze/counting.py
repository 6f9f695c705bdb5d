"""Word counts: decode | text | entities | words | fold | stopwords | rank."""

import os
import re

from tcpcrawl import paths
from tcpcrawl.analyze.pages import SavedPage
from tcpcrawl.engines.base import Engine, Step
from tcpcrawl.stages.decode import decode, decoded_file
from tcpcrawl.stages.fold import fold, words_in

# The lab has special characters removed. The lexicon keeps them for `fold` to decode.
TOKENIZER: list[Step] = [("text",), ("entities",), ("words",)]
LEXICON: list[Step] = [("text",), ("words", "--references")]


def count_words(
    engine: Engine, steps: list[Step], pages: list[SavedPage], stop_list: bytes
) -> bytes:
    scratch_file = engine.shell.scratch_file
    files = (decoded_file(page.path, page.charset, scratch_file) for page in pages)
    counts = fold(engine.run_on_pages(steps, files))
    return engine.run([("stopwords", scratch_file(stop_list)), ("rank",)], [counts])


def read_stop_list(chosen: str | None) -> bytes:
    """One word a line, split and folded as the words of a page are. "#" starts a comment."""
    path = chosen or ("stopwords.txt" if os.path.exists("stopwords.txt") else paths.STOPWORDS)
    with open(path, "rb") as file:
        text = decode(file.read()).decode("utf-8-sig", "replace")
    return "".join(f"{word}\n" for word in words_in(re.sub(r"(?<!\S)#[^\r\n]*", "", text))).encode()
