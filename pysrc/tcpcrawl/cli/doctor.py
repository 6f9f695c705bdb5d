"""tcpcrawl doctor"""

from argparse import Namespace

from tcpcrawl.cli.parser import Parser
from tcpcrawl.doctor import examine_tools
from tcpcrawl.errors import CommandError
from tcpcrawl.lab import sandbox
from tcpcrawl.report.console import Console

_DESCRIPTION = """\
Tries this machine's bash, awk, sed, sort, openssl and sandbox on real work, and
says what to do about any that is unfit. The status is 1 if there is one."""


def make_parser(program: str) -> Parser:
    return Parser(program, "", _DESCRIPTION, "  PROGRAM\n  AWK=gawk PROGRAM")


def run(options: Namespace, program: str) -> None:
    problems = dict(examine_tools())
    problem = sandbox.problem()
    problems["sandbox"] = problem and f"{problem} (Only 'tcpcrawl lab grade' needs it.)"
    for tool, problem in problems.items():
        Console().say(f"{tool:9}{f'UNFIT: {problem}' if problem else 'fit'}")
    if unfit := [tool for tool, problem in problems.items() if problem]:
        raise CommandError(f"unfit: {', '.join(unfit)}")
