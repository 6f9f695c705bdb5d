"""tcpcrawl fetch URL"""

import os
import shutil
import sys
from argparse import Namespace
from typing import BinaryIO

from tcpcrawl.cli import walk
from tcpcrawl.cli.parser import Parser
from tcpcrawl.crawl.settings import Settings
from tcpcrawl.download.one import fetch_one
from tcpcrawl.engines import engine_named
from tcpcrawl.errors import CommandError, UsageError
from tcpcrawl.http.messages import Page
from tcpcrawl.report.console import Console
from tcpcrawl.shell import open_shell
from tcpcrawl.stages.decode import decode
from tcpcrawl.store.files import whole_file
from tcpcrawl.wording import printable

_DESCRIPTION = """\
Sends a GET request, follows redirects, and prints the reply's head (status line
and headers) and body. The exit status is 0 for HTTP status 200 to 299, and 1
for any other."""
_EXAMPLES = """\
  PROGRAM localhost:8080/index.html
  PROGRAM example.org --head
  PROGRAM example.org/logo.png --output logo.png"""


def make_parser(program: str) -> Parser:
    parser = Parser(program, "URL [--head | --body] [OPTION...]", _DESCRIPTION, _EXAMPLES)
    add = parser.add_argument
    add("url", metavar="URL", help="the URL to request; http:// may be left out")
    add("--head", action="store_true", help="print the head only")
    add("--body", action="store_true", help="print the body only")
    add("--output", metavar="FILE", help="save the body to FILE, unless the request fails")
    parser.add_engine_option()
    walk.add_options(parser, "what to fetch", "--max-size --no-redirects", max_size="10G")
    walk.add_options(parser, "connecting", f"--contact {walk.CONNECTING}")
    return parser


def run(options: Namespace, program: str) -> None:
    if options.head and (options.body or options.output):
        raise UsageError(
            f"--head and {'--body' if options.body else '--output'} do not go together"
        )
    chosen, secrets = walk.chosen_by(options, options.url)
    settings = Settings("", 0, reach="web", max_size=walk.LARGEST_DOWNLOAD)._replace(**chosen)
    console = Console()
    with whole_file(options.output) as output, open_shell() as shell:
        engine = engine_named(options.engine, shell)
        with walk.open_fetcher(None, settings, engine, console) as fetcher:
            page, problem = fetch_one(settings, secrets, fetcher, console, not options.head)
        if not options.body:
            head = page.head.encode("latin-1")
            sys.stdout.buffer.write(_for_a_terminal(head) if os.isatty(1) else head)
        if page.body and not (problem and options.output):
            _write_body(page, page.body.path, output)
        sys.stdout.buffer.flush()
        if problem:
            raise CommandError(problem)


def _write_body(page: Page, path: str, output: BinaryIO) -> None:
    with open(path, "rb") as body:
        if not output.isatty():
            shutil.copyfileobj(body, output)
        elif page.media_type.startswith("text/") or b"\0" not in body.peek():
            output.write(_for_a_terminal(decode(body.read(), page.charset)))
        else:
            output.flush()
            Console().aside(f"The body is {page.media_type or 'not text'}; save it with --output.")


def _for_a_terminal(data: bytes) -> bytes:
    lines = (line.decode(errors="surrogateescape").expandtabs() for line in data.splitlines())
    return "".join(f"{printable(line)}\n" for line in lines).encode()
