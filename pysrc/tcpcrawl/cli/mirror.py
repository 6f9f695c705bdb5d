"""tcpcrawl mirror URL DIR"""

import os
from argparse import SUPPRESS, Namespace
from importlib.util import find_spec

from tcpcrawl.cli import saving, walk
from tcpcrawl.cli.parser import Parser
from tcpcrawl.download.context import JobContext
from tcpcrawl.errors import CommandError, UsageError
from tcpcrawl.report.console import Console
from tcpcrawl.store.catalog import State, open_catalog
from tcpcrawl.store.workspace import Workspace
from tcpcrawl.wording import counted

_DESCRIPTION = """\
Copies everything in and below URL's folder into DIR. Links are rewritten, so
that you can browse the copy offline and move DIR anywhere. Run it again to
update the copy."""
_EXAMPLES = """\
  PROGRAM example.org/docs/ docs               make or update a copy
  PROGRAM example.org/docs/ docs --requisites  add files on other hosts
  PROGRAM example.org/docs/ docs --prune       remove deleted pages too
  PROGRAM --undo docs                          undo the last update
  PROGRAM --resume docs                        continue after a stop"""
_DEFAULTS = {
    "command": "tcpcrawl mirror",
    "depth": None,
    "links": "browser",
    "max_size": walk.LARGEST_DOWNLOAD,
    "job_options": {"skeleton": False, "warc": None},
}


def make_parser(program: str) -> Parser:
    parser = Parser(program, "URL DIR [OPTION...]", _DESCRIPTION, _EXAMPLES)
    add = parser.add_argument
    add("url", metavar="URL", nargs="?", help="the start page; http:// may be left out")
    add("folder", metavar="DIR", nargs="?", help="the folder for the copy")
    add(
        "--skeleton",
        action="store_true",
        default=SUPPRESS,
        help="create the folders and files, but leave the files empty",
    )
    add(
        "--warc",
        metavar="FILE",
        type=os.path.abspath,
        default=SUPPRESS,
        help="also record the crawl in a WARC web archive, compressed if FILE ends in .gz",
    )
    add(
        "--force",
        action="store_true",
        help="update the copy even if many pages now fail, redirect or are missing",
    )
    add("--undo", action="store_true", help="undo the last update of DIR")
    saving.add_options(parser)
    names = f"--depth --requisites --max-pages --max-size --sitemap --prune {walk.WHICH_URLS}"
    walk.add_options(parser, "what to fetch", names, max_size="10G")
    walk.add_options(parser, "politeness", walk.MANNERS)
    walk.add_options(parser, "connecting", walk.CONNECTING)
    return parser


def run(options: Namespace, program: str) -> None:
    url, folder = options.url, options.folder
    if (options.resume or options.undo) and folder is None:
        url, folder = None, url
    if not folder:
        raise UsageError(
            f"{'DIR is' if url or options.resume or options.undo else 'URL and DIR are'} missing"
        )
    if options.undo:
        if url or options.resume:
            raise UsageError("--undo takes DIR alone")
        _undo(Workspace(folder, for_mirror=True), Console(options.quiet))
        return
    if "warc" in options and not find_spec("warcio"):
        raise CommandError("--warc needs warcio; in tcpcrawl's folder, run: pip install '.[warc]'")
    chosen, secrets = walk.chosen_by(options, url)
    chosen["job_options"] = {
        name: getattr(options, name) for name in ("skeleton", "warc") if name in options
    }
    chosen["job_options"]["force"] = options.force  # A resumed run does not inherit it.
    workspace = Workspace(folder, for_mirror=True)
    saving.run(_mirror, options, program, workspace, _DEFAULTS, chosen, secrets)


def _mirror(context: JobContext) -> None:
    from tcpcrawl.mirror.job import Mirror

    Mirror(context).run()


def _undo(workspace: Workspace, console: Console) -> None:
    from tcpcrawl.mirror.journal import undo
    from tcpcrawl.mirror.summary import some_of

    assert workspace.mirror
    path = workspace.existing_catalog()
    with workspace.locked(), open_catalog(path, to_write=True) as catalog:
        changed, edited = undo(workspace.mirror, catalog)
        catalog.set_state(State.COMPLETE)  # No update is left to resume.
    console.say(f"Took back the last update, in {counted(changed, 'file')}: {workspace.mirror}")
    if edited:
        console.say(f"  left as you changed them: {some_of(edited)}")
