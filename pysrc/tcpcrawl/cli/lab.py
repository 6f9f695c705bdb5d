"""tcpcrawl lab: its subcommands and their options. The work starts in lab_commands.py."""

import argparse
import re
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import NoReturn

from tcpcrawl.cli.parser import Parser
from tcpcrawl.errors import UsageError

_EXAMPLES = """\
  PROGRAM init lab1                      teacher: set the lab
  PROGRAM serve                          student: serve the practice site
  PROGRAM check .                        student: try the public items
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
        super().__init__(
            program, "COMMAND [ARGUMENT...]", "Set, practise and grade the lab.", _EXAMPLES
        )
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

    init = parser.add("init", "write teacher/ and student/, or bring student/ up to date")
    init.add_argument("folder", metavar="DIR", type=_path, help="where the lab goes")
    init.add_argument("--stopwords", metavar="FILE", type=_path, help="your own stop words")
    init.add_argument("--site", metavar="DIR", type=_path, help="your own practice site")

    serve = parser.add("serve", "serve the practice site, and show each request")
    serve.add_argument("folder", metavar="DIR", type=_path, nargs="?", help="the lab, or a site")
    serve.add_argument("--port", type=_port, default=0, help="(default: a free one)")

    check = parser.add("check", "try the public items on your own code")
    check.add_argument(
        "folder", metavar="DIR", type=_path, nargs="?", default=".", help="your folder, or its zip"
    )
    check.add_argument("--item", help="try this item alone, and show all that happened")
    check.add_argument("--seed", type=_seed, default="practice", help="picks names and words")
    check.add_argument("--no-sandbox", action="store_true", help="even if this machine has one")

    grade = parser.add("grade", "grade submissions, each in a sandbox")
    grade.add_argument(
        "submissions",
        metavar="SUBMISSION",
        type=_path,
        nargs="+",
        help="a folder, a zip, or Moodle's zip of all",
    )
    grade.add_argument(
        "--lab",
        metavar="DIR",
        type=_path,
        help="from init (default: as before in --out, or built in)",
    )
    grade.add_argument(
        "--only", metavar="NAME", action="append", help="grade this one of them alone"
    )
    grade.add_argument("--seed", type=_seed, help="in place of the lab's own")

    override = parser.add("override", "set a mark by hand, with a reason")
    override.add_argument("name", metavar="NAME", help="the submission, as in grades.csv")
    override.add_argument("item", metavar="ITEM", help="an item, or 'score' for the whole")
    override.add_argument("points", metavar="POINTS", type=_points)
    override.add_argument("--reason", required=True, help="the student sees it")

    report = parser.add("report", "write the results again, with no new runs")
    report.add_argument("--lab", metavar="DIR", type=_path, help="take its rubric's new points")
    for each in (grade, override, report):
        each.add_argument(
            "--out", metavar="DIR", type=_path, required=True, help="the results folder"
        )
    for each in (grade, report):
        each.add_argument(
            "--worksheet", metavar="FILE", type=_path, help="Moodle's grading worksheet, to fill in"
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


def _seed(text: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,99}", text, re.ASCII):
        raise argparse.ArgumentTypeError("use up to 100 letters, digits, dots and hyphens")
    return text


def _points(text: str) -> float:
    if not re.fullmatch(r"[0-9]{1,4}([.,][0-9]{1,2})?", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of points, like 2 or 1.5")
    return float(text.replace(",", "."))
