"""A quick look at whether any principal component stands for something hidden.

A large eigenvalue proves nothing: a stiff lattice has them, and so has a hub. But in a sparse graph a variable's few
strongest correlates say all that the others do. So a component is a sign of a factor if, without the variable's own
term, it still predicts the variable given those correlates.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Floats, Ints
from gaussgraph.estimators.likelihood.factors import most_factors
from gaussgraph.linalg.eigenpairs import Eigenpairs, leading_pairs
from gaussgraph.moments.base import Moments

_FEWEST_VARIABLES = 20  # with fewer, a factor and a dense graph are too alike for the data to choose
_MOST_AUTOMATIC = 40
_CORRELATES = 4
_GOLDEN = 0.618034  # its multiples spread evenly, however many are taken
_LEFT_IN = 2.0  # of each eigenvalue, when the components are taken out
_TARGETS, _FIRST_TARGETS = 256, 48
_FIRST_COMPONENTS = 6
# Mean χ² statistics, which are near one without factors; benchmarks/factors.py says how often they mislead.
_SUSPECT, _WORTH_TRYING = 3.2, 2.4
_CLEAR, _ROWS_FOR_CLEAR = 8.0, 1000
_LARGEST_STATISTIC = 40.0  # so that a few variables with many neighbors do not decide the mean
_FEW_ROWS, _GAP = 250, 2.5  # with fewer the statistics have little power, and a gap in the eigenvalues earns a trial
_VERY_MANY, _FIRST_SHARE = 5000, 0.05
_MOSTLY_REAL = 0.8  # where more of the moments is filled in, spare factors would fit the filling
_FEW, _MANY = 60, 500  # variables; among many, a much fainter sign than the first is left to a later trial
_ABOVE_NOISE, _FAR_ABOVE_NOISE = 1.1, 12.0  # a multiple of the edge of the noise, and a distance from it
_DOMINANT = 4.0  # a variable that weighs this many times as much as the fifth heaviest is the component: a hub


@dataclass(frozen=True)
class Pilot:
    """How many factors to start from, the components in standard units, and whether a large effect shows one."""

    count: int
    components: Floats | None
    is_clear: bool
    starts: "Starts | None" = None


NONE = Pilot(0, None, False)


class Starts:
    """Columns of the correlations to start eigenvectors from. Unlike random ones, they follow the variables' order."""

    def __init__(self, correlations: Moments, near: Floats | None = None) -> None:
        p = correlations.p
        self._multiply = correlations.multiplier(np.arange(p))
        near = np.random.default_rng(0).standard_normal((p, min(p, _FIRST_COMPONENTS))) if near is None else near
        self._order = np.argsort(-np.abs(leading_pairs(self._multiply, np.asarray, near, 1, 1e-7, 20).vectors[:, 0]))

    def beside(self, known: Floats | None, width: int) -> Floats:
        """The `known` columns, and as many more as make this width."""
        p, known = len(self._order), np.empty((len(self._order), 0)) if known is None else known[:, :width]
        steps = np.arange(known.shape[1], width)
        units = np.zeros((p, len(steps)))
        units[self._order[(steps * _GOLDEN % 1 * p).astype(int)], np.arange(len(steps))] = 1
        return np.hstack((known, self._multiply(units))) if len(steps) else known


def noise_edge(p: int, n: float) -> float:
    """The largest eigenvalue of the correlations of independent variables."""
    return float((1 + np.sqrt(p / n)) ** 2)


