"""A bound on a job that has a cheaper way out. It counts operations, so results do not depend on the machine."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_left: ContextVar[list[float] | None] = ContextVar("budget", default=None)


class OverBudgetError(Exception):
    """The job has used up its `budget`."""


@contextmanager
def budget(flops: float) -> Iterator[None]:
    token = _left.set([flops])
    try:
        yield
    finally:
        _left.reset(token)


def spend(flops: Callable[[], float]) -> None:
    """Count some work that is about to be done."""
    if (left := _left.get()) is not None:
        left[0] -= flops()
        if left[0] < 0:
            raise OverBudgetError
