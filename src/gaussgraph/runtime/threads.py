"""Threads for kernels, which release the GIL. Nothing outlives a call, so forking stays safe."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from itertools import pairwise
from typing import TypeVar

from gaussgraph.runtime.progress import task

T = TypeVar("T")
R = TypeVar("R")

_STEPS_WORTH_A_THREAD = 2e6
_STEPS_PER_PIECE = 2e8  # short enough for a prompt Ctrl-C
_in_worker: ContextVar[bool] = ContextVar("in_worker", default=False)


def thread_count() -> int:
    """The threads to use: one for each core, and one inside another of our threads."""
    return 1 if _in_worker.get() else core_count()


def core_count() -> int:
    """The available cores, limited by ``OMP_NUM_THREADS``."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores, int(limit))) if limit.isdigit() else cores


def map_threads(
    function: Callable[[T], R], items: Iterable[T], label: str | None = None, *, serial: bool = False
) -> list[R]:
    """Apply `function` to the items, on all threads unless `serial`, keeping their order. A `label` shows progress."""
    pending = list(items)
    if len(pending) == 1:
        return [function(pending[0])]
    threads = 1 if serial else min(thread_count(), len(pending))
    context = copy_context()
    context.run(_in_worker.set, True)
    pool = ThreadPoolExecutor(max(threads, 1))
    results = []
    try:
        with task(label, len(pending)) as advance:
            if threads > 1:
                outcomes = pool.map(lambda item: context.copy().run(function, item), pending)
            else:
                outcomes = map(function, pending)
            for outcome in outcomes:
                results.append(outcome)
                advance(1)
    finally:
        pool.shutdown(cancel_futures=True)
    return results


def map_ranges(function: Callable[[int, int], R], count: int, steps: float, label: str | None = None) -> list[R]:
    """Call ``function(start, stop)`` on ranges that cover ``range(count)``, in threads if `steps` repays them.

    The ranges do not depend on the number of threads, so neither does the result.
    """
    if steps < _STEPS_WORTH_A_THREAD or count < 2:
        return [function(0, count)]
    pieces = min(count, int(max(min(32, 2 * steps / _STEPS_WORTH_A_THREAD), steps / _STEPS_PER_PIECE)))
    bounds = [count * k // pieces for k in range(pieces + 1)]
    return map_threads(lambda piece: function(*piece), pairwise(bounds), label)
