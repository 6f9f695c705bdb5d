"""tcpcrawl check URL | FOLDER"""

import os
import re
from argparse import Namespace
from contextlib import nullcontext

from tcpcrawl import urls
from tcpcrawl.check.baseline import held_against, read_baseline
from tcpcrawl.check.formats import FORMATS, summary
from tcpcrawl.check.gate import Gate, gate_from
from tcpcrawl.check.job import check
from tcpcrawl.check.order import Order
from tcpcrawl.check.report import Report
from tcpcrawl.cli import start, walk
from tcpcrawl.cli.parser import Parser
from tcpcrawl.crawl.settings import Secrets, Settings
from tcpcrawl.engines import engine_named
from tcpcrawl.errors import CommandError, UsageError
from tcpcrawl.report.console import Console
from tcpcrawl.shell import open_shell
from tcpcrawl.store.files import whole_file
from tcpcrawl.trap import stopping_gently, trap

_STAND_IN = "http://127.0.0.1"  # For a folder's public host. With no port, reports stay the same.

_DESCRIPTION = """\
Prints a URL's status. With -r, or given a folder, it checks every link that a
browser would use, and lists each page and line that holds a bad one.
The status is 1 for a broken link or a missing fragment."""
_EXAMPLES = """\
  PROGRAM example.org/a.html                      one URL
  PROGRAM -r example.org/docs/                    a site
  PROGRAM public --base-url https://example.org/  before it is published
  PROGRAM public --format json --output old.json  note today's findings,
  PROGRAM public --baseline old.json --fail-on new   and fail on others only"""


def make_parser(program: str) -> Parser:
    parser = Parser(program, "[-r] URL | FOLDER [OPTION...]", _DESCRIPTION, _EXAMPLES)
    add = parser.add_argument
    add("subject", metavar="URL | FOLDER", help="http:// may be left out")
    add("-r", "--recursive", action="store_true", help="walk all pages in and below URL's folder")
    add("--internal-only", action="store_true", help="leave links to other hosts unchecked")
    add("--base-url", metavar="URL", help="where FOLDER, or the site at URL, will be published")
    add("--format", type=str.lower, choices=FORMATS, default="text", help="(default: text)")
    add("--output", metavar="FILE", help="write the report here, not to stdout")
    add("--baseline", metavar="FILE", help="an earlier JSON report, to tell what is new")
    add(
        "--fail-on",
        type=gate_from,
        default=Gate(),
        metavar="LIST",
        help="verdicts, orphan, new or none (default: broken,missing-fragment)",
    )
    add("--remote", action="store_true", help="have 'tcpcrawl serve' do it, through --broker")
    parser.add_engine_option()
    parser.add_volume_options(verbose_help="also list the links that are ok, with their pages")
    walk.add_options(
        parser,
        "what to walk",
        f"--depth --order --max-pages --max-size --sitemap {walk.WHICH_URLS}",
    )
    walk.add_options(parser, "manners", walk.MANNERS)
    walk.add_options(parser, "connecting", f"{walk.CONNECTING} --broker")
    return parser


def run(options: Namespace, program: str) -> None:
    order, secrets = _order_from(options)
    baseline = read_baseline(options.baseline) if options.baseline else None
    console = Console(options.quiet)
    with stopping_gently() if not options.remote else nullcontext():
        _report(options, order, secrets, baseline, console)


def _report(
    options: Namespace, order: Order, secrets: Secrets, baseline: Report | None, console: Console
) -> None:
    broker = getattr(options, "broker", None)
    with whole_file(options.output) as output:
        with trap(console.clear_progress):
            if broker is not None and options.remote:
                from tcpcrawl.cli.remote import check_remotely

                report = check_remotely(broker, order, console)
            else:
                report = check_here(order, secrets, options.engine, broker, console)
        if baseline:
            report = held_against(report, baseline)
        objections = options.fail_on.objections(report)
        is_for_a_person = options.format == "text" and not options.output
        if objections or not (options.quiet and is_for_a_person):
            output.write(FORMATS[options.format](report, options.fail_on).encode(errors="replace"))
    for line in () if is_for_a_person else summary(report):
        console.aside(line)
    if objections:
        raise CommandError("; ".join(objections))


def check_here(
    order: Order,
    secrets: Secrets,
    engine_name: str,
    broker: str | None,
    console: Console,
) -> Report:
    with open_shell() as shell:
        engine = engine_named(engine_name, shell)
        with walk.open_fetcher(broker, order.settings, engine, console) as fetcher:
            return check(order, secrets, fetcher, shell, console.show_progress, console.aside)


def _order_from(options: Namespace) -> tuple[Order, Secrets]:
    subject, base = options.subject, options.base_url
    folder = subject if os.path.isdir(subject) else None
    if folder:
        subject = f"{_STAND_IN}{base}" if base and base.startswith("/") else base or _STAND_IN
        subject = subject.partition("#")[0].partition("?")[0].removesuffix("/") + "/"
    elif os.path.isfile(subject):
        raise UsageError(f"{subject} is a file; give the folder of its site")
    elif re.match("[.~]|/(?!/)", subject) or (base and not re.search("[.:]|^localhost", subject)):
        raise UsageError(f"there is no folder {subject}")
    if folder and "broker" in options:
        raise UsageError("a folder cannot be checked through --broker")
    if options.remote and "broker" not in options:
        raise UsageError("--remote needs --broker URL")
    if options.fail_on.only_new and not options.baseline:
        raise UsageError("--fail-on new needs --baseline FILE")

    chosen, secrets = walk.chosen_by(options, subject)
    walks = folder or options.recursive or "depth" in options or "sitemap" in options
    reach = "host" if options.internal_only else "web"
    usual = Settings(
        "", None if walks else 0, links="browser", reach=reach, command="tcpcrawl check"
    )
    if base and not folder:
        public = start.parse_url(
            f"{urls.parse(chosen['start']).origin}{base}" if base[0] == "/" else base
        )[0]
        chosen["public_url"] = public.partition("?")[0].removesuffix("/") + "/"
    fragment = subject.strip().partition("#")[2] if "#" in subject else None
    return Order(usual._replace(**chosen), fragment, folder, options.verbose, bool(walks)), secrets
