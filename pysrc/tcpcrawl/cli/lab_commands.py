"""What each subcommand of tcpcrawl lab calls and prints."""

import os
from argparse import Namespace
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from tcpcrawl.errors import CommandError, UsageError
from tcpcrawl.lab import archives, checking, sandbox
from tcpcrawl.lab.grading import Grader
from tcpcrawl.lab.handing_out import set_lab, start_item
from tcpcrawl.lab.intake import find_hand_ins
from tcpcrawl.lab.practice import serve, site_in
from tcpcrawl.lab.results import gradescope
from tcpcrawl.lab.results.folder import Results
from tcpcrawl.lab.results.gradebooks import CanvasGradebook, Gradebook, Worksheet
from tcpcrawl.lab.results.report import Report, write_report
from tcpcrawl.lab.running.container import Container, closed_to_others
from tcpcrawl.lab.running.job import Venue
from tcpcrawl.lab.settings import known_name
from tcpcrawl.lab.site_check import check_site
from tcpcrawl.lab.teacher import PRACTICE, Lab, lab_of_code, new_lab, read_lab, students_lab
from tcpcrawl.lab.verifying import verify
from tcpcrawl.report.console import Console
from tcpcrawl.wording import counted, shell_word


def _init(options: Namespace, console: Console) -> None:
    set_lab(options.folder, options.stopwords, options.site, options.wording, console.say)


def _new_item(options: Namespace, console: Console) -> None:
    folder, lab = start_item(options.folder, options.name), shell_word(str(options.folder))
    console.say(f"Wrote {folder}, a small item that works, and gave it 2 points in rubric.toml.")
    console.say(f"Make it your own, and run: tcpcrawl lab init {lab} && tcpcrawl lab verify {lab}")


def _verify(options: Namespace, console: Console) -> None:
    verify(options.folder, console.say)


def _serve(options: Namespace, console: Console) -> None:
    serve(site_in(options.folder), options.port, console.say)


def _check(options: Namespace, console: Console) -> None:
    if options.site and (options.item or options.code):
        raise UsageError("--site goes with neither --item nor --code")
    if options.depth is not None and not options.site:
        raise UsageError("--depth needs --site")
    path = Path(options.folder)
    # A zip, or a subfolder, is checked against the lab in the current folder.
    folder = next((each for each in (path, Path()) if (each / "lab.toml").is_file()), path)
    if options.code:
        lab = lab_of_code(options.code, folder)
        (item,) = lab.rubric.items
        if options.seed or options.item not in (None, item):
            raise UsageError(f"this --code is for the item {item}, and has its own seed")
    else:
        lab = students_lab(folder, options.seed or PRACTICE)
        item = options.item and checking.public_item(options.item, lab)
    examiner = checking.examiner_for(path, lab, not options.no_sandbox, console)
    if options.site:
        check_site(
            examiner, lab, options.site, 2 if options.depth is None else options.depth, console
        )
    else:
        checking.check(examiner, lab, item, console)


def _grade(options: Namespace, console: Console) -> None:
    results = Results(options.out)
    lab = results.lab() if results.exists() else new_lab()
    lab = read_lab(options.lab, lab.seed) if options.lab else lab
    lab = replace(lab, seed=options.seed or lab.seed)
    gradebooks = _gradebooks(options, results)
    own = [
        path for path in (options.out, options.lab, options.worksheet, options.gradebook) if path
    ]
    hand_ins, remarks = find_hand_ins(
        options.submissions, own, lab.rubric.names, options.in_container
    )
    if options.only:
        names = [each.name for each in hand_ins]
        chosen = {known_name(name, names, "--only") for name in options.only}
        hand_ins = [each for each in hand_ins if each.name in chosen]
    names, secrets = [each.name for each in hand_ins], [*own, *options.submissions]
    results.check(lab, names)

    with ExitStack() as stack:
        if options.in_container:
            if len(hand_ins) > 1 or os.geteuid() != 0:
                raise CommandError(
                    "--in-container is for root, and for one submission in a container"
                )
            hand_ins = [hand_ins[0]._replace(handed_in=gradescope.handed_in(hand_ins[0].path))]
            stack.enter_context(closed_to_others(secrets))
        venue = Container(lab.rubric.limits) if options.in_container else _sandbox(lab, secrets)
        grader = Grader(lab, venue, results.granted(lab, names))
        results.begin(lab, names, gradebooks)
        console.show_progress(f"Grading {counted(len(names), 'submission')}")
        for done, graded in enumerate(stack.enter_context(closing(grader.grade_all(hand_ins))), 1):
            results.keep(*graded)
            console.show_progress(f"Graded {done} of {len(names)}")
    _show(write_report(results, remarks), names, console)


def _override(options: Namespace, console: Console) -> None:
    results = Results(options.out)
    record = results.override(options.name, options.item, options.points, options.reason)
    lab = replace(results.lab(), seed=record.seed)
    granted = results.granted(lab)
    is_blocked = any(each.blocked_by in granted[record.name] for each in record.outcomes.values())
    # If they cannot be tried now, the report says so.
    if is_blocked and (submission := results.submission_of(record, lab)) and not sandbox.problem():
        Grader(lab, _sandbox(lab, [options.out]), granted).try_blocked(record, submission)
        results.keep(record, archives.as_zip(submission.files))
    _show(write_report(results), [record.name], console)


def _report(options: Namespace, console: Console) -> None:
    results = Results(options.out)
    lab, gradebooks = results.lab(), _gradebooks(options, results)
    lab = replace(read_lab(options.lab), seed=lab.seed) if options.lab else lab
    results.check(lab, [])
    if options.lab or gradebooks:
        results.begin(lab, [], gradebooks)
    _show(write_report(results), [], console)


def _gradebooks(options: Namespace, results: Results) -> list[Gradebook]:
    if options.assignment and not options.gradebook:
        raise UsageError("--assignment needs --gradebook")
    found: list[Gradebook] = [Worksheet(options.worksheet)] if options.worksheet else []
    if options.gradebook:
        found.append(CanvasGradebook(options.gradebook, options.assignment or results.assignment()))
    return found


def _sandbox(lab: Lab, secrets: list[Path]) -> Venue:
    if problem := sandbox.problem():
        raise CommandError(problem)
    return sandbox.Sandbox(lab.rubric.limits, secrets)


def _show(report: Report, names: list[str], console: Console) -> None:
    for grade in report.grades:
        if grade.record.name in names:
            console.say(f"{'held' if grade.score is None else grade.score:>6}  {grade.name}")
    for grade in report.grades:
        if grade.doubts:
            console.say(f"Review {grade.name}: {'; '.join(grade.doubts)}")
    for answer, members in report.groups:
        who = ", ".join(each.name for each in members[:8]) + ", ..." * (len(members) > 8)
        console.say(f"Similar code: {len(members)} close to {answer or 'one another'}: {who}")
    for remark in report.remarks:
        console.say(remark)
    console.say(f"Wrote {', '.join(map(str, report.written))} and a page for each student.")


COMMANDS = {
    "serve": _serve,
    "check": _check,
    "init": _init,
    "new-item": _new_item,
    "verify": _verify,
    "grade": _grade,
    "override": _override,
    "report": _report,
}
