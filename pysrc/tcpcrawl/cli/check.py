"""tcpcrawl check URL | FOLDER"""

import os
import re
from argparse import Namespace
from collections.abc import Sequence
from contextlib import nullcontext

from tcpcrawl import urls
from tcpcrawl.check.accept import rules_from, with_accepted
from tcpcrawl.check.baseline import held_against, read_baseline
from tcpcrawl.check.folder import likely_root
from tcpcrawl.check.formats import FORMATS, View, format_for, summary
from tcpcrawl.check.gate import Gate, gate_from
from tcpcrawl.check.order import Order
from tcpcrawl.check.report import Report
from tcpcrawl.cli import start, walk
from tcpcrawl.cli.parser import CONFIG, Parser
from tcpcrawl.crawl.netrc import login_in_netrc
from tcpcrawl.crawl.settings import Secrets, Settings
from tcpcrawl.engines import engine_named
from tcpcrawl.errors import CommandError, UsageError
from tcpcrawl.report.console import Console
from tcpcrawl.shell import open_shell
from tcpcrawl.stages.filetypes import HTML_ENDINGS
from tcpcrawl.store.files import whole_file
from tcpcrawl.trap import stopping_gently, trap

_STAND_IN = "http://127.0.0.1"  # For a folder's public host. With no port, reports stay the same.

_DESCRIPTION = """\
Finds broken links. Given a URL, it checks only that URL. With -r, or given a
folder or HTML files, it checks every link in the pages, and lists the page and
line of each bad one. By default, the exit status is 1 if a link is broken or
its #fragment does not exist."""
_EXAMPLES = """\
  PROGRAM example.org/a.html       check one URL
  PROGRAM -r example.org/docs/     check a site
  PROGRAM public --base-url https://example.org/
                                          check a folder before you publish it
  PROGRAM public --output old.json
                                          save today's findings
  PROGRAM public --baseline old.json --fail-on new
                                          fail only on findings since then"""


def make_parser(program: str) -> Parser:
    parser = Parser(program, "[-r] URL... | FOLDER | FILE... [OPTION...]", _DESCRIPTION, _EXAMPLES)
    add = parser.add_argument
    add(
        "inputs",
        metavar="URL | FOLDER",
        nargs="+",
        help="URLs (http:// may be left out), a folder or HTML files",
    )
    add(
        "-r",
        "--recursive",
        action="store_true",
        help="check the links of all pages in and below URL's folder",
    )
    add("--internal-only", action="store_true", help="do not check links to other hosts")
    add(
        "--base-url", metavar="URL", help="the public URL that the folder or preview site will have"
    )
    add("--root", metavar="DIR", help="with HTML files: the top folder of their site")
    add(
        "--outside-fragments",
        action="store_true",
        help="also check #fragments in links to other hosts",
    )
    add(
        "--sitemap-from",
        metavar="URL|FILE",
        action="append",
        help="also start from the pages in this sitemap",
    )
    add(
        "--format",
        type=str.lower,
        choices=FORMATS,
        help="the report's format (default: from the extension of --output, or text)",
    )
    add("--output", metavar="FILE", help="write the report to FILE instead of stdout")
    add(
        "--baseline",
        metavar="FILE",
        help="compare with this earlier JSON report, and mark new findings",
    )
    add(
        "--fail-on",
        type=gate_from,
        default=Gate(),
        metavar="LIST",
        help="what gives exit status 1, separated by commas: broken, missing-fragment, soft-404, "
        "moved, unverified, orphan, new or none (default: the first two)",
    )
    add(
        "--remote",
        action="store_true",
        help="run the check on a 'tcpcrawl serve' server; needs --broker",
    )
    parser.add_engine_option()
    parser.add_volume_options(verbose_help="list every occurrence of a link, and working links too")
    walk.add_options(
        parser,
        "what to crawl",
        f"--depth --order --max-pages --max-size --sitemap {walk.WHICH_URLS}",
    )
    walk.add_options(parser, "politeness", walk.MANNERS)
    walk.add_options(parser, "connecting", f"{walk.CONNECTING} --broker")
    parser.config_readers["accept"] = rules_from
    return parser


def run(options: Namespace, program: str) -> None:
    order, secrets = _order_from(options)
    baseline = read_baseline(options.baseline) if options.baseline else None
    console = Console(options.quiet)
    if options.found:
        console.aside(f"Using the options in ./{CONFIG}.")
    if order.only and not options.root:
        console.aside(f"Taking {order.folder} as the site's top folder; --root names another.")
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
                report = _check_here(order, secrets, options.engine, broker, console)
        if baseline:
            report = held_against(report, baseline)
        if "accept" in options:
            report = with_accepted(report, options.accept)
        objections = options.fail_on.objections(report)
        name, view = (
            options.format or format_for(options.output),
            View(options.fail_on, options.verbose),
        )
        is_for_a_person = name == "text" and not options.output
        if objections or not (options.quiet and is_for_a_person):
            output.write(FORMATS[name](report, view).encode(errors="replace"))
    for line in () if is_for_a_person else summary(report):
        console.aside(line)
    if objections:
        raise CommandError("; ".join(objections))


