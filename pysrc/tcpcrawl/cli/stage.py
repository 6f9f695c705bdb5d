"""tcpcrawl stage [NAME [ARGUMENT...]]"""

import os
import re
import signal
import sys
from argparse import Namespace

from tcpcrawl.cli.parser import Parser
from tcpcrawl.engines.twins import run_twin, run_twin_on_file
from tcpcrawl.errors import CommandError, UsageError
from tcpcrawl.stages.index import STAGES, Stage

_DESCRIPTION = """\
Runs one stage as a filter, from stdin to stdout. A stage is one step of the
work, such as finding a page's links. With no NAME, it lists the stages with
their arguments, input and output."""
_EXAMPLES = """\
  PROGRAM
  PROGRAM text < page.html | PROGRAM words --engine python
  PROGRAM links img.src < page.html"""


class _StageParser(Parser):
    def parse(self, arguments: list[str]) -> Namespace:
        """What is not ours is the stage's."""
        options, words = self.parse_known_args(arguments)
        options.words = words
        return options


def make_parser(program: str) -> Parser:
    parser = _StageParser(program, "[NAME [ARGUMENT...]] [--engine E]", _DESCRIPTION, _EXAMPLES)
    parser.add_engine_option()
    return parser


def run(options: Namespace, program: str) -> None:
    if not options.words:
        print("\n\n".join(map(_entry, STAGES.values())))
        return
    name, *arguments = options.words
    stage = STAGES.get(name)
    if not stage:
        raise UsageError(f"unknown stage {name!r}; choose from {', '.join(STAGES)}")
    if not re.fullmatch(stage.arguments, "".join(f"\t{each}" for each in arguments)):
        raise UsageError(f"wrong arguments for {name}. {stage.contract()[0]}")

    if stage.has_script and options.engine == "shell":
        for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them; a filter must not.
            signal.signal(number, signal.SIG_DFL)
        os.execvp("bash", ["bash", stage.shell_files(with_shared=False)[0], *arguments])
    try:
        _run_twin(name, arguments)
    except (ValueError, IndexError, OverflowError):
        raise CommandError(
            f"that is not what {name} reads. {' '.join(stage.contract()[:2])}"
        ) from None


def _run_twin(name: str, arguments: list[str]) -> None:
    output = sys.stdout.buffer
    if arguments[:1] != ["--batch"]:
        data = b"" if name == "fetch" else sys.stdin.buffer.read()
        output.write(run_twin((name, *arguments), data))
        return
    for line in (line for line in sys.stdin.buffer if line != b"\n"):
        output.write(
            run_twin_on_file((name, *arguments[1:]), os.fsdecode(line.rstrip(b"\n"))) + b"\n"
        )
        output.flush()


def _entry(stage: Stage) -> str:
    where = "shell, with a Python twin" if stage.has_script else "Python, in both engines"
    return "\n".join(
        [f"{stage.name} ({where})", *(f"  {line}".rstrip() for line in stage.contract())]
    )
