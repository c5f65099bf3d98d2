"""Arrays that live on disk when they are too large for the working memory."""

import mmap
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gaussgraph.errors import InputError

_BLOCK = 1 << 20


@contextmanager
def scratch_file(purpose: str) -> Iterator[IO[bytes]]:
    """A temporary file, whose failure is reported as that of `purpose`."""
    try:
        with tempfile.TemporaryFile() as file:
            yield file
    except OSError as error:
        raise InputError(
            f"{purpose} needs a temporary file in {tempfile.tempdir or 'TMPDIR'}, which failed: {error.strerror}. "
            "Point TMPDIR at a folder with more room."
        ) from None


def scratch_array(shape: tuple[int, ...], dtype: DTypeLike, most_bytes: float) -> NDArray[Any]:
    """An empty array; past `most_bytes`, a map of a temporary file that vanishes with it."""
    if (size := prod(shape) * np.dtype(dtype).itemsize) <= most_bytes:
        return np.empty(shape, dtype)
    with scratch_file("A copy of the rows that is too large for the working memory") as file:
        # The room is claimed now, because a full disk kills a process that writes to a map of a sparse file.
        if hasattr(os, "posix_fallocate"):
            os.posix_fallocate(file.fileno(), 0, size)
        else:
            file.writelines(bytes(_BLOCK) for _ in range(0, size, _BLOCK))
        return np.memmap(file, dtype, "w+", shape=shape)


def release(array: Any) -> None:
    """Hand back the pages that reading a memory map brought in, so that they do not pile up in this process."""
    file = getattr(array, "_mmap", None)
    # A copy-on-write map keeps its changes only in those pages.
    if file is not None and array.mode != "c" and hasattr(mmap, "MADV_DONTNEED"):
        file.madvise(mmap.MADV_DONTNEED)
