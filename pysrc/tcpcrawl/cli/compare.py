"""analyzer compare FILE. Its flags are declared in analyze.py."""

import os
from argparse import Namespace

from tcpcrawl.analyze.pages import SavedPage
from tcpcrawl.compare.cases import CASES
from tcpcrawl.compare.runs import StageRun, Subject, open_workbench
from tcpcrawl.compare.walk import WALK, WalkTrace, run_walk
from tcpcrawl.errors import CommandError, UsageError
from tcpcrawl.report.console import Console
from tcpcrawl.shell import open_shell
from tcpcrawl.stages.decode import decode
from tcpcrawl.stages.stoplist import read_stoplist
from tcpcrawl.store.files import write_whole
from tcpcrawl.store.workspace import Workspace


def run(options: Namespace, workspace: Workspace, page: SavedPage, console: Console) -> None:
    with open(page.path, "rb") as file:
        content = file.read()
    subject = Subject(
        content, page.name, page.url(), page.charset, read_stoplist(options.stopwords)
    )
    stop_words = set(subject.stoplist.decode().split())
    if options.trace is not None:
        from tcpcrawl.compare.trace import trace

        if not options.trace.strip():
            raise UsageError("--trace needs a WORD")
        for line in trace(decode(content, page.charset), options.trace, stop_words):
            console.say(line)
        return

    stage, _, script = (options.mine or "").partition("=")
    if options.mine is not None and (stage not in CASES or not script):
        raise UsageError(f"--mine takes STAGE=FILE, where STAGE is one of {', '.join(CASES)}")
    workspace.create()
    with open_shell(workspace.root) as shell, open_workbench(shell) as bench:
        runs = bench.run_all(subject)
        if script:
            from tcpcrawl.compare.mine import try_mine

            report = try_mine(bench, runs, stage, script)
            for line in report.lines:
                console.say(line)
            if not report.passed:
                raise CommandError(f"{script} is not yet the same as our {stage}")
            return
        if options.stage and options.stage not in (*runs, WALK):
            choices = ", ".join([*runs, WALK])
            raise UsageError(f"unknown stage {options.stage!r}; choose from {choices}")
        wants_walk = options.stage == WALK or (options.html and not options.stage)
        walk = run_walk(shell) if wants_walk else None
    _show(options, page, runs, walk, stop_words, console)


def _show(
    options: Namespace,
    page: SavedPage,
    runs: dict[str, StageRun],
    walk: WalkTrace | None,
    stop_words: set[str],
    console: Console,
) -> None:
    from tcpcrawl.compare.exhibits import exhibit, walk_exhibit

    names = [name for name in runs if not options.stage or name == options.stage]
    exhibits = [
        exhibit(name, runs, with_shared=bool(options.stage or options.html)) for name in names
    ]
    if walk:  # It is built on fetch and links, so it follows them.
        exhibits.insert(names.index("links") + 1 if names else 0, walk_exhibit(walk))
    if options.html:
        from tcpcrawl.compare.lecture import lecture_page

        if os.path.exists(options.html) and os.path.samefile(options.html, page.path):
            raise UsageError(f"--html would overwrite the page itself, {options.html}")
        decoded, ranked = runs["decode"].output, runs["rank"].output
        write_whole(options.html, lecture_page(page.name, exhibits, decoded, stop_words, ranked))
        console.aside(f"Wrote {options.html}")
    elif not options.quiet:
        from tcpcrawl.compare.terminal import show

        show(exhibits)
    if differing := [each.name for each in exhibits if not each.agrees]:
        raise CommandError(f"the engines differ in {', '.join(differing)}")
