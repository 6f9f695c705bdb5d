"""analyzer OPTION"""

import os
import sys
import time
from argparse import Namespace

from tcpcrawl.analyze.pages import SavedPage, all_pages, one_page
from tcpcrawl.cli.parser import Parser
from tcpcrawl.engines import engine_named
from tcpcrawl.engines.base import Engine
from tcpcrawl.errors import CommandError, UsageError
from tcpcrawl.report.console import Console
from tcpcrawl.shell import open_shell
from tcpcrawl.stages.index import LEXICON, TOKENIZER
from tcpcrawl.store.files import write_whole
from tcpcrawl.store.workspace import Workspace, is_mirror
from tcpcrawl.wording import counted

_TOKENIZER, _OUTGOING, _LEXICON = "tokenizer-stopwords-removed", "show-outgoing-links", "lexicon"
_TOP_LINKS, _GRAPH, _COMPARE = "top-links", "graph", "compare"
_RESULTS = {
    _TOKENIZER: "tokenizer.txt",
    _OUTGOING: "outgoinglinks.txt",
    _LEXICON: "lexicon.txt",
    _TOP_LINKS: "toplinks.txt",
    _GRAPH: "graph.dot",
}
_OPTIONS = (*_RESULTS, _COMPARE)
_CHOOSE = f"choose from {', '.join(_OPTIONS)}"
_WORD_STEPS = {_TOKENIZER: TOKENIZER, _LEXICON: LEXICON}
_FLAGS_OF = {
    **dict.fromkeys(("stage", "html", "trace", "mine"), (_COMPARE,)),
    "svg": (_GRAPH,),
    "explain": (_TOKENIZER, _OUTGOING, _LEXICON, _TOP_LINKS),
}
_TOP = 20

_DESCRIPTION = f"""\
Analyzes the pages that the crawler saved. OPTION is one of:

  {_TOKENIZER} FILENAME
                              count one page's words (tokenizer.txt)
  {_OUTGOING} [HOST]  list each page's links (outgoinglinks.txt)
  {_LEXICON} [HOST]              count the words of all pages (lexicon.txt)
  {_TOP_LINKS} [HOST]            list the most linked URLs (toplinks.txt)
  {_GRAPH} [HOST]                describe the site as a graph (graph.dot)
  {_COMPARE} FILENAME            show each stage (step) in shell and in Python

The file in parentheses is written to the results folder, and also printed. A
terminal gets only its first {_TOP} lines. FILENAME is looked for as you typed it,
then under data/, then in each host's folder. To analyze a mirror, name its
folder in place of HOST, or with --dir."""
_EXAMPLES = f"""\
  PROGRAM {_TOKENIZER} index.html
  PROGRAM {_OUTGOING} | grep example.org
  PROGRAM {_LEXICON} localhost:8080 --stopwords greek.txt
  PROGRAM {_COMPARE} index.html --trace hello
  PROGRAM {_COMPARE} index.html --mine text=./my-text.sh"""


class _AnalyzerParser(Parser):
    def parse(self, arguments: list[str]) -> Namespace:
        """The lab calls them options, so people write --lexicon too."""
        plain = {f"--{name}": name for name in _OPTIONS}
        return super().parse([plain.get(argument, argument) for argument in arguments])


def make_parser(program: str) -> Parser:
    parser = _AnalyzerParser(program, "OPTION [FILENAME | HOST] [FLAG...]", _DESCRIPTION, _EXAMPLES)
    parser.add_argument(
        "option",
        nargs="?",
        type=_option,
        choices=_OPTIONS,
        metavar="OPTION",
        help="one of those listed above",
    )
    parser.add_argument(
        "subject",
        nargs="?",
        metavar="FILENAME | HOST",
        help="the page to read, or the host whose pages to read",
    )
    parser.add_argument(
        "--stopwords",
        metavar="FILE",
        help="leave out the words in FILE (default: ./stopwords.txt, or a built-in English list)",
    )
    parser.add_job_options(verbose_help="name each page that is read")
    parser.add_argument(
        "--explain",
        action="store_true",
        default=None,
        help="print a bash pipeline that gives the same result",
    )
    parser.add_argument(
        "--svg", metavar="OUT", help="with graph: also draw it in the SVG file OUT (needs Graphviz)"
    )
    add = parser.add_argument_group("flags for compare").add_argument
    add(
        "--stage",
        type=str.lower,
        metavar="NAME",
        help="show one stage with all its code; 'walk' shows a crawler's main loop",
    )
    add("--html", metavar="OUT", help="write the comparison to OUT, as one HTML page")
    add("--trace", metavar="WORD", help="show why each occurrence of WORD is counted or not")
    add("--mine", metavar="STAGE=FILE", help="test your script FILE in place of STAGE")
    return parser


