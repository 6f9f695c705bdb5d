"""tcpcrawl focus URL... --keyword WORD=RANK..."""

import re
from argparse import SUPPRESS, ArgumentTypeError, Namespace
from functools import partial

from tcpcrawl.cli import keywords, saving, start, values, walk
from tcpcrawl.cli.parser import Parser
from tcpcrawl.errors import UsageError
from tcpcrawl.focus.job import Focus
from tcpcrawl.focus.options import FocusOptions
from tcpcrawl.store.workspace import Workspace

_DESCRIPTION = """\
Crawls the start hosts for a topic, the most promising link first, and stops
after --max-pages (default: 100). Pages are saved as by the crawler, and what
each says is noted in found/ID.txt. 'tcpcrawl list' shows the results."""
_EXAMPLES = """\
  PROGRAM example.org --keyword socket=5 --keyword tcp=2 --max-pages 50
  PROGRAM example.org --keywords topic.txt --tag title --tag h1 --accept pdf,ps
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
    parser.add_argument("urls", metavar="URL", nargs="*", help="http:// may be left out")
    parser.add_folder_option()
    saving.add_options(parser)

    # Most are named as in FocusOptions, which holds their defaults.
    add = partial(parser.add_argument_group("what to seek").add_argument, default=SUPPRESS)
    many = partial(add, action="extend")
    many(
        "--keyword",
        dest="ranks",
        type=keywords.typed,
        metavar="WORD=RANK",
        help="RANK may be left out",
    )
    many("--keywords", dest="ranks", type=keywords.in_file, metavar="FILE", help="one on each line")
    add(
        "--context", type=_count, metavar="N", help="characters around a link to read (default: 50)"
    )
    add("--link-weight", type=_weight, metavar="X", help="for its URL and text (default: 3)")
    add("--context-weight", type=_weight, metavar="X", help="for what is around it (default: 1)")
    add(
        "--follow-percent",
        type=_percent,
        metavar="N",
        help="of an off-topic page's links (default: 25)",
    )
    add("--seed", type=_count, metavar="N", help="for drawing those (default: 0)")
    add("--span-hosts", dest="reach", action="store_const", const="web", help="go to any host")

    add = partial(parser.add_argument_group("what to keep").add_argument, default=SUPPRESS)
    many = partial(add, action="extend", type=_names)
    many("--tag", dest="tags", metavar="NAME", help="note the text of these tags (default: title)")
    add(
        "--excerpt",
        type=_count,
        metavar="N",
        help="characters, if the link held a keyword (default: 300)",
    )
    many("--accept", metavar="EXT,...", help="save files with these endings; * for all")
    many("--reject", metavar="EXT,...", help="but never with these")
    add(
        "--file-delay",
        type=values.delay,
        metavar="SECONDS",
        help="before each file (default: 0.2-1)",
    )
    walk.add_options(parser, "what to fetch", f"--max-pages --depth --max-size {walk.WHICH_URLS}")
    walk.add_options(parser, "manners", walk.MANNERS)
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
    saving.run(Focus, options, program, Workspace(options.dir), _DEFAULTS, chosen, secrets)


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