def _check_here(
    order: Order,
    secrets: Secrets,
    engine_name: str,
    broker: str | None,
    console: Console,
) -> Report:
    with open_shell() as shell:
        engine = engine_named(engine_name, shell)
        ahead = 0 if order.folder else 1
        with walk.open_fetcher(broker, order.settings, engine, console, None, ahead) as fetcher:
            from tcpcrawl.check.job import check  # It loads while the connection opens.

            return check(order, secrets, fetcher, shell, console.show_progress, console.aside)


def _order_from(options: Namespace) -> tuple[Order, Secrets]:
    (subject, *others), base = options.inputs, options.base_url
    if folder := _folder_from(options):
        subject = f"{_STAND_IN}{base}" if base and base.startswith("/") else base or _STAND_IN
        subject = subject.partition("#")[0].partition("?")[0].removesuffix("/") + "/"
    if folder and "broker" in options:
        raise UsageError("a folder cannot be checked through --broker")
    if options.remote and "broker" not in options:
        raise UsageError("--remote needs --broker URL")
    if options.fail_on.only_new and not options.baseline:
        raise UsageError("--fail-on new needs --baseline FILE")

    chosen, secrets = walk.chosen_by(options, subject)
    is_aimed_by_file = folder and base and base == options.found.get("base_url")
    if is_aimed_by_file and (any(secrets) or login_in_netrc(urls.parse(chosen["start"]).hostname)):
        raise UsageError(
            f"a login would go to the base-url of {CONFIG}, which was only found; "
            f"if you trust it, give --config {CONFIG}"
        )
    has_sitemap = "sitemap" in options or options.sitemap_from
    if others and not folder:
        if "sitemap" in options:
            raise UsageError("--sitemap goes with one URL; name the sitemaps with --sitemap-from")
        chosen["more_starts"] = list(map(_further_start, others))
    if options.sitemap_from:
        chosen["sitemap"] = False  # Not those that the site names.
    walks = folder or options.recursive or "depth" in options or has_sitemap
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
    is_whole = not folder or options.inputs == [folder]
    order = Order(
        usual._replace(**chosen),
        fragment,
        folder,
        options.verbose,
        bool(walks),
        () if is_whole else options.inputs,
        *_named_sitemaps(options.sitemap_from or ()),
        options.outside_fragments,
    )
    return order, secrets


def _folder_from(options: Namespace) -> str | None:
    """The top of the site on disk, or None if the inputs are URLs."""
    inputs: list[str] = options.inputs
    paths = list(filter(os.path.exists, inputs))
    for each in inputs:
        if os.path.isfile(each) and not each.lower().endswith(HTML_ENDINGS):
            raise UsageError(f"{each} is not an .html or .htm file")
        is_no_host = options.base_url and not re.search("[.:]|^localhost", each)
        is_like_path = re.match(r"[.~]|/(?!/)|[^/:]*\.html?$", each) or is_no_host
        if each not in paths and paths and "://" in each:
            raise UsageError("give either URLs, or files and folders")
        if each not in paths and (paths or is_like_path):
            raise UsageError(f"there is no folder or file {each}")
    if not paths:
        return None
    if options.root is None:
        return paths[0] if len(paths) == 1 and os.path.isdir(paths[0]) else likely_root(paths)
    for path in paths:
        if os.path.relpath(path, options.root or ".").partition("/")[0] == "..":
            raise UsageError(f"{path} is not in --root {options.root}")
    return str(options.root or ".")


def _further_start(typed: str) -> str:
    url, login = start.parse_url(typed)
    if login:
        raise UsageError("only the first URL may have a password")
    return url + "".join(typed.strip().partition("#")[1:])


def _named_sitemaps(names: Sequence[str]) -> tuple[list[str], list[str]]:
    """The sitemaps that are to be fetched, and the pages in those that are files."""
    sitemaps, pages = list[str](), list[str]()
    for name in names:
        if "://" in name:
            sitemaps.append(start.parse_url(name)[0])
            continue
        from tcpcrawl.crawl.sitemaps import read_sitemap

        try:
            is_index, entries = read_sitemap(name)
            if not entries:
                raise ValueError("it lists nothing")
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise UsageError(f"cannot read the sitemap {name}: {cause}") from None
        (sitemaps if is_index else pages).extend(start.parse_url(each)[0] for each in entries)
    return sitemaps, pages
