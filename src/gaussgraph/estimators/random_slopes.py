"""A vector autoregression whose slopes vary between subjects, by generalized least squares.

Each subject's slopes are the average ones plus independent normal departures. Given their variances this is the
likelihood of the rows after each subject's first, so its score has mean zero but for the removal of the subject's mean.
That bias has a closed form, for any nights and gaps. docs/mathematics.md has the equations.
"""

from typing import NamedTuple

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.linalg import dense

_TURNS = 6
_NEARLY_SINGULAR = 1e-8
_PRIOR_ROWS = 2.0
_FLAT = 1e-6  # a regressor with less variation says nothing of a subject's own slope
_DOUBT = 0.3  # the share of the correction that counts as error, for its higher orders; see benchmarks/series.py


class Subject(NamedTuple):
    """One subject's `regressors` and `targets`, a row for each pair, less `lost` fitted terms such as the mean.

    The targets have NaN for gaps. `overlaps[d - 1]` sums the hat matrix of those terms over the pairs d steps apart.
    """

    regressors: Floats
    targets: Floats
    lost: int
    overlaps: Floats


class RandomSlopes(NamedTuple):
    """Slopes are targets × regressors, in the data's units. `deviations` are those of each subject's innovations.

    The average `slopes` have `errors` on `dof` degrees of freedom. `own` are the subjects', shrunk toward them, and
    `spreads` the estimated deviations of the true ones.
    """

    slopes: Floats
    errors: Floats
    dof: float
    own: Floats
    spreads: Floats
    deviations: Floats


