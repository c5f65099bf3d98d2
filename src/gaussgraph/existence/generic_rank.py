"""Whether some nonzero K in a space has KX = 0 for a generic X of n columns, decided exactly modulo a prime.

Row i of KX = 0 is n equations in the parameters that touch vertex i. Vertices are visited with the fewest new
parameters first. Up to n of those are solved for, the rest are carried as *free* unknowns, and spare equations
constrain the free ones. So the cost depends on how many are carried at once, and hardly on the size of the model.
"""

from enum import Enum
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gaussgraph.arrays import Bools, Floats, Ints
from gaussgraph.graphs.decomposition import offsets
from gaussgraph.linalg.modular import PRIME, add_multiple, dot, negative_inverse
from gaussgraph.models.space import Space
from gaussgraph.runtime.compiled import kernel

MOST_FREE = 1500
_MOST_STORED = 30_000_000
_MOST_OPERATIONS = 6e9
_LARGEST_WHOLE = 2**20


class Rank(Enum):
    FULL, DEFICIENT, TOO_LARGE = range(3)


class Equations(NamedTuple):
    """The terms of KX: row `vertices[k]` has ``values[k] * θ[parameters[k]] * X[others[k]]``.

    Attributes
    ----------
    order, counts
        The vertices in the order of their visits, and how many parameters each is the first to meet.
    separate
        Whether no two parameters share an entry. The n equations of a vertex then determine any n of its parameters.
    """

    vertices: Ints
    others: Ints
    parameters: Ints
    values: Floats
    order: Ints
    counts: Ints
    separate: bool

    @classmethod
    def of(cls, space: Space) -> "Equations":
        pattern = space.pattern
        indptr, members, slots = pattern.neighborhoods
        basis = sparse.eye_array(pattern.size, format="csr") if space.basis is None else space.basis
        terms = basis[slots]
        places = np.repeat(np.arange(len(slots)), np.diff(terms.indptr))
        vertices, parameters = np.repeat(np.arange(pattern.p), np.diff(indptr))[places], terms.indices.astype(np.int64)
        meets = sparse.csr_array((np.ones(len(places)), (vertices, parameters)), shape=(pattern.p, space.dimension))
        lists = (a.astype(np.int64) for matrix in (meets, meets.tocsc()) for a in (matrix.indptr, matrix.indices))
        smallest = np.full(space.dimension, np.inf)
        np.minimum.at(smallest, parameters, np.abs(terms.data))
        values, separate = terms.data / smallest[parameters], np.diff(basis.indptr).max() <= 1
        order, counts = _fewest_first(*lists)
        return cls(vertices, members[places], parameters, values, order, counts, bool(separate))

    @property
    def whole(self) -> bool:
        """Whether each matrix is a multiple of one of small integers, so that exact arithmetic suits the model."""
        return bool((self.values == self.values.round()).all() and np.abs(self.values).max() <= _LARGEST_WHOLE)


class Core(NamedTuple):
    """What is left of the `Equations` for n rows once the parameters that must vanish are gone.

    The `vertices` are in order within each connected part, `parts` numbers those, and the parameters are renumbered
    as they are met.
    """

    n: int
    vertices: Ints
    parts: Ints
    counts: Ints
    solved: Ints
    indptr: Ints
    others: Ints
    parameters: Ints
    values: Floats


def core(equations: Equations, n: int) -> Core:
    """For a graph, this is its n-core. It must not be empty."""
    from scipy.sparse.csgraph import connected_components

    p, d = len(equations.order), int(equations.counts.sum())
    start = int((equations.counts > n).argmax()) if equations.separate else 0
    visit, first = np.argsort(equations.order), np.full(d, p)
    np.minimum.at(first, equations.parameters, visit[equations.vertices])
    terms = np.flatnonzero(first[equations.parameters] >= start)
    owners, parameters = visit[equations.vertices[terms]], equations.parameters[terms]
    links = sparse.csr_array((np.ones(len(terms)), (owners, first[parameters])), shape=(p, p))
    parts = connected_components(links, directed=False)[1]
    visits = np.flatnonzero(np.bincount(owners))
    visits = visits[np.argsort(parts[visits], kind="stable")]
    place = np.full(p, p)
    place[visits] = np.arange(len(visits))
    number = np.argsort(np.argsort(place[first], kind="stable"))
    terms, counts = terms[np.argsort(place[owners], kind="stable")], equations.counts[visits]
    return Core(
        n,
        equations.order[visits],
        np.unique(parts[visits], return_inverse=True)[1],
        counts,
        np.minimum(counts, n * equations.separate),
        offsets(np.bincount(place[owners])),
        equations.others[terms],
        number[equations.parameters[terms]],
        equations.values[terms],
    )


