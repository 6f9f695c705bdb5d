"""Starts supervisor.sh, and lays out what a program finds around it."""

import os
import re
import shlex
import signal
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from tcpcrawl.errors import CommandError
from tcpcrawl.lab.running.job import STARTED, Job, Supervisor, Venue

# Passed as text, since the sandbox must not see our files.
_SCRIPT = Path(__file__).with_suffix(".sh").read_text()
_WITNESS = Path(__file__).with_name("witness.sh").read_text()


class StartError(CommandError):
    """The program was never started, through no fault of its own."""


def files_for(job: Job, venue: Venue) -> dict[str, bytes]:
    missing = {name: f"echo '{name}: not allowed in this lab' >&2; exit 127" for name in job.banned}
    tools = {
        # Off the path goes this folder, so that a stand-in can call the real program.
        f"{venue.home}/.tools/{name}": f"#!/usr/bin/env bash\nPATH=${{PATH#*:}}\n{code}\n".encode()
        for name, code in (job.tools | missing).items()
    }
    return job.files | tools | {f"{venue.home}/.tools/typed": job.typed.encode()}


def witness_for(name: str, path: str, venue: Venue) -> str:
    """A script that notes how it is called, and then runs the program at `path`."""
    values = {"NAME": name, "PROGRAM": path, "NOTES": f"{venue.home}/.tools/{STARTED}"}
    return re.sub("|".join(values), lambda found: shlex.quote(values[found[0]]), _WITNESS)


@cache
def installed(names: str, path: str) -> dict[str, str]:
    """Where the programs are whose names match a regular expression."""
    folders = [folder for folder in path.split(":") if os.access(folder, os.R_OK | os.X_OK)]
    return {
        name: f"{folder}/{name}"
        for folder in reversed(folders)
        for name in (os.listdir(folder) if names and os.path.isdir(folder) else ())
        if re.fullmatch(names, name) and os.path.isfile(f"{folder}/{name}")
    }


def environment_for(job: Job, venue: Venue, path: str) -> dict[str, str]:
    return job.variables | {
        "PATH": f"{venue.home}/.tools:{path}",
        "HOME": venue.home,
        "USER": venue.user,
        "LOGNAME": venue.user,
        "LANG": "C.UTF-8",
        "TERM": "dumb",
    }


@contextmanager
def supervising(
    job: Job, before: list[str], pass_fds: tuple[int, ...] = (), **options: Any
) -> Iterator[Supervisor]:
    """`before` is the command that is to start the supervisor."""
    reader, writer = os.pipe()
    with open(reader, "rb"), ExitStack() as stack:
        with open(writer, "wb"):
            os.fchmod(writer, 0o666)  # For `>/dev/stderr`, as another user than the grader's.
            process = subprocess.Popen(
                [*before, "bash", "-c", _SCRIPT, "lab", str(writer), job.folder, *job.command],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=(writer, *pass_fds),
                start_new_session=True,
                preexec_fn=_prepare,
                **options,
            )
        stack.enter_context(process)
        assert process.stdin and process.stdout and process.stderr
        if process.stdout.readline() != b"ready\n":
            said = process.stderr.read().decode(errors="replace").strip()
            raise StartError(said.partition("\n")[0] or "it stopped without a word")
        yield Supervisor(process, process.stdin, process.stdout.fileno(), reader)


def _prepare() -> None:
    for number in (signal.SIGHUP, signal.SIGINT):  # Bash can't trap what nohup or & has it ignore.
        signal.signal(number, signal.SIG_DFL)
    os.umask(0o022)
