"""Keeping BLAS on one thread during small jobs.

NumPy and SciPy each bring a pool whose threads spin after a call. A job of many small calls then runs several times
slower on all cores than on one.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any

from threadpoolctl import ThreadpoolController


class _Shared:
    lock = Lock()
    holders = 0
    limiter: Any = None


@contextmanager
def serial_blas(small: bool = True) -> Iterator[None]:
    """Limit BLAS to one thread if `small`. The limit is the process's, so the last thread to leave lifts it."""
    if not small:
        yield
        return
    with _Shared.lock:
        if not _Shared.holders:
            _Shared.limiter = _libraries().limit(limits=1)
        _Shared.holders += 1
    try:
        yield
    finally:
        with _Shared.lock:
            _Shared.holders -= 1
            if not _Shared.holders:
                _Shared.limiter.restore_original_limits()


@cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401  (its BLAS must be loaded to be found)

    return ThreadpoolController().select(user_api="blas")


if hasattr(os, "register_at_fork"):  # another thread may hold the lock at the moment of a fork
    os.register_at_fork(after_in_child=lambda: setattr(_Shared, "lock", Lock()))
