"""The two ways to run a stage: its script in lib/, or its Python twin."""

from tcpcrawl.engines.base import Engine
from tcpcrawl.shell import Shell


def engine_named(name: str, shell: Shell) -> Engine:
    if name == "python":
        from tcpcrawl.engines.python import PythonEngine

        return PythonEngine(shell)
    from tcpcrawl.engines.scripts import ShellEngine

    return ShellEngine(shell)
