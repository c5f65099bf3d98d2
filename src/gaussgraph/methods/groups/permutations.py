"""Permutation tests of whole networks. The treatments, the graph and the factors are those of the pooled rows."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.graphs.centralities import centralities
from gaussgraph.inference.pair_inflation import influences
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.methods.groups.loadings import loadings_differ
from gaussgraph.methods.groups.parts import Parts, can_refit
from gaussgraph.methods.groups.subjects import AcrossSubjects
from gaussgraph.methods.pairs import Direct
from gaussgraph.moments.base import Moments
from gaussgraph.moments.matrix import MatrixMoments
from gaussgraph.moments.routes import moments_for_fitting
from gaussgraph.moments.rows import Rows
from gaussgraph.runtime.progress import task
from gaussgraph.samples.groups import group_slices
from gaussgraph.samples.sample import Pairwise
from gaussgraph.search.conditioning import Conditioning
from gaussgraph.search.selection import Selection

_DENSE_UP_TO = 200  # with more variables, the differences are those of the shared graph's edges
_VALUES_PER_BATCH = 1 << 17
_TIE, _RIDGE, _STEP = 1e-9, 1e-6, 1e-3


class Permuted(NamedTuple):
    """The observed values come first along the first axis, and then those of each permutation.

    `largest` and `mean_square` are of the pairs' differences.
    Each of `measures` is labelings × groups × variables.
    """

    largest: Floats
    mean_square: Floats
    measures: dict[str, Floats]


class Deck(NamedTuple):
    """The `rows` to shuffle, with their pooled correlations and whatever is still to be taken out of them."""

    rows: Floats
    whole: Moments
    selection: Selection


def deck_of(parts: Parts) -> Deck:
    """Shuffles would mix loadings that differ, so each group then gives up its own factors first."""
    if not (all(can_refit(parts.own, own.pairwise.moments) for own in parts.directs) and loadings_differ(parts)):
        return Deck(parts.rows, parts.whole.pairwise.moments, parts.selection)
    rng, places = np.random.default_rng(0), group_slices(parts.searched.about)
    rows = np.vstack([own.less_factors(parts.rows[at], rng).T for own, at in zip(parts.directs, places, strict=True)])
    for part in places:
        rows[part] /= np.sqrt((rows[part] ** 2).mean(axis=0))
    return Deck(rows, parts.whole.correlations, Selection(parts.selection.pattern, None))


def permuted(
    parts: Parts, subjects: AcrossSubjects | None, measures: Sequence[str], count: int, rng: np.random.Generator
) -> Permuted:
    graph = parts.selection.pattern
    pairs = Pattern.complete(graph.p) if graph.p <= _DENSE_UP_TO else graph
    if subjects:
        networks, labelings = (
            _subject_means(subjects, graph, pairs),
            _labelings(subjects.groups, subjects.subjects, rng),
        )
    else:
        deck = deck_of(parts)
        networks, labelings = row_networks(parts, deck, pairs), row_labelings(parts, rng)
        noise = _Noise(deck, parts.groups, pairs)
    edges, found = np.searchsorted(pairs.keys, graph.keys), []
    step = max(_VALUES_PER_BATCH // (len(parts.labels) * (len(pairs.edges) + graph.p)), 1)
    with task("Permuting", count + 1) as advance:
        for start in range(0, count + 1, step):
            values = networks(some := list(islice(labelings, size := min(step, count + 1 - start))))
            values = values if subjects else noise.matched(values, some)
            gaps, weights = np.ptp(values, axis=1), values[..., edges].reshape(size * len(parts.labels), len(edges))
            own = centralities(graph.p, graph.edges, weights, measures=measures)
            overall = gaps.max(axis=1, initial=0), (gaps**2).sum(axis=1) / max(gaps.shape[1], 1)
            found.append((*overall, *(own[name].reshape(size, -1, graph.p) for name in measures)))
            advance(size)
    largest, mean_square, *rest = map(np.concatenate, zip(*found, strict=True))
    return Permuted(largest, mean_square, dict(zip(measures, rest, strict=True)))


def p_values(statistics: Floats) -> Floats:
    """The share of all the labelings, the observed one included, that reach the observed statistics."""
    return (statistics >= statistics[0] * (1 - _TIE)).mean(axis=0)


def family_p_values(statistics: Floats) -> Floats:
    """The same for labelings × tests, adjusted for the number of tests by Westfall and Young's step-down rule."""
    scaled = statistics / np.sqrt(np.maximum((statistics**2).mean(axis=0), 1e-300))
    order, adjusted = np.argsort(scaled[0]), np.empty(scaled.shape[1])
    adjusted[order] = np.maximum.accumulate(p_values(np.maximum.accumulate(scaled[:, order], axis=1))[::-1])[::-1]
    return adjusted


def row_labelings(parts: Parts, rng: np.random.Generator) -> Iterator[Ints]:
    """Clusters move whole, and so do stretches of a series."""
    ages = np.arange(len(parts.groups)) - np.searchsorted(parts.groups, parts.groups)
    units = np.cumsum(ages % parts.pooled.about.origin.block == 0) if parts.units is None else parts.units
    return _labelings(parts.groups, units, rng)


