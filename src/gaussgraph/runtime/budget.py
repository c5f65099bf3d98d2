"""A bound on a job that has a cheaper way out. It counts predicted costs, so results do not depend on the machine."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_FLOPS_PER_NANOSECOND = 50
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


def spend(nanoseconds: float) -> None:
    """Count some work that is about to be done."""
    if (left := _left.get()) is not None:
        left[0] -= _FLOPS_PER_NANOSECOND * nanoseconds
        if left[0] < 0:
            raise OverBudgetError
