"""tcpcrawl serve --broker URL"""

import os
from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable
from functools import partial

from tcpcrawl import urls
from tcpcrawl.check.job import check
from tcpcrawl.check.order import Order
from tcpcrawl.cli import values
from tcpcrawl.cli.parser import Parser
from tcpcrawl.cli.remote import RemoteOrder
from tcpcrawl.cli.robot import add_service_options
from tcpcrawl.cluster.broker import Broker
from tcpcrawl.cluster.messages import unpack
from tcpcrawl.cluster.orders import OrderServer
from tcpcrawl.cluster.trust import ca_file_of
from tcpcrawl.crawl.settings import Secrets, Settings
from tcpcrawl.engines import engine_named
from tcpcrawl.errors import CommandError
from tcpcrawl.http.fetcher import LocalFetcher
from tcpcrawl.http.routes import Router
from tcpcrawl.report.console import Console
from tcpcrawl.shell import open_shell

_MAX_SIZE = Settings._field_defaults["max_size"]

_DESCRIPTION = """\
Runs the link checks that clients send with 'tcpcrawl check --remote', each in
its own process. It stores no results, and runs until you stop it."""
_EXAMPLES = """\
  PROGRAM --broker redis://localhost
  tcpcrawl check -r example.org --broker redis://localhost --remote"""


def make_parser(program: str) -> Parser:
    parser = Parser(program, "--broker URL [OPTION...]", _DESCRIPTION, _EXAMPLES)
    add_service_options(parser)
    add = parser.add_argument
    add(
        "--jobs",
        type=values.whole_number,
        default=8,
        metavar="N",
        help="run up to N checks at once (default: 8)",
    )
    add(
        "--time-limit",
        type=values.timeout,
        default=3600,
        metavar="SECONDS",
        help="stop a check that takes longer (default: 3600)",
    )
    return parser


def run(options: Namespace, program: str) -> None:
    broker, console = Broker(options.broker), Console(options.quiet)
    os.environ["NETRC"] = os.devnull  # This machine's logins are not for its clients.
    console.say(f"This server takes checks from {broker.name}.")
    work = partial(_check, options.engine, options.allow_private or broker.is_loopback, console)
    OrderServer(broker, work, options.jobs, options.time_limit, console).run()


def _check(
    engine: str, allow_private: bool, console: Console, message: bytes, show: Callable[[str], None]
) -> str:
    order, authorities = unpack(RemoteOrder, message)
    settings = order.settings
    try:
        _vet(order)
    except (ArgumentTypeError, ValueError) as error:
        raise CommandError(f"the server refuses this check: {error}") from None
    console.say(f"Checking {settings.start}")
    with open_shell() as shell:
        router = Router(ca_file_of(authorities, shell), settings.verify, allow_private)
        fetcher = LocalFetcher(
            engine_named(engine, shell), router, settings.connections, settings.timeout
        )
        return check(order, Secrets(), fetcher, shell, show).as_json(whole=True)


def _vet(order: Order) -> None:
    """A client need not be our command line, so what could harm others is checked again."""
    settings = order.settings
    if order.folder is not None or settings.ca_file is not None:
        raise ValueError("it names a file")
    if settings.max_size > _MAX_SIZE:
        raise ValueError(f"--max-size is above {_MAX_SIZE:,} bytes")
    urls.parse(settings.start)
    values.connections(str(settings.connections))
    if settings.contact:
        values.contact(settings.contact)
