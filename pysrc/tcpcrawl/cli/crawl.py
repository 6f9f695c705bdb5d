"""crawler URL DEPTH"""

from argparse import Namespace

from tcpcrawl.cli import saving, start, walk
from tcpcrawl.cli.parser import Parser
from tcpcrawl.download.crawler import Crawler
from tcpcrawl.store.workspace import Workspace

_DESCRIPTION = """\
Saves the HTML and text pages under URL, breadth first, in data/HOST/PATH, and
lists broken URLs in brokenurls.txt. Run it again to update them."""
_EXAMPLES = """\
  PROGRAM localhost:8080/docs/ 2        the start page and two levels of links
  PROGRAM localhost:8080 1 --explain    see every step
  PROGRAM example.org inf --delay 1-3   all of a site, gently
  PROGRAM --from site.txt               with URL=... and DEPTH=... in a file
  URL=example.org DEPTH=1 PROGRAM       or in the environment
  PROGRAM --resume                      go on after any kind of stop"""


def make_parser(program: str) -> Parser:
    parser = Parser(program, "URL DEPTH [OPTION...]", _DESCRIPTION, _EXAMPLES)
    add = parser.add_argument
    add("url", metavar="URL", nargs="?", help="the start page; http:// may be left out")
    add("levels", metavar="DEPTH", nargs="?", help="how many links deep to go: a number or inf")
    add("--from", dest="from_file", metavar="FILE", help="read URL=... and DEPTH=... lines")
    parser.add_folder_option()
    saving.add_options(parser)
    add("--explain", action="store_true", help="narrate each connection, request, reply and link")
    walk.add_options(
        parser,
        "what to fetch",
        "--order --links --max-pages --max-size --sitemap --no-redirects --prune "
        + walk.WHICH_URLS,
    )
    walk.add_options(parser, "manners", walk.MANNERS)
    walk.add_options(parser, "connecting", f"{walk.CONNECTING} --broker")
    return parser


def run(options: Namespace, program: str) -> None:
    given = start.given_values(options.url, options.levels, options.from_file)
    chosen, secrets = walk.chosen_by(options, given.get("URL"))
    if "DEPTH" in given:
        chosen["depth"] = start.parse_depth(given["DEPTH"])
    workspace = Workspace(options.dir)
    saving.run(Crawler, options, program, workspace, {"command": "crawler"}, chosen, secrets)
