"""`tcpcrawl` with no command that it knows: help, version, or a usage error."""

from argparse import SUPPRESS, Namespace

from tcpcrawl.cli.main import COMMANDS
from tcpcrawl.cli.parser import Parser
from tcpcrawl.errors import UsageError

_EXAMPLES = """\
  PROGRAM crawl localhost:8080/docs/ 2
  PROGRAM analyze lexicon
  PROGRAM crawl --help"""


def make_parser(program: str) -> Parser:
    commands = "\n".join(f"  {name:12}{purpose}" for name, (_, purpose) in COMMANDS.items())
    description = f"A web crawler and text analyzer.\n\ncommands:\n{commands}"
    parser = Parser(program, "COMMAND [ARGUMENT...]", description, _EXAMPLES)
    parser.add_argument("words", nargs="*", help=SUPPRESS)
    return parser


def run(options: Namespace, program: str) -> None:
    problem = f"unknown command {options.words[0]!r}" if options.words else "COMMAND is missing"
    raise UsageError(f"{problem}; choose from {', '.join(COMMANDS)}")
