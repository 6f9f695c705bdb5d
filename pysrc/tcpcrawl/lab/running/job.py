"""What goes into one run of a program, what comes out, and what the place it runs in provides."""

import socket
import subprocess
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import IO, NamedTuple, Protocol

from tcpcrawl.lab.request import Request
from tcpcrawl.lab.server import Reply

Tree = dict[str, bytes | None]  # By full path. A folder has None.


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
    variables: dict[str, str] = field(default_factory=dict)
    hosts: tuple[str, ...] = ()
    site: Mapping[str, Reply] = field(default_factory=dict)
    tools: dict[str, str] = field(default_factory=dict)  # Bash code that stands in for a program.
    banned: tuple[str, ...] = ()  # Programs that seem not to be installed.
    signal: str = ""  # Sent while the program waits for `held_path`.
    held_path: str = ""


@dataclass
class Run:
    status: int | None = None  # None if it was stopped.
    output: bytes = b""
    requests: list[Request] = field(default_factory=list)
    made: Tree = field(default_factory=dict)  # What is there now, and was not before.
    breach: str = ""  # The limit that it broke, in words.
    ran_out_of_time: bool = False

    @property
    def files(self) -> list[str]:
        return [path for path, content in self.made.items() if content is not None]


class Supervisor(NamedTuple):
    """supervisor.sh, waiting for the word to start the program."""

    process: subprocess.Popen[bytes]
    orders: IO[bytes]
    reports: int
    output: int


class Started(NamedTuple):
    supervisor: Supervisor
    listener: socket.socket | None
    breach: Callable[[], str]
    finish: Callable[[], Tree]  # Ends every process, and returns the files.


class Venue(Protocol):
    """The sandbox, or the student's own machine."""

    limits: Limits
    user: str
    home: str

    def hosts(self, own: str, other: str) -> tuple[str, str]:
        """Two HOST[:PORT] that lead to the server: the names asked for, if that can be done."""

    def start(self, job: Job) -> AbstractContextManager[Started]: ...
