"""Just enough to run coroutines, so that the work on one URL reads from top to bottom.

asyncio would do, but loading it takes a tenth as long as crawling a thousand pages.
"""

from collections.abc import Coroutine, Generator
from typing import Any, Generic, TypeVar

T = TypeVar("T")
Task = Coroutine[Any, None, None]


class Future(Generic[T]):
    """A result to come. Setting it resumes, at once and in order, the tasks that await it."""

    def __init__(self) -> None:
        self.waiters: list[Task] | None = []

    @property
    def is_done(self) -> bool:
        return self.waiters is None

    def set(self, result: T) -> None:
        self._result = result
        waiters, self.waiters = self.waiters, None
        for task in waiters or ():
            advance(task)

    def __await__(self) -> Generator["Future[T]", None, T]:
        if self.waiters is not None:
            yield self
        return self._result


def advance(task: Task) -> None:
    """Run a task until it has to wait, or ends."""
    try:
        awaited = task.send(None)
    except StopIteration:
        return
    awaited.waiters.append(task)


def started(task: Coroutine[Any, None, T]) -> Future[T]:
    """Run a task beside the caller, which may await its end."""
    end: Future[T] = Future()

    async def run() -> None:
        end.set(await task)

    advance(run())
    return end
