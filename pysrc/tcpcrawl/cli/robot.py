"""tcpcrawl robot --broker URL"""

import os
import socket
from argparse import ArgumentTypeError, Namespace

from tcpcrawl.cli import values
from tcpcrawl.cli.parser import Parser
from tcpcrawl.cluster.broker import Broker
from tcpcrawl.cluster.worker import Worker, run_worker
from tcpcrawl.http.fetcher import MAX_CONNECTIONS
from tcpcrawl.report.console import Console

_DESCRIPTION = """\
Runs a worker that fetches pages and extracts their links. It works for every
crawl, check and focus command that is given the same --broker. It stores no
results, and runs until you stop it."""
_EXAMPLES = """\
  PROGRAM --broker redis://localhost
  TCPCRAWL_BROKER_PASSWORD=... PROGRAM --broker rediss://example.org"""


def make_parser(program: str) -> Parser:
    parser = Parser(program, "--broker URL [OPTION...]", _DESCRIPTION, _EXAMPLES)
    add_service_options(parser)
    parser.add_argument(
        "--batches",
        type=_batches,
        default=MAX_CONNECTIONS,
        metavar="N",
        help="for each crawl, work on N batches of requests at once, each on its own connection "
        "(default and maximum: %(default)s)",
    )
    return parser


def add_service_options(parser: Parser) -> None:
    add = parser.add_argument
    add(
        "--broker",
        metavar="URL",
        required=True,
        help="the Redis or Valkey server to take work from",
    )
    add(
        "--allow-private",
        action="store_true",
        help="allow loopback and private addresses even if the broker is on another machine",
    )
    parser.add_engine_option()
    add("-q", "--quiet", action="store_true", help="print errors only")


def run(options: Namespace, program: str) -> None:
    broker, console = Broker(options.broker), Console(options.quiet)
    name = f"{socket.gethostname()}-{os.getpid()}"
    console.say(f"Robot {name} takes work from {broker.name}.")
    allow_private = options.allow_private or broker.is_loopback
    run_worker(Worker(broker, name, options.engine, options.batches, allow_private, console))


def _batches(text: str) -> int:
    if values.whole_number(text) > MAX_CONNECTIONS:
        raise ArgumentTypeError(f"at most {MAX_CONNECTIONS}")
    return int(text)
