"""analyzer OPTION"""

import os
import sys
import time
from argparse import SUPPRESS, Namespace

from tcpcrawl.analyze.pages import SavedPage, all_pages, one_page
from tcpcrawl.cli.parser import Parser
from tcpcrawl.engines import engine_named
from tcpcrawl.engines.base import Engine
from tcpcrawl.errors import CommandError, UsageError
from tcpcrawl.report.console import Console
from tcpcrawl.report.wording import counted
from tcpcrawl.shell import open_shell
from tcpcrawl.store.workspace import Workspace

_TOKENIZER, _OUTGOING, _LEXICON = "tokenizer-stopwords-removed", "show-outgoing-links", "lexicon"
_RESULTS = {_TOKENIZER: "tokenizer.txt", _OUTGOING: "outgoinglinks.txt", _LEXICON: "lexicon.txt"}
_TOP = 20

_DESCRIPTION = f"""\
Analyzes the pages that the crawler saved. OPTION is one of:

  {_TOKENIZER} FILENAME  count one page's words (tokenizer.txt)
  {_OUTGOING} [HOST]            each page's links (outgoinglinks.txt)
  {_LEXICON} [HOST]                        count all pages' words (lexicon.txt)

The result also goes to stdout: whole into a pipe, the first {_TOP} lines on a
terminal. FILENAME is tried as given, under data/, and under each host's folder."""
_EXAMPLES = f"""\
  PROGRAM {_TOKENIZER} index.html
  PROGRAM {_OUTGOING} | grep example.org
  PROGRAM {_LEXICON} localhost:8080 --stopwords greek.txt"""


class _AnalyzerParser(Parser):
    def parse(self, arguments: list[str]) -> Namespace:
        """The lab calls them options, so people write --lexicon too."""
        plain = {f"--{name}": name for name in _RESULTS}
        return super().parse([plain.get(argument, argument) for argument in arguments])


def make_parser(program: str) -> Parser:
    parser = _AnalyzerParser(program, "OPTION [FILENAME | HOST] [FLAG...]", _DESCRIPTION, _EXAMPLES)
    parser.add_argument("option", nargs="?", help=SUPPRESS)
    parser.add_argument("subject", nargs="?", help=SUPPRESS)
    parser.add_argument(
        "--stopwords", metavar="FILE", help="words to drop (default: ./stopwords.txt, or our own)"
    )
    parser.add_job_options(verbose_help="name each page that is read")
    return parser


def run(options: Namespace, program: str) -> None:
    if options.option not in _RESULTS:
        problem = f"unknown OPTION {options.option!r}" if options.option else "OPTION is missing"
        raise UsageError(f"{problem}; choose from {', '.join(_RESULTS)}")
    if options.option == _TOKENIZER and not options.subject:
        raise UsageError(f"{_TOKENIZER} needs a FILENAME")

    began = time.monotonic()
    workspace = Workspace(options.dir)
    console = Console(options.quiet)
    pages, what_was_read = _pages_for(options, workspace)
    for page in pages if options.verbose else ():
        console.aside(page.path)
    workspace.create()
    with open_shell(workspace.root) as shell:
        result = _analyze(options, engine_named(options.engine, shell), pages)
        path = workspace.publish(_RESULTS[options.option], result, shell)

    lines = result.count(b"\n")
    if not options.quiet:
        sys.stdout.buffer.write(_top_of(result) if os.isatty(1) else result)
        sys.stdout.buffer.flush()
    console.aside(f"Read {what_was_read} in {time.monotonic() - began:.1f} s.")
    shown = f" (these are the first {_TOP})" if os.isatty(1) and lines > _TOP else ""
    console.aside(f"Wrote {counted(lines, 'line')}{shown}: {path}")


def _pages_for(options: Namespace, workspace: Workspace) -> tuple[list[SavedPage], str]:
    if options.option == _TOKENIZER:
        page = one_page(workspace, options.subject)
        return [page], page.path
    found = all_pages(workspace, options.subject)
    present = [page for page in found if not page.gone]
    pages = [page for page in present if not (page.noindex and options.option == _LEXICON)]
    left_out = {"gone": len(found) - len(present), "marked noindex": len(present) - len(pages)}
    note = " and ".join(f"{number:,} {why}" for why, number in left_out.items() if number)
    if not pages:
        raise CommandError(f"no pages are left to read: {note}")
    hosts = ", ".join(sorted({page.host or workspace.data for page in pages}))
    return pages, f"{counted(len(pages), 'page')} of {hosts}{note and f' (left out: {note})'}"


def _analyze(options: Namespace, engine: Engine, pages: list[SavedPage]) -> bytes:
    if options.option == _OUTGOING:
        from tcpcrawl.analyze.outgoing import outgoing_links

        return outgoing_links(engine, pages)
    from tcpcrawl.analyze.counting import LEXICON, TOKENIZER, count_words, read_stop_list

    steps = TOKENIZER if options.option == _TOKENIZER else LEXICON
    return count_words(engine, steps, pages, read_stop_list(options.stopwords))


def _top_of(result: bytes) -> bytes:
    return b"".join(line + b"\n" for line in result.split(b"\n", _TOP)[:-1])
