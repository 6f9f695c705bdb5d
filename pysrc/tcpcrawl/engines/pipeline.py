"""Scripts joined by pipes."""

import os
import subprocess
from collections.abc import Sequence
from contextlib import suppress

from tcpcrawl.shell import Shell, failure_of, last_words
from tcpcrawl.stages.index import Step


class Pipeline:
    """first.sh | second.sh > file. With a file at the end, writing to it can never deadlock."""

    def __init__(self, shell: Shell, steps: Sequence[Step]) -> None:
        self._result = shell.scratch_name()
        self._stages: list[tuple[str, subprocess.Popen[bytes]]] = []
        joints = [os.pipe() for _ in steps]
        self._input = open(joints[0][1], "wb", buffering=4096)  # noqa: SIM115
        sinks = [sink for _, sink in joints[1:]] + [
            os.open(self._result, os.O_WRONLY | os.O_CREAT, 0o600)
        ]
        for step, (source, _), sink in zip(steps, joints, sinks, strict=True):
            self._stages.append((step[0], shell.start(*step, stdin=source, stdout=sink)))
            os.close(source)
            os.close(sink)

    def write(self, data: bytes) -> None:
        with suppress(BrokenPipeError):  # output() will say which stage failed.
            self._input.write(data)

    def close(self) -> None:
        with suppress(BrokenPipeError):
            self._input.close()

    def output(self) -> bytes:
        # From the end, as a failure there also breaks the pipes of the stages before it.
        for name, process in reversed(self._stages):
            said = last_words(process)
            if process.returncode:
                raise failure_of(name, said)
        with open(self._result, "rb") as file:
            return file.read()
