"""The options of every command that sends requests, and the Fetcher that they call for."""

from argparse import SUPPRESS, Namespace
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from tcpcrawl import urls
from tcpcrawl.cli import start, values
from tcpcrawl.cli.parser import Parser
from tcpcrawl.crawl.settings import Secrets, Settings
from tcpcrawl.engines.base import Engine
from tcpcrawl.errors import UsageError
from tcpcrawl.http.fetcher import LocalFetcher
from tcpcrawl.http.messages import Fetcher
from tcpcrawl.http.routes import Router
from tcpcrawl.report.console import Console
from tcpcrawl.report.narrator import Narrator


def _valued(metavar: str, check: object, help: str, **more: object) -> dict[str, Any]:
    return {"metavar": metavar, "type": check, "help": help, **more}


def _switch(help: str, turns_off: str = "") -> dict[str, Any]:
    how = {"action": "store_false", "dest": turns_off} if turns_off else {"action": "store_true"}
    return {"help": help, **how}


# One table, so that a name means the same in every command. Settings holds the defaults.
_OPTIONS = {
    "--depth": _valued("N", start.parse_depth, "how many links deep to go (default: inf)"),
    "-o --order": {
        "type": str.lower,
        "choices": ("fifo", "lifo"),
        "help": "fifo: breadth first (default); lifo: depth first",
    },
    "--links": {
        "type": str.lower,
        "choices": ("lab", "all"),
        "help": "lab: follow the links in <a>, <link> and <script> (default); "
        "all: also those to images, frames and other files",
    },
    "--include": _valued(
        "REGEX", values.pattern, "follow only URLs that match REGEX", action="append"
    ),
    "--exclude": _valued("REGEX", values.pattern, "skip URLs that match REGEX", action="append"),
    "--strip-param": _valued(
        "NAME",
        values.parameter,
        "remove this query parameter, such as a session ID, from every URL",
        action="append",
        dest="strip_params",
    ),
    "--follow": _valued(
        "REGEX",
        values.pattern,
        "follow URLs that match REGEX, even if they seem to log out or to change something",
        action="append",
    ),
    "--follow-traps": _switch(
        "do not cut off endless series of URLs, such as a calendar's", turns_off="cut_traps"
    ),
    "--max-pages": _valued("N", values.whole_number, "stop after N pages"),
    "--max-size": _valued(
        "SIZE", values.size, "download no file larger than SIZE (default: {max_size})"
    ),
    "--sitemap": _switch("also start from the pages in the site's sitemaps"),
    "--no-redirects": _switch(
        "do not follow redirects; count them as broken", turns_off="redirects"
    ),
    "--prune": _switch("remove saved files that the site no longer has"),
    "--requisites": _switch("also fetch images, styles and scripts that are on other hosts"),
    "--delay": _valued(
        "SECONDS", values.delay, "wait between requests, such as 0.5 or the range 1-3"
    ),
    "--connections": _valued(
        "N", values.connections, "open at most N connections to a host (default: 6)"
    ),
    "--window": _valued(
        "FROM-TO", values.window, "send requests only in these hours, such as 01:00-05:00"
    ),
    "--contact": _valued(
        "EMAIL", values.contact, "send your address to the site, in a From header"
    ),
    "--ignore-robots": _switch(
        "ignore robots.txt, nofollow and noindex; use this only on your own site",
        turns_off="obey_robots",
    ),
    "--timeout": _valued(
        "SECONDS",
        values.timeout,
        "give up on a connection after this long with no progress (default: 20)",
    ),
    "--header": _valued(
        "'NAME: VALUE'",
        values.header,
        "add this header to requests to the start URL's site",
        action="append",
    ),
    "--cookies": _valued(
        "FILE", values.cookies, "send the cookies in FILE, as exported by curl or a browser"
    ),
    "--ca-file": _valued(
        "FILE",
        values.certificates,
        "trust the certificate authorities in FILE instead of the system's",
    ),
    "--insecure": _switch("do not verify https certificates", turns_off="verify"),
    "--broker": _valued(
        "URL", str, "let 'tcpcrawl robot' workers fetch the pages, through this Redis server"
    ),
}
LARGEST_DOWNLOAD = 10**10  # For the commands that take files of any type.
WHICH_URLS = "--include --exclude --strip-param --follow --follow-traps"
MANNERS = "--delay --connections --window --contact --ignore-robots"
CONNECTING = "--timeout --header --cookies --ca-file --insecure"


def add_options(parser: Parser, title: str, names: str, max_size: str = "100M") -> None:
    group = parser.add_argument_group(title)
    for spellings, details in _OPTIONS.items():
        if spellings.split()[-1] in names.split():
            explained = details | {"help": details["help"].format(max_size=max_size)}
            group.add_argument(*spellings.split(), default=SUPPRESS, **explained)


def chosen_by(options: Namespace, url: str | None) -> tuple[dict[str, Any], Secrets]:
    """The fields of Settings that the user gave, and what must not be stored with them."""
    chosen = {name: value for name, value in vars(options).items() if name in Settings._fields}
    login = None
    if url is not None:
        chosen["start"], login = start.parse_url(url)
    secrets = Secrets(getattr(options, "header", ()), login, getattr(options, "cookies", ""))
    if "broker" in options and any(secrets):
        raise UsageError(
            "--header, --cookies and passwords do not go with --broker, whose users could read them"
        )
    return chosen | {"has_secrets": any(secrets)}, secrets


def open_fetcher(
    broker: str | None,
    settings: Settings,
    engine: Engine,
    console: Console,
    narrator: Narrator | None = None,
    connections_ahead: int = 0,
) -> AbstractContextManager[Fetcher]:
    """`connections_ahead` are opened to the start URL's origin now, ahead of any request."""
    if broker is not None:
        if narrator:
            raise UsageError("--explain and --broker do not go together")
        from tcpcrawl.cluster.coordinator import open_coordinator

        return open_coordinator(broker, settings, engine, console)
    router = Router(settings.ca_file, settings.verify)
    connections = 1 if narrator else settings.connections
    fetcher = LocalFetcher(engine, router, connections, settings.timeout, narrator)
    if connections_ahead and not (narrator or settings.window):
        fetcher.connect_ahead(urls.parse(settings.start), connections_ahead)
    return nullcontext(fetcher)
