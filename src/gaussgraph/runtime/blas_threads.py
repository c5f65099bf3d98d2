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

_owner = Lock()


@contextmanager
def serial_blas(small: bool = True) -> Iterator[None]:
    """Limit BLAS to one thread if `small`.

    The limit is the process's, and threadpoolctl lets only the thread that set it lift it. So one thread owns it at a
    time, and the others neither set nor lift anything.
    """
    owner = _owner
    if not (small and owner.acquire(blocking=False)):
        yield
        return
    try:
        with _libraries().limit(limits=1):
            yield
    finally:
        owner.release()


@cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401  (its BLAS must be loaded to be found)

    return ThreadpoolController().select(user_api="blas")


if hasattr(os, "register_at_fork"):  # another thread may hold the lock at the moment of a fork
    os.register_at_fork(after_in_child=lambda: globals().update(_owner=Lock()))
