"""Runs every stage on a known page, and works out which tool is at fault if an answer is wrong."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import sh

from tcpcrawl import urls
from tcpcrawl.engines.scripts import ShellEngine
from tcpcrawl.engines.twins import run_twin
from tcpcrawl.errors import CommandError
from tcpcrawl.localserver import serving
from tcpcrawl.shell import open_shell
from tcpcrawl.stages.index import STAGES, Step, seconds_for, tool_named

FIT, UNFIT = "fit", "UNFIT"

_PAGE = "<body><!-- <a href=no> --><A title=\"a>b\" HREF='é.html'>The Caf&eacute; é 12 the</body>"
_COREUTILS = "install coreutils"
_CURES = {
    "bash": "install bash 3.2 or later, built with /dev/tcp",
    "dirname": _COREUTILS,
    "cat": _COREUTILS,
    "awk": "install mawk or gawk, and name the one that works in AWK, as in AWK=gawk",
    "sed": "install a sed that has -E",
    "sort": _COREUTILS,
    "tr": _COREUTILS,
    "uniq": _COREUTILS,
}


class Trial(NamedTuple):
    step: Step
    given: str
    expected: str


def trials(port: str, stop_file: str) -> list[Trial]:
    """The page is served at the port, and the file holds the stop word "the"."""
    server, row = ("127.0.0.1", port), "26\ta\thref=é.html\n"
    head = f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: {len(_PAGE.encode())}"
    return [
        Trial(("connect", *server), "GET / HTTP/1.0\r\n\r\n", f"{head}\r\n\r\n{_PAGE}"),
        Trial(("fetch", *server, "/"), "", _PAGE),
        Trial(("decode",), f"{_PAGE}\0", _PAGE),
        Trial(("links",), _PAGE, row),
        Trial(("references",), f"h\tp\t{row}", "h\tp\té.html\n"),
        Trial(("outgoing",), "h\tq\té.html\nh\tp\ta\nh\tp\tb\n", "p -> a, b\nq -> é.html\n"),
        Trial(("resolve",), f"http://h/\t{row}", "http://h/%C3%A9.html\n"),
        Trial(("top-links",), "b\na\nb\n", "2 b\n1 a\n"),
        Trial(("text",), _PAGE, "The Caf&eacute; é 12 the\n"),
        Trial(("entities",), "The Caf&eacute; é 12 the\n", "The Caf  é 12 the\n"),
        Trial(("words",), "The Caf  é 12 the\n", "1 caf\n2 the\n1 é\n"),
        Trial(("fold",), "1 Caf&eacute;\n2 café\n", "3 café\n"),
        Trial(("stoplist",), "The # An article.\n", "the\n"),
        Trial(("stopwords", stop_file), "1 caf\n2 the\n1 é\n", "1 caf\n1 é\n"),
        Trial(("rank",), "1 é\n1 z\n9 caf\n10 the\n", "10 the\n9 caf\n1 z\n1 é\n"),
    ]


def examine_tools() -> dict[str, str]:
    """Each tool's verdict: FIT, or UNFIT with the fault and the cure, or "not tried"."""
    # No script can run without these two.
    if fault := _fault("it", _bash_works):
        return {"bash": _unfit("bash", fault)}
    if fault := _fault("it", lambda: _output_of("dirname", "a/b") == b"a\n"):
        return {"bash": FIT, "dirname": _unfit("dirname", fault)}

    # All at once, so that we wait only once for a tool that stalls.
    with open_shell() as shell, serving(shell.scratch) as url, ThreadPoolExecutor(32) as pool:
        Path(shell.scratch, "index.html").write_bytes(_PAGE.encode())
        every = trials(str(urls.parse(url).port), shell.scratch_file(b"the\n"))
        script_works = partial(_script_works, ShellEngine(shell), url)
        scripts = {
            name: pool.submit(_fault, f"the {name} stage", partial(script_works, trial))
            for trial in every
            if STAGES[name := trial.step[0]].has_script
        }
        twins = (_fault(f"the {each.step[0]} stage", partial(_twin_works, each)) for each in every)
        fault = next(filter(None, twins), None)
        verdicts = _blame({name: result.result() for name, result in scripts.items()})
    return verdicts | {"python": f"{UNFIT}: {fault}. Install tcpcrawl again." if fault else FIT}


def _blame(faults: dict[str, str | None]) -> dict[str, str]:
    """Stages with one tool go first. A later fault lies with the tool that they did not clear."""
    verdicts = {"bash": FIT, "dirname": FIT}
    for name in sorted(faults, key=lambda name: len(STAGES[name].tools.split())):
        tools = STAGES[name].tools.split()
        new = [tool for tool in tools if tool not in verdicts]
        if unfit := [tool for tool in tools if verdicts.get(tool, FIT) != FIT]:
            verdicts |= dict.fromkeys(new, f"not tried, as its stage needs {unfit[0]} too")
        elif fault := faults[name]:
            verdicts |= {tool: _unfit(tool, fault) for tool in new or tools}
        else:
            verdicts |= dict.fromkeys(new, FIT)
    return verdicts


def _unfit(tool: str, fault: str) -> str:
    named = "" if tool_named(tool) == tool else f" ({tool_named(tool)})"
    return f"{UNFIT}{named}: {fault}. To mend it, {_CURES[tool]}."


def _fault(subject: str, works: Callable[[], bool]) -> str | None:
    try:
        return None if works() else f"{subject} gives a wrong answer"
    except sh.CommandNotFound:
        return f"{subject} is not installed"
    except sh.TimeoutException:
        return f"{subject} has stalled"
    except sh.ErrorReturnCode as error:
        said = error.stderr.decode(errors="replace").strip().partition("\n")[0]
        return f"{subject} failed: {said or 'it stopped without a word'}"
    except (CommandError, OSError) as error:
        return str(error).partition("; see 'tcpcrawl doctor'")[0]


def _bash_works() -> bool:
    script = 'exec 5<>"/dev/tcp/127.0.0.1/$0" && [[ $BASH_VERSION =~ ^(3.2|[4-9]) ]] && echo yes'
    with serving(os.devnull) as url:
        return _output_of("bash", "-c", script, str(urls.parse(url).port)) == b"yes\n"


def _script_works(engine: ShellEngine, url: str, trial: Trial) -> bool:
    given, expected = trial.given.encode(), trial.expected.encode()
    if engine.run([trial.step], [given]) != expected:
        return False
    # A crawl does not use these as plain filters, so they are also tried in its way.
    if trial.step[0] == "connect":
        return (
            _output_of(sys.executable, "-Pm", "tcpcrawl", "fetch", url, "--body") == _PAGE.encode()
        )
    if STAGES[trial.step[0]].on_tokenizer:
        paths = [engine.shell.scratch_file(given), engine.shell.scratch_file(given)]
        outputs = engine.run_on_pages([trial.step], paths)
        return b"".join(outputs) == (expected + b"\n") * 2
    return True


def _twin_works(trial: Trial) -> bool:
    return run_twin(trial.step, trial.given.encode()) == trial.expected.encode()


def _output_of(program: str, *arguments: str) -> bytes:
    finished = sh.Command(program)(
        *arguments,
        _env=os.environ | {"no_proxy": "*", "NETRC": os.devnull, "BASH_ENV": ""},
        _timeout=seconds_for(0),
        _tty_out=False,
        _return_cmd=True,
    )
    return bytes(finished.stdout)
