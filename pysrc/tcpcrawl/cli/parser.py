"""An argument parser with the options that the commands share."""

import argparse
import os
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

from tcpcrawl import __version__
from tcpcrawl.errors import UsageError

CONFIG = "tcpcrawl.toml"
TABLES = ("analyze", "check", "crawl", "fetch", "focus", "mirror", "robot", "serve")
_TABLE_OF = {"crawler": "crawl", "analyzer": "analyze"} | {f"tcpcrawl {t}": t for t in TABLES}


class Parser(argparse.ArgumentParser):
    def __init__(self, program: str, usage: str, description: str, examples: str = "") -> None:
        super().__init__(
            program,
            usage=f"{program} {usage}",
            description=description,
            epilog=examples and f"examples:\n{examples}".replace("PROGRAM", program),
            formatter_class=partial(argparse.RawDescriptionHelpFormatter, width=80),
            allow_abbrev=False,  # A shortened option would break when a similar one is added.
        )
        self.add_argument("--version", action="version", version=f"tcpcrawl {__version__}")
        self.config_readers: dict[
            str, Callable[[Any], object]
        ] = {}  # For keys that are no options.
        if program in _TABLE_OF:
            _add_config_options(self)

    def add_folder_option(self) -> None:
        self.add_argument(
            "--dir",
            metavar="DIR",
            help="the results folder (default: $TCPCRAWL_DIR, or /tmp/$USER)",
        )

    def add_job_options(self, verbose_help: str) -> None:
        self.add_folder_option()
        self.add_engine_option()
        self.add_volume_options(verbose_help)

    def add_volume_options(self, verbose_help: str) -> None:
        self.add_argument("-q", "--quiet", action="store_true", help="print errors only")
        self.add_argument("-v", "--verbose", action="store_true", help=verbose_help)

    def add_engine_option(self) -> None:
        self.add_argument(
            "--engine",
            type=str.lower,
            choices=("shell", "python"),
            default="shell",
            help="use the scripts in lib/ (default), or Python code that gives the same output",
        )

    def parse(self, arguments: list[str]) -> argparse.Namespace:
        """What is typed replaces a value from tcpcrawl.toml, and adds to a list."""
        return self.parse_intermixed_args(arguments, self._configured(arguments))

    def _configured(self, arguments: list[str]) -> argparse.Namespace:
        if self.prog not in _TABLE_OF or {"-h", "--help", "--version"} & set(arguments):
            return argparse.Namespace()
        first_pass = Parser("", "", "")
        _add_config_options(first_pass)
        asked = first_pass.parse_known_args(arguments)[0]
        is_named = asked.config is not None
        if not is_named and (asked.no_config or not os.path.isfile(CONFIG)):
            return argparse.Namespace(found={})
        from tcpcrawl.cli.config import Config

        config = Config(asked.config if is_named else CONFIG, is_trusted=is_named)
        options = config.options(self, _TABLE_OF[self.prog], TABLES, self.config_readers)
        options.found = {} if is_named else dict(vars(options))  # What nobody has vouched for.
        return options

    def error(self, message: str) -> NoReturn:
        raise UsageError(message)


def _add_config_options(parser: Parser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--config", metavar="FILE", help=f"read options from FILE (default: ./{CONFIG})")
    add("--no-config", action="store_true", help=f"do not read ./{CONFIG}")
