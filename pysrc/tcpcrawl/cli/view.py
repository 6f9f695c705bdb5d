"""tcpcrawl view DIR"""

import errno
import signal
from argparse import ArgumentTypeError, Namespace

from tcpcrawl.cli.parser import Parser
from tcpcrawl.errors import CommandError, UsageError
from tcpcrawl.mirror.view import viewing
from tcpcrawl.wording import printable

_DESCRIPTION = """\
Serves a copy made by 'tcpcrawl mirror' on 127.0.0.1, until you press Ctrl-C.
Use it for a site with JavaScript modules, SVG sprites, CSS masks or a search
index, which browsers refuse to load from disk."""
_EXAMPLES = """\
  PROGRAM docs                   then open the URL that it prints
  PROGRAM docs --port 8000"""


def make_parser(program: str) -> Parser:
    parser = Parser(program, "DIR [--port N]", _DESCRIPTION, _EXAMPLES)
    add = parser.add_argument
    add("folder", metavar="DIR", nargs="?", help="the folder that holds the copy")
    add(
        "--port",
        type=_port,
        default=0,
        metavar="N",
        help="the port to listen on (default: a free one)",
    )
    return parser


def run(options: Namespace, program: str) -> None:
    if not options.folder:
        raise UsageError("DIR is missing")
    try:
        with viewing(options.folder, options.port) as url:
            print(printable(f"Serving {options.folder} until Ctrl-C: {url}"), flush=True)
            while True:
                signal.pause()
    except OSError as error:
        if error.errno in (errno.EADDRINUSE, errno.EACCES) and not error.filename:
            raise CommandError(f"cannot use port {options.port}: {error.strerror}") from None
        raise


def _port(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) <= 5 and int(text) <= 65535):
        raise ArgumentTypeError(f"{text} is not a number from 0 to 65535")
    return int(text)
