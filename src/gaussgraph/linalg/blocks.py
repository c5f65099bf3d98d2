"""Many small dense blocks, raveled one after another."""

import numpy as np

from gaussgraph.arrays import Bools, Floats, Ints
from gaussgraph.runtime.compiled import kernel

SINGULAR = 1e-11
"""A variable is taken to depend linearly on others if they leave no more than this share of its variance."""


@kernel(vectorize=True, borrows=True)
def invert_factor(block: Floats, size: int, floor: float) -> int:
    """Overwrite the lower triangle of a block with L⁻¹, where L Lᵀ is the block.

    A pivot below `floor` times its diagonal entry is raised to that. Returns the first such place, or -1.
    """
    deficient = -1
    for a in range(size):
        least = floor * block[a, a] if block[a, a] > 0 else 1.0
        # With the rows above already inverted, row a of L is their product with row a of the block.
        pivot, row = block[a, a], block[a]
        for b in range(a - 1, -1, -1):
            total, above = 0.0, block[b]
            for c in range(b + 1):
                total += above[c] * row[c]
            block[a, b] = total
            pivot -= total * total
        if not pivot > least:
            pivot = least
            deficient = a if deficient < 0 else deficient
        reciprocal = 1 / np.sqrt(pivot)
        for b in range(a):
            factor = -reciprocal * block[a, b]
            row[b], above = 0.0, block[b]
            for c in range(b + 1):
                row[c] += factor * above[c]
        block[a, a] = reciprocal
    return deficient


@kernel(inline=True)
def invert_factor_on(matrix: Floats, members: Ints, size: int, floor: float, block: Floats) -> int:
    """Copy the block of a symmetric matrix on the first `size` members, and apply `invert_factor` to it."""
    for a in range(size):
        for b in range(a + 1):
            block[a, b] = matrix[members[a], members[b]]
    return invert_factor(block, size, floor)


@kernel(vectorize=True, borrows=True)
def solve_factored(root: Floats, size: int, right: Floats, out: Floats) -> float:
    """Write A⁻¹ times `right`, given the L⁻¹ that `invert_factor` made of A. Returns rightᵀ A⁻¹ right."""
    form = 0.0
    for a in range(size):
        whitened, out[a] = 0.0, 0.0
        for b in range(a + 1):
            whitened += root[a, b] * right[b]
        for b in range(a + 1):
            out[b] += root[a, b] * whitened
        form += whitened * whitened
    return form


@kernel(borrows=True)
def triangle_gram(lower: Floats, size: int, out: Floats) -> None:
    """Write all of MᵀM, for a lower triangle M. After `invert_factor`, that is the inverse of the block."""
    for a in range(size):
        for b in range(a + 1):
            value = 0.0
            for c in range(a, size):
                value += lower[c, a] * lower[c, b]
            out[a, b] = out[b, a] = value


@kernel(steps=lambda indptr, *_: (np.diff(indptr) ** 3).sum(), vectorize=True)
def invert_blocks(indptr: Ints, blocks: Floats, shift: Floats) -> tuple[Floats, Floats, Bools]:
    """Invert each block after adding `shift` to its diagonal.

    Returns the inverses, their diagonals, and which blocks are singular; those get the identity.
    """
    inverses, diagonals = np.zeros(len(blocks)), np.empty(len(shift))
    singular = np.zeros(len(indptr) - 1, np.bool_)
    largest = 0
    for group in range(len(singular)):
        largest = max(largest, indptr[group + 1] - indptr[group])
    work = np.empty((largest, largest))
    at = 0
    for group in range(len(singular)):
        first, size = indptr[group], indptr[group + 1] - indptr[group]
        for a in range(size):
            for b in range(a + 1):
                work[a, b] = blocks[at + a * size + b]
            work[a, a] += shift[first + a]
        singular[group] = invert_factor(work, size, SINGULAR) >= 0
        for c in range(size):
            if singular[group]:
                inverses[at + c * size + c] = 1.0
                continue
            for a in range(c + 1):
                for b in range(c + 1):
                    inverses[at + a * size + b] += work[c, a] * work[c, b]
        for a in range(size):
            diagonals[first + a] = inverses[at + a * size + a]
        at += size * size
    return inverses, diagonals, singular


@kernel(steps=lambda indptr, slots, blocks, x: blocks.size, vectorize=True)
def multiply_blocks(indptr: Ints, slots: Ints, blocks: Floats, x: Floats) -> Floats:
    """The sum over groups of each block times its part of x, where a group reads and adds to the places `slots`."""
    out, part = np.zeros(len(x)), np.empty(len(x))
    at = 0
    for group in range(len(indptr) - 1):
        first, size = indptr[group], indptr[group + 1] - indptr[group]
        for a in range(size):
            part[a] = x[slots[first + a]]
        for a in range(size):
            row, total = blocks[at : at + size], 0.0
            for b in range(size):
                total += row[b] * part[b]
            out[slots[first + a]] += total
            at += size
    return out


@kernel(steps=lambda indptr, slots, factors, blocks, size: blocks.size)
def add_blocks(indptr: Ints, slots: Ints, factors: Floats, blocks: Floats, size: int) -> Floats:
    """The square matrix that sums the blocks, each scaled on both sides by its `factors` and placed at its `slots`."""
    total, at = np.zeros((size, size)), 0
    for group in range(len(indptr) - 1):
        for a in range(indptr[group], indptr[group + 1]):
            for b in range(indptr[group], indptr[group + 1]):
                total[slots[a], slots[b]] += factors[a] * factors[b] * blocks[at]
                at += 1
    return total


def block_places(indptr: Ints) -> tuple[Ints, Ints]:
    """For each raveled entry, the places of its row and its column in the list of all groups' members."""
    sizes = np.diff(indptr)
    widths = np.repeat(sizes, sizes)
    rows = np.repeat(np.arange(indptr[-1]), widths)
    return rows, spans(np.repeat(indptr[:-1], sizes), widths)


def spans(starts: Ints, lengths: Ints) -> Ints:
    """``range(start, start + length)`` for each pair, joined.

    >>> spans(np.array([5, 0]), np.array([2, 3]))
    array([5, 6, 0, 1, 2])
    """
    return np.arange(lengths.sum()) + np.repeat(starts - np.cumsum(lengths) + lengths, lengths)
