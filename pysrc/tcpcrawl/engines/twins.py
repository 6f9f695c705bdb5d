"""Finds and runs a stage's Python twin."""

from collections.abc import Callable
from importlib import import_module

from tcpcrawl.engines.base import Step


def run_twin(step: Step, data: bytes) -> bytes:
    """The twin of lib/NAME.sh is the function NAME in stages/NAME.py."""
    name, *arguments = step
    twin: Callable[..., bytes] = getattr(import_module(f"tcpcrawl.stages.{name}"), name)
    return twin(data, *arguments)


def run_twin_on_file(step: Step, path: str) -> bytes:
    with open(path, "rb") as file:
        return run_twin(step, file.read())
