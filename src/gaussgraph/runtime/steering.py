"""Steering: the loops between kernels, written once and run either by Python or, on a small matrix, as one kernel.

Python can fetch moments from disk or a cluster, spread a step over threads and report progress. On a few dozen
variables it would take most of the time, and hold the GIL.
"""

from collections.abc import Callable
from typing import Any

from gaussgraph.runtime.compiled import Kernel, _Process, kernel, never_small


class Steering(Kernel):
    """Python's calls run `python`. Kernels that call this, and `compiled`, run the kernel."""

    def __init__(self, python: Callable[..., Any], whole: Kernel) -> None:
        super().__init__(whole.function, never_small, whole.options)
        self.python = python

    def __call__(self, *args: Any) -> Any:
        return self.python(*args)

    @property
    def is_ready(self) -> bool:
        """Whether `compiled` is worth calling: it has been asked for, or costs only loading."""
        return not _Process.interpreting


def steering(function: Callable[..., Any]) -> Steering:
    """Mark a function in numba's subset of Python that only calls kernels and other steering."""
    return Steering(function, kernel(function))


def fetching(on_matrix: Kernel) -> Callable[[Callable[..., Any]], Steering]:
    """Mark a Python function that runs kernels on any source of moments. Compiled steering calls `on_matrix`."""
    return lambda function: Steering(function, on_matrix)
