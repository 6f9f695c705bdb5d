"""crawler URL DEPTH"""

import json
import os
from argparse import SUPPRESS, Namespace
from functools import partial
from typing import Any

from tcpcrawl.cli import start, values
from tcpcrawl.cli.parser import Parser
from tcpcrawl.crawl.settings import Secrets, Settings
from tcpcrawl.download.job import Download
from tcpcrawl.engines import engine_named
from tcpcrawl.errors import CommandError, InterruptedCrawlError, UsageError
from tcpcrawl.report.console import Console
from tcpcrawl.report.narrator import Narrator
from tcpcrawl.shell import open_shell
from tcpcrawl.store.catalog import State, open_catalog
from tcpcrawl.store.workspace import Workspace
from tcpcrawl.trap import trap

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
    parser.add_job_options(verbose_help="print a line for each URL")
    add("--explain", action="store_true", help="narrate each connection, request, reply and link")
    add("--resume", action="store_true", help="go on with the last crawl, with its options")

    # These are named as in Settings, which holds their defaults.
    add = partial(parser.add_argument_group("what to fetch").add_argument, default=SUPPRESS)
    add(
        "-o",
        "--order",
        type=str.lower,
        choices=("fifo", "lifo"),
        help="breadth first (default), or depth first",
    )
    add(
        "--links",
        type=str.lower,
        choices=("lab", "all"),
        help="a, link and script (default), or all that a browser follows",
    )
    add(
        "--include",
        action="append",
        type=values.pattern,
        metavar="REGEX",
        help="follow only URLs that match",
    )
    add(
        "--exclude",
        action="append",
        type=values.pattern,
        metavar="REGEX",
        help="follow no URL that matches",
    )
    add("--max-pages", type=values.whole_number, metavar="N", help="stop after saving N pages")
    add("--max-size", type=values.size, metavar="SIZE", help="refuse a larger body (default: 100M)")
    add("--sitemap", action="store_true", help="also start from the pages in the site's sitemaps")
    add("--no-redirects", dest="redirects", action="store_false", help="count a redirect as broken")
    add("--prune", action="store_true", help="remove saved pages that now answer 404 or 410")

    add = partial(parser.add_argument_group("manners").add_argument, default=SUPPRESS)
    add(
        "--delay",
        type=values.delay,
        metavar="SECONDS",
        help="between requests: 0.5, or a range like 1-3",
    )
    add("--connections", type=values.connections, metavar="N", help="to one host (default: 6)")
    add(
        "--window",
        type=values.window,
        metavar="FROM-TO",
        help="run only in these hours, like 01:00-05:00",
    )
    add("--contact", type=values.contact, metavar="EMAIL", help="tell the site's owner who you are")
    add(
        "--ignore-robots",
        dest="obey_robots",
        action="store_false",
        help="for your own site: disregard robots.txt, nofollow and noindex",
    )

    add = partial(parser.add_argument_group("connecting").add_argument, default=SUPPRESS)
    add(
        "--timeout",
        type=values.timeout,
        metavar="SECONDS",
        help="to connect, send or receive (default: 20)",
    )
    add(
        "--header",
        action="append",
        type=values.header,
        metavar="'NAME: VALUE'",
        help="send this to the start URL's origin",
    )
    add(
        "--ca-file",
        type=values.certificates,
        metavar="FILE",
        help="trust these authorities in place of the system's",
    )
    add("--insecure", dest="verify", action="store_false", help="accept any certificate")
    return parser


def run(options: Namespace, program: str) -> None:
    chosen, secrets = _chosen_by(options)
    workspace = Workspace(options.dir)
    console = Console(options.quiet, options.verbose or options.explain)
    narrator = Narrator(console, [name for name, _ in secrets.headers]) if options.explain else None
    earlier = _unfinished_settings(workspace) if options.resume else None
    settings = _settings(chosen, earlier, options.resume)
    if options.resume and not earlier:
        console.aside("There is no unfinished crawl to resume, so a new one starts.")

    to_resume = f"'{program} --resume{f' --dir {options.dir}' if options.dir else ''}' goes on"
    workspace.create()
    try:
        with (
            trap(lambda: console.aside(f"{program}: stopped; {to_resume}"), on_exit=False),
            trap(console.clear_progress),
            workspace.locked(),
            open_shell(workspace.root) as shell,
            open_catalog(workspace.catalog) as catalog,
        ):
            engine = engine_named(options.engine, shell)
            Download(
                settings, secrets, bool(earlier), workspace, catalog, engine, console, narrator
            ).run()
    except InterruptedCrawlError as error:
        raise CommandError(f"{error}; {to_resume}") from None
    except OSError as error:
        error.filename = error.filename or workspace.root  # A failed write names no file.
        raise


def _chosen_by(options: Namespace) -> tuple[dict[str, Any], Secrets]:
    chosen = {name: value for name, value in vars(options).items() if name in Settings._fields}
    given = start.given_values(options.url, options.levels, options.from_file)
    login = None
    if "URL" in given:
        chosen["start"], login = start.parse_url(given["URL"])
    if "DEPTH" in given:
        chosen["depth"] = start.parse_depth(given["DEPTH"])
    secrets = Secrets(getattr(options, "header", ()), login)
    return chosen | {"has_secrets": any(secrets)}, secrets


def _unfinished_settings(workspace: Workspace) -> dict[str, Any] | None:
    if not os.path.exists(workspace.catalog):
        return None
    with open_catalog(workspace.catalog) as catalog:
        last = catalog.run()
    return json.loads(last.settings) if last and last.state != State.COMPLETE else None


def _settings(chosen: dict[str, Any], earlier: dict[str, Any] | None, resume: bool) -> Settings:
    if earlier:
        if chosen.get("start", earlier["start"]) != earlier["start"]:
            raise UsageError(
                f"the unfinished crawl is of {earlier['start']}; drop --resume to start anew"
            )
        if earlier["has_secrets"] and not chosen["has_secrets"]:
            raise UsageError(
                "that crawl had a --header or a password, which is never stored; give it again"
            )
        chosen = earlier | chosen
    if resume and "start" not in chosen:
        raise CommandError("there is no unfinished crawl to resume")
    missing = [name for key, name in (("start", "URL"), ("depth", "DEPTH")) if key not in chosen]
    if missing:
        raise UsageError(
            f"{' and '.join(missing)} {'are' if missing[1:] else 'is'} missing; see --help"
        )
    return Settings(**chosen)
