"""Whether a sparse symmetric matrix is positive definite, by the cheapest test that can tell."""

import numpy as np
from scipy import linalg, sparse

from gaussgraph.arrays import Floats
from gaussgraph.linalg.cholesky import cholesky, factor_cost
from gaussgraph.linalg.pattern import Pattern

_REWEIGHTINGS = 30
_FLOPS_WORTH_AVOIDING = 2e10
_MOST_STEPS = 20_000
_CHANCE_OF_ERROR = 1e-10


def is_positive_definite(pattern: Pattern, entries: Floats) -> bool:
    """Test the matrix with these entries.

    Diagonal dominance and the Cholesky factorization are proofs. Where the factor would be slow or would not fit,
    Lanczos's iteration decides: its "no" is a proof, and its "yes" has a chance under 1e-10 of being wrong.
    A matrix whose factor will not fit and whose least eigenvalue is under about 1e-6 of its largest counts as singular.

    >>> is_positive_definite(Pattern.complete(2), np.array([1.0, 4.0, -2.1]))
    False
    """
    p = pattern.p
    if not (np.isfinite(entries).all() and (entries[:p] > 0).all()):
        return False
    unit = entries * pattern.outer(entries[:p] ** -0.5)
    if (np.abs(unit[p:]) >= 1).any():
        return False
    if _is_dominant(pattern, np.abs(unit[p:])):
        return True
    cost = factor_cost(pattern)
    if cost.flops > _FLOPS_WORTH_AVOIDING or not cost.fits:
        steps = min(_MOST_STEPS, int(cost.flops / (200 * pattern.size))) if cost.fits else _MOST_STEPS
        verdict = _lanczos(pattern.matrix(unit), steps)
        if verdict is not None or not cost.fits:
            return bool(verdict)
    return cholesky(pattern, unit) is not None


def _is_dominant(pattern: Pattern, sizes: Floats) -> bool:
    """Whether the unit diagonal dominates under some scaling, which the power method looks for."""
    p, (low, high) = pattern.p, pattern.edges.T
    weights = np.ones(p)
    for _ in range(_REWEIGHTINGS if p > 10_000 else 1):
        sums = np.bincount(low, sizes * weights[high], p) + np.bincount(high, sizes * weights[low], p)
        if (sums < (1 - 1e-10) * weights).all():
            return True
        if sums @ weights >= weights @ weights:
            break
        weights = weights + sums
    return False


def _lanczos(matrix: sparse.csr_array, most_steps: int) -> bool | None:
    """Whether the least eigenvalue is positive, or None if these steps cannot tell.

    After k steps from a random start, the least Ritz value exceeds the least eigenvalue by more than a share ε of the
    spectrum's width with probability at most 1.648 √p exp(-√ε (2k - 1)) (Kuczyński and Woźniakowski).
    """
    p = matrix.shape[0]
    v, previous = np.random.default_rng(0).standard_normal(p), np.zeros(p)
    v /= np.linalg.norm(v)
    diagonal, off_diagonal, check = [], [0.0], 20
    for k in range(1, most_steps + 1):
        w = matrix @ v - off_diagonal[-1] * previous
        diagonal.append(float(v @ w))
        w -= diagonal[-1] * v
        norm = float(np.linalg.norm(w))
        if k == check or norm < 1e-12:
            least, largest = (
                linalg.eigvalsh_tridiagonal(diagonal, off_diagonal[1:], "i", (i, i))[0] for i in (0, k - 1)
            )
            share = (np.log(1.648 * np.sqrt(p) / _CHANCE_OF_ERROR) / (2 * k - 1)) ** 2
            if least <= 1e-13 * largest or norm < 1e-12 or least > 2 * share * largest:
                return bool(least > 1e-13 * largest)
            check += check // 4
        off_diagonal.append(norm)
        v, previous = w / norm, v
    return None
