"""The minimum-score estimator: Newton's method on the mean of the rows' scores, with numerical derivatives."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.errors import InputError, NotEstimableError

_STEP = 1e-4  # of a parameter's scale: the change that moves the rows' scores by about their own spread
_MOST_ITERATIONS = 200
_SETTLED = 1e-7


@dataclass(frozen=True, eq=False)
class ScoreEstimate:
    """Parameters that minimize a mean score, and their sandwich covariance."""

    theta: Floats
    covariance: Floats
    score: float
    converged: bool = True


def numbered_parameters(count: int) -> tuple[str, ...]:
    return tuple(f"theta[{u}]" for u in range(count))


def sandwich(inverse_hessian: Floats, outer: Floats, n: int) -> Floats:
    """H⁻¹ V H⁻¹ / n, where `outer` is the sum over the n rows of the outer products of their gradients."""
    covariance = inverse_hessian @ outer @ inverse_hessian / n**2
    return (covariance + covariance.T) / 2


def checked_inverse(H: Floats, least: float, advice: str) -> Floats:
    """The inverse of a Hessian. If it is singular on its own scale, the error names the parameters to blame."""
    scale = np.sqrt(np.where(H.diagonal() > 0, H.diagonal(), 1.0))
    values, vectors = np.linalg.eigh(H / np.outer(scale, scale))
    if not values[0] > least:
        weights = np.abs(vectors[:, 0])
        blamed = np.flatnonzero(weights > 0.2 * weights.max())
        raise NotEstimableError(f"The data do not determine {{variables}}. {advice}", blamed)
    root = vectors / scale[:, None] / np.sqrt(values)
    return root @ root.T


def minimize_score(scores: Callable[[Floats], Floats], start: Floats) -> ScoreEstimate:
    """Minimize the mean of ``scores(θ)``, which has one value for each row. It may refuse a θ by a ValueError."""
    theta, here = start, scores(start)
    if not np.isfinite(here).all():
        raise InputError("At the starting values some rows have no finite score. Start where every row is possible.")

    def attempt(point: Floats) -> Floats:
        try:
            with np.errstate(all="ignore"):
                values = scores(point)
        except (ValueError, ArithmeticError):
            return np.full(len(here), np.inf)
        return np.where(np.isfinite(values), values, np.inf)

    scale, converged = np.where(start != 0, np.abs(start), 1.0), False
    for iteration in range(_MOST_ITERATIONS):
        rows, H, scale = _derivatives(attempt, theta, here, scale)
        gradient = rows.mean(axis=1)
        values, vectors = np.linalg.eigh(H * np.outer(scale, scale))
        step = -vectors @ (
            vectors.T @ (gradient * scale) / np.maximum(np.abs(values), 1e-8 * np.abs(values).max() + 1e-300)
        )
        length = np.abs(step).max()
        moved = _line_search(attempt, theta, here, scale * step / max(1.0, length / 3))
        if moved is not None:
            theta, here = moved
        if iteration and (moved is None or length < _SETTLED):
            converged = length < 1e-4
            break
        spread, slopes = max(here.std(), 0.1 * np.abs(here).mean()), np.sqrt((rows**2).mean(axis=1))
        scale = np.where(slopes > 0, spread / np.maximum(slopes, spread / (30 * scale) + 1e-300), scale)
    advice = "The mean score has no strict minimum here. Remove redundant parameters, or try another start."
    covariance = sandwich(checked_inverse(H, 1e-6, advice), rows @ rows.T, len(here))
    return ScoreEstimate(theta, covariance, float(here.mean()), bool(converged))


def _derivatives(
    scores: Callable[[Floats], Floats], theta: Floats, here: Floats, scale: Floats
) -> tuple[Floats, Floats, Floats]:
    """Each row's gradient, the mean Hessian, and the scales, shrunk if the differences left the parameter space."""
    d, scale = len(theta), scale.copy()
    rows, H = np.empty((d, len(here))), np.empty((d, d))
    steps = np.zeros((d, d))
    for a in range(d):
        for _ in range(6):
            steps[a, a] = _STEP * scale[a]
            up, down = scores(theta + steps[a]), scores(theta - steps[a])
            if np.isfinite(up + down).all():
                break
            scale[a] /= 10
        else:
            raise NotEstimableError(_AT_THE_EDGE, [a])
        rows[a], H[a, a] = (up - down) / (2 * steps[a, a]), (up + down - 2 * here).mean() / steps[a, a] ** 2
    h = steps.diagonal()
    for a, b in combinations(range(d), 2):
        half = (steps[a] + steps[b]) / 2  # the midpoint of two valid points
        bend = 4 * (scores(theta + half) + scores(theta - half) - 2 * here).mean()
        if not np.isfinite(bend):
            raise NotEstimableError(_AT_THE_EDGE, [a, b])
        H[a, b] = H[b, a] = (bend - H[a, a] * h[a] ** 2 - H[b, b] * h[b] ** 2) / (2 * h[a] * h[b])
    return rows, H, scale


_AT_THE_EDGE = (
    "The search reached the edge of the parameter space in {variables}, where the score has no derivative. "
    "Try another start, or parameters without bounds, such as the logarithm of a scale."
)


def _line_search(
    scores: Callable[[Floats], Floats], theta: Floats, here: Floats, step: Floats
) -> tuple[Floats, Floats] | None:
    for halvings in range(20):
        point = theta + step / 2**halvings
        values = scores(point)
        if (values - here).mean() < 0:
            return point, values
    return None
