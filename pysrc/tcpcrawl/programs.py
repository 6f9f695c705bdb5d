"""Runs a program that is not a stage, such as Graphviz or a student's filter, through `sh`."""

import os
import signal
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import sh

from tcpcrawl.shell import Shell

_ANY_STATUS = list(range(-128, 256))  # sh gives -N for a program that signal N ended.


class Finished(NamedTuple):
    status: int | None  # None if it ran out of time.
    output: bytes
    said: str


def run_program(
    shell: Shell,
    command: Sequence[str],
    data: bytes,
    seconds: float,
    variables: Mapping[str, str] | None = None,
) -> Finished:
    """Run it on `data`, in the user's own environment, with limits on its time and its output."""

    def prepare_child() -> None:
        shell.join_group()
        for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these; a shell does not.
            signal.signal(number, signal.SIG_DFL)

    limited = f'ulimit -f {10_000 + len(data) // 50} -c 0; exec "$@"'
    # Files, since with pipes we would also wait for whatever it leaves running.
    with (
        open(shell.scratch_file(data), "rb") as given,
        open(shell.scratch_name(), "w+b") as output,
        open(shell.scratch_name(), "w+b") as errors,
    ):
        try:
            status = sh.Command("bash")(
                ["-c", limited, "bash", *(os.fsencode(word).decode("latin-1") for word in command)],
                _encoding="latin-1",  # So a file name keeps its bytes, even if they are not UTF-8.
                _in=given,
                _out=output,
                _err=errors,
                _env={**os.environ, "TMPDIR": shell.scratch, **(variables or {})},
                _preexec_fn=prepare_child,
                _timeout=seconds,
                _ok_code=_ANY_STATUS,
                _return_cmd=True,
            ).exit_code
        except sh.TimeoutException:
            status = None
        output.seek(0)
        errors.seek(0)
        return Finished(status, output.read(), errors.read(2000).decode(errors="replace"))