class _Noise:
    """How much the pairs vary between the groups of a labeling. Shuffles even out what makes one group noisier.

    A group whose rows are of unequal sizes, by survey weights or heavy tails, is worth fewer. And its edges vary more
    than its other pairs if its answers are rare, as at the floor of a scale.
    """

    def __init__(self, deck: Deck, observed: Ints, pairs: Pattern) -> None:
        graph, self.sizes = deck.selection.pattern, (deck.rows**2).mean(axis=1)
        self.kinds, self.squares = 1 * (graph.locate(*pairs.edges.T) >= 0), [self.sizes**2]
        if len(graph.edges):
            u = Direct(Pairwise(moments_for_fitting(Rows(deck.rows))), deck.selection).residuals(deck.rows, graph)
            some = graph.edges[:: -(-len(graph.edges) // graph.p)]  # no more values than the rows have
            pulls = influences(u / np.sqrt((u**2).mean(axis=1, keepdims=True)), some) ** 2
            self.squares.append((pulls / np.maximum(pulls.mean(axis=1, keepdims=True), 1e-300)).mean(axis=0))
        self.observed = self._of(observed)[1]

    def matched(self, networks: Floats, labelings: list[Ints]) -> Floats:
        """The networks, moved from their mean until they have the noise of the observed labeling."""
        totals, noises = map(np.array, zip(*map(self._of, labelings), strict=True))
        mean = (totals[:, None] / self.sizes.sum()) @ networks
        return networks + (networks - mean) * (np.sqrt(self.observed / noises) - 1)[:, None, self.kinds]

    def _of(self, labeling: Ints) -> tuple[Floats, Floats]:
        """Each group's weight; and but for a constant, the variance of a difference off the graph and on it."""
        totals = np.bincount(labeling, self.sizes).astype(float)
        return totals, np.array([np.bincount(labeling, own) @ totals**-2 for own in self.squares])


def _labelings(groups: Ints, units: Ints, rng: np.random.Generator) -> Iterator[Ints]:
    """The rows' own groups, and then shuffled ones for ever.

    A unit that is in several groups has those shuffled among its rows. The others trade groups with each other.
    """
    cells, places = np.unique(np.column_stack((units, groups)), axis=0, return_inverse=True)
    _, which, sizes = np.unique(cells[:, 0], return_inverse=True, return_counts=True)
    strata = np.where(sizes[which] > 1, which + 1, 0)
    order, shuffled = np.argsort(strata, kind="stable"), cells[:, 1].copy()
    while True:
        yield shuffled[places.ravel()]
        shuffled[order] = cells[np.argsort(strata + rng.random(len(cells))), 1]


def _subject_means(subjects: AcrossSubjects, graph: Pattern, pairs: Pattern) -> Callable[[list[Ints]], Floats]:
    z, groups = subjects.values(graph, pairs), np.arange(subjects.groups.max() + 1)

    def networks(labelings: list[Ints]) -> Floats:
        members = np.array(labelings)[:, None] == groups[:, None]
        return np.tanh(members / members.sum(axis=2, keepdims=True) @ z)

    return networks


def _expected_correlations(parts: Parts, deck: Deck) -> Floats:
    """Those of each group's scores, if all have the latent correlations that fit these scores best.

    It is one step of least squares from the pooled ones. Those weigh a group of coarse items like any other, and their
    error would be in the observed difference but in no shuffled one.
    """
    pooled, rows = deck.whole.standardized().dense(), deck.rows
    expected, less = (np.array([own.score_correlations(pooled - h) for own in parts.samples]) for h in (0, _STEP))
    slopes, sizes = (expected - less) / _STEP, np.bincount(parts.groups)[:, None, None]
    products = np.array([rows[part].T @ rows[part] for part in group_slices(parts.searched.about)])
    information = np.maximum((sizes * slopes**2).sum(axis=0), 1)
    return expected + slopes * (slopes * (products - sizes * expected)).sum(axis=0) / information


def row_networks(parts: Parts, deck: Deck, pairs: Pattern) -> Callable[[list[Ints]], Floats]:
    """Coarse items understate their latent correlations, and more in a group that crowds one end of a scale.

    Each row carries its group's departure from the mean understatement, so that this makes no difference of its own.
    """
    count, p, rows = len(parts.labels), pairs.p, deck.rows
    dof = min(direct.correlations.dof for direct in parts.directs)
    given, total, sizes = Conditioning(parts.selection.pattern, pairs, dof), None, np.bincount(parts.groups)
    if p <= _DENSE_UP_TO or parts.whole.pairwise.discounts is not None:
        total, largest, expected = rows.T @ rows, sizes.argmax(), _expected_correlations(parts, deck)
        # The ridge is for a rare answer that a shuffled group lacks.
        offsets = (np.average(expected, 0, sizes) - expected + _RIDGE * np.eye(p)).reshape(count, -1)

    def covariances(labeling: Ints) -> Iterator[Pairwise]:
        if total is None:
            yield from (Pairwise(moments_for_fitting(Rows(rows[labeling == g]))) for g in range(count))
            return
        members = labeling == np.arange(count)[:, None]
        products = [0 * total if g == largest else (own := rows[members[g]]).T @ own for g in range(count)]
        products[largest] = total - sum(products)
        origins = np.bincount(labeling * count + parts.groups, minlength=count**2).reshape(count, count)
        for product, sums, mix in zip(products, members @ rows, origins, strict=True):
            n = int(mix.sum())
            product += (mix @ offsets).reshape(p, p) - np.outer(sums, sums / n)
            yield Pairwise(MatrixMoments(product, n, n - 1))

    def networks(labelings: list[Ints]) -> Floats:
        ends, dofs = np.empty((len(labelings) * count, len(pairs.edges), 2, 4)), np.empty((len(labelings) * count, 1))
        for k, part in enumerate(part for labeling in labelings for part in covariances(labeling)):
            correlations = Direct(part, deck.selection).correlations
            ends[k], dofs[k] = given.ends(correlations), correlations.dof
        return given.joined(ends, dofs).values.reshape(len(labelings), count, -1)

    return networks
