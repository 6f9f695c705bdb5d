"""What goes into one run of a program, what comes out, and what the place it runs in provides."""

import math
import socket
import subprocess
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import IO, NamedTuple, Protocol

from tcpcrawl.lab.request import Request
from tcpcrawl.lab.server import Manner, Site
from tcpcrawl.lab.wording import Phrase

Tree = dict[str, bytes | None]  # By full path. A folder has None.
SANDBOX_USER = "student"
STARTED = "started"  # How the names of the notes of witness.sh begin.


class Limits(NamedTuple):
    """For each run of a program."""

    seconds: int = 10
    memory_mb: int = 512
    processes: int = 256
    disk_mb: int = 64
    output_mb: int = 4


@dataclass
class Job:
    command: list[str]
    folder: str
    files: dict[str, bytes]  # By full path.
    folders: tuple[str, ...] = ()  # Empty ones that are there too.
    variables: dict[str, str] = field(default_factory=dict)
    typed: str = ""  # On its stdin.
    hosts: tuple[str, ...] = ()  # Names whose port 80 leads to `site`.
    site: Site | None = None
    manner: Manner = field(default_factory=Manner)
    tools: dict[str, str] = field(default_factory=dict)  # Bash code that stands in for a program.
    banned: tuple[str, ...] = ()  # Programs that seem not to be installed.
    watched: str = ""  # A regular expression for the programs whose calls are noted.
    signal: str = ""  # Sent while the program waits for `held_path`.
    held_path: str = ""
    time_factor: int = 1
    patience: float = math.inf  # Seconds with no request, after which it counts as out of time.
    most_requests: int = 1000


@dataclass
class ProgramRun:
    status: int | None = None  # None if it was stopped.
    output: bytes = b""
    requests: list[Request] = field(default_factory=list)
    requests_before_signal: int = 0
    made: Tree = field(default_factory=dict)  # What is there now, and was not before.
    results: Tree = field(default_factory=dict)  # All in /tmp/$USER, new or not.
    started: list[bytes] = field(default_factory=list)  # What witness.sh has noted.
    breach: Phrase | None = None  # The limit that it broke.
    ran_out_of_time: bool = False

    @property
    def files(self) -> list[str]:
        return [path for path, content in self.made.items() if content is not None]

    @property
    def printed(self) -> str:
        return self.output.decode(errors="replace")


class Supervisor(NamedTuple):
    """supervisor.sh, waiting for the word to start the program."""

    process: subprocess.Popen[bytes]
    orders: IO[bytes]
    reports: int
    output: int


class Started(NamedTuple):
    supervisor: Supervisor
    listener: socket.socket | None
    breach: Callable[[], Phrase | None]
    finish: Callable[[], Tree]  # Ends every process, and returns the files.


class Venue(Protocol):
    """The sandbox, the student's own machine, or a container."""

    limits: Limits
    user: str
    home: str

    def start(self, job: Job) -> AbstractContextManager[Started]: ...
