"""Measuring the `Inflation` from the nodewise residuals u = Kx, whose products drive the errors of K.

A sandwich for one pair is too noisy to give honest intervals. So sandwiches are averaged over each variable's pairs and
over all pairs, and each level departs from the one above only as far as its spread exceeds its noise.
benchmarks/honest_errors.py prints the coverage and the levels that result.
"""

import numpy as np

from gaussgraph.arrays import Bools, Floats, Ints
from gaussgraph.inference.inflation import Inflation, smooth
from gaussgraph.inference.links import Lags, Links, autocovariances
from gaussgraph.inference.row_spectrum import Spectrum

_PRODUCTS, _FEWEST_PARTNERS, _MOST_PARTNERS = 1e7, 4, 48
_VALUES_PER_STRIP = 1 << 15
_STUDENT = 1.25  # (t/z)² at 95% is about 1 + 2.5/ν, and a variance on ν degrees of freedom has relative variance 2/ν
_JACKKNIFED = 0.05  # a leverage up to this counts twice, as in the jackknife; beyond it that wastes power
_MOST_LEVERAGE = 0.5
_LEAST_FACTOR = 0.05
_ABSORBING = 0.03  # regressors for each row; they halve the residual of a row of 30 times the usual variance
_SPELLS = 3.0  # deviations of the lag-one correlation of the rows' sizes
_DOUBT = 0.035  # the error of a likelihood ratio's mean under strong inflation, set by the benchmark
_SKEWED_SCALE = 4.0  # in place of _STUDENT for a mean of squares, which is skewed; set by the benchmark


