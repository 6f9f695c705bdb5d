"""What is shown of each stage, on a terminal and in the lecture page alike."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tcpcrawl.compare import walk
from tcpcrawl.compare.excerpts import SourceFile, whole_file
from tcpcrawl.compare.pieces import pieces_of
from tcpcrawl.compare.runs import CLASSIC, StageRun
from tcpcrawl.compare.samples import SURVEYED, Sample, sample_of, short
from tcpcrawl.stages.entities import SPECIAL_CHARACTER
from tcpcrawl.stages.index import STAGES
from tcpcrawl.wording import counted, size_in_words

_MOST_REMOVED = 12


class Exhibit(NamedTuple):
    name: str
    shell: list[SourceFile]
    python: list[SourceFile]
    sample: Sample
    given_size: str
    output_size: str
    removed: str
    milliseconds: dict[str, float]
    verdict: str
    agrees: bool
    requests: Sequence[walk.Request] = ()

    @property
    def times(self) -> str:
        return ", ".join(f"{side} {ms:.1f} ms" for side, ms in self.milliseconds.items())


def exhibit(name: str, runs: dict[str, StageRun], with_shared: bool) -> Exhibit:
    run, stage = runs[name], STAGES[name]
    sides = {"shell": run.shell, "sort | uniq -c": run.classic, "python": run.python}
    scripts = stage.shell_files(with_shared) + ([f"{CLASSIC}.sh"] if run.classic else [])
    twins = stage.python_files(with_shared)
    verdict = "the bytes agree" if run.agrees else "THE BYTES DIFFER"
    return Exhibit(
        name,
        shell=[whole_file(f"lib/{os.path.basename(path)}") for path in scripts],
        python=[whole_file(f"stages/{os.path.basename(path)}") for path in twins],
        sample=sample_of(run, runs),
        given_size=size_in_words(len(runs["connect"].output if name == "fetch" else run.given)),
        output_size=size_in_words(len(run.output)),
        removed=_removed(run, runs),
        milliseconds={label: side.seconds * 1000 for label, side in sides.items() if side},
        verdict=verdict if run.shell else "Python in both engines",
        agrees=run.agrees,
    )


def walk_exhibit(done: walk.WalkTrace) -> Exhibit:
    sides = {"shell": done.shell, "python": done.python}
    agrees = not done.shell or done.shell.saved == done.python.saved
    verdict = "both save the same files" if agrees else "THE SAVED FILES DIFFER"
    return Exhibit(
        walk.WALK,
        shell=[whole_file(walk.IN_BASH)],
        python=[whole_file(walk.IN_PYTHON)],
        sample=Sample(f"{walk.SITE}, down to depth {walk.DEPTH}", "\n".join(done.python.saved)),
        given_size=counted(len(done.requests), "request"),
        output_size=counted(len(done.python.saved), "file"),
        removed="",
        milliseconds={label: side.seconds * 1000 for label, side in sides.items() if side},
        verdict=verdict if done.shell else "only Python ran: the model answer needs bash 4",
        agrees=agrees,
        requests=done.requests,
    )


def _removed(run: StageRun, runs: dict[str, StageRun]) -> str:
    given = run.given[:SURVEYED]
    match run.name:
        case "fetch":
            head = runs["connect"].output.removesuffix(run.output)
            return "the head: " + short(head.decode("latin-1"), 300)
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
        short(each.decode(errors="replace"), 40) + (f" ×{count}" if count > 1 else "")
        for each, count in counts.most_common(_MOST_REMOVED)
    ]
    return "   ".join(listed + ["…"] * (len(counts) > _MOST_REMOVED))
