"""Tries each tool that the scripts in lib/ need, and holds what it gives against the twin."""

import os
import re
import selectors
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial

from tcpcrawl import urls
from tcpcrawl.engines.scripts import ShellEngine
from tcpcrawl.engines.twins import run_twin
from tcpcrawl.errors import CommandError
from tcpcrawl.localserver import serving
from tcpcrawl.paths import LIB
from tcpcrawl.pipes import serve_pipes
from tcpcrawl.shell import open_shell
from tcpcrawl.stages.index import Step

_PAGE = "<body><!-- <a href=no> --><A title=\"a>b\" HREF='é.html'>Caf&eacute; é 12 café\n".encode()
_PATIENCE = 10  # Seconds.
_TWINS_INSTEAD = "--engine python works without it"


def examine_tools() -> Iterator[tuple[str, str | None]]:
    """Each tool, with what is wrong with it and what to do."""
    with open_shell() as shell:
        engine = ShellEngine(shell)
        trials: dict[str, tuple[Callable[[], bool], str]] = {
            "bash": (partial(_fetches, engine), "install bash 3.2 or later, with /dev/tcp"),
            "awk": (partial(_answers_at_once, engine), "install mawk, or set AWK=gawk"),
            "sed": (partial(_agrees, engine, ("entities",), _PAGE), "install a sed that has -E"),
            "sort": (partial(_agrees, engine, ("rank",), b"1\tb\n2\ta\n"), "install coreutils"),
            "openssl": (_is_openssl_3, "install OpenSSL 3; only https needs it"),
        }
        for tool, (trial, cure) in trials.items():
            try:
                fault = None if trial() else "it does not do what we need of it"
            except (CommandError, OSError, subprocess.SubprocessError) as error:
                fault = str(error)
            yield tool, fault and f"{fault}. To mend it, {cure}; {_TWINS_INSTEAD}."


def _agrees(engine: ShellEngine, step: Step, data: bytes) -> bool:
    return engine.run([step], [data]) == run_twin(step, data)


def _fetches(engine: ShellEngine) -> bool:
    with serving(LIB) as url:
        step = ("fetch", "127.0.0.1", str(urls.parse(url).port), "/fetch.sh")
        return _agrees(engine, step, b"")


def _answers_at_once(engine: ShellEngine) -> bool:
    """An awk that holds back its input until it has a great deal would stall a crawl."""
    outputs: list[bytes] = []
    with selectors.DefaultSelector() as selector:
        workers = engine.workers(("links",), selector)
        workers.submit(engine.shell.scratch_file(_PAGE), len(_PAGE), outputs.append)
        workers.flush(more_is_coming=False)
        deadline = time.monotonic() + _PATIENCE
        while not outputs and time.monotonic() < deadline:
            serve_pipes(selector, 0.1)
    return outputs == [run_twin(("links",), _PAGE)] and _agrees(engine, ("text",), _PAGE)


def _is_openssl_3() -> bool:
    """LibreSSL and OpenSSL 1 lack options that connect.sh is given."""
    command = ["openssl", "version"]
    said = subprocess.check_output(command, timeout=_PATIENCE, stdin=subprocess.DEVNULL)
    found = re.match(r"OpenSSL (\d+)", os.fsdecode(said))
    return found is not None and int(found[1]) >= 3
