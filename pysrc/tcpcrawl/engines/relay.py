"""Starts lib/connect.sh for a route, and reads from its stderr how the connection fared."""

import os
import re

from tcpcrawl.pipes import Pipes
from tcpcrawl.shell import Shell, can_read, failure_of, last_words
from tcpcrawl.stages.index import stall_of
from tcpcrawl.stages.route import Route


class ScriptRelay:
    def __init__(self, shell: Shell, route: Route, pipes: Pipes) -> None:
        command = ("connect", route.address, str(route.port))
        self._process = shell.start(*command, stdin=pipes.their_stdin, stdout=pipes.their_stdout)
        os.close(pipes.their_stdout)
        self._its_stdin = pipes.their_stdin
        self._said = ""

    def fileno(self) -> int:
        assert self._process.stderr
        return self._process.stderr.fileno()

    def has_connected(self) -> bool:
        self._said = os.read(self.fileno(), 4096).decode(errors="replace")
        return self._said.startswith("connected")

    def finish(self) -> str:
        os.close(self._its_stdin)
        said = self._said + last_words(self._process)
        if self._process.returncode == 0:
            return ""
        if self._process.returncode in (126, 127):  # The shell's "no such program".
            raise failure_of("connect", said.removeprefix("connected"))
        found = re.search(r": (?:connect|socket): (.*)", said)
        return found[1].lower() if found else "connection lost"

    def stop(self, is_overdue: bool = False) -> None:
        has_left_input = is_overdue and can_read(self._its_stdin)
        os.close(self._its_stdin)
        self._process.kill()
        last_words(self._process)
        if has_left_input:
            raise stall_of(["connect"])
