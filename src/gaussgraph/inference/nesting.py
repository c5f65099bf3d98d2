"""Whether one model lies within another."""

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Ints
from gaussgraph.linalg.cholesky import cholesky
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.space import Space


def entries_outside(inner: Space, outer: Space, numbers: Ints) -> Ints:
    """The pairs (i, j), in `outer`'s numbering, at which a generic member of `inner` breaks the constraints of `outer`.

    Variable k of `inner` is ``numbers[k]`` of `outer`. No pairs means that the spaces are nested.
    """
    pattern = outer.pattern
    pairs = numbers[np.column_stack((inner.pattern.rows, inner.pattern.columns))]
    slots = pattern.locate(pairs[:, 0], pairs[:, 1])
    member = inner.expand(np.random.default_rng(0).uniform(1, 2, inner.dimension))
    absent = (slots < 0) & (member != 0)
    if absent.any() or outer.basis is None:
        return pairs[absent]
    values = np.zeros(pattern.size)
    values[slots[slots >= 0]] = member[slots >= 0]
    gram = sparse.csr_array(outer.basis.T @ outer.basis)
    overlaps = Pattern.from_matrix(gram)
    factor = cholesky(overlaps, overlaps.entries(gram))
    assert factor is not None  # the columns of a basis are independent
    rest = values
    for _ in range(2):  # the second projection removes the rounding of the first
        rest = rest - outer.expand(factor.solve(outer.collect(rest)))
    broken = np.abs(rest) > 1e-9 * np.abs(values).max()
    return np.column_stack((pattern.rows[broken], pattern.columns[broken]))
