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
from gaussgraph.estimators.likelihood.factors import SPARE_VECTORS, Split, check_identified, most_factors, settle
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.models.space import Space
from gaussgraph.moments.base import Moments
from gaussgraph.runtime.progress import task
from gaussgraph.search.factors.pilot import NONE, Pilot, Starts, most_automatic, noise_edge, pilot
from gaussgraph.search.selection import Selection

_MOST_ADDED = 5
_MOST_ROUNDS = 5
SETTLED_SHARE = 0.05
_ROUGH, _TURNS = 0.02, 5
_HUB_RATIO, _HUB_DEGREE = 4.0, 15  # a hub has that many times the usual share of the information on a factor
_LEAST_HUB_SHARE = 0.15
_SURE_FROM = 100  # variables: with as many, a strong factor needs no comparison with the plain graph
ABOVE_NOISE, _CROWDED = 1.15, 6.5
# An edge's cost beyond its odds: about 2 for its place and 4 for its size. Among numbers of factors the costs are
# often nearly level, and a surcharge then picks the sparser graph.
_EDGE, _SURCHARGE = 6.0, 2.0
_QUICK_UP_TO, _FEW_MARGINAL = 500, 0.03
_DECISIVE = 100.0
_STRONG = 25.0  # an eigenvalue that no few edges stand for
MARGIN = 40.0  # in deviance, with one more for each variable


class State(NamedTuple):
    selection: Selection
    split: Split
    estimate: Estimate


def search_with_factors(
    search: Callable[..., Selection],
    moments: Moments,
    *,
    factors: int | None,
    closed: bool = False,
    is_noisy: bool = False,
    **options: Any,
) -> Selection:
    """Run `search` on the covariance given some `factors`, or given as many as the data call for if that is None.

    `closed` says that the variables have a constant sum. If the moments are marked `is_noisy`, factors are chosen
    only where a search without them would be slow.
    """
    p, search = moments.p, partial(search, **options)
    if factors:
        check_identified(Space(options.get("forced") or Pattern.empty(p), None, factors, closed), moments.dof)
    factors = 0 if factors is None and is_noisy and p <= _QUICK_UP_TO else factors
    if factors == 0 and not closed:
        return search(moments)
    share = evidence_share(options.get("discounts"))
    first = NONE if factors == 0 else pilot(moments, share)
    if not (factors or first.count or closed):
        return search(moments)
    plain = None
    if factors is None and not (closed or first.is_clear) and (p <= _QUICK_UP_TO or moments.dof > 2 * p):
        # A factor that is left in makes many edges that barely pass, and those raise the search's allowance.
        plain = search(moments)
        if plain.details.allowance < _FEW_MARGINAL * len(plain.pattern.edges):
            return plain
    with task("Searching with factors"):
        return _given_factors(search, moments, factors, closed, share, first, plain)


def _given_factors(
    search: Callable[..., Selection],
    moments: Moments,
    factors: int | None,
    closed: bool,
    share: float,
    first: Pilot,
    plain: Selection | None,
) -> Selection:
    """From the pilot's `first` guess. The `plain` graph, if it is known, may still win."""
    p = moments.p
    correlations, free = moments.standardized(), 1 / moments.deviations if closed else None
    chooser = Chooser(search, correlations, free, moments.dof * share, first.starts or Starts(correlations))
    state = chooser.pruned(max(factors or 0, first.count), first.components, factors)
    if factors is None and state.split.count:
        state = chooser.grown(state, most_automatic(p, moments.dof)) if p >= _SURE_FROM else state
        if plain or p < _SURE_FROM or state.split.strengths[0] < _STRONG:
            rival = chooser.without_factors(plain)
            state = state if chooser.cost(state, 0) + MARGIN + p < chooser.cost(rival, 0) else rival
            plain = rival.selection
    if factors is None and state.split.count > most_factors(
        p - closed, len(state.selection.pattern.edges) + closed, moments.dof
    ):
        state = chooser.without_factors(plain)
    if not (state.split.count or closed):
        return plain or search(moments)
    return replace(state.selection, factors=state.split.count, closed=closed, guess=state.estimate)


def evidence_share(discounts: Floats | None) -> float:
    """The part of the rows' evidence that a typical pair has."""
    return 1.0 if discounts is None else float(np.median(np.minimum(discounts, 1 / np.maximum(discounts, 1e-9))) or 1)


