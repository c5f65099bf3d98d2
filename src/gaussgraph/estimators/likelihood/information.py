"""The information matrix of a space, which is also the Hessian of -log det K."""

import numpy as np
from numpy.typing import DTypeLike

from gaussgraph.arrays import Floats, Ints
from gaussgraph.models.space import Space
from gaussgraph.runtime.compiled import kernel

_VALUES_PER_STRIP = 1 << 15
_u = np.uint64


def information(space: Space, covariance: Floats) -> Floats:
    """The dense matrix tr(e_u Σ e_v Σ) for a dense Σ. The Fisher information of n rows is n/2 times this.

    >>> from gaussgraph.linalg.pattern import Pattern
    >>> information(Space(Pattern.complete(2)), np.eye(2))
    array([[1., 0., 0.],
           [0., 1., 0.],
           [0., 0., 2.]])
    """
    pattern, d = space.pattern, space.dimension
    if space.basis is not None and d * pattern.p**3 < 20 * pattern.size**2:
        members = (pattern.dense(space.expand(unit)) for unit in np.eye(d))
        return np.array([space.traces(pattern.entries(covariance @ e @ covariance)) for e in members])
    if space.basis is None:
        return between_pairs(covariance, (pattern.rows, pattern.columns), (pattern.rows, pattern.columns))
    result, covariance = np.zeros((d, d)), np.require(covariance, np.float64, ["C", "W"])  # not once for each strip
    step = max(64, _VALUES_PER_STRIP // pattern.size)
    for start in range(0, pattern.size, step):
        strip = slice(start, start + step)
        columns = between_pairs(
            covariance, (pattern.rows, pattern.columns), (pattern.rows[strip], pattern.columns[strip])
        )
        part = space.basis[strip]
        touched = np.unique(part.indices)
        result[touched] += part[:, touched].T @ space.collect(columns).T
    return result


def between_pairs(
    covariance: Floats,
    left: tuple[Ints, Ints],
    right: tuple[Ints, Ints] | None = None,
    dtype: DTypeLike = np.float64,
) -> Floats:
    """tr(e_u Σ e_v Σ) for the entries u and v of K with these two ends, whether or not they are on a graph.

    Without `right`, it is the upper triangle of `left` against itself, and the rest is not set.
    """
    i, j, k, l = (np.array(ends, np.int64) for ends in (*left, *(right or left)))
    out, matrix = np.empty((len(i), len(k)), dtype), np.require(covariance, np.float64, ["C", "W"])
    _fill(matrix, i, j, k, l, right is None, out)
    return out


@kernel(steps=lambda *arguments: 2 * arguments[-1].size, borrows=True)
def _fill(S: Floats, i: Ints, j: Ints, k: Ints, l: Ints, is_upper: bool, out: Floats) -> None:
    for u in range(len(i)):
        first, second, row, weight = S[i[u]], S[j[u]], out[u], 0.5 if i[u] == j[u] else 1.0
        for v in range(_u(u if is_upper else 0), _u(len(k))):
            a, b = _u(k[v]), _u(l[v])
            row[v] = (first[a] * second[b] + first[b] * second[a]) * (weight if a == b else 2 * weight)


def information_root(space: Space, covariance: Floats) -> Floats:
    """A lower triangular R with R Rᵀ = `information`, from a QR factorization that takes p² d numbers.

    The information's condition number is the square of Σ's. This never forms it, and so keeps twice the digits.
    """
    pattern, deviations = space.pattern, np.sqrt(covariance.diagonal())
    values, vectors = np.linalg.eigh(covariance / np.outer(deviations, deviations))
    root = deviations[:, None] * vectors * np.sqrt(np.maximum(values, 1e-16))
    a, b = np.triu_indices(pattern.p)
    first, second = root[pattern.rows] * pattern.multiplicity[:, None], root[pattern.columns]
    whitened = (first[:, a] * second[:, b] + first[:, b] * second[:, a]) * np.where(a == b, 0.5, 0.5**0.5)
    return np.transpose(np.linalg.qr(space.collect(whitened).T, mode="r"))
