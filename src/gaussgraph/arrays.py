"""Type names shared by all layers, and the one question that they all ask of a table."""

from collections.abc import Hashable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Name: TypeAlias = Hashable
Seed: TypeAlias = int | np.random.Generator | None


def column_labels(matrix: object) -> tuple[Name, ...] | None:
    """The labels of a data frame's columns; None for a bare array."""
    labels = getattr(matrix, "column_names", getattr(matrix, "columns", None))
    return None if labels is None else tuple(labels)