@dataclass(frozen=True, eq=False)
class Chooser:
    """`n` is the evidence, in rows."""

    search: Callable[..., Selection]
    correlations: Moments
    free: Floats | None
    n: float
    starts: Starts

    def found(self, count: int, near: Floats | None = None) -> State:
        """The graph given this many factors, from a diagonal K."""
        return self._rounds(self.first(count, near))

    def first(self, count: int, near: Floats | None = None) -> Split:
        return Split.first(self.correlations, count, self.free, self.starts.beside(near, count + SPARE_VECTORS))

    def without_factors(self, known: Selection | None) -> State:
        if self.free is not None:
            return self.found(0)
        return self.fitted(known or self.search(self.correlations), Split.first(self.correlations, 0, None), 1)

    def pruned(self, count: int, near: Floats | None, wanted: int | None) -> State:
        """From `count` factors, drop those that are a variable or that the graph can do without, down to `wanted`.

        Starting with too many keeps the slow modes of a stiff graph from taking a true factor's place.
        """
        searched = state = last = self._without_hubs(self.found(count, near), wanted or 0)
        is_small = self.correlations.p < _SURE_FROM  # the costs are then uneven, and every count is quick to try
        while (split := last.split).count > (wanted or 0) + (is_small and wanted is None):
            if wanted is None and not is_small and self._is_decisive(split):
                break
            last = self.fitted(last.selection, replace(split, loadings=split.loadings[:, :-1]), 2)
            # Edges may do a weak factor's work, but the graph was chosen with the factor in their place.
            if is_small or (wanted is None and self.cost(last) > self.cost(state) and split.strengths[-1] < _STRONG):
                last = self._rounds(last.split, last.selection, 1 + is_small)
            if is_small and last.split.count and (wanted is None or last.split.count == wanted):
                last = min(last, self.found(last.split.count, near), key=self.cost)
            if wanted is not None or self.cost(last) < self.cost(state):
                state = last
            elif not is_small:
                break
        if state is searched or not (state.split.count or self.free is not None):
            return state
        return self._rounds(state.split, state.selection)

    def _without_hubs(self, state: State, least: int) -> State:
        """A variable that tells the most about a factor takes its place, if no further edges are then needed."""
        split, p = state.split, self.correlations.p
        if split.count <= least:
            return state
        K = split.pattern.matrix(split.entries)
        duals = K @ split.vectors[:, : split.count]
        order = np.argsort(-(leverage := (duals**2).sum(axis=1) / K.diagonal()))
        own = max(_HUB_RATIO * leverage[order[min(split.count + 3, p - 1)]], _LEAST_HUB_SHARE)
        hubs = order[: min(np.count_nonzero(leverage > own), split.count - least)]
        while len(hubs):
            others = np.linalg.svd(duals[hubs] * split.strengths**-0.5)[2][len(hubs) :].T
            trial = self._rounds(replace(split, loadings=split.loadings @ others))
            before, after = ((~np.isin(s.selection.pattern.edges, hubs).any(axis=1)).sum() for s in (state, trial))
            if after <= before + SETTLED_SHARE * max(before, p) and self.cost(trial, 0) < self.cost(state, 0) + p:
                return self._without_hubs(trial, least)
            hubs = hubs[: len(hubs) // 2]
        return state

    def grown(self, state: State, most: int) -> State:
        """Try more factors while a direction stands out of the noise or the graph is crowded, and they pay."""
        noise = ABOVE_NOISE * noise_edge(self.correlations.p, self.n)
        all_paid = state.selection.pattern.degrees.mean() > _CROWDED
        while 0 < (count := state.split.count) < most and (all_paid or state.split.values[count] > noise):
            trial = self.pruned(tried := min(2 * count + 2, count + _MOST_ADDED, most), state.split.vectors, None)
            if trial.split.count <= count or not self.cost(trial) < self.cost(state):
                break
            state, all_paid = trial, trial.split.count == tried
        return state

    def cost(self, state: State, surcharge: float = _SURCHARGE) -> float:
        """Twice the length of a code for the data, in nats and less a constant; NaN if K was not factored.

        An edge costs its place among the pairs, or among a hub's, and its size. Under a normal prior of their own
        variance, a factor's p loadings cost 1 + log(1 + n(λ - 1)/p) each.
        """
        split, p, graph = state.split, self.correlations.p, state.selection.pattern
        if state.estimate.log_determinant is None:
            return np.nan
        busier, mean_degree = graph.degrees[graph.edges].max(axis=1), max(2 * len(graph.edges), 1) / p
        odds = (p - 1) / np.where(busier > max(_HUB_DEGREE, 5 * mean_degree), busier, mean_degree)
        loadings = p * (1 + np.log1p(self.n * (split.strengths - 1) / p)).sum()
        return float(
            self.n * split.loss(state.estimate.log_determinant)
            + (2 * np.log(odds) + _EDGE + surcharge).sum()
            + loadings
        )

    def _rounds(self, split: Split, start: Selection | None = None, most: int = _MOST_ROUNDS) -> State:
        """Search and fit by turns, until the graph stays."""
        for _ in range(most):
            rest = split.less(split.loadings, split.count)
            selection = self.search(rest, start=start.pattern) if start else self.search(rest)
            changed = len(np.setxor1d(selection.pattern.keys, start.pattern.keys, True)) if start else np.inf
            state = self.fitted(selection, split, 1 if self._is_decisive(split) else _TURNS)
            if changed <= SETTLED_SHARE * len(selection.pattern.edges):
                break
            split, start = state.split, selection
        return state

    def _is_decisive(self, split: Split) -> bool:
        """Whether even the weakest factor is so strong that K hardly moves it."""
        return bool(split.count and split.strengths[-1] > _DECISIVE + 2 * noise_edge(self.correlations.p, self.n))

    def fitted(self, selection: Selection, split: Split, turns: int) -> State:
        space = Space(selection.pattern)
        try:
            return State(selection, *settle(split, space, affordable_solver(space.pattern), _ROUGH, turns))
        except NotEstimableError:  # too dense for so few rows; the final fit will say so if this graph is chosen
            return State(selection, split, Estimate(split.entries, False, np.inf, 0))
