"""Newton's method on the classes of a small colored graph, compiled whole because its steps cost less than calls.

The parameters η are (log a, ρ) if the model is *curved*, that is RCOR, and else the entries of K.
For RCON it only supplies a start, and the general solver has the last word.
"""

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.linalg.blocks import SINGULAR, invert_factor, solve_factored, triangle_gram
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.runtime.compiled import kernel

_MOST_STEPS = 500
_MOST_HALVINGS = 40


def class_newton(
    pattern: Pattern, colors: Ints, W: Floats, start: Floats, tolerance: float, *, curved: bool
) -> tuple[Floats, int, bool]:
    """Descend from a definite `start`. Returns η, the number of steps, and whether the decrement met `tolerance`."""
    return _descend(pattern.p, pattern.rows, pattern.columns, colors, W, start, tolerance, curved)


@kernel(steps=lambda p, rows, *_: 10 * (p**3 + 10 * len(rows) ** 2))
def _descend(
    p: int, rows: Ints, columns: Ints, colors: Ints, W: Floats, eta: Floats, tolerance: float, curved: bool
) -> tuple[Floats, int, bool]:
    covariance, slopes = np.empty((p, p)), np.zeros((len(W), 3))
    loss, inflation = _evaluate(rows, columns, colors, W, eta, curved, covariance, slopes)
    for steps in range(_MOST_STEPS):
        if not inflation < 1 / SINGULAR:
            return eta, steps, False
        step, decrement = _step(rows, columns, colors, W, len(eta), curved, covariance, slopes)
        if decrement <= max(tolerance, 1e-14 * inflation):
            return eta, steps, True
        allowed, length, trial = loss + 1e-14 * (inflation + abs(loss)), 1.0, np.empty(len(eta))
        for u in range(len(eta) if curved else 0):
            length = min(length, 1 / max(abs(step[u]), 1.0))
        for _ in range(_MOST_HALVINGS):
            for u in range(len(eta)):
                trial[u] = eta[u] + length * step[u]
            loss, inflation = _evaluate(rows, columns, colors, W, trial, curved, covariance, slopes)
            if loss <= allowed:
                break
            length /= 2
        if not loss <= allowed:
            return eta, steps, False
        eta = trial
    return eta, _MOST_STEPS, False


@kernel
def _evaluate(
    rows: Ints, columns: Ints, colors: Ints, W: Floats, eta: Floats, curved: bool, covariance: Floats, slopes: Floats
) -> tuple[float, float]:
    """tr(KW) - log det K, and Σ K_ii W_ii; both infinite unless K is definite.

    Fills in K⁻¹, and the `slopes` of each entry in the parameters of its row, its column and its own class.
    """
    p = len(covariance)
    K, loss, inflation = np.zeros((p, p)), 0.0, 0.0
    for k in range(len(W)):
        i, j = rows[k], columns[k]
        if curved:
            scale = np.exp(eta[colors[i]] + eta[colors[j]])
            K[j, i] = slopes[k, 0] = slopes[k, 1] = scale if k < p else -scale * eta[colors[k]]
            slopes[k, 2] = 0.0 if k < p else -scale
        else:
            K[j, i], slopes[k, 2] = eta[colors[k]], 1.0
        loss += (1 if k < p else 2) * K[j, i] * W[k]
        inflation += K[j, i] * W[k] if k < p else 0.0
    if invert_factor(K, p, 1e-15) >= 0:
        return np.inf, np.inf
    for i in range(p):
        loss += 2 * np.log(K[i, i])
    triangle_gram(K, p, covariance)
    return loss, inflation


@kernel
def _step(
    rows: Ints, columns: Ints, colors: Ints, W: Floats, d: int, curved: bool, S: Floats, slopes: Floats
) -> tuple[Floats, float]:
    """Newton's step and decrement at K⁻¹ = S. Where the likelihood is not concave, the information stands in."""
    p, downhill, information, hessian = len(S), np.zeros(d), np.zeros((d, d)), np.zeros((d, d))
    for k in range(len(W)):
        i, j, times = rows[k], columns[k], 1.0 if k < p else 2.0
        row, owners = np.zeros(d), (colors[i], colors[j], colors[k])
        for m in range(len(W)):
            a, b = rows[m], columns[m]
            value = times * (S[i, a] * S[j, b] + (S[i, b] * S[j, a] if m >= p else 0.0))
            row[colors[a]] += value * slopes[m, 0]
            row[colors[b]] += value * slopes[m, 1]
            row[colors[m]] += value * slopes[m, 2]
        misfit = times * (W[k] - S[i, j])
        for s in range(3):
            downhill[owners[s]] -= misfit * slopes[k, s]
            for u in range(d):
                information[owners[s], u] += slopes[k, s] * row[u]
                hessian[owners[s], u] += slopes[k, s] * row[u]
            for t in range(3 if curved else 0):
                if min(s, t) < 2:  # K is linear in ρ
                    hessian[owners[s], owners[t]] += misfit * slopes[k, max(s, t)]
    root = hessian
    if invert_factor(hessian, d, 1e-15) >= 0:
        root = information
        invert_factor(information, d, 1e-15)
    step = np.empty(d)
    square = solve_factored(root, d, downhill, step)
    return step, np.sqrt(square)
