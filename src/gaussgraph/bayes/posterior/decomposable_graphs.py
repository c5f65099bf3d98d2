"""The Gibbs sampler over decomposable graphs, with K integrated out.

An edge (i, j) is flipped only if that keeps the graph decomposable. The Bayes factor then depends only on the block of
i, j and their common neighbors S.
"""

from typing import NamedTuple

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.bayes.constants.laplace import log_edge_ratio
from gaussgraph.bayes.gibbs.sampler import graph_hash
from gaussgraph.bayes.posterior.problem import GraphPrior
from gaussgraph.graphs.chordal_moves import ChordalGraph, can_add, can_drop, common_neighbors, flip_edge
from gaussgraph.linalg.blocks import invert_factor_on
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.runtime.compiled import kernel, never_small


class _Weights(NamedTuple):
    D: Floats
    delta: float
    posterior_D: Floats
    posterior_delta: float
    log_odds: Floats
    log_ratios: Floats  # the part of the log Bayes factor that depends only on |S|
    alone: Floats  # each edge's conditional probability if S is empty; NaN until it is needed
    diagonal: bool  # whether D is, so that its blocks need no factors


class DecomposableChain:
    """A chain that starts from a decomposable subgraph of `start`, chosen at random in favor of strong edges."""

    K = None

    def __init__(self, problem: GraphPrior, start: Pattern, rng: np.random.Generator) -> None:
        p, sizes, D = problem.p, np.arange(problem.p), problem.posterior_D
        self.graph = ChordalGraph.of(Pattern.empty(p))
        self.rng, self.joined = rng, self.graph.joined
        ratios = log_edge_ratio(problem.posterior_delta, sizes) - log_edge_ratio(problem.delta, sizes)
        alone, diagonal = np.full((p, p), np.nan), bool(np.count_nonzero(problem.D) == p)
        self.weights = _Weights(
            problem.D, problem.delta, D, problem.posterior_delta, np.log(problem.odds), ratios, alone, diagonal
        )
        self.work = np.empty(p, np.int64), np.empty((p, p))
        strengths = np.abs(start.entries(D) / start.outer(np.sqrt(D.diagonal())))[p:]
        order = np.argsort(-strengths * rng.uniform(0.7, 1, len(strengths)))
        _add_if_possible(self.graph, np.tile(start.edges[order], (2, 1)), self.work[0])

    def run(self, sweeps: int, tally: Floats) -> Ints:
        hashes = np.empty(sweeps, np.int64)
        _sweep(self.graph, self.weights, tally[0], hashes, self.work, self.rng)
        return hashes


@kernel(steps=never_small, borrows=True)
def _add_if_possible(graph: ChordalGraph, edges: Ints, members: Ints) -> None:
    for e in range(len(edges)):
        i, j = edges[e, 0], edges[e, 1]
        s = common_neighbors(graph.joined, graph.lists, graph.degrees, i, j, members)
        if not graph.joined[i, j] and can_add(graph, i, j, s):
            flip_edge(graph, i, j)


@kernel(steps=never_small, borrows=True)
def _sweep(
    graph: ChordalGraph, weights: _Weights, tally: Floats, hashes: Ints, work: tuple, rng: np.random.Generator
) -> None:
    joined, lists, degrees = graph[:3]
    p, alone = len(joined), weights.alone
    members, block = work
    for turn in range(len(hashes)):
        for i in range(p):
            for j in range(i):
                s = common_neighbors(joined, lists, degrees, i, j, members)
                if s:
                    chance = 1 / (1 + np.exp(-_log_odds(weights, i, j, members, s, block)))
                else:
                    if np.isnan(alone[i, j]):
                        alone[i, j] = 1 / (1 + np.exp(-_log_odds(weights, i, j, members, s, block)))
                    chance = alone[i, j]
                if (rng.random() < chance) != joined[i, j] and (
                    can_drop(joined, members, s) if joined[i, j] else can_add(graph, i, j, s)
                ):
                    flip_edge(graph, i, j)
        for i in range(p):
            for _ in range(degrees[i]):
                _swap_edge(graph, weights, i, work, rng)
        for i in range(p):
            for a in range(degrees[i]):
                tally[i, lists[i, a]] += 1.0
        hashes[turn] = graph_hash(joined)


@kernel(borrows=True)
def _swap_edge(graph: ChordalGraph, weights: _Weights, j: int, work: tuple, rng: np.random.Generator) -> None:
    """Propose to move the far end of an edge at j, one step along the graph or anywhere."""
    joined, lists, degrees = graph[:3]
    members, block = work
    old = lists[j, int(rng.random() * degrees[j])]
    s = common_neighbors(joined, lists, degrees, j, old, members)
    if not can_drop(joined, members, s):
        return
    gain = -_log_odds(weights, j, old, members, s, block)
    flip_edge(graph, j, old)
    new = int(rng.random() * len(joined))
    if rng.random() < 0.5:
        new = lists[old, int(rng.random() * degrees[old])] if degrees[old] else old
        gain += np.log(max(degrees[old], 1) / max(degrees[new], 1))
    accepted = False
    if new != j and not joined[j, new]:
        s = common_neighbors(joined, lists, degrees, j, new, members)
        gain += _log_odds(weights, j, new, members, s, block)
        accepted = -rng.standard_exponential() < gain and can_add(graph, j, new, s)
    flip_edge(graph, j, new if accepted else old)


@kernel(borrows=True)
def _log_odds(weights: _Weights, i: int, j: int, members: Ints, s: int, block: Floats) -> float:
    members[s], members[s + 1] = i, j
    log_odds = weights.log_odds[i, j] + weights.log_ratios[s]
    log_odds += _log_gain(weights.posterior_D, weights.posterior_delta, members, s, block)
    if weights.diagonal:
        return log_odds + np.log(np.sqrt(weights.D[i, i]) * np.sqrt(weights.D[j, j]))
    return log_odds - _log_gain(weights.D, weights.delta, members, s, block)


@kernel(borrows=True)
def _log_gain(D: Floats, delta: float, members: Ints, s: int, block: Floats) -> float:
    """What D contributes to the ratio of constants: the variances and correlation of the last two given the rest."""
    if invert_factor_on(D, members, s + 2, 0.0, block) >= 0:
        return np.nan
    slope = block[s + 1, s] / block[s, s]
    return (delta + s) / 2 * np.log1p(slope**2) + np.log(block[s, s] * block[s + 1, s + 1])
