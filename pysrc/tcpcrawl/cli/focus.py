"""tcpcrawl focus URL... --keyword WORD=RANK..."""

import re
from argparse import SUPPRESS, ArgumentTypeError, Namespace
from functools import partial

from tcpcrawl.cli import keywords, saving, start, values, walk
from tcpcrawl.cli.parser import Parser
from tcpcrawl.download.context import JobContext
from tcpcrawl.errors import UsageError
from tcpcrawl.focus.options import FocusOptions
from tcpcrawl.store.workspace import Workspace

_DESCRIPTION = """\
Crawls for a topic. Each link is scored by the keywords in and around it, and
the best link is followed first, until --max-pages (default: 100) is reached.
Pages are saved in data/, with a note on each in found/ID.txt. To see the
results, run 'tcpcrawl list found'."""
_EXAMPLES = """\
  PROGRAM example.org --keyword socket=5 --keyword tcp=2 --max-pages 50
  PROGRAM example.org --keywords topic.txt --tag h1 --accept pdf,ps
  PROGRAM --resume --max-pages 200"""
_DEFAULTS = {
    "command": "tcpcrawl focus",
    "depth": None,
    "links": "browser",
    "reach": "host",
    "max_pages": 100,
}


def make_parser(program: str) -> Parser:
    parser = Parser(program, "URL... --keyword WORD=RANK... [OPTION...]", _DESCRIPTION, _EXAMPLES)
    parser.add_argument(
        "urls", metavar="URL", nargs="*", help="a start page; http:// may be left out"
    )
    parser.add_folder_option()
    saving.add_options(parser)

    # Most are named as in FocusOptions, which holds their defaults.
    add = partial(parser.add_argument_group("what to look for").add_argument, default=SUPPRESS)
    many = partial(add, action="extend")
    many(
        "--keyword",
        dest="ranks",
        type=keywords.typed,
        metavar="WORD=RANK",
        help="look for WORD; RANK is its weight (default: 1)",
    )
    many(
        "--keywords",
        dest="ranks",
        type=keywords.in_file,
        metavar="FILE",
        help="read one WORD=RANK from each line of FILE",
    )
    add(
        "--context",
        type=_count,
        metavar="N",
        help="look at N characters on each side of a link (default: 50)",
    )
    add(
        "--link-weight",
        type=_weight,
        metavar="X",
        help="the weight of keywords in a link's URL and text (default: 3)",
    )
    add(
        "--context-weight",
        type=_weight,
        metavar="X",
        help="the weight of keywords around a link (default: 1)",
    )
    add(
        "--follow-percent",
        type=_percent,
        metavar="N",
        help="on a page with no keyword, follow only N percent of the links (default: 25)",
    )
    add(
        "--seed",
        type=_count,
        metavar="N",
        help="the random seed for choosing those links (default: 0)",
    )
    add(
        "--span-hosts",
        dest="reach",
        action="store_const",
        const="web",
        help="also follow links to other hosts",
    )

    add = partial(parser.add_argument_group("what to keep").add_argument, default=SUPPRESS)
    many = partial(add, action="extend", type=_names)
    many(
        "--tag",
        dest="tags",
        metavar="NAME",
        help="put the text of these HTML tags in a page's note (default: title)",
    )
    add(
        "--excerpt",
        type=_count,
        metavar="N",
        help="add N characters of the page to its note, if the link to it had a keyword "
        "(default: 300)",
    )
    many(
        "--accept", metavar="EXT,...", help="download linked files with these extensions; * for all"
    )
    many("--reject", metavar="EXT,...", help="never download files with these extensions")
    add(
        "--file-delay",
        type=values.delay,
        metavar="SECONDS",
        help="wait before each download (default: 0.2-1)",
    )
    walk.add_options(parser, "what to fetch", f"--max-pages --depth --max-size {walk.WHICH_URLS}")
    walk.add_options(parser, "politeness", walk.MANNERS)
    walk.add_options(parser, "connecting", f"{walk.CONNECTING} --broker")
    return parser


def run(options: Namespace, program: str) -> None:
    chosen, secrets = walk.chosen_by(options, options.urls[0] if options.urls else None)
    if others := [start.parse_url(url) for url in options.urls[1:]]:
        if any(login for _, login in others):
            raise UsageError("only the first URL may have a password")
        chosen["more_starts"] = [url for url, _ in others]
    chosen["job_options"] = {
        name: value for name, value in vars(options).items() if name in FocusOptions._fields
    }
    if "ranks" in options:
        chosen["job_options"]["keywords"] = dict(options.ranks)
    saving.run(_focus, options, program, Workspace(options.dir), _DEFAULTS, chosen, secrets)


def _focus(context: JobContext) -> None:
    from tcpcrawl.focus.job import Focus

    Focus(context).run()


def _names(text: str) -> list[str]:
    names = [re.sub(r"^\*?\.", "", name) for name in text.lower().replace(",", " ").split()]
    if not names or not all(re.fullmatch(r"[a-z0-9-]+|\*", name) for name in names):
        raise ArgumentTypeError(f"{text!r} is not a name, or several between commas")
    return names


def _count(text: str) -> int:
    return 0 if text == "0" else values.whole_number(text)


def _weight(text: str) -> float:
    if (weight := values.number(text)) is None or weight < 0:
        raise ArgumentTypeError(f"{text!r} is not a number, 0 or above")
    return weight


def _percent(text: str) -> float:
    if (percent := _weight(text.removesuffix("%"))) > 100:
        raise ArgumentTypeError("at most 100")
    return percent
