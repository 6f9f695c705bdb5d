"""`lab verify`: finds what is wrong with a lab before its students do."""

from collections.abc import Callable, Iterator
from pathlib import Path

from tcpcrawl.errors import CommandError
from tcpcrawl.lab import sandbox
from tcpcrawl.lab.examiner import Examiner
from tcpcrawl.lab.feedback import explanation_of
from tcpcrawl.lab.handing_out import (
    files_for_students,
    handout_of,
    rules_missing_from,
    rules_missing_in,
)
from tcpcrawl.lab.items import ITEMS
from tcpcrawl.lab.items.trial import BASIC_JOBS
from tcpcrawl.lab.outcome import ItemOutcome
from tcpcrawl.lab.rubric import OFFENCES, rubric_of
from tcpcrawl.lab.running.job import Venue
from tcpcrawl.lab.running.unboxed import Unboxed
from tcpcrawl.lab.submission import made_of, model_answer
from tcpcrawl.lab.teacher import Lab, read_lab, ready_made, teachers_folder
from tcpcrawl.lab.wording import PROGRAMS
from tcpcrawl.wording import counted, shell_word

Say = Callable[[str], None]


def verify(folder: Path, say: Say) -> None:
    teacher, lab = teachers_folder(folder), read_lab(folder)
    names = lab.rubric.names
    problems = list(_problems_on_paper(lab, teacher, say))
    # All that runs here is the teacher's own code, or ours.
    venue: Venue = (Unboxed if sandbox.problem() else sandbox.Sandbox)(lab.rubric.limits)
    lab = lab.answered(venue)

    model = made_of(model_answer(names), names)
    who = "Your answer" if lab.answer else "There is no answer/, and the public model answer"
    examiner = Examiner(lab, lab.answer or model, venue)
    outcomes = examiner.examine(lab.rubric.items)
    say(f"{who} scores {_score(lab, outcomes)}.")
    for name in (name for name in lab.rubric.items if not outcomes[name].passed):
        details = explanation_of(outcomes[name], lab, with_command=False)
        problems.append("\n      ".join([f"{name}: the answer fails it", *details]))
    for finding in (each for each in examiner.conduct() if each.kind in OFFENCES):
        problems.append(f"the answer would be listed for review, as it runs {finding.program}")

    blank = made_of({names[program]: b"" for program in PROGRAMS}, names)
    outcomes = Examiner(lab, blank, venue, granted=BASIC_JOBS).examine(lab.folder_items)
    outcomes = Examiner(lab, blank, venue).examine(lab.rubric.items.keys() - outcomes) | outcomes
    say(f"An empty answer scores {_score(lab, outcomes)}.")
    for name, outcome in outcomes.items():
        for check in (check for check in outcome.checks if check.passed):
            problems.append(f"{name}: even an empty script passes its check '{check.title}'")
    if lab.answer:
        outcomes = Examiner(lab, model, venue).examine(lab.rubric.items)
        say(f"The public model answer, renamed to fit, scores {_score(lab, outcomes)}.")

    for line in "".join(f"FAIL  {problem}\n" for problem in problems).splitlines():
        say(line)
    if problems:
        raise CommandError(f"the lab has {counted(len(problems), 'problem')}")
    say("Nothing is wrong with the lab.")


def _problems_on_paper(lab: Lab, teacher: Path, say: Say) -> Iterator[str]:
    for name in sorted(lab.own_items.keys() - lab.rubric.items):
        yield f"{name}: it is in {teacher / 'items'} but not in rubric.toml, so it is not graded"
    student = teacher.resolve().parent / "student"
    init = f"tcpcrawl lab init {shell_word(str(teacher.parent))}"
    if (student / "handout.md").exists():
        missing = rules_missing_from(student / "handout.md", lab)
        wanted = files_for_students(lab)
        stale = [
            path for path, content in wanted.items() if not _holds(student / path, content, lab)
        ]
        if stale:
            yield f"student/{stale[0]} is out of date; run: {init}"
    else:
        missing = rules_missing_in(handout_of(lab, teacher), lab)
        say(f"There is no student/ to hand out yet. To write it, run: {init}")
    for name in missing:
        yield f"{name}: its rule is missing from the handout: {lab.wording.rule(name)}"


def _holds(path: Path, content: bytes, lab: Lab) -> bool:
    """lab.toml may be of an earlier format, and still say the same."""
    if not path.is_file():
        return False
    if path.name != "lab.toml":
        return path.read_bytes() == content
    known = [*ITEMS, *ready_made(), *lab.own_items]
    return rubric_of(path.read_bytes(), path, known) == rubric_of(content, path, known)


def _score(lab: Lab, outcomes: dict[str, ItemOutcome]) -> str:
    """Of the items that are not marked by hand."""
    weights = lab.rubric.items
    total = sum(weight.points for weight in weights.values() if not weight.bonus) or 1
    earned = sum(weight.points * outcomes[name].credit for name, weight in weights.items())
    return f"{round(100 * earned / total, 1):g}"
