"""crawler URL DEPTH"""

from argparse import Namespace

from tcpcrawl.cli import saving, start, walk
from tcpcrawl.cli.parser import Parser
from tcpcrawl.download.context import JobContext
from tcpcrawl.store.workspace import Workspace

_DESCRIPTION = """\
Crawls a site breadth first, from URL to pages that are DEPTH links away. In the
results folder, it saves HTML and text pages as data/HOST/PATH and lists broken
URLs in brokenurls.txt. Run it again to update them."""
_EXAMPLES = """\
  PROGRAM localhost:8080/docs/ 2       go two links deep
  PROGRAM localhost:8080 1 --explain   describe every step
  PROGRAM example.org inf --delay 1-3  crawl a whole site, slowly
  PROGRAM --from site.txt              take URL and DEPTH from a file
  URL=example.org DEPTH=1 PROGRAM      take them from the environment
  PROGRAM --resume                     continue a crawl that stopped"""


def make_parser(program: str) -> Parser:
    parser = Parser(program, "URL DEPTH [OPTION...]", _DESCRIPTION, _EXAMPLES)
    add = parser.add_argument
    add("url", metavar="URL", nargs="?", help="the start page; http:// may be left out")
    add("levels", metavar="DEPTH", nargs="?", help="how many links deep to go; inf for no limit")
    add(
        "--from",
        dest="from_file",
        metavar="FILE",
        help="read the lines URL=... and DEPTH=... from FILE",
    )
    parser.add_folder_option()
    saving.add_options(parser)
    add("--explain", action="store_true", help="describe each connection, request, reply and link")
    walk.add_options(
        parser,
        "what to fetch",
        "--order --links --max-pages --max-size --sitemap --no-redirects --prune "
        + walk.WHICH_URLS,
    )
    walk.add_options(parser, "politeness", walk.MANNERS)
    walk.add_options(parser, "connecting", f"{walk.CONNECTING} --broker")
    return parser


def run(options: Namespace, program: str) -> None:
    given = start.given_values(options.url, options.levels, options.from_file)
    chosen, secrets = walk.chosen_by(options, given.get("URL"))
    if "DEPTH" in given:
        chosen["depth"] = start.parse_depth(given["DEPTH"])
    workspace = Workspace(options.dir)
    saving.run(_crawl, options, program, workspace, {"command": "crawler"}, chosen, secrets)


def _crawl(context: JobContext) -> None:
    from tcpcrawl.download.crawler import Crawler

    Crawler(context).run()