class Residuals:
    """Nodewise residuals, which are overwritten, with zeros where `gaps` marks a missing value."""

    def __init__(self, u: Floats, gaps: Bools | None, links: Links) -> None:
        self.n, self.p = u.shape
        self.u, self.gaps, self.links = np.asfortranarray(u), gaps, links
        self.u /= np.sqrt(np.maximum((self.u**2).mean(axis=0), 1e-300))
        self.seen = np.ones(self.p) if gaps is None else np.maximum(1 - gaps.mean(axis=0), 1 / self.n)
        squares = self.u**2
        self.sizes = squares.mean(axis=1, keepdims=True)
        # Rows pull the estimate toward themselves, which shrinks their own terms by their leverage.
        leverage = (self.sizes + links.others(self.sizes)) / self.n
        self.unshrinking = np.sqrt((1 + np.minimum(leverage, _JACKKNIFED)) / (1 - np.minimum(leverage, _MOST_LEVERAGE)))

    def inflation(self, reasons: tuple[str, ...], edges: Ints, z: Floats, regressors: float, rows: int) -> Inflation:
        """`z` are standardized columns of these rows, of `rows` in all. A residual has `regressors` on average."""
        within, between, noise = self._by_variable()
        departures: Floats = np.ones(0)
        if len(edges):
            own = np.empty((2, len(edges)))
            for part in self._strips(len(edges)):
                own[:, part] = self._sandwich(self._influence(*edges[part].T))
            departures = _departures(own[0] / smooth(within, between, *edges.T), own[1])
        every = np.arange(self.p)
        diagonal, shared = self._diagonal(smooth(within, between, every, every))
        spectrum = self._scales(z, within.mean(), regressors / rows).times(self.links.spectrum(z))
        mean = within.mean() + between.mean()
        slopes = spectrum.slopes(mean, regressors / rows, every / rows)
        # One spectrum serves all columns, so it is less sure the more they differ.
        error = _DOUBT * (max(1 - 1 / (mean * slopes[0]), 0) + 2 * between.std() / mean)
        margin, doubt = 1 + _STUDENT * noise + error / 2, error**2 + noise
        # Estimating the means shrinks every variance by the variance of a mean.
        bias = self.links.parts(z).mean() / rows
        return Inflation(
            reasons,
            margin * within,
            margin * between,
            diagonal,
            edges,
            departures,
            slopes,
            shared / rows + bias**2,
            doubt,
        )

    def _scales(self, z: Floats, within: float, regressors: float) -> Spectrum:
        """The rows' own scales. Many regressors absorb the largest rows, which then show only in the columns."""
        if regressors < _ABSORBING:
            return Spectrum.of(self.sizes[:, 0]).with_mean_square(within)
        sizes, covariance = (z * z).sum(axis=1), z.T @ z / self.n
        gaussian = covariance.trace() ** 2 + 2 * (covariance**2).sum()
        return Spectrum.of(sizes).with_mean_square(np.mean(sizes**2) / gaussian)

    def _by_variable(self) -> tuple[Floats, Floats, float]:
        """`within`, `between`, and the relative variance of their mean. Partners are spread evenly by kurtosis."""
        n, p = self.n, self.p
        if p == 1:
            return np.ones(1), np.zeros(1), 0.0
        count = min(p, int(np.clip(_PRODUCTS / (n * p), _FEWEST_PARTNERS, _MOST_PARTNERS)))
        order = np.argsort(((self.u**2) ** 2).sum(axis=0), kind="stable")
        partners = order[(2 * np.arange(count) + 1) * p // (2 * count)]
        within, between, noises = np.zeros((n, p), order="F"), np.zeros((n, p), order="F"), []
        for part in self._strips(p):
            own = np.arange(p)[part]
            for j in partners[:, None]:
                terms = self._influence(own, j)
                within[:, part] += terms * terms
                between[:, part] += terms * self.links.others(terms)
                if j == partners[count // 2]:
                    noises.append(self._sandwich(terms)[1, own != j])
        pairs = count - np.isin(np.arange(p), partners)
        single, linked = (self._shrunk(parts / pairs) for parts in (within, self.links.gain * between))
        total, linked = np.maximum(single + linked, _LEAST_FACTOR), np.maximum(linked, 0)
        single = np.maximum(total - linked, _LEAST_FACTOR)
        # Each mean is in proportion to the partners' own, which may not be typical.
        single, linked = (
            v * (v.mean() + _LEAST_FACTOR) / (v[partners].mean() + _LEAST_FACTOR) for v in (single, linked)
        )
        return single, linked, float(np.concatenate(noises).mean() / (pairs.sum() / 2))

    def _shrunk(self, parts: Floats) -> Floats:
        """The columns' means, drawn toward their own mean by the share of their spread that is noise."""
        means = parts.mean(axis=0)
        noise = max(self.links.variance(parts - parts.mean(axis=1, keepdims=True)).mean(), 0) / self.n**2
        return means.mean() + (means - means.mean()) * max(1 - noise / (means.var() + 1e-300), 0)

    def _influence(self, i: Ints, j: Ints) -> Floats:
        """Each row's influence on the correlations of residuals, scaled to have variance one if they are Gaussian."""
        x, y, both = self.u[:, i], self.u[:, j], np.ones(1)
        if self.gaps is not None:
            together = ~(self.gaps[:, i] | self.gaps[:, j])
            x, y = (v / np.sqrt(np.maximum((v * v * together).mean(axis=0), 1e-300)) * together for v in (x, y))
            both = together.mean(axis=0)
        terms = x * y
        r = terms.mean(axis=0)
        terms -= r / 2 * (x * x + y * y)
        terms *= self.unshrinking
        terms *= np.sqrt(both) * (i != j) / np.maximum(1 - r * r, 1e-12)
        return terms

    def _sandwich(self, terms: Floats) -> Floats:
        """n times the variance of each column's mean, and the relative variance of that estimate."""
        parts = self.links.parts(terms)
        squares = (terms * terms).sum(axis=0)
        total = np.maximum(parts.sum(axis=0), _LEAST_FACTOR * np.maximum(squares, self.n))
        return np.array([total / self.n, np.clip(self.links.variance(parts) / total**2, 0, 1)])

    def _diagonal(self, predicted: Floats) -> tuple[Floats, float]:
        """The factors τ of the K_ii, and n times the variance γ of the scale that they share.

        A squared residual has the variance 2τ + γ. The mean of x'Kx/p, for which the rows' sizes stand, has 2τ/p + γ.
        """
        u, p = self.u, self.p
        present = 1.0 if self.gaps is None else ~self.gaps
        terms = (u * u - present / self.seen) * np.sqrt(self.seen) * self.unshrinking
        own, noise = self._sandwich(terms)
        common = terms.sum(axis=1, keepdims=True) / np.sqrt(self.seen).sum()
        # Correlated residuals have correlated squares, even if they are Gaussian.
        some = u[:, :: -(-p // _MOST_PARTNERS)]
        overlap = max((((u.T @ some / self.n) ** 2).sum() - some.shape[1]) / (p * some.shape[1]) - 1 / self.n, 0)
        share = min(1 / p + overlap, 0.9)
        variance, doubt = self._sandwich(common)[:, 0]
        near = max(variance - share * own.mean(), 0) / (1 - share) * (p > 1)
        expected = 2 * predicted + near
        expected *= (own / expected).mean()
        margin = 1 + _STUDENT * noise.mean() / p
        diagonal = np.maximum(expected * _departures(own / expected, noise) * margin - near, own / 4) / 2
        if reach := self._spells():
            spells = Residuals(np.sqrt(self.sizes), None, Lags(reach))
            variance, doubt = max(
                (variance, doubt), tuple(spells._sandwich(common / self.unshrinking * spells.unshrinking)[:, 0])
            )
        return diagonal, max(variance * (1 + _SKEWED_SCALE * doubt) - share * (own.mean() - near), 0) * (p > 1)

    def _spells(self) -> int:
        """How many rows a spell of large or small rows lasts: up to the first lag at which their sizes do not agree."""
        logs = np.log(self.sizes + 0.1 * np.median(self.sizes) + 1e-300)
        r = autocovariances(logs - logs.mean(), max(self.n // 8, 1))
        return int(np.argmax(np.append(r, 0) <= 0)) if r[1] * np.sqrt(self.n) > _SPELLS * r[0] else 0

    def _strips(self, count: int) -> list[slice]:
        step = max(_VALUES_PER_STRIP // self.n, 1)
        return [slice(start, start + step) for start in range(0, count, step)]


def _departures(ratios: Floats, noises: Floats) -> Floats:
    """Ratios of sandwiches to their predictions, drawn toward one on the log scale, with Student's margin.

    A ratio above 4 is kept, since one row that is wild in both columns is no noise. The two rules meet below that.
    """
    noise = noises.mean()
    logs = np.log(ratios) + noise / 2
    # Two imagined ratios of one keep a lone sandwich from being trusted for its noise.
    trust = max(1 - noise * (len(logs) + 2) / (logs @ logs + 1e-300), 0)
    return np.maximum(np.exp(trust * logs) * (1 + _STUDENT * trust * noise), np.minimum(ratios, 2 * ratios - 4))
