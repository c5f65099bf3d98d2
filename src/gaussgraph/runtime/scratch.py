"""Arrays that live on disk when they are too large for the working memory."""

import mmap
import tempfile
from math import prod
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


def scratch_array(shape: tuple[int, ...], dtype: DTypeLike, most_bytes: float) -> NDArray[Any]:
    """An empty array; past `most_bytes`, a map of a temporary file that vanishes with it."""
    if prod(shape) * np.dtype(dtype).itemsize <= most_bytes:
        return np.empty(shape, dtype)
    with tempfile.TemporaryFile() as file:
        return np.memmap(file, dtype, "w+", shape=shape)


def release(array: Any) -> None:
    """Hand back the pages that reading a memory map brought in, so that they do not pile up in this process."""
    file = getattr(array, "_mmap", None)
    # A copy-on-write map keeps its changes only in those pages.
    if file is not None and array.mode != "c" and hasattr(mmap, "MADV_DONTNEED"):
        file.madvise(mmap.MADV_DONTNEED)
