"""tcpcrawl completion SHELL"""

import shlex
from argparse import ArgumentParser, Namespace
from importlib import import_module

import shtab

from tcpcrawl.cli.main import COMMANDS
from tcpcrawl.cli.parser import Parser

_DESCRIPTION = """\
Prints shell code that makes the Tab key complete the commands and options of
tcpcrawl, crawler and analyzer."""
_EXAMPLES = """\
  source <(PROGRAM bash)   add this to ~/.bashrc
  source <(PROGRAM zsh)    add this to ~/.zshrc, after compinit"""
_FILES = ("FILE", "OUT", "SUBMISSION", "URL | FOLDER", "FILENAME | HOST")


def make_parser(program: str) -> Parser:
    parser = Parser(program, "bash | zsh", _DESCRIPTION, _EXAMPLES)
    parser.add_argument("shell", type=str.lower, choices=("bash", "zsh"), help="your shell")
    return parser


def run(options: Namespace, program: str) -> None:
    tcpcrawl = ArgumentParser("tcpcrawl")
    commands = tcpcrawl.add_subparsers(dest="command")
    for name, (module, purpose) in COMMANDS.items():
        parser = _parser_of(module, f"tcpcrawl {name}")
        commands.add_parser(name, help=purpose, parents=[parser], add_help=False)
    for each in (tcpcrawl, _parser_of("crawl", "crawler"), _parser_of("analyze", "analyzer")):
        _mark_values(each, options.shell)
        code = shtab.complete(each, options.shell)
        # shtab's code for zsh registers itself under eval, but not under source.
        print(f"eval {shlex.quote(code)}" if options.shell == "zsh" else code)


def _parser_of(module: str, program: str) -> ArgumentParser:
    parser: ArgumentParser = import_module(f"tcpcrawl.cli.{module}").make_parser(program)
    return parser


def _mark_values(parser: ArgumentParser, shell: str) -> None:
    for action in parser._actions:
        if action.metavar in (*_FILES, "DIR"):
            vars(action)["complete"] = shtab.DIRECTORY if action.metavar == "DIR" else shtab.FILE
        elif shell == "zsh" and not action.option_strings and not action.choices:
            # Where a word has no list of values, zsh shows a hint and completes no option.
            vars(action)["complete"] = {"zsh": "()"}
        if isinstance(action.metavar, str):  # In zsh, a colon would start the code to run.
            action.metavar = action.metavar.replace(":", "")
        for each in action.choices.values() if isinstance(action.choices, dict) else ():
            if isinstance(each, ArgumentParser):
                _mark_values(each, shell)
