"""Means of functions under a continuous law on the line."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from gaussgraph.arrays import Floats

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(10)
_REACH = 4.0  # tail probabilities down to 1e-37
_PANELS = 16
_MOST_PANELS = 200
_MOST_HALVINGS = 34


def integrate_quantiles(function: Callable[[Floats, Floats], Floats], tolerance: float = 1e-11) -> Floats:
    """The integral over 0 < u < 1 of ``function(u, 1 - u)``, whose values may have axes after the first.

    The substitution u = expit(π sinh t) tames the ends, and panels in t are halved until they agree with their halves,
    which finds kinks and jumps. The result is infinite if the outermost panels still matter.
    """

    def panels(lefts: Floats, width: float) -> Floats:
        t = (lefts[:, None] + width * (_NODES + 1) / 2).ravel()
        below, above = expit(np.pi * np.sinh(t)), expit(-np.pi * np.sinh(t))
        values = function(below, above)
        weights = (below * above * np.pi * np.cosh(t)).reshape(len(lefts), -1) * _WEIGHTS * width / 2
        return np.einsum("ij,ij...->i...", weights, values.reshape(weights.shape + values.shape[1:]))

    width = 2 * _REACH / _PANELS
    lefts = -_REACH + width * np.arange(_PANELS)
    with np.errstate(all="ignore"):
        coarse = panels(lefts, width)
        size, tails = np.abs(coarse).sum(axis=0), coarse[0] + coarse[-1]
        total = np.where(np.abs(tails) > 1e-2 * size, np.inf * tails, 0.0)
        for _ in range(_MOST_HALVINGS):
            width /= 2
            lefts = np.column_stack((lefts, lefts + width)).ravel()
            fine = panels(lefts, width)
            errors = np.abs(fine[::2] + fine[1::2] - coarse) > tolerance * size
            unsettled = np.repeat(errors.reshape(len(coarse), -1).any(axis=1), 2)
            total = total + fine[~unsettled].sum(axis=0)
            lefts, coarse = lefts[unsettled], fine[unsettled]
            if not 0 < len(lefts) < _MOST_PANELS:
                break
        return total + coarse.sum(axis=0)
