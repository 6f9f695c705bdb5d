"""What each subcommand of tcpcrawl lab calls and prints."""

from argparse import Namespace
from contextlib import closing
from pathlib import Path

from tcpcrawl.errors import CommandError
from tcpcrawl.lab import sandbox
from tcpcrawl.lab.advice import has_shellcheck
from tcpcrawl.lab.checking import check
from tcpcrawl.lab.grading import Grader
from tcpcrawl.lab.handing_out import set_lab
from tcpcrawl.lab.practice import serve, site_in
from tcpcrawl.lab.results.folder import Results, Summary
from tcpcrawl.lab.results.moodle import Worksheet
from tcpcrawl.lab.settings import known_name
from tcpcrawl.lab.sources import find_sources
from tcpcrawl.lab.teacher import new_lab, read_lab
from tcpcrawl.report.console import Console
from tcpcrawl.wording import counted, shell_word


def _init(options: Namespace, console: Console) -> None:
    folder: Path = options.folder
    if not set_lab(folder, options.stopwords, options.site):
        console.say(f"Brought {folder / 'student'} up to date. The seed and your edits are kept.")
        return
    console.say(f"Hand out {folder / 'student'}: the handout, starter scripts and a practice site.")
    console.say(f"Keep {folder / 'teacher'} to yourself: it has the seed, and rubric.toml to edit.")
    console.say(
        f"To grade: tcpcrawl lab grade SUBMISSION... --lab {shell_word(str(folder))} --out marks"
    )


def _serve(options: Namespace, console: Console) -> None:
    serve(site_in(options.folder), options.port, console.say)


def _check(options: Namespace, console: Console) -> None:
    check(options.folder, options.item, options.seed, not options.no_sandbox, console.say)


def _grade(options: Namespace, console: Console) -> None:
    results = Results(options.out)
    lab = read_lab(options.lab) if options.lab else results.lab() if results.exists() else new_lab()
    lab = lab._replace(seed=options.seed or lab.seed)
    worksheet = options.worksheet and Worksheet(options.worksheet)
    own = [path for path in (options.out, options.lab, options.worksheet) if path]
    sources = find_sources(options.submissions, leave_out=own)
    if options.only:
        names = [source.name for source in sources]
        chosen = {known_name(name, names, "--only") for name in options.only}
        sources = [source for source in sources if source.name in chosen]
    if problem := sandbox.problem():
        raise CommandError(problem)

    results.begin(lab, [source.name for source in sources])
    console.show_progress(f"Grading {counted(len(sources), 'submission')}")
    with closing(Grader(lab, [*own, *options.submissions]).grade_all(sources)) as records:
        for done, record in enumerate(records, 1):
            results.keep(record)
            console.show_progress(f"Graded {done} of {len(sources)}")
    _show(results.report(worksheet), [source.name for source in sources], console)
    if not has_shellcheck():
        console.say("With shellcheck installed, students would get its advice too.")


def _override(options: Namespace, console: Console) -> None:
    results = Results(options.out)
    name = results.override(options.name, options.item, options.points, options.reason)
    _show(results.report(), [name], console)


def _report(options: Namespace, console: Console) -> None:
    worksheet = options.worksheet and Worksheet(options.worksheet)
    results = Results(options.out)
    if options.lab:
        results.begin(read_lab(options.lab)._replace(seed=results.lab().seed), [])
    _show(results.report(worksheet), [], console)


def _show(summary: Summary, names: list[str], console: Console) -> None:
    for grade in summary.grades:
        if grade.record.name in names:
            console.say(f"{grade.score:>6}  {grade.record.name}")
    for grade in summary.grades:
        if grade.doubts:
            console.say(f"Review {grade.record.name}: {'; '.join(grade.doubts)}")
    for name in summary.not_in_worksheet:
        console.say(f"Review {name}: the worksheet has no row with its number and name")
    if summary.pairs:
        console.say(f"Similar code: {counted(len(summary.pairs), 'pair')}, on the class page.")
    console.say(f"Wrote {', '.join(map(str, summary.written))} and a page for each student.")


COMMANDS = {
    "init": _init,
    "serve": _serve,
    "check": _check,
    "grade": _grade,
    "override": _override,
    "report": _report,
}
