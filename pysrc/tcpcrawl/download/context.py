"""All that the command line sets up for a job that saves pages."""

from typing import NamedTuple

from tcpcrawl.crawl.settings import Secrets, Settings
from tcpcrawl.http.messages import Fetcher
from tcpcrawl.report.console import Console
from tcpcrawl.report.narrator import Narrator
from tcpcrawl.shell import Shell
from tcpcrawl.store.catalog import Catalog
from tcpcrawl.store.workspace import Workspace


class JobContext(NamedTuple):
    settings: Settings
    secrets: Secrets
    resume: bool
    workspace: Workspace
    catalog: Catalog
    shell: Shell
    fetcher: Fetcher
    console: Console
    narrator: Narrator | None
    may_ask_ahead: bool  # For the URLs of the last run, which this one repeats.