def random_slopes(subjects: list[Subject]) -> RandomSlopes:
    """Self-loops at one step have one variance between subjects, and all the other slopes another."""
    (count, p), k = (len(subjects), subjects[0].targets.shape[1]), subjects[0].regressors.shape[1]
    grams = np.array([one.regressors.T @ one.regressors for one in subjects])
    seen = np.array([(~np.isnan(one.targets)).sum(axis=0) for one in subjects])
    free = np.maximum(seen - np.array([one.lost for one in subjects])[:, None], 0)
    overlaps, rows = np.array([one.overlaps for one in subjects]), np.array([len(one.targets) for one in subjects])
    shares, spread, extra = seen.sum(axis=0) / rows.sum(), 0.0, 0.0
    slopes: Floats = np.zeros((p, k))
    raw, fitted = np.zeros((count, p, k)), np.zeros((count, p))
    for turn in range(_TURNS + int(np.log(0.01) / np.log(max(1 - shares.min(), 1e-3)))):
        residuals = [np.nan_to_num(s.targets - s.regressors @ own.T) for s, own in zip(subjects, raw, strict=True)]
        deviations = _deviations(np.array([(own**2).sum(axis=0) for own in residuals]), free - fitted)
        units = np.tile(deviations, k // p)[:, None]
        # A gap holds its prediction, so the products are those of the fitted values plus those of the residuals.
        products = raw @ grams + np.array([own.T @ s.regressors for s, own in zip(subjects, residuals, strict=True)])
        scaled = np.vstack([own / scale for own, scale in zip(residuals, deviations, strict=True)])
        lost = _lost_to_means(slopes, scaled, overlaps) * np.outer(shares, np.tile(shares, k // p)) * bool(turn)
        weighed = _Weighed(grams / units / units.mT, spread, extra, p)
        slopes, scores, shifts = weighed.solved(products / deviations[:, :, None] / units, lost)
        own = slopes + weighed.variances * scores
        raw = own * deviations[:, :, None] / units
        fitted = (weighed.diagonals * weighed.variances).sum(axis=2) + k * weighed.leverage[:, None]
        if turn:
            spread, extra = weighed.rescored(scores, seen / rows[:, None])
    dof = max(1 / float(weighed.leverage @ weighed.leverage) - 1, 1.0)
    ratios = deviations[:, :, None] / units
    average, errors = weighed.averaged(slopes, scores, shifts, ratios)
    is_flat = grams.diagonal(0, 1, 2)[:, None] <= _FLAT * units**2
    spreads = np.sqrt(weighed.variances) * np.exp(np.log(ratios).mean(axis=0))
    return RandomSlopes(average, errors / shares[:, None], dof, np.where(is_flat, average, raw), spreads, deviations)


class _Weighed:
    """The information M = (I + τG)⁻¹G that each subject's Gram matrix G has on slopes of variance τ, the `spread`.

    The `extra` variance of a self-loop takes a matrix of rank one from that, for each of the p targets.
    """

    def __init__(self, G: Floats, spread: float, extra: float, p: int) -> None:
        self.spread, self.extra, k = spread, extra, G.shape[1]
        self.shrinking = np.linalg.inv(np.eye(k) + spread * G)
        self.M = M = self.shrinking @ G
        self.gains, self.variances = extra / (1 + extra * M.diagonal(0, 1, 2)[:, :p]), spread + extra * np.eye(p, k)
        self.diagonals = M.diagonal(0, 1, 2)[:, None] - M[:, :p] ** 2 * self.gains[:, :, None]
        self._total = M.sum(axis=0)
        self.leverage = np.minimum(M.trace(0, 1, 2) / M.trace(0, 1, 2).sum(), 1 - 1e-9)

    def solved(self, products: Floats, lost: Floats) -> tuple[Floats, Floats, Floats]:
        """The average slopes, each subject's scores, and the part of their sum that gives back what was `lost`."""
        scores, shifts = (products + lost) @ self.shrinking, (lost @ self.shrinking).sum(axis=0)
        slopes = np.empty(shifts.shape)
        for i, gains in enumerate(self.gains.T):
            loops, own = self.M[:, i], scores[:, i]
            own -= loops * (gains * own[:, i])[:, None]
            slopes[i] = self._inverse(i) @ own.sum(axis=0)
            own -= self.M @ slopes[i] - loops * (gains * (loops @ slopes[i]))[:, None]
        return slopes, scores, shifts

    def averaged(self, slopes: Floats, scores: Floats, shifts: Floats, ratios: Floats) -> tuple[Floats, Floats]:
        """The mean of the subjects' slopes times their `ratios`, and its errors, by a sandwich over the subjects.

        A subject's part in the average is its weight times that, plus its influence.
        """
        averages, errors = np.empty((2, *slopes.shape))
        for i, gains in enumerate(self.gains.T):
            inverse, loops = self._inverse(i), self.M[:, i]
            weights = np.einsum("jk,skj->sj", inverse, self.M) - (loops @ inverse) * loops * gains[:, None]
            parts = ratios[:, i] * (weights * slopes[i] + scores[:, i] @ inverse)
            averages[i], doubt = parts.sum(axis=0), _DOUBT * inverse @ shifts[i] * ratios[:, i].mean(axis=0)
            errors[i] = np.sqrt(1 / (1 - self.leverage) @ (parts - weights * averages[i]) ** 2 + doubt**2)
        return averages, errors

    def _inverse(self, i: int) -> Floats:
        loops = self.M[:, i]
        information = self._total - (loops.T * self.gains[:, i]) @ loops
        lower = dense.factor(information, _NEARLY_SINGULAR)
        return np.linalg.pinv(information, 1e-12, hermitian=True) if lower is None else dense.inverse(lower)

    def rescored(self, scores: Floats, shares: Floats) -> tuple[float, float]:
        """The two variances after a step of Fisher's scoring, held to zero and above. The `shares` are seen."""
        M, p = self.M, scores.shape[1]
        excess = scores**2 / (1 - self.leverage)[:, None, None] - self.diagonals * shares[:, :, None]
        loops, cross = (self.diagonals.diagonal(0, 1, 2) ** 2).sum(), (M[:, :p] ** 2).sum()
        shared = cross * loops / (M.diagonal(0, 1, 2)[:, :p] ** 2).sum()
        information = np.array([[p * (M**2).sum() - cross + shared, shared], [shared, loops]])
        step = np.linalg.pinv(information) @ (excess.sum(), excess.trace(0, 1, 2).sum())
        spread, extra = self.spread + step[0], self.extra + step[1]
        return max(spread + min(extra, 0) * shared / information[0, 0], 0.0), max(extra, 0.0)


def _lost_to_means(slopes: Floats, residuals: Floats, overlaps: Floats) -> Floats:
    """What each subject's products lose to its fitted terms, which hold the later effects of each innovation."""
    p, k = slopes.shape
    correlations = np.corrcoef(residuals.T).reshape(p, p)
    response, responses = np.vstack((correlations, np.zeros((k - p, p)))), []
    for _ in range(overlaps.shape[1]):
        responses.append(response.T)
        response = np.vstack((slopes @ response, response[: k - p]))
        response /= max(np.abs(response).max() / 3, 1)  # an explosive estimate must not feed on itself
    return np.tensordot(overlaps, responses, 1)


def _deviations(squares: Floats, dof: Floats) -> Floats:
    """Each subject's deviations, drawn toward the pooled ones by the share of their spread that is noise."""
    dof = np.maximum(dof, 0)
    pooled = squares.sum(axis=0) / np.maximum(dof.sum(axis=0), 1)
    ratios = np.maximum(squares / np.maximum(pooled, 1e-300) / np.maximum(dof, 1), 1e-3)
    noise = 2 / np.maximum(dof - 1, 1)
    spread = max(np.mean(np.log(ratios) ** 2 - noise), 1e-9)
    prior = np.maximum(2 / spread, _PRIOR_ROWS)
    return np.sqrt((squares + prior * np.maximum(pooled, 1e-300)) / (dof + prior))
