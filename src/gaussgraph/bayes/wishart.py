"""The closed forms of the G-Wishart law on cliques, each given its separator.

Let D = L Lᵀ on a clique, separator first. Then K = ΦᵀΦ with Φ = Ψ L⁻¹, where row t of the lower triangular Ψ holds
t standard normals and then a χ with δ + t degrees of freedom. On a decomposable graph K is the sum of such products
over the cliques, each without the rows of its separator.
"""

import numpy as np
from scipy.special import gammaln

from gaussgraph.arrays import Floats, Ints
from gaussgraph.bayes.stacks import Stack

LOG_2PI = float(np.log(2 * np.pi))


def log_row_constant(delta: float, free: Ints | int, log_pivot: Floats, log_earlier_pivots: Floats) -> Floats:
    """The integral over one row of Φ with `free` normals. The pivots are the diagonal of L."""
    half = (delta + free) / 2
    return half * (np.log(2) - 2 * log_pivot) + gammaln(half) + free * LOG_2PI / 2 - log_earlier_pivots


def log_constants(delta: float, factors: Floats, given: int = 0) -> Floats:
    """log C(clique) - log C(separator) for each Cholesky factor of D."""
    pivots = np.log(np.diagonal(factors, axis1=-2, axis2=-1))
    rows = log_row_constant(delta, np.arange(pivots.shape[-1]), pivots, np.cumsum(pivots, axis=-1) - pivots)
    return rows[..., given:].sum(axis=-1)


def inverse_blocks(factors: Floats, given: int, of_clique: float = 1, of_separator: float = 1) -> Floats:
    """``of_clique · [D_C⁻¹] - of_separator · [D_S⁻¹]⁰`` for each Cholesky factor of D."""
    inverse = np.linalg.inv(factors)
    weights = of_clique - of_separator * (np.arange(factors.shape[-1]) < given)
    return inverse.mT @ (weights[:, None] * inverse)


def mean_blocks(delta: float, factors: Floats, given: int = 0) -> Floats:
    """What each clique adds to E K."""
    return inverse_blocks(factors, given, delta + factors.shape[-1] - 1, delta + given - 1)


def bartlett_rows(shape: tuple[int, ...], given: int, degrees: Floats, rng: np.random.Generator) -> Floats:
    """The rows of lower triangular matrices from row `given` on: standard normals, and χ(degrees) on the diagonal."""
    count = len(degrees)
    rows = np.zeros((*shape, count, given + count))
    below = np.tri(count, given + count, given - 1, dtype=bool)
    rows[..., below] = rng.standard_normal((*shape, np.count_nonzero(below)))
    rows[..., np.arange(count), given + np.arange(count)] = np.sqrt(rng.chisquare(degrees, (*shape, count)))
    return rows


def add_draws(stack: Stack, delta: float, factors: Floats, rng: np.random.Generator, out: Floats) -> None:
    """Add what the stack's cliques give to each row of `out`, an independent draw of the entries of K."""
    inverse = np.linalg.inv(factors)
    degrees = delta + np.arange(stack.given, stack.k, dtype=np.float64)
    for batch in stack.batches(len(out)):
        # With the draws inside, each clique needs one matrix product.
        psi = bartlett_rows((len(factors), batch.stop - batch.start), stack.given, degrees, rng)
        phi = (psi.reshape(len(factors), -1, stack.k) @ inverse).reshape(psi.shape).swapaxes(0, 1)
        stack.add(phi.mT * phi if len(degrees) == 1 else phi.mT @ phi, out[batch])
