"""Finds and runs a stage's Python twin."""

from collections.abc import Callable
from importlib import import_module

from tcpcrawl.stages.index import STAGES, Step


def twin_of(stage: str) -> Callable[..., bytes]:
    module, function = STAGES[stage].twin
    twin: Callable[..., bytes] = getattr(import_module(f"tcpcrawl.{module}"), function)
    return twin


def run_twin(step: Step, data: bytes) -> bytes:
    return twin_of(step[0])(data, *step[1:])


def run_twin_on_file(step: Step, path: str) -> bytes:
    with open(path, "rb") as file:
        return run_twin(step, file.read())
