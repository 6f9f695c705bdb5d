"""Runs a student's own code with no sandbox, under a made-up $USER, so that /tmp/$USER is new."""

import os
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from tcpcrawl.lab.running.job import Job, Limits, Started, Supervisor, Tree
from tcpcrawl.lab.running.supervisor import environment_for, files_for, supervising
from tcpcrawl.lab.running.tree import read_tree
from tcpcrawl.trap import trap

# The other ways in which a script learns the user's name.
_NAME_TOOLS = {
    "whoami": 'echo "$USER"',
    "logname": 'echo "$USER"',
    "id": 'if [[ $* == *n* ]]; then echo "$USER"; else exec id "$@"; fi',
}


class Unboxed:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.user = f"lab-check-{os.urandom(6).hex()}"
        self.home = f"{tempfile.gettempdir()}/{self.user}-home"
        self._listener = socket.create_server(("127.0.0.1", 0))

    def hosts(self, own: str, other: str) -> tuple[str, str]:
        port = self._listener.getsockname()[1]
        return f"127.0.0.1:{port}", f"localhost:{port}"

    @contextmanager
    def start(self, job: Job) -> Iterator[Started]:
        job = replace(job, tools=_NAME_TOOLS | job.tools)
        with _new_folder(self.home) as home, _new_folder(f"/tmp/{self.user}") as results:
            for path, content in files_for(job, self).items():
                Path(path).parent.mkdir(parents=True, exist_ok=True)
                Path(path).write_bytes(content)
                Path(path).chmod(0o755)
            environment = environment_for(job, self, os.environ["PATH"]) | {"TMPDIR": self.home}
            small_files = f'ulimit -c 0 -f {self.limits.disk_mb * 1000}; exec "$@"'
            with supervising(
                job, ["bash", "-c", small_files, "lab"], env=environment
            ) as supervisor:

                def finish() -> Tree:
                    _stop(supervisor)
                    return read_tree(home, self.home) | read_tree(results, f"/tmp/{self.user}")

                with trap(lambda: _stop(supervisor)):
                    yield Started(supervisor, self._listener, lambda: "", finish)


def _stop(supervisor: Supervisor) -> None:
    supervisor.orders.close()
    supervisor.process.wait()


@contextmanager
def _new_folder(path: str) -> Iterator[int]:
    os.mkdir(path, 0o700)
    folder = os.open(path, os.O_RDONLY)
    with trap(lambda: subprocess.run(["rm", "-rf", "--", path], check=False)):
        try:
            yield folder
        finally:
            os.close(folder)
