"""Rows in a Dask array. The same kernels run on the workers, and only summaries and candidates come back."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeVar

import dask.array
import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from gaussgraph.arrays import Floats, Ints
from gaussgraph.moments.base import Added, block_offsets
from gaussgraph.moments.columns import Columns, add_panels, by_columns, transpose
from gaussgraph.moments.rows import Rows
from gaussgraph.moments.tiles import TILE_HEIGHT, screen_slab
from gaussgraph.runtime.progress import task

T = TypeVar("T")

_VALUES_PER_BLOCK = 1 << 23
_PRODUCTS_PER_TASK = 1e9


class ClusterRows(Rows):
    """`Rows` whose passes run on Dask's current scheduler. A lost worker's share is recomputed."""

    @cached_property
    def blocks(self) -> list[Any]:
        """The rows in consecutive blocks, as delayed arrays."""
        values = self.values if self.columns is None else self.values[:, self.columns]
        height = max(1, int(min(_VALUES_PER_BLOCK, self.memory / 64)) // self.p)
        return list(values.astype(self.dtype).rechunk((height, -1)).to_delayed().ravel())

    def map_chunks(self, function: Callable[[Floats], T], label: str | None = None) -> list[T]:
        return _compute([dask.delayed(function)(block) for block in self.blocks], label)

    def holding(self, values: Any, mean: Floats | None, lost: int) -> Rows:
        """A wide table goes back to the workers, whose screen is most of the work."""
        if self.p <= self.n:
            return super().holding(values, mean, lost)
        return ClusterRows(dask.array.from_array(values, name=False), None, mean, self.memory, lost)

    def product(self, dtype: DTypeLike = np.float64) -> tuple[Floats, Floats]:
        deviations = np.sqrt(np.where(self.variances > 0, self.variances, 1.0))
        # A task takes about as many rows as variables, so that its result is no larger than what it reads.
        step = max(1, len(self.blocks) * self.p // self.n)
        groups = (self.blocks[start : start + step] for start in range(0, len(self.blocks), step))
        parts = [dask.delayed(_scatter)(group, self.mean, deviations, dtype) for group in groups]
        while len(parts) > 1:
            parts = [dask.delayed(sum)(parts[start : start + 2]) for start in range(0, len(parts), 2)]
        return _compute(parts, "Forming the covariances")[0], deviations * self.n**-0.5


@by_columns.register
def _(rows: ClusterRows) -> Columns:
    return ClusterColumns(rows)


class ClusterColumns(Columns):
    """One slab that stays on the workers. Each of them that takes part holds a copy."""

    rows: ClusterRows

    def __init__(self, rows: ClusterRows) -> None:
        self.rows, self.resident = rows, False

    @cached_property
    def _slab_on_workers(self) -> Any:
        return dask.persist(dask.delayed(_as_slab)(self.rows.blocks), dask.delayed(np.copy)(self.rows.mean))

    def panels(self, indptr: Ints, members: Ints, heights: Ints) -> Floats:
        offsets = block_offsets(indptr, heights)
        cuts = np.flatnonzero(np.diff(offsets[:-1] * self.rows.n // _PRODUCTS_PER_TASK)) + 1
        tasks = [
            dask.delayed(_panels)(
                *self._slab_on_workers, indptr[a : b + 1], members[indptr[a] : indptr[b]], heights[a:b]
            )
            for a, b in pairwise([0, *cuts.tolist(), len(heights)])
        ]
        return np.concatenate(_compute(tasks))

    def strongest(
        self, targets: Ints, residuals: sparse.csr_array, weights: Floats, count: int, added: Added = None
    ) -> Ints:
        shared, dtype = dask.delayed(np.copy)(weights), self.precision(weights)
        batches = (slice(top, top + TILE_HEIGHT) for top in range(0, len(targets), TILE_HEIGHT))
        V = added and dask.delayed(np.copy)(added[1])
        screen, memory = dask.delayed(screen_slab), self.rows.memory
        tasks = [
            screen(
                *self._slab_on_workers,
                memory,
                targets[b],
                residuals[b],
                shared,
                count,
                dtype,
                added and (added[0][b], V),
            )
            for b in batches
        ]
        return np.concatenate(_compute(tasks, "Screening"))


def _compute(tasks: Sequence[Any], label: str | None = None) -> list[Any]:
    client = getattr(dask.base.get_scheduler(), "__self__", None)
    with task(label, len(tasks)) as advance:
        if label is None or not hasattr(client, "gather"):
            return list(dask.compute(*tasks))
        from distributed import as_completed

        futures = client.compute(list(tasks))  # type: ignore[union-attr]
        for _ in as_completed(futures):
            advance(1)
        return [future.result() for future in futures]


def _scatter(blocks: list[Floats], mean: Floats, deviations: Floats, dtype: DTypeLike) -> Floats:
    standardized = np.concatenate([((block - mean) / deviations).astype(dtype) for block in blocks])
    return (standardized.T @ standardized).astype(np.float64, copy=False)


def _as_slab(blocks: list[Floats]) -> Floats:
    slab = np.empty((blocks[0].shape[1], sum(map(len, blocks))), blocks[0].dtype)
    for block, part in zip(blocks, np.split(slab, np.cumsum([len(b) for b in blocks[:-1]], dtype=int), 1), strict=True):
        transpose(block, part)
    return slab


def _panels(slab: Floats, mean: Floats, indptr: Ints, members: Ints, heights: Ints) -> Floats:
    return add_panels(slab, mean, indptr - indptr[0], members, heights, np.zeros(block_offsets(indptr, heights)[-1]))
