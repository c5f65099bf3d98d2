"""Choosing the number of hidden factors, and the graph given them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.errors import NotEstimableError
from gaussgraph.estimators.affordable import affordable_solver
from gaussgraph.estimators.estimate import Estimate
from gaussgraph.estimators.factors import Split, check_identified, most_factors, settle
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments
from gaussgraph.search.factors.pilot import pilot
from gaussgraph.search.selection import Selection

FEWEST_VARIABLES = 20
"""With fewer, a factor and a dense graph are too alike for the data to choose."""

_MOST_AUTOMATIC = 40
_MOST_ROUNDS = 5
_SETTLED_SHARE = 0.05
_ROUGH, _TURNS = 0.02, 5
_OWN_LEVERAGE = 0.45  # a hub has 0.8 of the information on the factor that stands for it, and others under 0.4
_SURE_FROM = 100  # variables: with as many, a strong factor needs no comparison with the plain graph
_STRONG = 25.0  # an eigenvalue that no few edges stand for
_MARGIN = 40.0  # in deviance, with one more for each variable


class _State(NamedTuple):
    selection: Selection
    split: Split
    estimate: Estimate


def search_with_factors(
    search: Callable[..., Selection], moments: Moments, *, factors: int | None, closed: bool = False, **options: Any
) -> Selection:
    """Run `search` on the covariance given some `factors`, or given as many as the data call for if that is None.

    `closed` says that the variables have a constant sum.
    """
    p, discounts = moments.p, options.get("discounts")
    search = partial(search, **options)
    most = min(_MOST_AUTOMATIC, p // 4, moments.dof // 8, most_factors(p, 0, moments.dof)) * (p >= FEWEST_VARIABLES)
    if factors:
        check_identified(Space(options.get("forced") or Pattern.empty(p), None, factors, closed), moments.dof)
    if (factors == 0 or not (factors or most)) and not closed:
        return search(moments)
    correlations = moments.standardized()
    share = 1.0 if discounts is None else float(np.median(np.minimum(discounts, 1 / np.maximum(discounts, 1e-9))) or 1)
    first = pilot(correlations, most, share) if most and factors != 0 else None
    count = max(factors or 0, first.count if first else 0)
    if not (count or closed):
        return search(moments)
    chooser = _Chooser(search, correlations, 1 / moments.deviations if closed else None, moments.dof * share)
    state = chooser.pruned(chooser.found(count, first and first.components), factors)
    if factors is None and state.split.count and (p < _SURE_FROM or state.split.strengths[0] < _STRONG):
        plain = chooser.found(0)
        state = state if chooser.cost(state) + _MARGIN + p < chooser.cost(plain) else plain
    elif not state.split.count and not closed:
        return search(moments)
    if not (state.split.count or closed):
        return state.selection
    return replace(state.selection, factors=state.split.count, closed=closed, guess=state.estimate)


@dataclass(frozen=True, eq=False)
class _Chooser:
    """`n` is the evidence, in rows."""

    search: Callable[..., Selection]
    correlations: Moments
    free: Floats | None
    n: float

    def found(self, count: int, near: Floats | None = None) -> _State:
        """The graph given this many factors, from a diagonal K."""
        if count or self.free is not None:
            return self._rounds(Split.first(self.correlations, count, self.free, near))
        return self._fitted(self.search(self.correlations), Split.first(self.correlations, 0, None), 1)

    def pruned(self, state: _State, wanted: int | None) -> _State:
        """Drop the factors that are a variable, or that the graph can do without; or the weakest, down to `wanted`.

        Starting with too many keeps the slow modes of a stiff graph from taking a true factor's place.
        """
        searched = state
        while (split := state.split).count > (wanted or 0):
            K = split.pattern.matrix(split.entries)
            duals = K @ split.vectors[:, : split.count]
            leverage = (duals**2).sum(axis=1) / K.diagonal()
            if leverage.max() > max(_OWN_LEVERAGE, 3 * leverage.mean()):
                others = np.linalg.svd(duals[leverage.argmax(), None])[2][1:].T
                fewer = replace(split, count=split.count - 1)
                state = searched = self._rounds(fewer, split.less(split.loadings @ others, fewer.count))
                continue
            trial = self._fitted(state.selection, replace(split, count=split.count - 1), 2)
            if wanted is None and not self.cost(trial) < self.cost(state):
                # Edges may do a weak factor's work, but the graph was chosen with the factor in their place.
                if split.strengths[-1] > _STRONG:
                    break
                trial = self._rounds(trial.split, start=state.selection, most=1)
                if not self.cost(trial) < self.cost(state):
                    break
            state = trial
        return (
            state
            if state is searched or not (state.split.count or self.free is not None)
            else self._rounds(state.split, start=state.selection)
        )

    def cost(self, state: _State) -> float:
        """Twice the length of a code for the data, in nats and less a constant; NaN if K was not factored.

        Each edge costs its place among the pairs and about log(1 + nρ²) + 1 = 4 for its size. Under a normal prior of
        their own variance, a factor's p loadings cost 1 + log(1 + n(λ - 1)/p) each.
        """
        split, p, edges = state.split, self.correlations.p, len(state.selection.pattern.edges)
        if state.estimate.log_determinant is None:
            return np.nan
        graph = edges * (2 * np.log(p * (p - 1) / 2 / max(edges, 1)) + 6)
        loadings = p * (1 + np.log1p(self.n * (split.strengths - 1) / p)).sum()
        return float(self.n * split.loss(state.estimate.log_determinant) + graph + loadings)

    def _rounds(
        self, split: Split, rest: Moments | None = None, start: Selection | None = None, most: int = _MOST_ROUNDS
    ) -> _State:
        """Search and fit by turns, until the graph stays."""
        for _ in range(most):
            rest = rest or split.less(split.loadings, split.count)
            selection = self.search(rest, start=start.pattern) if start else self.search(rest)
            changed = len(np.setxor1d(selection.pattern.keys, start.pattern.keys, True)) if start else np.inf
            state = self._fitted(selection, split, _TURNS)
            if changed <= _SETTLED_SHARE * len(selection.pattern.edges):
                break
            split, rest, start = state.split, None, selection
        return state

    def _fitted(self, selection: Selection, split: Split, turns: int) -> _State:
        space = Space(selection.pattern)
        try:
            return _State(selection, *settle(split, space, affordable_solver(space.pattern), _ROUGH, turns))
        except NotEstimableError:  # too dense for so few rows; the final fit will say so if this graph is chosen
            return _State(selection, split, Estimate(split.entries, False, np.inf, 0))
