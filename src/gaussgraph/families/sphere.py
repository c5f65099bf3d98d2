"""Families of unit vectors. The gradient and the Laplacian are the sphere's."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.errors import InputError, checked_count
from gaussgraph.families.exponential import SampledFamily, Terms, checked_array


class _OnSphere(SampledFamily):
    p: int

    def check_rows(self, x: Floats) -> None:
        lengths = np.linalg.norm(x, axis=1)
        if (wrong := lengths[np.abs(lengths - 1) > 1e-4]).size:
            raise InputError(
                f"{type(self).__name__} needs rows of length 1, but one has length {wrong[0]:.6g}. "
                "Divide each row by its length."
            )


def _tangent(slopes: Floats, x: Floats) -> Floats:
    """Gradients in space, shape (d, n, p), projected on the sphere."""
    return slopes - np.einsum("uip,ip->ui", slopes, x)[..., None] * x


def _unit(rows: Floats) -> Floats:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


class VonMisesFisher(_OnSphere):
    """q(x) ∝ exp(θᵀx) on unit vectors of p coordinates. θ is the concentration times the mean direction.

    >>> VonMisesFisher(3).parameters([0.0, 3.0, 4.0])
    {'direction': array([0. , 0.6, 0.8]), 'concentration': 5.0}
    """

    def __init__(self, p: int) -> None:
        self.p = checked_count("p", p, 2)
        self.names = tuple(f"theta[{j}]" for j in range(p))

    def terms(self, x: Floats) -> Iterator[Terms]:
        x = _unit(x)
        slopes = np.broadcast_to(np.eye(self.p)[:, None], (self.p, *x.shape))
        yield Terms(np.arange(self.p), _tangent(slopes, x), (1 - self.p) * x.T)

    def parameters(self, theta: Floats) -> dict[str, Any]:
        concentration = float(np.linalg.norm(self._shaped(theta)))
        return {"direction": np.asarray(theta) / (concentration or 1.0), "concentration": concentration}

    def _sample(self, theta: Floats, n: int, rng: np.random.Generator) -> Floats:
        from scipy.stats import vonmises_fisher

        if not (n and theta.any()):
            return _unit(rng.standard_normal((n, self.p)))
        return vonmises_fisher(*self.parameters(theta).values()).rvs(n, random_state=rng)


class Bingham(_OnSphere):
    """q(x) ∝ exp(xᵀAx) on unit vectors of p coordinates, for axes: x and -x are alike.

    Adding a multiple of the identity to A changes nothing, so A has trace zero. θ is its upper triangle, row by row,
    less the last entry. The sampler is exact, by rejection from an angular central Gaussian.

    >>> family = Bingham(2)
    >>> family.parameters(family.pack([[3.0, 0.5], [0.5, 1.0]]))["matrix"]
    array([[ 1. ,  0.5],
           [ 0.5, -1. ]])
    """

    def __init__(self, p: int) -> None:
        self.p = checked_count("p", p, 2)
        self.rows, self.columns = (side[:-1] for side in np.triu_indices(p))
        self.names = tuple(f"A[{i},{j}]" for i, j in zip(self.rows, self.columns, strict=True))

    def pack(self, matrix: Any) -> Floats:
        """θ for a symmetric matrix A of any trace."""
        A = checked_array("matrix", matrix, (self.p, self.p))
        return ((A + A.T) / 2 - A.trace() / self.p * np.eye(self.p))[self.rows, self.columns]

    def terms(self, x: Floats) -> Iterator[Terms]:
        x, u, diagonal = _unit(x), np.arange(len(self.names)), self.rows == self.columns
        slopes = np.zeros((len(u), *x.shape))
        slopes[u, :, self.rows] = 2 * x.T[self.columns]
        slopes[u, :, self.columns] = 2 * x.T[self.rows]
        slopes[diagonal, :, -1] = -2 * x[:, -1]
        # A traceless quadratic t is a spherical harmonic, with Δt = -2p t; and xᵀ∇t = 2t.
        yield Terms(u, _tangent(slopes, x), -self.p * np.einsum("uip,ip->ui", slopes, x))

    def parameters(self, theta: Floats) -> dict[str, Any]:
        A = np.zeros((self.p, self.p))
        A[self.rows, self.columns] = A[self.columns, self.rows] = self._shaped(theta)
        A[-1, -1] = -A.trace()
        values, vectors = np.linalg.eigh(A)
        return {"matrix": A, "concentrations": values[::-1], "axes": vectors[:, ::-1]}

    def _sample(self, theta: Floats, n: int, rng: np.random.Generator) -> Floats:
        from scipy.optimize import brentq

        _, values, axes = self.parameters(theta).values()
        p, gaps = self.p, values[0] - values
        b = brentq(lambda b: (1 / (b + 2 * gaps)).sum() - 1, 0.5, p + 1)  # the tightest envelope
        kept, count = [np.empty((0, p))], 0
        while count < n:
            x = _unit(rng.standard_normal((2 * (n - count) + 16, p)) / np.sqrt(1 + 2 * gaps / b))
            energy = x**2 @ gaps
            log_ratio = p / 2 * np.log((b + 2 * energy) / p) - energy + (p - b) / 2
            kept.append(x[rng.random(len(x)) < np.exp(log_ratio)])
            count += len(kept[-1])
        return np.concatenate(kept)[:n] @ axes.T
