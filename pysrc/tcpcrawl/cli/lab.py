"""tcpcrawl lab: its subcommands and their options. The work starts in lab_commands.py."""

import argparse
import re
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import NoReturn

from tcpcrawl.cli.parser import Parser
from tcpcrawl.errors import UsageError

_DESCRIPTION = """\
Hands out, checks and grades a lab in which students write a crawler and an
analyzer in bash. Each graded test in the lab is called an item."""
_EXAMPLES = """\
  PROGRAM serve                student: serve the practice site
  PROGRAM check .              student: test your programs
  PROGRAM check . --site site  student: find your first mistake on a site
  PROGRAM init lab1            teacher: create a lab to hand out
  PROGRAM verify lab1          teacher: look for mistakes in the lab
  PROGRAM grade all.zip --lab lab1 --out marks"""


class _LabParser(Parser):
    """A wrong call of a subcommand shows that subcommand's usage."""

    def parse(self, arguments: list[str]) -> Namespace:
        subcommand = self.subcommands.choices.get("".join(arguments[:1]))
        if not subcommand:
            return self.parse_args(arguments)
        self.usage = subcommand.format_usage().removeprefix("usage: ").rstrip()
        return subcommand.parse_intermixed_args(arguments[1:], Namespace(subcommand=arguments[0]))

    def __init__(self, program: str) -> None:
        super().__init__(program, "COMMAND [ARGUMENT...]", _DESCRIPTION, _EXAMPLES)
        self.subcommands = self.add_subparsers(
            title="commands",
            dest="subcommand",
            metavar="COMMAND",
            required=True,
            prog=program,
            parser_class=_SubcommandParser,
        )

    def add(self, name: str, purpose: str) -> ArgumentParser:
        return self.subcommands.add_parser(
            name,
            help=purpose,
            description=f"{purpose[0].upper()}{purpose[1:]}.",
            formatter_class=partial(argparse.HelpFormatter, width=80),
            allow_abbrev=False,
        )


class _SubcommandParser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(message)


def make_parser(program: str) -> Parser:
    parser = _LabParser(program)

    serve = parser.add("serve", "serve the practice site, and show each request")
    serve.add_argument(
        "folder",
        metavar="DIR",
        type=_path,
        nargs="?",
        help="a lab's folder, or any folder with an index.html (default: the practice site)",
    )
    serve.add_argument(
        "--port", type=_port, default=0, help="the port to listen on (default: a free one)"
    )

    check = parser.add("check", "test your own programs, and say what is wrong with them")
    check.add_argument(
        "folder",
        metavar="DIR",
        type=_path,
        nargs="?",
        default=".",
        help="your folder, or a zip of it (default: the current folder)",
    )
    check.add_argument("--item", help="run only this item (one test), and show all that happened")
    check.add_argument(
        "--code",
        help="repeat a test that you failed in grading; copy the command from your feedback",
    )
    check.add_argument(
        "--seed", type=_seed, help="generate the test pages with other names and words"
    )
    check.add_argument(
        "--site",
        metavar="DIR",
        type=_path,
        help="run your programs on the site in DIR instead, and show their first mistake",
    )
    check.add_argument("--depth", type=_depth, help="with --site: how deep to crawl (default: 2)")
    check.add_argument(
        "--no-sandbox", action="store_true", help="use no sandbox, even if this machine has one"
    )

    init = parser.add("init", "create a lab, or update its student/ folder from teacher/")
    init.add_argument("folder", metavar="DIR", type=_path, help="the lab's folder")
    init.add_argument("--stopwords", metavar="FILE", type=_path, help="use your own stop words")
    init.add_argument("--site", metavar="DIR", type=_path, help="use your own practice site")
    init.add_argument(
        "--wording",
        action="store_true",
        help="copy the rules, hints and handout to teacher/, to reword or translate",
    )

    new_item = parser.add("new-item", "create a test item of your own, and add it to the rubric")
    verify = parser.add("verify", "grade your answer and an empty one, to find mistakes in a lab")
    for each in (new_item, verify):
        each.add_argument("folder", metavar="LAB", type=_path, help="the lab's folder")
    new_item.add_argument("name", metavar="NAME", help="the item's name, such as page-titles")

    grade = parser.add("grade", "grade submissions, each in a sandbox")
    grade.add_argument(
        "submissions",
        metavar="SUBMISSION",
        type=_path,
        nargs="+",
        help="one student's folder or archive, a folder that holds many, "
        "or the download from Moodle, Canvas or GitHub Classroom",
    )
    grade.add_argument(
        "--lab",
        metavar="DIR",
        type=_path,
        help="the lab's folder (default: the lab last used with --out, or the built-in one)",
    )
    grade.add_argument(
        "--only", metavar="NAME", action="append", help="grade only the submission of this name"
    )
    grade.add_argument(
        "--seed", type=_seed, help="generate the test pages from this seed instead of the lab's"
    )
    grade.add_argument(
        "--in-container",
        action="store_true",
        help="grade one submission with no sandbox, as an unprivileged user; "
        "only for root in a throwaway container, such as Gradescope's",
    )

    override = parser.add("override", "set a mark by hand, with a reason")
    override.add_argument("name", metavar="NAME", help="the submission, as in grades.csv")
    override.add_argument(
        "item",
        metavar="ITEM",
        help="an item's name; 'score' for the whole mark; "
        "or 'cap' to release a held-back mark, with POINTS as its maximum",
    )
    override.add_argument("points", metavar="POINTS", type=_points, help="a number, such as 2.5")
    override.add_argument(
        "--reason", required=True, help="why you set the mark; the student sees this"
    )

    report = parser.add("report", "recalculate marks and rewrite reports, with no new test runs")
    report.add_argument(
        "--lab", metavar="DIR", type=_path, help="apply changes to this lab's points and wording"
    )
    for each in (grade, override, report):
        each.add_argument(
            "--out",
            metavar="DIR",
            type=_path,
            required=True,
            help="the folder for marks and feedback",
        )
    for each in (grade, report):
        each.add_argument(
            "--worksheet", metavar="FILE", type=_path, help="Moodle's grading worksheet, to fill in"
        )
        each.add_argument(
            "--gradebook",
            metavar="FILE",
            type=_path,
            help="Canvas's exported gradebook, to fill in",
        )
        each.add_argument(
            "--assignment",
            metavar="TITLE",
            help="the assignment to fill in, if the Canvas gradebook has several",
        )
    return parser


def run(options: Namespace, program: str) -> None:
    from tcpcrawl.cli.lab_commands import COMMANDS
    from tcpcrawl.report.console import Console

    COMMANDS[options.subcommand](options, Console())


def _path(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("it is empty")
    return Path(text)


def _port(text: str) -> int:
    if not re.fullmatch("[0-9]{1,5}", text) or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port, from 1 to 65535")
    return int(text)


def _depth(text: str) -> int:
    if not re.fullmatch("[0-9]{1,3}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a depth, like 0 or 2")
    return int(text)


def _seed(text: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,99}", text, re.ASCII):
        raise argparse.ArgumentTypeError("use up to 100 letters, digits, dots and hyphens")
    return text


def _points(text: str) -> float:
    if not re.fullmatch(r"[0-9]{1,4}([.,][0-9]{1,2})?", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of points, like 2 or 1.5")
    return float(text.replace(",", "."))