def most_automatic(p: int, dof: int) -> int:
    """The most factors that are ever chosen for so many variables and rows."""
    return min(_MOST_AUTOMATIC, p // 4, dof // 8, most_factors(p, 0, dof)) * (p >= _FEWEST_VARIABLES)


def pilot(moments: Moments, share: float = 1.0) -> Pilot:
    """Look for factors. `share` is the part of the rows' evidence that is real."""
    if not (most := most_automatic(moments.p, moments.dof)):
        return NONE
    correlations, p, n = moments.standardized(), moments.p, moments.dof * share
    multiply, rng = correlations.multiplier(np.arange(p)), np.random.default_rng(0)
    noise, width = noise_edge(p, correlations.dof), min(_FIRST_COMPONENTS, most + 1)
    # With very many variables and more rows, a factor stands so far out that one pass, from a few of them, shows it.
    is_huge = _VERY_MANY < p < n
    start = rng.standard_normal((p, width)) * (rng.random((p, 1)) < (_FIRST_SHARE if is_huge else 1))
    pairs = leading_pairs(multiply, np.asarray, multiply(start), width, 0.0, int(not is_huge))
    # A component whose variables show a mean χ² of 2 has an eigenvalue of about 2p/n.
    if pairs.values[0] < max(noise, 2 * p / n) or _signs(correlations, pairs, n, _FIRST_TARGETS).max() < _WORTH_TRYING:
        return NONE
    starts, known = Starts(correlations, pairs.vectors), None
    while True:
        pairs = leading_pairs(multiply, np.asarray, starts.beside(known, width + 2), 1, 0.0, 2)
        pairs = leading_pairs(multiply, np.asarray, pairs.vectors, (pairs.values[:width] > 1.5 * noise).sum(), 1e-2, 20)
        signs = (_signs(correlations, pairs, n, _TARGETS) * (pairs.values > _ABOVE_NOISE * noise))[: min(width, most)]
        count = int(np.flatnonzero(np.append(True, signs > max(_WORTH_TRYING, signs.max() / 6 * (p > _MANY))))[-1])
        if signs.max() <= _SUSPECT and count < width:
            return NONE
        # Beside one factor, others may pass for groups of edges. Among few variables it costs little to try them all.
        floor = np.inf if share < _MOSTLY_REAL else 1 if p < _FEW else 1.5 * noise if p <= _MANY else np.inf
        count = max(count, int((pairs.values[: len(signs)] > floor).sum()))
        if count < width or width > most:
            clear = signs if n <= _ROWS_FOR_CLEAR else _signs(correlations, pairs, _ROWS_FOR_CLEAR, _TARGETS)
            return Pilot(count * bool(signs.max() > _SUSPECT), pairs.vectors, bool(clear.max() > _CLEAR), starts)
        width, known = min(2 * width, most + 1), pairs.vectors


def _signs(correlations: Moments, pairs: Eigenpairs, n: float, count: int) -> Floats:
    """For each component, the mean χ² of its partial correlation with `count` variables, given their correlates.

    A large one may hold in only a part of the variables, so it is also judged by those that it explains.
    """
    (values, V, WV, _), p = pairs, correlations.p
    targets, weights = _targets(V**2 @ values, count)
    own = sparse.csr_array((np.ones(len(targets)), targets, np.arange(len(targets) + 1)), (len(targets), p))
    # Under a factor, the strongest correlates are those whose noise has its sign, and together they would make up
    # for it. So most are chosen with the components taken out.
    strongest, some = partial(correlations.strongest, targets, own, np.ones(p)), min(_CORRELATES, p // 8)
    deflation = -V[targets] * np.maximum(values - _LEFT_IN, 0), V
    members = np.column_stack((strongest(some), strongest(some * 3 // 2, deflation), targets))
    if not (full := (members >= 0).all(axis=1)).any():
        return np.zeros(len(values))
    members, targets, weights, size = members[full], targets[full], weights[full, None], members.shape[1]
    blocks = correlations.blocks(np.arange(0, members.size + 1, size), members.ravel()).reshape(-1, size, size)
    # The covariances with each component less the target's own term, whitened by the correlates and then the target.
    crossed = WV[members] - blocks[:, :, -1:] * V[targets][:, None]
    crossed = np.linalg.solve(np.linalg.cholesky(blocks + 1e-4 * np.eye(size)), crossed)
    left = values - 2 * V[targets] * WV[targets] + V[targets] ** 2 - (crossed[:, :-1] ** 2).sum(axis=1)
    statistics = np.minimum(n * crossed[:, -1] ** 2 / np.maximum(left, 1e-6), _LARGEST_STATISTIC)
    statistics[np.abs(V[targets]).argmax(axis=0), np.arange(len(values))] = 1  # it may be the component's hub
    everywhere, focus = (weights * statistics).sum(axis=0) / weights.sum(), weights * V[targets] ** 2 + 1e-300
    in_part = (focus * statistics).sum(axis=0) / focus.sum(axis=0) * (values > noise_edge(p, n) + _FAR_ABOVE_NOISE)
    signs, heaviest = np.maximum(everywhere, in_part), -np.partition(-(V**2), (0, 4), axis=0)
    gaps = np.flatnonzero(values[:-1] > _GAP * np.maximum(values[1:], noise_edge(p, n)))
    if n < _FEW_ROWS and len(gaps):
        signs[: gaps[-1] + 1] += _SUSPECT
    return signs * (heaviest[0] < _DOMINANT * heaviest[4] + 2 / p)


def _targets(explained: Floats, count: int) -> tuple[Ints, Floats]:
    """Some variables, more of them where the components explain more, and how many others each stands for."""
    if count >= len(explained):
        return np.arange(len(explained)), np.ones(len(explained))
    order, chances = np.argsort(explained), explained + explained.mean()
    ends = np.cumsum(chances[order])
    places, times = np.unique(np.searchsorted(ends, (np.arange(count) + 0.5) / count * ends[-1]), return_counts=True)
    return order[places], times / chances[order[places]]
