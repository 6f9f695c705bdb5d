"""The analyzer's second option, on prepared pages."""

import re

from tcpcrawl.lab.items.item import item
from tcpcrawl.lab.items.trial import Trial, expect, links, listed, page

OPTION = "show-outgoing-links"


def _report(trial: Trial, saved: dict[str, str]) -> list[str]:
    return trial.result(trial.analyze([OPTION], saved), "outgoinglinks.txt")


def _expect_line(lines: list[str], path: str, *targets: str) -> None:
    """Names and links may stand as written or in full, and in any order."""
    halves = (map(str.strip, line.partition("->")[::2]) for line in lines if "->" in line)
    rests = [rest for name, rest in halves if name.rpartition("/")[2] == path.rpartition("/")[2]]
    found = re.split(r"[\s,]+", rests[0]) if len(rests) == 1 else []
    ends = [target.removeprefix("http://").rstrip("/") for target in targets]
    expect(
        all(any(link.rstrip("/").endswith(end) for link in found) for end in ends),
        f"{path} -> {', '.join(targets)}",
        "\n".join(lines[:12]) or "an empty file",
    )


@item(
    rule="For every saved .html or .htm file, write one line to /tmp/$USER/outgoinglinks.txt: its "
    'name, " -> ", and the href of its <a> tags, with commas between.',
    hint="find reaches the subfolders, and paste -s -d , joins lines.",
)
def outgoing_links(trial: Trial) -> None:
    beside, away, abroad = trial.pages(3)
    targets = {
        "index.html": [f"http://{trial.word()}.test/{abroad}", beside],
        f"{trial.word()}/{trial.word()}.htm": [away],
    }
    lines = _report(trial, {path: page(links(*each)) for path, each in targets.items()})
    for path, each in targets.items():
        _expect_line(lines, path, *each)


@item(
    rule="List only links that lead to another web page: http://example.org/x and schedule.html "
    "do, syllabus.pdf does not.",
    hint="Take <a> tags only, and leave out endings like .pdf. A page may have no ending.",
    needs=("outgoing-links",),
)
def outgoing_pages_only(trial: Trial) -> None:
    site = f"http://{trial.word()}.test"
    pages = [f"{site}/{trial.word()}", f"{site}/~{trial.word()}/", *trial.pages(1)]
    files = [f"{trial.word()}.pdf", f"{site}/{trial.word()}.png"]
    style, in_notes = f"{trial.word()}.css", f"{trial.word()}.html"
    saved = {
        "index.html": page(links(*pages, *files), head=f'<link href="{style}" rel="stylesheet">'),
        f"{trial.word()}.html": page(),
        f"{trial.word()}.txt": links(in_notes),
    }
    lines = _report(trial, saved)
    _expect_line(lines, "index.html", *pages)
    extra = [link for link in (*files, style, in_notes) if link.rpartition("/")[2] in str(lines)]
    expect(not extra, f"no mention of {listed(extra)}", "\n".join(lines[:12]))
