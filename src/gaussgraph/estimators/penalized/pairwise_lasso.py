"""The lasso for score matching losses of pairwise models.

Such a loss is a sum over the vertices of quadratics, each in the vertex's own parameters and those of its edges. The
own parameters are unpenalized and belong to one vertex, so they are eliminated. What remains is

    Σ_j ½ θ_jᵀ Γ_j θ_j - cᵀθ + Σ_e ρ_e ‖θ_e‖,

where θ_j lists the parameters of the edges at j. Coordinate descent with Anderson acceleration solves it on a working
set of edges, which grows until the loss's full gradient shows that no other edge is needed.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.errors import NotEstimableError
from gaussgraph.linalg.blocks import multiply_blocks
from gaussgraph.linalg.pattern import Pattern, pair_keys
from gaussgraph.moments.base import block_offsets
from gaussgraph.runtime.compiled import kernel

MOST_BLOCK_ENTRIES = 1 << 27
_PASSES_PER_CYCLE = 6
_MOST_PASSES = 9000
_PASSES_PER_ROUND = 120  # a working set can be nearly singular, and so slow, where a larger one is plainly unbounded
_BOTTOMLESS = 1e9
UNBOUNDED = (
    "The penalized score matching loss has no minimum: with so few rows, or such collinear columns, it is unbounded "
    "below. Raise the penalty."
)


class UnboundedError(NotEstimableError):
    """The penalized loss has no minimum. `variables`, if known, are those whose edges grow without bound."""


class PairwiseLoss(Protocol):
    """A loss with `width` parameters for each pair of its `p` variables."""

    p: int
    width: int

    def quadratic(self, pattern: Pattern) -> tuple[Floats, Floats]:
        """The blocks Γ_j, raveled in turn and ordered by ``pattern.neighbors``, and c, shape (edges, width)."""

    def slopes(self, pattern: Pattern, theta: Floats) -> Floats:
        """The norm of the gradient for every pair, p × p."""


@dataclass(frozen=True, eq=False)
class EdgeEstimate:
    """The parameters of the edges, shape (edges, width), and the largest error in the optimality conditions."""

    pattern: Pattern
    theta: Floats
    converged: bool = False
    residual: float = np.inf
    passes: int = 0


def pairwise_lasso(
    loss: PairwiseLoss,
    rho: Floats,
    tolerance: float,
    start: EdgeEstimate | None = None,
    when_slow: Callable[[], None] = lambda: None,
) -> EdgeEstimate:
    """Minimize the penalized loss. `rho` broadcasts to p × p. `when_slow` may raise, if it finds no minimum exists."""
    p, rho = loss.p, np.broadcast_to(rho, (loss.p, loss.p))
    found = start or EdgeEstimate(Pattern.empty(p), np.zeros((0, loss.width)))
    pattern, theta, passes, residual = found.pattern, found.theta, 0, np.inf
    while True:
        excess = loss.slopes(pattern, theta) - rho
        excess[pattern.rows, pattern.columns] = excess[pattern.columns, pattern.rows] = 0.0
        worst = float(excess.max())
        error = max(residual, worst)
        if error <= tolerance or passes >= _MOST_PASSES:
            return EdgeEstimate(pattern, theta, error <= tolerance, error, passes)
        working = pattern.widened(_worst(excess, pattern, tolerance))
        padded = np.zeros((len(working.edges), loss.width))
        padded[np.searchsorted(working.keys, pattern.keys)] = theta
        accuracy = max(tolerance, 0.01 * worst if worst > 1e4 * tolerance else 0.0)
        found = minimize_on(
            loss, working, rho[tuple(working.edges.T)], accuracy, padded, _PASSES_PER_ROUND + passes // 2
        )
        passes, residual, kept = passes + found.passes, found.residual, found.theta.any(axis=1)
        pattern, theta = Pattern(p, working.edges[kept]), found.theta[kept]
        if not found.converged:
            when_slow()


def _worst(excess: Floats, pattern: Pattern, tolerance: float) -> Ints:
    """The keys of each vertex's worst offenders: about as many as the mean degree."""
    p = pattern.p
    most = max(4, 2 * len(pattern.edges) // p)
    floors = np.full(p, tolerance)
    crowded = np.flatnonzero((excess > tolerance).sum(axis=1) > most)
    if len(crowded):
        floors[crowded] = np.partition(excess[crowded], -most, axis=1)[:, -most]
    rows, columns = np.divmod(np.flatnonzero(excess >= floors[:, None]), p)
    return pair_keys(p, rows, columns)


def minimize_on(
    loss: PairwiseLoss, pattern: Pattern, rho: Floats, tolerance: float, start: Floats, most_passes: int = _MOST_PASSES
) -> EdgeEstimate:
    """Minimize over the edges of `pattern`, which have the penalties `rho`."""
    if not len(pattern.edges):
        return EdgeEstimate(pattern, start, True, 0.0)
    problem = _Problem(loss, pattern, rho)
    state = problem.state(start)
    trail = np.empty((_PASSES_PER_CYCLE + 1, len(state)))
    passes, residual, converged = 0, np.inf, False
    while not converged and passes < most_passes:
        trail[0] = state
        for k in range(_PASSES_PER_CYCLE):
            residual = problem.descend(state)
            trail[k + 1] = state
            passes += 1
            if converged := residual <= tolerance:
                break
        else:
            problem.check_bounded(trail[-1] - trail[0])
            state = problem.extrapolate(trail)
    return EdgeEstimate(pattern, state[: start.size].reshape(start.shape), converged, residual, passes)


class _Problem:
    """The loss on one pattern. A *state* is θ followed by every Γ_j θ_j, and so is linear in θ."""

    def __init__(self, loss: PairwiseLoss, pattern: Pattern, rho: Floats) -> None:
        indptr, _, slots = pattern.neighbors
        width, self.rho, self.ends = loss.width, np.ascontiguousarray(rho, dtype=np.float64), pattern.edges.copy()
        self.starts = indptr * width
        self.offsets = block_offsets(self.starts)
        if self.offsets[-1] > MOST_BLOCK_ENTRIES:
            raise NotEstimableError(
                f"Penalized score matching with {len(rho):,} edges needs {self.offsets[-1] * 8e-9:.1f} GB, and its "
                f"limit is {MOST_BLOCK_ENTRIES * 8e-9:.1f} GB. Raise the penalty."
            )
        self.blocks, self.linear = loss.quadratic(pattern)
        self.places = np.argsort(slots, kind="stable").reshape(-1, 2) * width  # of each edge, at its two ends
        self.spread = ((slots - pattern.p)[:, None] * width + np.arange(width)).ravel()
        sizes, within = np.diff(self.starts)[self.ends], self.places - self.starts[self.ends]
        corners, span = self.offsets[self.ends] + within * (sizes + 1), np.arange(width)
        own = self.blocks[corners[..., None, None] + sizes[..., None, None] * span[:, None] + span].sum(axis=1)
        values, axes = (own[:, 0], np.ones_like(own)) if width == 1 else np.linalg.eigh(own)
        self.axes: Floats = np.ascontiguousarray(axes)
        self.curvatures = np.maximum(values, 1e-14)

    def state(self, theta: Floats) -> Floats:
        products = multiply_blocks(self.starts, np.arange(len(self.spread)), self.blocks, theta.ravel()[self.spread])
        return np.concatenate((theta.ravel(), products))

    def descend(self, state: Floats) -> float:
        layout = self.blocks, self.offsets, self.starts, self.ends, self.places
        return float(_descend(*layout, self.linear, self.rho, self.curvatures, self.axes, *self._split(state)))

    def extrapolate(self, trail: Floats) -> Floats:
        """The combination of the iterates whose steps cancel best, if it is an improvement on the last."""
        steps = np.diff(trail[:, : self.linear.size], axis=0)
        gram = steps @ steps.T
        weights = np.linalg.solve(gram + (1e-12 * gram.trace() + 1e-300) * np.eye(len(gram)), np.ones(len(gram)))
        last = trail[-1].copy()
        jump = (weights / weights.sum()) @ (trail[1:] - last)
        theta, move = self._split(last)[0], self._split(jump)[0]
        gradient = (last[self.linear.size :][self.places[..., None] + np.arange(theta.shape[1])]).sum(axis=1)
        slope, curvature = np.vdot(gradient - self.linear, move), self._curvature(jump)
        for length in (1.0, 0.3):  # the change is found directly, since near the end it is below the loss's rounding
            penalty = self.rho @ (_norms(theta + length * move) - _norms(theta))
            if length * slope + length**2 * curvature / 2 + penalty < 0:
                return last + length * jump
        return last

    def check_bounded(self, step: Floats) -> None:
        """Refuse if the loss falls along this step faster than the penalty rises, with no curvature to stop it."""
        move = self._split(step)[0]
        slope, length = np.vdot(self.linear, move) - self.rho @ _norms(move), np.vdot(move, move)
        if slope > 0 and length > 1e-10 and slope**2 > _BOTTOMLESS * self._curvature(step):
            sizes = _norms(move)
            raise UnboundedError(UNBOUNDED, np.unique(self.ends[sizes > 0.1 * sizes.max()]))

    def _split(self, state: Floats) -> tuple[Floats, Floats]:
        return state[: self.linear.size].reshape(self.linear.shape), state[self.linear.size :]

    def _curvature(self, state: Floats) -> float:
        return float(state[self.spread] @ state[self.linear.size :])


def _norms(theta: Floats) -> Floats:
    return np.abs(theta[:, 0]) if theta.shape[1] == 1 else np.linalg.norm(theta, axis=1)


@kernel(inline=True)
def _add_row(blocks: Floats, offset: int, start: int, stop: int, place: int, factor: float, products: Floats) -> None:
    at = offset + (place - start) * (stop - start)
    for k in range(np.uint64(stop - start)):
        products[np.uint64(start) + k] += factor * blocks[np.uint64(at) + k]


@kernel(vectorize=True)
def _descend(
    blocks: Floats,
    offsets: Ints,
    starts: Ints,
    ends: Ints,
    places: Ints,
    linear: Floats,
    rho: Floats,
    curvatures: Floats,
    axes: Floats,
    theta: Floats,
    products: Floats,
) -> float:
    """Minimize exactly over each edge in turn, along the `axes` of its own curvature. Returns the largest error met."""
    width = theta.shape[1]
    old, target = np.empty(width), np.empty(width)
    largest = 0.0
    for e in range(len(theta)):
        for a in range(width):
            position, pull = 0.0, 0.0
            for b in range(width):
                position += axes[e, b, a] * theta[e, b]
                pull += axes[e, b, a] * (linear[e, b] - products[places[e, 0] + b] - products[places[e, 1] + b])
            old[a], target[a] = position, pull + curvatures[e, a] * position
        norm = _shrunk_norm(target, curvatures, e, rho[e])
        for a in range(width):
            target[a] *= norm / (curvatures[e, a] * norm + rho[e]) if norm > 0 else 0.0
            largest = max(largest, abs(target[a] - old[a]) * curvatures[e, a])
        for b in range(width):
            new = 0.0
            for a in range(width):
                new += axes[e, b, a] * target[a]
            step = new - theta[e, b]
            if step != 0.0:
                theta[e, b] = new
                for side in range(2):
                    j = ends[e, side]
                    _add_row(blocks, offsets[j], starts[j], starts[j + 1], places[e, side] + b, step, products)
    return largest


@kernel(inline=True)
def _shrunk_norm(target: Floats, curvatures: Floats, e: int, rho: float) -> float:
    """‖θ‖ at the minimum of Σ ½ h θ² - tθ + ρ‖θ‖: the root s of Σ (t / (h s + ρ))² = 1, or zero. Any s suits ρ = 0."""
    total = 0.0
    for a in range(len(target)):
        total += target[a] * target[a]
    norm = max(np.sqrt(total) - rho, 0.0) / curvatures[e, len(target) - 1]
    if norm > 0 and rho > 0 and len(target) > 1:
        for _ in range(50):  # Newton's method, which climbs to the root from this lower bound
            total, slope = 0.0, 0.0
            for a in range(len(target)):
                scale = curvatures[e, a] * norm + rho
                total += (target[a] / scale) ** 2
                slope += (target[a] / scale) ** 2 * curvatures[e, a] / scale
            step = (np.sqrt(total) - 1) * total / slope
            norm += step
            if step < 1e-14 * norm:
                break
    return norm
