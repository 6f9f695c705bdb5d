"""The analyzer's second option, on prepared pages."""

import posixpath
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from tcpcrawl.lab.items.trial import LINK_LIST, Mismatch, Trial, item, links, listed, page, unless
from tcpcrawl.lab.running.job import ProgramRun
from tcpcrawl.lab.wording import Phrase

OPTION, RESULT = "show-outgoing-links", "outgoinglinks.txt"


class LinkList(NamedTuple):
    run: ProgramRun
    lines: list[str]

    def lines_for(self, path: str) -> list[str]:
        """A page's name may stand alone or with its folders."""
        name = re.escape(posixpath.basename(path))
        return [line for line in self.lines if re.match(rf"(\S*/)?{name}\s*(->|:|\s|$)", line)]

    def links_of(self, path: str) -> list[str]:
        rests = (line.partition(posixpath.basename(path))[2] for line in self.lines_for(path))
        return [link for rest in rests for link in re.split(r"[\s,]+|->", rest) if link]

    def absent(self, path: str, *targets: str) -> list[str]:
        """Links may stand as written or in full, with or without their #part, and in any order."""
        found = (link.partition("#")[0].rstrip("/").split("/") for link in self.links_of(path))
        ends = {"/".join(parts[start:]) for parts in found for start in range(len(parts[:20]))}
        trimmed = {each: re.sub(r"^(https?:)?[./]*/|/?(#.*)?$", "", each) for each in targets}
        return [target for target, end in trimmed.items() if end not in ends]

    def lacks(self, path: str, *targets: str) -> Mismatch | None:
        return unless(
            not self.absent(path, *targets), f"{path} -> {', '.join(targets)}", self.shown
        )

    def mentions(self, *targets: str) -> Mismatch | None:
        extra = [each for each in targets if posixpath.basename(each) in "\n".join(self.lines)]
        return unless(not extra, Phrase("no-mention-of", links=listed(extra)), self.shown)

    @property
    def shown(self) -> Phrase | str:
        return "\n".join(self.lines[:12]) or Phrase("nothing")


def list_links(trial: Trial, saved: Mapping[str, str], **extras: Any) -> LinkList:
    run = trial.analyze([trial.option(OPTION)], saved, **extras)
    return LinkList(run, trial.result(run, RESULT) or [])


@item("outgoing", lesson="outgoing")
def outgoing_links(trial: Trial) -> None:
    beside, away, abroad, deep, other = trial.pages(5)
    targets = {
        "index.html": [f"http://{trial.word()}.test/{abroad}", beside],
        f"{trial.word()}/{deep}": [away],
        f"{trial.word()}.htm": [other],
    }
    result = list_links(trial, {path: page(links(*each)) for path, each in targets.items()})
    for title, path, weight in zip(("links", "subfolder", "htm"), targets, (3, 1, 1), strict=True):
        trial.check(title, result.lacks(path, *targets[path]), weight)
    if not any(map(result.links_of, targets)):
        return
    lines = result.lines_for("index.html")
    expected = f"index.html -> {', '.join(targets['index.html'])}"
    wrong_form = unless(len(lines) == 1 and "->" in lines[0], expected, result.shown)
    trial.check("form", trial.misplaced(result.run, RESULT) or wrong_form)


@item("outgoing", LINK_LIST, "outgoing")
def outgoing_pages_only(trial: Trial) -> None:
    site, (plain, in_notes) = f"http://{trial.word()}.test", trial.pages(2)
    bare = [f"{site}/{trial.word()}", f"{site}/~{trial.word()}/"]
    near, far, style = f"{trial.word()}.pdf", f"{site}/{trial.word()}.png", f"{trial.word()}.css"
    head = f'<link href="{style}" rel="stylesheet">'
    saved = {
        "index.html": page(links(*bare, plain, near, far), head=head),
        f"{trial.word()}.html": page(),
        f"{trial.word()}.txt": links(in_notes),
    }
    result = list_links(trial, saved)
    if trial.check("files", result.lacks("index.html", plain) or result.mentions(near)):
        trial.check("outside-files", result.mentions(far))
        trial.check("no-ending", result.lacks("index.html", *bare))
        trial.check("other-sources", result.mentions(style, in_notes))
