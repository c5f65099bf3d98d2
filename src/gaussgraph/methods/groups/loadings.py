"""The number of hidden factors, and the graph given them, where each group has its own loadings.

Pooled rows mix those loadings. That can hide a factor, which then shows as differences; or it counts one factor for
each group, and a group's spare factors fit its network instead. So two steps take turns: each group removes its own
factors, and the graph is searched in the mean of what they leave.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from gaussgraph.estimators.likelihood.factors import Split, most_factors
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.methods.groups.parts import Parts
from gaussgraph.methods.pairs import ALL_PAIRS_UP_TO, SPARSITY, rough_split
from gaussgraph.moments.matrix import MatrixMoments
from gaussgraph.samples.sample import Pairwise
from gaussgraph.search.calibrated.search import calibrated_search
from gaussgraph.search.factors.pilot import Starts, most_automatic, noise_edge, pilot
from gaussgraph.search.factors.search import ABOVE_NOISE, MARGIN, SETTLED_SHARE, Chooser, State, evidence_share
from gaussgraph.search.selection import Selection

_ROUNDS, _TURNS = 4, 3
_SURE = 2 * SPARSITY  # for one group's edges, so that many groups add none by chance
_OTHER_LOADINGS = 2.0  # the deviance that a loading gains by being a group's own; chance gives about one


class _Joint(NamedTuple):
    """One graph and number of factors, with the sum of the groups' costs under it."""

    cost: float
    selection: Selection


def with_own_loadings(parts: Parts, differing: Pattern, chooses: bool) -> Parts:
    """The parts under a model that serves the groups better than that of the pooled rows; else the same parts.

    The pooled model may add the `differing` pairs, so that no factor is needed to stand for them. The number of factors
    may change only if this `chooses`.
    """
    pooled, p = parts.selection, differing.p
    if p > ALL_PAIRS_UP_TO or not (chooses or pooled.factors) or not loadings_differ(parts):
        return parts
    groups = _Groups(parts)
    most = most_automatic(p, groups.dof)
    best = first = groups.kept(replace(pooled, pattern=pooled.pattern.widened(differing.keys)))
    if pooled.factors and (trial := groups.found(pooled.factors)).cost < best.cost:
        best = trial
    for counts in (range(pooled.factors - 1, 0, -1), range(pooled.factors + 1, most + 1)) if chooses else ():
        for count in counts:
            if not (trial := groups.found(count)).cost + (MARGIN + p) * (count > pooled.factors) < best.cost:
                break
            best = trial
        if best.selection.factors < pooled.factors:
            break
    if best is first:
        return parts
    own = replace(best.selection, notes=pooled.notes)
    return replace(parts, selection=pooled if own.factors < pooled.factors else own, apart=own)


def loadings_differ(parts: Parts) -> bool:
    """A quick look at whether some group has more factors than the groups' model, or other loadings on them."""
    return any(_departs(direct.pairwise, parts.own) for direct in parts.directs)


def _departs(pairwise: Pairwise, pooled: Selection) -> bool:
    moments, share = pairwise.moments, evidence_share(pairwise.discounts)
    if not pooled.factors or (guess := pooled.guess) is None or guess.loadings is None:
        return bool(pilot(moments, share).count)
    split, n, p = rough_split(moments, pooled, guess), moments.dof * share, moments.p
    duals = pooled.pattern.matrix(guess.theta) @ guess.loadings
    inner = np.eye(split.count) + duals.T @ guess.loadings
    seen = duals.T @ split.less(split.loadings[:, :0]).multiplier(np.arange(p))(duals)
    # What the pooled loadings and the group's own add to -2/n times the log-likelihood, beside the same K.
    shared = np.linalg.slogdet(inner)[1] - np.linalg.solve(inner, seen).trace()
    own = (1 - split.strengths + np.log(split.strengths)).sum()
    has_more = split.count < most_automatic(p, moments.dof) and split.values[split.count] > ABOVE_NOISE * noise_edge(
        p, n
    )
    return bool(has_more or n * (shared - own) > _OTHER_LOADINGS * p * split.count)


class _Groups:
    """Each group fits its own K and loadings, on one graph."""

    def __init__(self, parts: Parts) -> None:
        self.pooled, self.whole, none = parts.selection, parts.whole.pairwise, Pattern.empty(len(parts.pooled.names))
        self.search = partial(
            calibrated_search, forced=none, forbidden=none, sparsity=SPARSITY, discounts=self.whole.discounts
        )
        self.moments = [direct.pairwise.moments for direct in parts.directs]
        self.discounts = [direct.pairwise.discounts for direct in parts.directs]
        shares = [evidence_share(own) for own in self.discounts]
        dofs = np.array([own.dof for own in self.moments])
        self.weights, self.dof, self.choosers = dofs / dofs.sum(), int(dofs.min()), []
        for own, n in zip(self.moments, self.whole.moments.dof * self.weights * shares, strict=True):
            correlations, free = own.standardized(), 1 / own.deviations if self.pooled.closed else None
            self.choosers.append(Chooser(self.search, correlations, free, n, Starts(correlations)))

    def kept(self, selection: Selection) -> _Joint:
        """For a graph that is given, with the factors of the pooled rows."""
        guess = self.pooled.guess
        splits = [rough_split(own, self.pooled, guess) for own in self.moments] if guess else self._first(0)
        return self._joint(self._fitted(selection, splits))

    def found(self, count: int) -> _Joint:
        """Search and fit by turns, until the graph stays."""
        splits, last, whole = self._first(count), None, self.whole.moments
        for _ in range(_ROUNDS):
            rest = np.average([split.rest.standardized().dense() for split in splits], 0, self.weights)
            selection = self.search(MatrixMoments(rest, whole.n, whole.dof - count * len(splits)), start=last)
            graph = selection.pattern
            for own in self._own_graphs(splits, graph):
                graph = graph.widened(own.keys)
            states = self._fitted(replace(selection, pattern=graph), splits)
            if last is not None and len(np.setxor1d(graph.keys, last.keys)) <= SETTLED_SHARE * len(graph.edges):
                break
            splits, last = [state.split for state in states], graph
        closed, joint = self.pooled.closed, self._joint(states)
        is_identified = count <= most_factors(graph.p - closed, len(graph.edges) + closed, self.dof)
        return joint if is_identified else joint._replace(cost=np.inf)

    def _own_graphs(self, splits: list[Split], start: Pattern) -> list[Pattern]:
        """An edge of opposite signs cancels in the mean, and a factor would then stand for it."""
        return [
            self.search(split.less(split.loadings, split.count), start=start, sparsity=_SURE, discounts=own).pattern
            for split, own in zip(splits, self.discounts, strict=True)
        ]

    def _first(self, count: int) -> list[Split]:
        return [chooser.first(count) for chooser in self.choosers]

    def _fitted(self, selection: Selection, splits: list[Split]) -> list[State]:
        turns = _TURNS if splits[0].count or self.pooled.closed else 1
        return [chooser.fitted(selection, split, turns) for chooser, split in zip(self.choosers, splits, strict=True)]

    def _joint(self, states: list[State]) -> _Joint:
        cost = sum(chooser.cost(state, 0) for chooser, state in zip(self.choosers, states, strict=True))
        selection, split, estimate = states[self.weights.argmax()]
        if not np.isfinite(cost):  # some K could not be fitted, so the models cannot be compared
            return _Joint(np.nan, selection)
        theta = np.average([state.estimate.theta for state in states], 0, self.weights)
        guess = replace(estimate, theta=theta, log_determinant=None)
        return _Joint(cost, replace(selection, factors=split.count, closed=self.pooled.closed, guess=guess))
