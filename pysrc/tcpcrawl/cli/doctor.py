"""tcpcrawl doctor"""

from argparse import Namespace

from tcpcrawl.cli.parser import Parser
from tcpcrawl.doctor import FIT, UNFIT, examine_tools
from tcpcrawl.errors import CommandError
from tcpcrawl.lab import sandbox
from tcpcrawl.report.console import Console

_DESCRIPTION = """\
Tests this machine's bash, awk, sed and other tools on a sample page, and tests
the sandbox that grading needs. For each tool that fails, it says what to do.
The exit status is 1 if any fails."""


def make_parser(program: str) -> Parser:
    return Parser(program, "", _DESCRIPTION, "  PROGRAM\n  AWK=gawk PROGRAM")


def run(options: Namespace, program: str) -> None:
    verdicts = examine_tools()
    if verdicts["bash"] == FIT:
        problem = sandbox.problem()
        verdicts["sandbox"] = (
            f"{UNFIT}: {problem} (Only 'tcpcrawl lab grade' needs it.)" if problem else FIT
        )
    for tool, verdict in verdicts.items():
        Console().say(f"{tool:9}{verdict}")
    if unfit := [tool for tool, verdict in verdicts.items() if verdict.startswith(UNFIT)]:
        raise CommandError(f"unfit: {', '.join(unfit)}")
