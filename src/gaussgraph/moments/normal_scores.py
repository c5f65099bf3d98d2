"""Normal scores: each value replaced by the normal quantile of its rank in its column."""

from typing import Any

import numpy as np
from scipy.special import ndtri

from gaussgraph.arrays import Floats, Ints
from gaussgraph.moments.rows import Rows
from gaussgraph.runtime.progress import task
from gaussgraph.runtime.scratch import release, scratch_array
from gaussgraph.runtime.threads import map_threads


def normal_scores(rows: Rows, columns: Ints | None = None) -> Rows:
    """The rows with these columns (all by default) replaced by Φ⁻¹(rank / (m + 1)).

    Ties share their mean rank, missing values stay missing, and m counts the rest.
    """
    columns = np.arange(rows.p) if columns is None else columns
    scores = scratch_array((rows.n, len(columns)), rows.dtype, rows.memory / 4)
    quantiles = ndtri(np.arange(2 * rows.n + 1) / (2 * rows.n + 2))
    width, step = max(1, int(rows.memory / 64 / rows.n)), max(1, (1 << 16) // rows.n)
    spans = rows.spans(min(1 << 22, rows.memory / 256))
    with task("Ranking", len(columns)) as advance:
        for left in range(0, len(columns), width):
            some = columns[left : left + width]
            block = np.empty((len(some), rows.n), rows.dtype)
            for start, stop in spans:
                block[:, start:stop] = rows.read(start, stop, some).T
                release(rows.values)
            map_threads(lambda part: _score(part, quantiles), np.split(block, range(step, len(some), step)))
            for start, stop in spans:
                scores[start:stop, left : left + width] = block[:, start:stop].T
                release(scores)
            advance(len(some))
    values = scores if len(columns) == rows.p else _Overlay(rows, columns, scores)
    return Rows(values, memory=rows.memory, order=rows.order)


def _score(block: Floats, quantiles: Floats) -> None:
    """Replace each row of the block, which is one variable, by its scores."""
    n = block.shape[1]
    order = np.argsort(block, axis=1)
    ordered = np.take_along_axis(block, order, axis=1)
    starts = np.ones(block.shape, bool)
    starts[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    first = np.flatnonzero(starts)
    lengths = np.diff(first, append=block.size)
    twice_rank = np.repeat(2 * (first % n) + lengths + 1, lengths).reshape(block.shape)
    if np.isnan(ordered[:, -1]).any():
        missing = np.isnan(ordered)
        scores = np.where(missing, np.nan, ndtri(twice_rank / (2 * (~missing).sum(axis=1, keepdims=True) + 2)))
    else:
        scores = quantiles[twice_rank]
    np.put_along_axis(block, order, scores, axis=1)


class _Overlay:
    """Rows with some columns replaced, made a chunk at a time."""

    def __init__(self, rows: Rows, columns: Ints, replacements: Any) -> None:
        self.rows, self.columns, self.replacements = rows, columns, replacements
        self.shape, self.dtype = (rows.n, rows.p), rows.dtype

    def __getitem__(self, span: slice) -> Floats:
        chunk = self.rows.read(span.start, span.stop).copy()
        chunk[:, self.columns] = self.replacements[span]
        release(self.rows.values)
        release(self.replacements)
        return chunk
