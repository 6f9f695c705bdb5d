"""An argument parser with the options that the commands share."""

import argparse
from functools import partial
from typing import NoReturn

from tcpcrawl import __version__
from tcpcrawl.errors import UsageError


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
            help="run the scripts in lib/ (default) or their Python twins",
        )

    def parse(self, arguments: list[str]) -> argparse.Namespace:
        return self.parse_intermixed_args(arguments)

    def error(self, message: str) -> NoReturn:
        raise UsageError(message)
