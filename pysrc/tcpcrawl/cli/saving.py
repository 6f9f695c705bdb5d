"""Runs a job that saves pages, anew or from where it stopped."""

import os
from argparse import Namespace
from collections.abc import Callable
from typing import Any

from tcpcrawl.cli import walk
from tcpcrawl.cli.parser import Parser
from tcpcrawl.crawl.settings import Secrets, Settings
from tcpcrawl.download.context import JobContext
from tcpcrawl.engines import engine_named
from tcpcrawl.errors import CommandError, InterruptedCrawlError, UsageError
from tcpcrawl.report.console import Console
from tcpcrawl.report.narrator import Narrator
from tcpcrawl.shell import open_shell
from tcpcrawl.store.catalog import Catalog, State, open_catalog
from tcpcrawl.store.workspace import Workspace
from tcpcrawl.trap import trap

_PAGES_PER_CONNECTION = 200


def add_options(parser: Parser) -> None:
    parser.add_engine_option()
    parser.add_volume_options(verbose_help="print a line for each URL")
    parser.add_argument(
        "--resume", action="store_true", help="continue an unfinished crawl, with the same options"
    )
    parser.set_defaults(explain=False)


def run(
    run_job: Callable[[JobContext], None],
    options: Namespace,
    program: str,
    workspace: Workspace,
    defaults: dict[str, Any],
    chosen: dict[str, Any],
    secrets: Secrets,
) -> None:
    """`chosen` goes before the settings of a resumed run, and those before `defaults`.

    `run_job` should import its job itself, so that the code loads while the connection opens.
    """
    console = Console(options.quiet, options.verbose or options.explain)
    narrator = Narrator(console, [name for name, _ in secrets.headers]) if options.explain else None
    earlier = _unfinished(workspace) if options.resume else None
    if earlier:
        _check_resumable(earlier, defaults | chosen, workspace)
        defaults = earlier._asdict()
    settings = _settings(defaults, chosen, options.resume)
    if options.resume and not earlier:
        console.aside("There is no unfinished crawl to resume, so a new one starts.")

    if workspace.mirror and settings.command != "tcpcrawl mirror":
        raise UsageError(f"{workspace.mirror} is a mirror; choose another folder with --dir")

    robots = " --broker URL" if "broker" in options else ""
    to_resume = f"'{workspace.resume_command(settings.command)}{robots}' goes on"
    workspace.create()
    try:
        with (
            trap(lambda: console.aside(f"{program}: stopped; {to_resume}"), on_exit=False),
            trap(console.clear_progress),
            workspace.locked(),
            open_shell(workspace.root) as shell,
            open_catalog(workspace.catalog, to_write=True) as catalog,
        ):
            last, resume = catalog.run(), bool(earlier)
            is_repeat = last is not None and last.settings == settings.as_json() and not resume
            may_ask_ahead = is_repeat and settings.allows_asking_ahead and not narrator
            connections = _connections_for_update(settings, catalog) if may_ask_ahead else 1
            broker, engine = getattr(options, "broker", None), engine_named(options.engine, shell)
            with walk.open_fetcher(
                broker, settings, engine, console, narrator, connections
            ) as fetcher:
                parts = (workspace, catalog, shell, fetcher, console, narrator)
                run_job(JobContext(settings, secrets, resume, *parts, may_ask_ahead))
    except InterruptedCrawlError as error:
        raise CommandError(f"{error}; {to_resume}") from None
    except OSError as error:
        error.filename = error.filename or workspace.root  # A failed write names no file.
        raise


def _connections_for_update(settings: Settings, catalog: Catalog) -> int:
    """It asks for many pages at once, and a TLS handshake takes longer than they do."""
    if settings.start.startswith("https:") and not settings.has_secrets:
        return 1 + catalog.total_files() // _PAGES_PER_CONNECTION
    return 1


def _unfinished(workspace: Workspace) -> Settings | None:
    if not os.path.exists(workspace.catalog):
        return None
    with open_catalog(workspace.catalog) as catalog:
        last = catalog.run()
    return Settings.from_json(last.settings) if last and last.state != State.COMPLETE else None


def _check_resumable(earlier: Settings, wanted: dict[str, Any], workspace: Workspace) -> None:
    if wanted["command"] != earlier.command:
        raise UsageError(f"that crawl goes on with '{workspace.resume_command(earlier.command)}'")
    if wanted.get("start", earlier.start) != earlier.start:
        raise UsageError(f"the unfinished crawl is of {earlier.start}; drop --resume to start anew")
    if earlier.has_secrets and not wanted["has_secrets"]:
        raise UsageError(
            "that crawl had a login or a --header, which is never stored; give it again"
        )


def _settings(defaults: dict[str, Any], chosen: dict[str, Any], resume: bool) -> Settings:
    fields = (
        defaults
        | chosen
        | {"job_options": defaults.get("job_options", {}) | chosen.get("job_options", {})}
    )
    if resume and "start" not in fields:
        raise CommandError("there is no unfinished crawl to resume")
    missing = [name for key, name in (("start", "URL"), ("depth", "DEPTH")) if key not in fields]
    if missing:
        raise UsageError(
            f"{' and '.join(missing)} {'are' if missing[1:] else 'is'} missing; see --help"
        )
    return Settings(**fields)
