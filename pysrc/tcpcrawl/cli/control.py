"""tcpcrawl status, pause, continue, skip HOST and stop: a crawl seen from another terminal."""

import json
import time
from argparse import Namespace

from tcpcrawl import urls
from tcpcrawl.cli.main import COMMANDS
from tcpcrawl.cli.parser import Parser
from tcpcrawl.cluster.roster import workers_of
from tcpcrawl.crawl.settings import Settings
from tcpcrawl.errors import CommandError, UsageError
from tcpcrawl.report.console import Console
from tcpcrawl.store.catalog import Catalog, CrawlRun, Outcome, State, open_catalog
from tcpcrawl.store.inbox import Inbox
from tcpcrawl.store.workspace import Workspace
from tcpcrawl.wording import size_in_words

_DONE = {
    "pause": "Paused; 'tcpcrawl continue' goes on.",
    "continue": "The crawl goes on.",
    "skip": "Nothing more will be asked of {host}.",
    "stop": "Stopped; '{resume}' goes on.",
}


def make_parser(program: str) -> Parser:
    command = program.split()[-1]
    host = "HOST " if command == "skip" else ""
    example = f"  PROGRAM {host and 'example.org '}--dir ~/crawls"
    parser = Parser(program, f"{host}[--dir DIR]", COMMANDS[command][1], example)
    parser.set_defaults(command=command, host="")
    if host:
        parser.add_argument(
            "host", metavar="HOST", help="the host to skip, as 'tcpcrawl status' shows it"
        )
    parser.add_folder_option()
    return parser


def run(options: Namespace, program: str) -> None:
    workspace = Workspace(options.dir)
    console = Console()
    with open_catalog(workspace.existing_catalog()) as catalog:
        last, is_running = catalog.run(), workspace.is_locked()
        if last and options.command == "status":
            for name, value in _status(catalog, last, is_running, workspace).items():
                console.say(f"{name + ':':14}{value}")
            return
        if not last or not is_running:
            raise CommandError(f"no crawl is running in {workspace.root}")
        host = ""
        if options.command == "skip":
            Inbox(workspace.root, last.scratch).send("note")  # A host may be only in the queue.
            host = _known_host(options.host, catalog, last)

    Inbox(workspace.root, last.scratch).send(options.command, host)
    while options.command == "stop" and workspace.is_locked():
        time.sleep(0.02)
    console.say(_DONE[options.command].format(host=host, resume=_resume_command(last, workspace)))


def _status(
    catalog: Catalog, last: CrawlRun, is_running: bool, workspace: Workspace
) -> dict[str, str]:
    settings, counts = json.loads(last.settings), catalog.outcome_counts()
    saved = catalog.saved_totals()
    depth = "inf" if settings["depth"] is None else settings["depth"]
    is_stopped = not is_running and last.state in (State.RUNNING, State.PAUSED)
    stopped = f"stopped; '{_resume_command(last, workspace)}' goes on"
    robots = workers_of(f"{workspace.root}/{last.scratch}") if is_running else None
    return {
        "crawl": f"{settings['start']}, depth {depth}",
        "state": stopped if is_stopped else last.state,
        "successes": f"{saved.pages:,}",
        "failures": f"{counts.get(Outcome.BROKEN, 0):,}",
        "skipped": f"{counts.get(Outcome.SKIPPED, 0):,}",
        "mean size": size_in_words(saved.size / max(saved.pages, 1)),
        "recent hosts": ", ".join(catalog.recent_hosts()) or "none yet",
    } | ({"robots": robots} if robots else {})


def _resume_command(last: CrawlRun, workspace: Workspace) -> str:
    return workspace.resume_command(Settings.from_json(last.settings).command)


def _known_host(typed: str, catalog: Catalog, last: CrawlRun) -> str:
    """The host as the crawl spells it. The port may be left out."""
    settings = Settings.from_json(last.settings)
    ahead = (settings.start, *settings.more_starts, *catalog.pending_urls())
    known = list(dict.fromkeys([*catalog.recent_hosts(), *(urls.parse(url).host for url in ahead)]))
    try:
        wanted = urls.parse(typed).host
    except ValueError:
        raise UsageError(f"{typed!r} is not a host") from None
    for host in (*known, *catalog.hosts()):
        if wanted in (host, host.rpartition(":")[0]):
            return host
    some = ", ".join(known[:10])
    raise CommandError(f"the crawl has not asked {wanted}; its hosts are {some}")
