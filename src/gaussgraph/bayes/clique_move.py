"""The Gibbs step on a block of K that is complete but for one pair (i, j), and on that pair's edge.

A column step hardly moves when its variable is nearly determined by others. On a clique C, A = (Σ_CC)⁻¹ is Wishart
whatever the rest of K is, so this step takes the same stride at any correlation. Removing the edge pins A_ij.
"""

import numpy as np

from gaussgraph.arrays import Bools, Floats, Ints
from gaussgraph.bayes.column_move import LARGEST_BLOCK, State, Work, add_two_products, read_row
from gaussgraph.bayes.prior_ratio import MOVING, ROOT_2PI, EdgePrior, exchange_accepts, tabulated_ratio
from gaussgraph.bayes.small import factor_corner, invert_corner, invert_triangle, triangle_gram
from gaussgraph.runtime.compiled import kernel


@kernel
def move_clique(state: State, center: int, mode: int, prior: EdgePrior, work: Work, rng: np.random.Generator) -> None:
    """Redraw a block at `center`."""
    K, Sigma, joined, D, delta = state
    members, blocks = work.members, work.blocks
    k, flips = _choose_block(joined, center, mode == MOVING, members, work.common, rng)
    if k < 2:
        return
    i, j = members[k - 1], members[k - 2]
    old, L, rows, new, spare = blocks[0], blocks[1], blocks[2], blocks[3], blocks[4]
    for a in range(k):
        for b in range(a + 1):
            spare[a, b] = Sigma[max(members[a], members[b]), min(members[a], members[b])]
            L[a, b] = D[members[a], members[b]]
            rows[a, b] = np.sqrt(2 * rng.standard_gamma((delta + a) / 2)) if a == b else rng.standard_normal()
    invert_corner(spare, k, old)
    factor_corner(L, k)
    # A_ii is held, and `pinned` is the value of the normal behind A_ij that makes K_ij zero.
    root = np.sqrt(old[k - 1, k - 1])
    pinned = L[k - 2, k - 2] * (old[k - 1, k - 2] - K[i, j]) / root + L[k - 1, k - 2] * root
    if flips:
        _draw_edge(joined, i, j, L[k - 2, k - 2] * np.exp(-0.5 * pinned**2) / (ROOT_2PI * root), prior, rng)
    if not joined[i, j]:
        rows[k - 1, k - 1], rows[k - 1, k - 2] = L[k - 1, k - 1] * root, pinned
    invert_triangle(L, k)
    for a in range(k):
        for b in range(a + 1):
            value = 0.0
            for c in range(b, a + 1):
                value += rows[a, c] * L[c, b]
            rows[a, b] = value
    triangle_gram(rows, k, new)
    for a in range(k):
        for b in range(k):
            K[members[a], members[b]] += new[a, b] - old[a, b]
    if not joined[i, j]:
        K[i, j] = K[j, i] = 0.0
    invert_corner(new, k, spare)
    _follow(Sigma, members, k, old, spare, work.Z, work.L, work.column)


@kernel
def _choose_block(
    joined: Bools, center: int, moving: bool, members: Ints, neighbors: Ints, rng: np.random.Generator
) -> tuple[int, bool]:
    """Put a block in `members`, its pair last. Return its size, and whether the pair's edge may flip.

    It may if the choice did not look at that edge.
    """
    p, degree = len(joined), 0
    for v in range(p):
        if joined[center, v]:
            neighbors[degree] = v
            degree += 1
    for a in range(degree):
        b = int(rng.random() * (a + 1))
        neighbors[a], neighbors[b] = neighbors[b], neighbors[a]
    if moving and rng.random() < 0.5:
        i, j, k, flips = center, (center + 1 + int(rng.random() * (p - 1))) % p, 0, True
    elif moving and degree >= 2:
        i, j, k, flips = neighbors[0], neighbors[1], 1, True
        members[0] = center
    elif degree:
        i, j, k, flips = center, neighbors[0], 0, False
    else:
        return 0, False
    for a in range(degree):
        v = neighbors[a]
        fits = joined[v, i] and joined[v, j] and k + 2 < LARGEST_BLOCK
        for b in range(k):
            fits = fits and joined[v, members[b]]
        if fits:
            members[k] = v
            k += 1
    members[k], members[k + 1] = j, i
    return k + 2, flips


@kernel
def _draw_edge(joined: Bools, i: int, j: int, against: float, prior: EdgePrior, rng: np.random.Generator) -> None:
    common = 0
    for v in range(len(joined)):
        common += joined[i, v] and joined[j, v]
    ratio = tabulated_ratio(prior.table, joined, i, j) if len(prior.table) else prior.ratios[common]
    present = rng.random() * (prior.odds[i, j] + ratio * against) < prior.odds[i, j]
    if present != joined[i, j] and (not prior.exchange or exchange_accepts(joined, i, j, prior, ratio, rng)):
        joined[i, j] = joined[j, i] = present


@kernel(vectorize=True)
def _follow(
    Sigma: Floats, members: Ints, k: int, old: Floats, new: Floats, slopes: Floats, changes: Floats, row: Floats
) -> None:
    """Change Σ on the block from ``old⁻¹`` to `new`, keeping the regression of the other variables on the block."""
    p = len(Sigma)
    for a in range(k):
        for i in range(p):
            slopes[a, i] = changes[a, i] = 0.0
    for b in range(k):
        read_row(Sigma, members[b], row)
        for a in range(k):
            new[a, b] -= row[members[a]]
            weight = old[a, b]
            for i in range(p):
                slopes[a, i] += weight * row[i]
    for a in range(k):
        for b in range(k):
            weight = new[a, b]
            for i in range(p):
                changes[a, i] += weight * slopes[b, i]
    for a in range(0, k, 2):
        b = min(a + 1, k - 1)
        add_two_products(Sigma, slopes[a], changes[a], slopes[b], changes[b], 1.0, 1.0 * (b - a))
