"""What is shown of each stage, on a terminal and in the lecture page alike."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from tcpcrawl.compare.pieces import pieces_of
from tcpcrawl.compare.runs import CLASSIC, Run
from tcpcrawl.paths import LIB
from tcpcrawl.stages.entities import SPECIAL_CHARACTER
from tcpcrawl.stages.index import STAGES
from tcpcrawl.wording import printable, size_in_words

_SAMPLE_LINES = 6
_SAMPLE_WIDTH = 160
_MOST_REMOVED = 12
_SURVEYED = 300_000  # Bytes in which to look for what was removed.


class Source(NamedTuple):
    name: str
    language: str
    code: str


class Exhibit(NamedTuple):
    name: str
    shell: list[Source]
    python: list[Source]
    given: str
    given_size: str
    output: str
    output_size: str
    removed: str
    milliseconds: dict[str, float]
    verdict: str
    agrees: bool


def exhibit(name: str, runs: dict[str, Run], with_shared: bool) -> Exhibit:
    run, stage = runs[name], STAGES[name]
    sides = {"shell": run.shell, "sort | uniq -c": run.classic, "python": run.python}
    scripts = stage.shell_files(with_shared) + ([f"{LIB}/{CLASSIC}.sh"] if run.classic else [])
    verdict = "the bytes agree" if run.agrees else "THE BYTES DIFFER"
    given, output = _from_first_change(run) if name == "entities" else (run.given, run.output)
    return Exhibit(
        name,
        shell=[_source(path, "lib") for path in scripts],
        python=[_source(path, "stages") for path in stage.python_files(with_shared)],
        given=_sample(given) if name != "fetch" else " ".join(run.step[1:]),
        given_size=size_in_words(len(run.given)) if name != "fetch" else "arguments",
        output=_sample(output),
        output_size=size_in_words(len(run.output)),
        removed=_removed(run, runs) or "nothing",
        milliseconds={label: side.seconds * 1000 for label, side in sides.items() if side},
        verdict=verdict if run.shell else "Python in both engines",
        agrees=run.agrees,
    )


def _source(path: str, folder: str) -> Source:
    language = {"sh": "bash", "awk": "awk", "py": "python"}[path.rpartition(".")[2]]
    with open(path, encoding="utf-8") as file:
        return Source(f"{folder}/{os.path.basename(path)}", language, file.read().rstrip())


def _from_first_change(run: Run) -> tuple[bytes, bytes]:
    """Most of this stage's input passes unchanged, and would make a dull sample."""
    found = SPECIAL_CHARACTER.search(run.given)
    change = found.start() if found else 0
    start = max(run.given.rfind(b"\n", 0, change) + 1, change - _SAMPLE_WIDTH // 2)
    return run.given[start:], run.output[start:]


def _sample(data: bytes) -> str:
    """The first lines that are not blank."""
    lines = (found[0].decode(errors="replace") for found in re.finditer(rb"\S[^\n]{0,1000}", data))
    shown = [
        _short(line.replace("\t", " → "), _SAMPLE_WIDTH)
        for line in islice(lines, _SAMPLE_LINES + 1)
    ]
    return "\n".join(shown[:_SAMPLE_LINES] + ["…"] * len(shown[_SAMPLE_LINES:])) or "(nothing)"


def _short(text: str, width: int) -> str:
    text = printable(text.replace("\r", "\\r").replace("\n", "\\n"))
    return text if len(text) <= width else text[: width - 1] + "…"


def _removed(run: Run, runs: dict[str, Run]) -> str:
    given = run.given[:_SURVEYED]
    match run.name:
        case "fetch":
            head = runs["connect"].output.removesuffix(run.output)
            return "the head: " + _short(head.decode("latin-1"), 300)
        case "decode" if run.given != run.output:
            return "the page's own charset, and any NUL"
        case "links":
            return "all but href in <a> and <link>, and src in <script>"
        case "outgoing":
            kept = set(run.output.rstrip(b"\n").partition(b" -> ")[2].split(b", "))
            links = (row.split(b"\t")[2] for row in run.given.splitlines())
            return _commonest(link for link in links if link and link not in kept)
        case "text":
            return _commonest(
                p.text.strip().encode() for p in pieces_of(given) if p.removed_by == "text"
            )
        case "entities":
            return _commonest(SPECIAL_CHARACTER.findall(given))
        case "words":
            return _commonest(re.findall(rb"[0-9]+|[!-/:-@\[-`{-~]", given))
        case "fold" | "stopwords":
            kept = {line.split()[1] for line in run.output.splitlines()}
            pairs = (line.split() for line in run.given.splitlines())
            return _listed(Counter({word: int(count) for count, word in pairs if word not in kept}))
    return ""


def _commonest(removed: Iterable[bytes]) -> str:
    return _listed(Counter(filter(None, removed)))


def _listed(counts: Counter[bytes]) -> str:
    listed = [
        _short(each.decode(errors="replace"), 40) + (f" ×{count}" if count > 1 else "")
        for each, count in counts.most_common(_MOST_REMOVED)
    ]
    return "   ".join(listed + ["…"] * (len(counts) > _MOST_REMOVED))
