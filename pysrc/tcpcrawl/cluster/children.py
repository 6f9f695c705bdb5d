"""Workers and servers give each job a process, so that no job can bring down another."""

import os
import signal
import threading
from collections.abc import Callable
from multiprocessing import get_context, parent_process
from multiprocessing.process import BaseProcess


def start_child(work: Callable[[], None]) -> BaseProcess:
    def run() -> None:
        threading.Thread(target=_follow_parent, daemon=True).start()
        work()

    child = get_context("fork").Process(target=run)
    child.start()
    return child


def _follow_parent() -> None:
    """However the parent ends, kill -9 included, the child cleans up and ends too."""
    parent = parent_process()
    assert parent
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)
