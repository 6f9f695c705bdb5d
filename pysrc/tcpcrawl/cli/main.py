"""The three programs, and what every command has in common: signals, errors and exit statuses."""

import errno
import gc
import os
import resource
import signal
import sys
from importlib import import_module
from typing import NoReturn

from tcpcrawl import trap
from tcpcrawl.errors import CommandError, UsageError

# A command's module is loaded only when it runs, as start-up is most of a small job's time.
COMMANDS = {
    "crawl": ("crawl", "save a site's pages and list its broken URLs (also: crawler)"),
    "analyze": ("analyze", "count words and list links in saved pages (also: analyzer)"),
    "fetch": ("fetch", "request one URL and print the reply"),
    "check": ("check", "find a site's broken links"),
    "mirror": ("mirror", "copy a site, to browse it offline"),
    "view": ("view", "serve a mirrored site on 127.0.0.1"),
    "focus": ("focus", "crawl for keywords, following the most promising links first"),
    "list": ("listing", "list a crawl's visited URLs, waiting URLs or saved results"),
    "lab": ("lab", "hand out, check and grade the bash lab"),
    "robot": ("robot", "fetch pages for crawls that run on other machines"),
    "serve": ("serve", "run link checks for clients on other machines"),
    "stage": ("stage", "run one processing step as a filter, or list the steps"),
    "status": ("control", "show the progress of the running or latest crawl"),
    "pause": ("control", "pause the running crawl, so that it sends no new requests"),
    "continue": ("control", "continue a paused crawl"),
    "skip": ("control", "make the running crawl skip a host"),
    "stop": ("control", "stop the running crawl; you can continue it with --resume"),
    "doctor": ("doctor", "test that this machine's bash, awk, sed and other tools work"),
    "completion": ("completion", "print the code for Tab completion in bash or zsh"),
}
_FEWEST_OPEN_FILES = 32


def crawler() -> NoReturn:
    _run("crawler", "crawl", sys.argv[1:])


def analyzer() -> NoReturn:
    _run("analyzer", "analyze", sys.argv[1:])


def tcpcrawl() -> NoReturn:
    command = "".join(sys.argv[1:2])
    if command in COMMANDS:
        _run(f"tcpcrawl {command}", COMMANDS[command][0], sys.argv[2:])
    _run("tcpcrawl", "overview", sys.argv[1:])


def _run(program: str, module: str, arguments: list[str]) -> NoReturn:
    trap.catch_signals()
    gc.set_threshold(100_000)  # We make many objects and few cycles.
    try:
        try:
            _check_descriptors()
            command = import_module(f"tcpcrawl.cli.{module}")
            parser = command.make_parser(program)
            command.run(parser.parse(arguments), program)
        finally:
            print(end="", flush=True)
    except BrokenPipeError:
        trap.die_of(signal.SIGPIPE)
    except UsageError as error:
        print(parser.format_usage(), end="", file=sys.stderr)
        _fail(program, str(error), status=2)
    except CommandError as error:
        _fail(program, str(error), status=1)
    except OSError as error:
        if error.errno == errno.EMFILE:
            _fail(program, "too many open files; allow more with 'ulimit -n'", status=1)
        path = error.filename2 or error.filename
        _fail(program, f"{f'{path}: ' if path else ''}{error.strerror or error}", status=1)
    except ImportError as error:  # As from a library on a noexec disk.
        _fail(program, f"cannot load a library: {error}", status=1)
    except MemoryError:
        _fail(program, "out of memory", status=1)
    os._exit(0)  # All is written and closed; taking the interpreter apart would only cost time.


def _check_descriptors() -> None:
    """If 0, 1 or 2 stayed closed, the next file that we open would take its place."""
    if sys.stdin is None:
        sys.stdin = open(os.devnull)  # noqa: SIM115
        os.set_inheritable(0, True)
    if sys.stdout is None:
        raise CommandError("stdout is closed; to discard the output, use >/dev/null")
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
        os.set_inheritable(2, True)
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    if 0 <= limit < _FEWEST_OPEN_FILES:
        raise CommandError(
            f"'ulimit -n' allows {limit} open files, and at least {_FEWEST_OPEN_FILES} are needed"
        )


def _fail(program: str, message: str, status: int) -> NoReturn:
    from tcpcrawl.wording import printable

    if "@" in message:  # A URL may be typed in the wrong place, where any error can quote it.
        from tcpcrawl.cli.start import without_logins

        message = without_logins(message, sys.argv[1:])
    print(f"{program}: {printable(message)}", file=sys.stderr, flush=True)
    os._exit(status)
