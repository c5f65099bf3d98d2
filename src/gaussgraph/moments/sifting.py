"""The screen of many variables: a first stage on sketches, and full products wherever that could be misled."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from gaussgraph.arrays import Floats, Ints
from gaussgraph.moments.base import Added
from gaussgraph.moments.leaders import Leaders, offer_each
from gaussgraph.moments.rows import Rows
from gaussgraph.moments.sketches import MOST_ROWS, Sketch, chance, padded, sift, sketched, sum_bar
from gaussgraph.moments.tiles import selecting
from gaussgraph.runtime.progress import task

VARIABLES_PER_LEADER = 1000
"""With fewer, the first stage would keep too few pairs to choose from."""

_FEWEST_LEADERS, _FEWEST_ROWS = 8, 50
_SKETCH_COST, _SIFT_COST = 600, 0.06  # of a vector and of a pair, in full products
_FAINTEST, _CROWD = 3.0, 16
_LARGEST_REMAINDER = 0.3  # as a normal deviate
_FEWEST_IN_FULL = 64
_FEWEST_OF_A_HUB = 12
_VARIABLES_PER_HUB = 32  # so that their full products cost less than the first stage
_FIRST_BAND, _BANDS = 4096, 32
_SHUFFLE = 0.01
_PROBED, _MOST_PASSING = 128, 0.2  # a pair that passes costs as much as two or three in a full product


class Columns(Protocol):
    """The part of `columns.Columns` that this screen uses."""

    @property
    def rows(self) -> Rows: ...
    @property
    def map_vectors(self) -> Callable[..., Any]: ...
    @property
    def leaders(self) -> Callable[..., Leaders]: ...


class _Parts(NamedTuple):
    """Of some vectors, the lengths of their parts across a basis, and their thin rows. See `_split`."""

    lengths: Floats
    thin: Floats


def is_worth_sifting(rows: Rows, targets: Ints, weights: Floats, count: int) -> bool:
    """Whether the sketches suit these sizes, and at least halve the work."""
    height, variables = len(targets), int(np.count_nonzero(weights))
    if variables < VARIABLES_PER_LEADER * max(count, _FEWEST_LEADERS) or not _FEWEST_ROWS <= rows.n <= MOST_ROWS:
        return False
    width = min(variables, _widest(rows))
    cost = (_SKETCH_COST * (height + width) + _SIFT_COST * height * width) * padded(rows.n) / rows.n
    return 2 * cost < height * width and len(np.unique(targets)) == height


def sifted(
    columns: Columns, targets: Ints, residuals: sparse.csr_array, weights: Floats, count: int, added: Added
) -> Leaders:
    """As `Columns.leaders`, but a pair may be missed, with the chance that `sketches.chance` gives.

    A pair of two targets is looked at once: the residual of the one with less weight asks, since the pair shows more
    clearly in it, and the other is taken to have the same correlation.
    """
    among, n, p = np.flatnonzero(weights), columns.rows.n, len(weights)
    G, V = added or (np.empty((len(targets), 0)), np.empty((p, 0)))
    basis, weighted, selection = _basis(columns, V), V * weights[:, None], selecting(np.arange(p), weights, p)
    *parts, lots = _joined(columns.map_vectors(_measured, selection[among], (weighted[among],), (basis,)))
    *own_parts, own_lots = _joined(columns.map_vectors(_measured, residuals, (G,), (basis,)))
    variables, own = _Parts(*parts), _Parts(*own_parts)
    if _passing(columns, residuals[_drawn(own_lots)], selection[among[_drawn(lots)]], basis) > _MOST_PASSING:
        return columns.leaders(targets, residuals, weights, count, added)
    lengths, ranks = np.zeros(p), np.zeros(p)
    # Lots that are drawn from the values break ties, so that the order of the columns does not.
    lengths[among], ranks[among] = variables.lengths, variables.lengths * (1 + _SHUFFLE * lots)
    turns = np.argsort(ranks[targets], stable=True)
    order = np.concatenate((targets[turns], np.setdiff1d(among, targets)))
    crowded = -ndtri(_CROWD * count / len(among) / 2) / np.sqrt(n)  # a correlation that many reach by chance
    echoes = lengths[targets] / np.maximum(own.lengths, 1e-300)
    floors = crowded * lengths[order] * np.quantile(variables.lengths, 0.01)
    asking = residuals[turns], G[turns], echoes[turns]
    ahead, back = _triangle(columns, asking, (selection[order], weighted[order], floors), basis, count)
    back.strengths[:] /= np.maximum(echoes[turns], 1e-300)[:, None]
    found = ahead.merged(back).take(np.argsort(turns))
    best = Leaders(found.strengths, np.append(order, -1)[found.variables])

    widths = _doubtful(best.strengths[:, -1], own, variables, min(crowded, _FAINTEST / np.sqrt(n)), n)
    longest = among[np.argsort(-ranks[among], stable=True)]
    fuller: list[tuple[Ints, Ints]]
    fuller = [(np.flatnonzero(widths == width), longest[:width]) for width in np.unique(widths[widths > 0])]
    clear = best.strengths > -ndtri(0.5 / len(among)) / np.sqrt(n) * own.lengths[:, None] * lengths[best.variables]
    if len(hubs := _popular(best.variables[clear & (best.variables >= 0)], ranks, len(among))):
        fuller.append((np.flatnonzero(widths < len(among)), hubs))
    for some, variables_in_full in (job for job in fuller if len(job[0])):
        few = np.zeros(p)
        few[variables_in_full] = weights[variables_in_full]
        rest = best.take(some)
        again = (rest.variables >= 0) & (few[rest.variables] != 0)
        rest.strengths[again], rest.variables[again] = 0, -1
        exact = columns.leaders(targets[some], residuals[some], few, count, added and (G[some], V))
        best.strengths[some], best.variables[some] = exact.merged(rest)
    return best


def _drawn(lots: Floats) -> Ints:
    """A few of the vectors, evenly spread."""
    return np.argsort(lots)[len(lots) // (2 * _PROBED) :: max(len(lots) // _PROBED, 1)]


def _passing(columns: Columns, asking: sparse.csr_array, answering: sparse.csr_array, basis: Floats) -> float:
    """The share of these pairs that the first stage would keep."""
    vectors = np.concatenate(columns.map_vectors(np.copy, sparse.vstack((asking, answering), format="csr")))
    vectors = _split(vectors, vectors[:, :0], basis)[0]
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)
    (first, second), n = np.split(vectors, [asking.shape[0]]), columns.rows.n
    return float(chance(first @ second.T * np.sqrt(n), n, columns.rows.p).mean())


def _triangle(columns: Columns, asking: tuple, answering: tuple, basis: Floats, count: int) -> tuple[Leaders, Leaders]:
    """For each vector that asks, its leaders among the later ones that answer; and those that it got back.

    They ask in bands of growing size. What one band gets back raises the floors, so the next sends back little.
    """
    (residuals, *each), (variables, V, floors) = asking, answering
    size, p = residuals.shape[0], variables.shape[0]
    ahead, back, first = Leaders.empty(size, count), Leaders.empty(size, count), max(_FIRST_BAND, size // _BANDS)
    floors[size:] = np.inf
    groups = list(pairwise(np.linspace(0, p, 1 - (-p // _widest(columns.rows))).astype(int).tolist()))
    with task("Screening", sum(_pairs(0, min(size, right), left, right) for left, right in groups)) as advance:
        for left, right in groups:
            arguments = variables[left:right], (np.arange(left, right), V[left:right]), (basis,)
            kept, top, last = columns.map_vectors(_answering, *arguments, keep=True), 0, min(size, right)
            while top < last:
                band = slice(top, bottom := min(max(2 * top, first), last))
                rate = _pairs(top, bottom, left, right) / (bottom - top)
                parts = columns.map_vectors(
                    _asking,
                    residuals[band],
                    (np.arange(top, bottom), *(array[band] for array in each)),
                    (basis, kept, floors, count),
                    advance=lambda done, rate=rate: advance(done * rate),
                )
                strengths, leaders, *offers = _joined(parts)
                ahead.strengths[band], ahead.variables[band] = ahead.take(band).merged(Leaders(strengths, leaders))
                offer_each(*offers, *back)
                floors, top = np.concatenate((np.maximum(floors[:size], back.strengths[:, -1]), floors[size:])), bottom
            del kept
    return ahead, back


def _pairs(top: int, bottom: int, left: int, right: int) -> float:
    """How many pairs i < j these two ranges have."""
    return float((right - np.maximum(np.arange(top, bottom), left)).sum())


def _doubtful(bars: Floats, own: _Parts, variables: _Parts, faintest: float, n: int) -> Ints:
    """For each residual, how many of the longest variables need full products, rounded up to a power of four.

    The first stage sees correlations. With a long enough vector, one that is too faint for it would reach the bar.
    Nor does it see the thin rows, so their products must nearly cancel.
    """
    lengths = variables.lengths
    counts = np.searchsorted(np.sort(-lengths), -bars / faintest / np.maximum(own.lengths, 1e-300))
    thin = variables.thin / np.maximum(lengths, 1e-3 * lengths.max() + 1e-300)[:, None]
    remainders = ((own.thin @ (thin.T @ thin / len(thin))) * own.thin).sum(axis=1)
    counts[n * remainders > (_LARGEST_REMAINDER * own.lengths) ** 2] = len(lengths)
    widths = 4 ** np.ceil(np.log2(np.maximum(counts, _FEWEST_IN_FULL)) / 2)
    return np.minimum(widths * (counts > 0), len(lengths)).astype(np.int64)


def _popular(leaders: Ints, ranks: Floats, variables: int) -> Ints:
    """The hubs, from the `leaders` whose correlations chance would give each variable about once.

    A search accepts a hub's other edges on evidence that is too faint for the first stage.
    """
    counts = np.bincount(leaders, minlength=len(ranks))
    found = np.flatnonzero(counts >= _FEWEST_OF_A_HUB)
    return found[np.lexsort((-ranks[found], -counts[found]))[: variables // _VARIABLES_PER_HUB]]


def _widest(rows: Rows) -> int:
    """How many variables' sketches fit in half of the working memory."""
    return max(rows.memory // (3 * padded(rows.n)), 1)


def _basis(columns: Columns, V: Floats) -> Floats:
    """Orthonormal rows that span the scores of the factors with these loadings. Those would hide what is left."""
    if not V.shape[1]:
        return np.empty((0, columns.rows.n), np.float32)
    combinations = V.T / np.where(columns.rows.variances > 0, columns.rows.variances, 1)
    combinations /= np.maximum(np.sqrt(combinations**2 @ columns.rows.variances), 1e-300)[:, None]
    scores = np.concatenate(columns.map_vectors(np.copy, sparse.csr_array(combinations)))
    _, sizes, basis = np.linalg.svd(scores.astype(np.float64), full_matrices=False)
    return basis[sizes > 1e-5 * sizes[0]].astype(np.float32)


def _joined(parts: list[tuple]) -> list[Any]:
    return [np.concatenate(arrays) for arrays in zip(*parts, strict=True)]


def _split(vectors: Floats, more: Floats, basis: Floats) -> tuple[Floats, Floats]:
    """The parts of the vectors across the basis, and thin rows: their coordinates along it, and `more`."""
    along = vectors @ basis.T
    return vectors - along @ basis if len(basis) else vectors, np.hstack((along, more))


def _measured(vectors: Floats, more: Floats, basis: Floats) -> tuple[Floats, Floats, Floats]:
    """The `_Parts`, and for each vector a lot that does not depend on its units or sign."""
    across, thin = _split(vectors, more, basis)
    lengths = np.sqrt(np.einsum("ij,ij->i", across, across), dtype=np.float64)
    lots = np.abs(across @ np.random.default_rng(1).standard_normal(across.shape[1], np.float32))
    return lengths, thin, lots / np.maximum(lengths, 1e-300)


def _answering(vectors: Floats, places: Ints, V: Floats, basis: Floats) -> tuple[Sketch, int]:
    return sketched(*_split(vectors, V, basis), asks=False), int(places[0])


def _asking(
    vectors: Floats,
    places: Ints,
    G: Floats,
    echoes: Floats,
    basis: Floats,
    kept: list[tuple[Sketch, int]],
    floors: Floats,
    count: int,
) -> tuple[Floats, Ints, Ints, Ints, Floats]:
    """The leaders of these vectors, and the offers back that beat the `floors`, as `offer_each` takes them."""
    bar = sum_bar(vectors.shape[1], len(floors))
    sketch, best = sketched(*_split(vectors, G, basis), asks=True), Leaders.empty(len(places), count)
    offers = [(places[:0], places[:0], floors[:0])]
    for answering, other in kept:
        if other + (width := len(answering.codes)) > places[0]:
            back = Leaders.empty(width, count)
            back.strengths[:] = floors[other : other + width, None]
            sift(sketch, int(places[0]), answering, other, bar, best, np.array(echoes), back)
            made = np.flatnonzero(back.variables >= 0)
            offers.append((other + made // count, back.variables.ravel()[made], back.strengths.ravel()[made]))
    return *best, *_joined(offers)  # type: ignore[return-value]