def generic_rank(left: Core, rng: np.random.Generator) -> Rank:
    """One trial at a random X. FULL is a proof. DEFICIENT is wrong with at most the `chance_of_error`."""
    most = int(np.bincount(left.parts, left.counts).max())
    width = max(1, min(int(np.bincount(left.parts, left.counts - left.solved).max()), MOST_FREE, _MOST_STORED // most))
    X, noise = rng.integers(PRIME, size=(left.others.max() + 1, left.n)), rng.integers(PRIME, size=left.counts.sum())
    terms = (left.indptr, left.others, left.parameters, left.values.astype(np.int64) % PRIME)
    ends = np.diff(left.parts, append=-1) != 0
    return Rank(_eliminate(*terms, left.counts, left.solved, ends, X, noise, np.empty((most, width), np.int64)))


def chance_of_error(left: Core) -> float:
    """The lemma of Schwartz and Zippel, for the determinant, the vertices' own pivots and the probe."""
    return 3 * int(left.counts.sum()) / PRIME


@kernel
def _fewest_first(indptr: Ints, parameters: Ints, starts: Ints, vertices: Ints) -> tuple[Ints, Ints]:
    """Visit next a vertex with the fewest unmet parameters; among those, the one touched last, which is near."""
    p = len(indptr) - 1
    unmet, order, counts = np.empty(p, np.int64), np.empty(p, np.int64), np.empty(p, np.int64)
    met, heads = np.zeros(len(starts), np.int64), np.full(len(starts), -1)
    held, following = np.empty(p + len(vertices), np.int64), np.empty(p + len(vertices), np.int64)
    for v in range(p):
        unmet[v] = indptr[v + 1] - indptr[v]
        held[v], following[v], heads[unmet[v]] = v, heads[unmet[v]], v
    used, least, done = p, 0, 0
    while done < p:
        while heads[least] < 0:
            least += 1
        v, heads[least] = held[heads[least]], following[heads[least]]
        if unmet[v] != least:
            continue
        order[done], counts[done], unmet[v] = v, least, -1
        done += 1
        for u in parameters[indptr[v] : indptr[v + 1]]:
            for at in range(starts[u], starts[u] if met[u] else starts[u + 1]):
                w = vertices[at]
                if w != v:
                    unmet[w] -= 1
                    held[used], following[used], heads[unmet[w]] = w, heads[unmet[w]], used
                    used, least = used + 1, min(least, unmet[w])
            met[u] = 1
    return order, counts


@kernel(steps=lambda *a: 5 * (len(a[1]) * a[7].shape[1] + a[9].shape[1] ** 2) * (a[9].shape[1] + a[7].shape[1]))
def _eliminate(
    indptr: Ints,
    others: Ints,
    parameters: Ints,
    values: Ints,
    counts: Ints,
    solved: Ints,
    ends: Bools,
    X: Ints,
    noise: Ints,
    forms: Ints,
) -> int:
    """Row u - `floor` of `forms` gives θ_u in the first ``widths[u]`` free unknowns; earlier parameters are zero.

    Rows 1 … `nullity` of `null` span the free unknowns' solutions so far, and row 0, the probe, is a random one.
    """
    n, most = X.shape[1], forms.shape[1]
    null, widths = np.empty((most + 1, most), np.int64), np.zeros(len(noise), np.int64)
    floor, first, width, nullity, work = 0, 0, 0, 0, 0
    for v in range(len(counts)):
        own, free = solved[v], counts[v] - solved[v]
        if width + free > most or work > _MOST_OPERATIONS:
            return 2
        for u in range(first + own, first + counts[v]):
            for k in range(width):
                forms[u - floor, k] = null[nullity + 1, k] = 0
            for k in range(1, nullity + 1):
                null[k, width] = 0
            forms[u - floor, width], null[nullity + 1, width], null[0, width] = 1, 1, noise[u]
            widths[u], width, nullity = width + 1, width + 1, nullity + 1
        block = np.zeros((n, width + own), np.int64)
        for at in range(indptr[v], indptr[v + 1]):
            u = parameters[at]
            for t in range(n if u >= floor else 0):
                term = values[at] * X[others[at], t] % PRIME
                if first <= u < first + own:
                    block[t, width + u - first] = (block[t, width + u - first] + term) % PRIME
                else:
                    add_multiple(block[t], term, forms[u - floor], widths[u])
                    work += widths[u] + 10
        if not _solve_locally(block, width):
            return 1
        for t in range(own):
            factor, widths[first + t] = negative_inverse(block[t, width + t]), width
            for k in range(width):
                forms[first + t - floor, k] = block[t, k] * factor % PRIME
        work += n * own * (width + own)
        for t in range(own, n):
            if dot(null[0], block[t], width):
                _constrain(null, nullity, block[t], width)
                nullity, work = nullity - 1, work + 2 * nullity * width
        first += counts[v]
        if nullity == 0:
            floor, width = first, 0
        elif ends[v]:
            return 1
    return 0


@kernel
def _solve_locally(block: Ints, width: int) -> bool:
    """Make the columns after `width` diagonal. At a random point, the pivots need no search."""
    for t in range(block.shape[1] - width):
        if block[t, width + t] == 0:
            return False
        factor = negative_inverse(block[t, width + t])
        for s in range(len(block)):
            if s != t:
                add_multiple(block[s], block[s, width + t] * factor % PRIME, block[t], block.shape[1])
    return True


@kernel
def _constrain(null: Ints, nullity: int, equation: Ints, width: int) -> None:
    """Spend one of the solutions to make the others, and the probe, satisfy one more equation."""
    pivot, factor = -1, 0
    for k in range(nullity, -1, -1):
        excess = dot(null[k], equation, width)
        if excess and pivot < 0:
            pivot, factor = k, negative_inverse(excess)
        elif excess:
            add_multiple(null[k], excess * factor % PRIME, null[pivot], width)
    for k in range(width):
        null[pivot, k] = null[nullity, k]
