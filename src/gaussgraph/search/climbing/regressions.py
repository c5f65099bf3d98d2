"""Each vertex's regression on its neighbors, and what it says about every candidate pair."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Bools, Floats, Ints
from gaussgraph.linalg.blocks import invert_factor
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.moments.base import Moments, block_offsets
from gaussgraph.moments.dependence import COLLINEAR, linear_dependence
from gaussgraph.moments.leaders import offer
from gaussgraph.runtime.compiled import kernel
from gaussgraph.runtime.threads import map_ranges
from gaussgraph.search.climbing.moves import toggle

DEVIATE, OTHER, OWN, SLOPE = range(4)
"""What vertex i's regression knows about a pair (i, j), with N its other neighbors.

DEVIATE: the partial correlation given N, as a standard normal deviate. OTHER and OWN: the variances of j and of i
given N. SLOPE: j's coefficient, or zero if it is not a regressor.
"""

HUB_DEGREE = 100
_PANEL_ENTRIES = 1 << 23


class IllConditionedError(Exception):
    """Some variable is too nearly a function of others for the precision of the moments."""


class Regressions:
    """A graph, the candidate pairs around it, and the regressions of standardized variables that it implies.

    A *hub* has too many neighbors to regress on. Its pairs are judged from their other ends, and a pair of two hubs by
    regressions on their best-connected neighbors.

    Attributes
    ----------
    candidates, present
        The pairs under consideration, and which of them are edges.
    ends
        Shape (pairs, 2, 4): each end's `DEVIATE`, `OTHER`, `OWN` and `SLOPE`.
    variances
        The residual variance of each vertex.
    stale
        The vertices whose regression `refresh` must redo.
    """

    def __init__(self, correlations: Moments, graph: Pattern, resolution: float = 0.0) -> None:
        self.moments, self.resolution, self.p = correlations, resolution, correlations.p
        self.candidates, self.present = graph, np.ones(len(graph.edges), bool)
        self.ends = np.zeros((len(graph.edges), 2, 4))
        self.degrees, self.variances = graph.degrees.copy(), np.ones(self.p)
        self.stale, self.is_hub = graph.degrees > 0, np.zeros(self.p, bool)

    @property
    def graph(self) -> Pattern:
        return Pattern(self.p, self.candidates.edges[self.present])

    def consider(self, candidates: Pattern) -> Ints:
        """Change the candidates to ones that include the edges. Returns each one's old place, or -1 if it is new."""
        old = self.candidates.locate(*candidates.edges.T)
        old = np.where(old >= 0, old - self.p, -1)
        self.present = np.append(self.present, False)[old]
        self.ends = np.concatenate((self.ends, np.zeros((1, 2, 4))))[old]
        self.stale[candidates.edges[old < 0]] = True
        self.candidates = candidates
        return old

    def toggle(self, pairs: Ints) -> None:
        """Add the candidates that are absent and drop those that are present."""
        toggle(pairs, self.candidates.edges, self.present, self.degrees, self.stale)

    @property
    def state(self) -> tuple[Ints, Bools, Ints, Bools]:
        """What the kernels that choose moves need to know."""
        return self.candidates.edges, self.present, self.degrees, self.is_hub

    def refresh(self) -> Bools:
        """Redo the stale regressions. Returns the vertices that were redone."""
        self._find_hubs()
        redone, self.stale = self.stale, np.zeros(self.p, bool)
        if self.is_hub.any():
            self.ends[self.is_hub[self.candidates.edges] & redone[self.candidates.edges]] = 0
        most = min(HUB_DEGREE, self.moments.dof // 2)
        for vertices in self._batches(np.flatnonzero(redone), most):
            arguments = (*self.candidates.neighbors, self.present, self.degrees, self.is_hub, self.variances)
            self._regress(vertices, *list_members(vertices, *arguments, most))
        return redone

    def residuals(self, vertices: Ints) -> sparse.csr_array:
        """The coefficients of these vertices' residuals, scaled to unit variance: row i of K over √K_ii."""
        pairs, side = np.nonzero(self.ends[:, :, SLOPE] * self.present[:, None])
        owners = np.concatenate((np.arange(self.p), self.candidates.edges[pairs, side]))
        members = np.concatenate((np.arange(self.p), self.candidates.edges[pairs, 1 - side]))
        values = np.concatenate((np.ones(self.p), -self.ends[pairs, side, SLOPE])) / np.sqrt(self.variances[owners])
        return sparse.csr_array((values, (owners, members)), shape=(self.p, self.p))[vertices]

    def _find_hubs(self) -> None:
        is_hub = self.degrees > self.moments.dof // 2
        if self.degrees.max() > HUB_DEGREE:
            edges = self.candidates.edges[self.present]
            around = np.bincount(edges.ravel(), self.degrees[edges[:, ::-1]].ravel(), self.p)
            # In a uniformly dense graph no end is cheaper than the other, so its vertices are not hubs.
            is_hub |= (self.degrees > HUB_DEGREE) & (self.degrees**2 > 4 * around)
        if (is_hub != self.is_hub).any():
            self.stale |= is_hub | self.is_hub
            self.is_hub = is_hub

    def _batches(self, vertices: Ints, most: int) -> Iterator[Ints]:
        heights = 1 + np.where(self.is_hub[vertices], most, self.degrees[vertices])
        batch = np.cumsum(heights * (1 + self.candidates.degrees[vertices])) // _PANEL_ENTRIES
        if len(vertices):
            yield from np.split(vertices, 1 + np.flatnonzero(np.diff(batch))) if batch[-1] else [vertices]

    def _regress(self, vertices: Ints, indptr: Ints, members: Ints, heights: Ints, places: Ints) -> None:
        panels, offsets = self.moments.panels(indptr, members, heights), block_offsets(indptr, heights)
        least = np.empty(len(vertices))
        arguments = (indptr, members, heights, places, offsets, panels, self.moments.dof, self.ends.reshape(-1, 4))
        map_ranges(
            lambda start, stop: regress(*arguments, self.variances, least, start, stop),
            len(vertices),
            20 * len(panels),
        )
        worst = least.argmin()
        if least[worst] < self.resolution > 0:
            raise IllConditionedError
        if least[worst] <= COLLINEAR:
            group = members[indptr[worst] : indptr[worst + 1]]
            self._refuse(group[: heights[worst]], group[heights[worst] :])

    def _refuse(self, regression: Ints, others: Ints) -> None:
        for members in (regression, *(np.append(regression[:-1], other) for other in others)):
            if len(dependent := linear_dependence(self.moments, members)):
                raise CollinearError(dependent)


class CollinearError(Exception):
    """The search met variables that satisfy a linear equation."""

    def __init__(self, variables: Ints) -> None:
        self.variables = variables


@kernel(steps=lambda vertices, indptr, indices, *_: 4 * len(indices) * len(vertices) / len(indptr))
def list_members(
    vertices: Ints,
    indptr: Ints,
    indices: Ints,
    slots: Ints,
    present: Bools,
    degrees: Ints,
    is_hub: Bools,
    variances: Floats,
    most: int,
) -> tuple[Ints, Ints, Ints, Ints]:
    """For each vertex a group: its regressors, itself, and its other candidates; and where each one's results go."""
    p, total = len(degrees), len(vertices)
    for i in vertices:
        total += indptr[i + 1] - indptr[i]
    starts, heights = np.zeros(len(vertices) + 1, np.int64), np.empty(len(vertices), np.int64)
    members, places = np.empty(total, np.int64), np.empty(total, np.int64)
    ranks, leaders = np.empty(most), np.empty(most, np.int64)
    is_regressor = np.zeros(p, np.bool_)
    for k in range(len(vertices)):
        i = vertices[k]
        height = min(most, degrees[i]) if is_hub[i] else degrees[i]
        ranks[:] = 0.0
        for at in range(indptr[i], indptr[i + 1]):
            j = indices[at]
            if present[slots[at] - p] and not is_hub[i]:
                is_regressor[j] = True
            elif present[slots[at] - p] and degrees[j] + 1 - variances[j] > ranks[most - 1]:
                offer(degrees[j] + 1 - variances[j], j, ranks, leaders)
        if is_hub[i]:
            for a in range(height):
                is_regressor[leaders[a]] = True
        front, back = starts[k], starts[k] + height + 1
        members[back - 1] = i
        for at in range(indptr[i], indptr[i + 1]):
            j = indices[at]
            place = 2 * (slots[at] - p) + (1 if j < i else 0)
            if is_regressor[j]:
                members[front], places[front], is_regressor[j] = j, place, False
                front += 1
            elif is_hub[j] or not is_hub[i]:
                members[back], places[back] = j, place
                back += 1
        starts[k + 1], heights[k] = back, height + 1
    return starts, members[: starts[-1]], heights, places


@kernel(inline=True)
def _deviate(product: float, own: float, other: float, dof: float) -> float:
    """A partial covariance, with its two variances, as a standard normal deviate (Wallace's form of the t-test)."""
    share = min(product * product / (own * other), 1 - 1e-15)
    return np.copysign(np.sqrt(-max(dof - 0.5, 0.0) * np.log1p(-share)), product)


@kernel(steps=lambda indptr, members, heights, places, offsets, panels, *_: 5 * len(panels), vectorize=True)
def regress(
    indptr: Ints,
    members: Ints,
    heights: Ints,
    places: Ints,
    offsets: Ints,
    panels: Floats,
    dof: int,
    ends: Floats,
    variances: Floats,
    least: Floats,
    start: int,
    stop: int,
) -> None:
    """Fill `ends` and `variances` from the panels. `least` gets the smallest conditional variance that each meets."""
    tallest = widest = 0
    for k in range(start, stop):
        tallest, widest = max(tallest, heights[k]), max(widest, indptr[k + 1] - indptr[k])
    inverse, whitened, left = np.empty((tallest, tallest)), np.empty(widest), np.empty(widest)
    for k in range(start, stop):
        first, size, d = indptr[k], indptr[k + 1] - indptr[k], heights[k] - 1
        for a in range(d + 1):
            for b in range(a + 1):
                inverse[a, b] = panels[offsets[k] + a * size + b]
        singular = invert_factor(inverse, d + 1, COLLINEAR) >= 0
        variance = 1 / inverse[d, d] ** 2
        variances[members[first + d]], least[k] = variance, 0.0 if singular else variance
        for b in range(d):
            precision = 0.0
            for a in range(b, d):
                precision += inverse[a, b] ** 2
            slope, end = -inverse[d, b] / inverse[d, d], ends[places[first + b]]
            end[SLOPE], end[OTHER], end[OWN] = slope, 1 / precision, variance + slope**2 / precision
            end[DEVIATE] = _deviate(slope / precision, end[OWN], end[OTHER], dof - d)
        others = size - d - 1
        left[:others] = 1.0
        for a in range(d + 1):
            whitened[:others] = 0.0
            for b in range(a + 1):
                row, factor = panels[offsets[k] + b * size + d + 1 : offsets[k] + (b + 1) * size], inverse[a, b]
                for j in range(others):
                    whitened[j] += factor * row[j]
            if a < d:
                for j in range(others):
                    left[j] -= whitened[j] ** 2
        for j in range(others):
            least[k], end = min(least[k], left[j]), ends[places[first + d + 1 + j]]
            end[SLOPE], end[OTHER], end[OWN] = 0.0, max(left[j], COLLINEAR), variance
            end[DEVIATE] = _deviate(whitened[j], 1.0, end[OTHER], dof - d - 1)