def run(options: Namespace, program: str) -> None:
    _check(options)
    began = time.monotonic()
    workspace = Workspace(options.dir)
    console = Console(options.quiet)
    source = workspace
    if (
        options.option not in (_TOKENIZER, _COMPARE)
        and options.subject
        and is_mirror(options.subject)
    ):
        source, options.subject = Workspace(options.subject), None
    pages, what_was_read = _pages_for(options, source)
    for page in pages if options.verbose else ():
        console.aside(page.path)
    if options.option == _COMPARE:
        from tcpcrawl.cli import compare

        compare.run(options, workspace, pages[0], console)
        return
    if options.explain:
        sys.stdout.buffer.write(_pipeline(options, pages))
        return

    is_printed = not options.quiet and not options.svg
    is_read_only = os.path.isdir(workspace.root) and not os.access(workspace.root, os.W_OK)
    is_saved = not (is_read_only and (is_printed or options.svg))
    if is_saved:
        workspace.create()
    with open_shell(workspace.root if is_saved else None) as shell:
        result = _analyze(options, engine_named(options.engine, shell), source, pages)
        path = workspace.publish(_RESULTS[options.option], result, shell) if is_saved else None
        if options.svg:
            from tcpcrawl.analyze.graph import as_svg

            write_whole(options.svg, as_svg(result, shell))
            console.aside(f"Drew {options.svg}")

    lines = result.count(b"\n")
    is_cut = is_printed and is_saved and os.isatty(1) and lines > _TOP
    if is_printed:
        sys.stdout.buffer.write(_top_of(result) if is_cut else result)
        sys.stdout.buffer.flush()
    console.aside(f"Read {what_was_read} in {time.monotonic() - began:.1f} s.")
    if is_saved:
        shown = f" (these are the first {_TOP})" if is_cut else ""
        console.aside(f"Wrote {counted(lines, 'line')}{shown}: {path}")
    else:
        console.aside(f"{_RESULTS[options.option]} was not saved: {workspace.root} is read-only.")


def _option(typed: str) -> str:
    if typed not in _OPTIONS:
        raise UsageError(f"unknown OPTION {typed!r}; {_CHOOSE}")
    return typed


def _check(options: Namespace) -> None:
    if not options.option:
        raise UsageError(f"OPTION is missing; {_CHOOSE}")
    if options.option in (_TOKENIZER, _COMPARE) and not options.subject:
        raise UsageError(f"{options.option} needs a FILENAME")
    given = [flag for flag in _FLAGS_OF if getattr(options, flag) is not None]
    for flag in given:
        if options.option not in _FLAGS_OF[flag]:
            raise UsageError(f"--{flag} goes with {' or '.join(_FLAGS_OF[flag])}")
    if len(given) > 1 and given != ["stage", "html"]:
        raise UsageError(f"--{given[0]} and --{given[-1]} do not go together")


def _pages_for(options: Namespace, workspace: Workspace) -> tuple[list[SavedPage], str]:
    if options.option in (_TOKENIZER, _COMPARE):
        page = one_page(workspace, options.subject)
        return [page], page.path
    found = all_pages(workspace, options.subject)
    present = [page for page in found if page.is_served]
    pages = [page for page in present if not (page.noindex and options.option == _LEXICON)]
    gone = sum(page.is_gone for page in found)
    left_out = {
        "gone": gone,
        "not served in the latest crawl": len(found) - len(present) - gone,
        "marked noindex": len(present) - len(pages),
    }
    note = " and ".join(f"{number:,} {why}" for why, number in left_out.items() if number)
    if not pages:
        raise CommandError(f"no pages are left to read: {note}")
    hosts = ", ".join(sorted({page.host or workspace.data for page in pages}))
    return pages, f"{counted(len(pages), 'page')} of {hosts}{note and f' (left out: {note})'}"


def _analyze(
    options: Namespace, engine: Engine, workspace: Workspace, pages: list[SavedPage]
) -> bytes:
    if options.option in _WORD_STEPS:
        from tcpcrawl.analyze.counting import count_words
        from tcpcrawl.stages.stoplist import read_stoplist

        return count_words(
            engine, _WORD_STEPS[options.option], pages, read_stoplist(options.stopwords)
        )
    if options.option == _GRAPH:
        from tcpcrawl.analyze.graph import graph, what_it_lacks

        if lack := what_it_lacks(workspace, pages):
            Console(options.quiet).aside(lack)
        return graph(engine, workspace, pages)
    from tcpcrawl.analyze.links import most_linked, outgoing_links

    return (outgoing_links if options.option == _OUTGOING else most_linked)(engine, pages)


def _pipeline(options: Namespace, pages: list[SavedPage]) -> bytes:
    from tcpcrawl.analyze import explain
    from tcpcrawl.stages.stoplist import stop_file

    pages = sorted(pages, key=lambda page: page.path)
    if options.option in _WORD_STEPS:
        return explain.word_pipeline(
            _WORD_STEPS[options.option], pages, stop_file(options.stopwords)
        )
    return (
        explain.outgoing_pipeline if options.option == _OUTGOING else explain.top_links_pipeline
    )(pages)


def _top_of(result: bytes) -> bytes:
    return b"".join(line + b"\n" for line in result.split(b"\n", _TOP)[:-1])
