"""The arithmetic of a supernodal factor: factoring, solving and Takahashi's selected inverse.

A panel is [L₁; L₂], its square and its border. Large panels go to BLAS, and small ones to loops.
Indices in inner loops are made unsigned, which spares numba's test for negative ones and lets the loops vectorize.
"""

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.linalg.blas import (
    LEFT,
    LOWER,
    NON_UNIT,
    PLAIN,
    RIGHT,
    TRANSPOSED,
    dgemm,
    dpotrf,
    dpotri,
    dsymm,
    dsyrk,
    dtrsm,
)
from gaussgraph.linalg.supernodes import FIRST, HEIGHT, LINKS, ROWS, VALUES, WIDTH, suits_blas
from gaussgraph.runtime.compiled import kernel, never_small

_u = np.uint64
_BLOCK = 32


def workspace_size(widths: Ints, heights: Ints) -> int:
    """The length of the `work` vector that `factor_panels` and `invert_panels` need."""
    return int(((heights - widths) ** 2 + _BLOCK * heights + widths * (heights - widths)).max(initial=0))


@kernel(steps=never_small, vectorize=True)
def factor_panels(panels: Ints, links: Ints, values: Floats, work: Floats, start: int, stop: int) -> bool:
    """Overwrite these panels of K by those of L, and update the later ones. False if a pivot is not positive."""
    for s in range(start, stop):
        w, h, at = panels[s, WIDTH], panels[s, HEIGHT], panels[s, VALUES]
        b = h - w
        if suits_blas(w, h):
            if dpotrf(LOWER, w, (values, at), h) != 0:
                return False
            if b:
                dtrsm(RIGHT, LOWER, TRANSPOSED, NON_UNIT, b, w, 1.0, (values, at), h, (values, at + w), h)
                dsyrk(LOWER, PLAIN, b, w, 1.0, (values, at + w), h, 0.0, (work, 0), b)
        else:
            for j in range(w):
                column = at + j * h
                for earlier in range(at, column, h):
                    weight = values[_u(earlier + j)]
                    for i in range(j, h):
                        values[_u(column + i)] -= weight * values[_u(earlier + i)]
                if not values[_u(column + j)] > 0:
                    return False
                scale = 1 / np.sqrt(values[_u(column + j)])
                for i in range(j, h):
                    values[_u(column + i)] *= scale
            for j in range(b):
                weight = values[_u(at + w + j)]
                for i in range(j, b):
                    work[_u(j * b + i)] = weight * values[_u(at + w + i)]
                for column in range(at + h + w, at + w * h, h):
                    weight = values[_u(column + j)]
                    for i in range(j, b):
                        work[_u(j * b + i)] += weight * values[_u(column + i)]
        _exchange(links, panels[s, LINKS], b, values, work, False)
    return True


@kernel(steps=never_small, vectorize=True)
def invert_panels(panels: Ints, links: Ints, values: Floats, work: Floats, start: int, stop: int) -> None:
    """Overwrite these panels of L by those of Z = K⁻¹, given the later panels of Z.

    With Y = L₂ L₁⁻¹ and Z₂₂ the square on the border, Z₂₁ = -Z₂₂ Y and Z₁₁ = (L₁ L₁ᵀ)⁻¹ - Yᵀ Z₂₁.
    """
    for s in range(stop - 1, start - 1, -1):
        w, h, at = panels[s, WIDTH], panels[s, HEIGHT], panels[s, VALUES]
        b = h - w
        out = b * b
        _exchange(links, panels[s, LINKS], b, values, work, True)
        if suits_blas(w, h):
            _multiply_border(values, at, w, b, h, work, 0, b, work, out)
            # The same recurrence inverts the square in blocks, twice as fast as dpotri does alone.
            for first in range((w - 1) // _BLOCK * _BLOCK, -1, -_BLOCK):
                corner, size = at + first * (h + 1), min(_BLOCK, w - first)
                below = w - first - size
                _multiply_border(values, corner, size, below, h, values, corner + size * (h + 1), h, work, out + w * b)
                dpotri(LOWER, size, (values, corner), h)
                _store_border(values, corner, size, below, h, work, out + w * b)
            _store_border(values, at, w, b, h, work, out)
            continue
        for j in range(w - 1, -1, -1):
            column = at + j * h
            for i in range(j + 1, h):
                work[_u(out + i)] = 0.0
            for k in range(j + 1, w):
                _add_symmetric_column(values, at + k * h, k, h, values, column, work, out)
            for k in range(w, h):
                _add_symmetric_column(work, (k - w) * b - w, k, h, values, column, work, out)
            scale, total = 1 / values[_u(column + j)], 1.0
            for i in range(j + 1, h):
                total += values[_u(column + i)] * work[_u(out + i)]
                values[_u(column + i)] = -scale * work[_u(out + i)]
            values[_u(column + j)] = total * scale * scale


@kernel(inline=True)
def _multiply_border(
    values: Floats, at: int, w: int, b: int, h: int, square: Floats, corner: int, stride: int, work: Floats, out: int
) -> None:
    """Overwrite L₂ by Y, and put Z₂₁ in `work` at `out`. Z₂₂ lies in `square` at `corner`."""
    if b:
        dtrsm(RIGHT, LOWER, PLAIN, NON_UNIT, b, w, 1.0, (values, at), h, (values, at + w), h)
        dsymm(LEFT, LOWER, b, w, -1.0, (square, corner), stride, (values, at + w), h, 0.0, (work, out), b)


@kernel
def _store_border(values: Floats, at: int, w: int, b: int, h: int, work: Floats, out: int) -> None:
    """Turn (L₁ L₁ᵀ)⁻¹ into Z₁₁, and overwrite Y by Z₂₁."""
    if b:
        dgemm(TRANSPOSED, PLAIN, w, w, b, -1.0, (values, at + w), h, (work, out), b, 1.0, (values, at), h)
        for j in range(w):
            for i in range(b):
                values[_u(at + j * h + w + i)] = work[_u(out + j * b + i)]


@kernel(inline=True)
def _add_symmetric_column(A: Floats, a: int, k: int, h: int, X: Floats, x: int, Y: Floats, y: int) -> None:
    """Add to y = Ax the terms of column k of A's lower triangle. Each of the three starts at an offset in an array."""
    weight = X[_u(x + k)]
    total = weight * A[_u(a + k)]
    for i in range(k + 1, h):
        total += A[_u(a + i)] * X[_u(x + i)]
        Y[_u(y + i)] += weight * A[_u(a + i)]
    Y[_u(y + k)] += total


@kernel(inline=True)
def _exchange(links: Ints, at: int, b: int, values: Floats, square: Floats, read: bool) -> None:
    """Read the lower triangle on a border of b rows from the later panels, or subtract it from them."""
    first = 0
    while first < b:
        offset, height, columns, places = links[at], links[at + 1], links[at + 2], at + 3 - first
        for j in range(first, first + columns):
            column = offset + links[_u(places + j)] * height
            if read:
                for i in range(j, b):
                    square[_u(j * b + i)] = values[_u(column + links[_u(places + i)])]
            else:
                for i in range(j, b):
                    values[_u(column + links[_u(places + i)])] -= square[_u(j * b + i)]
        at, first = places + b, first + columns


@kernel(steps=never_small, vectorize=True)
def substitute(panels: Ints, rows: Ints, values: Floats, X: Floats, k: int, work: Floats, forward: bool) -> None:
    """Overwrite X, a raveled matrix of k columns, by L⁻¹X if `forward`, and by L⁻ᵀX if not."""
    count = len(panels) - 1
    for step in range(count):
        s = step if forward else count - 1 - step
        w, h, at, own = panels[s, WIDTH], panels[s, HEIGHT], panels[s, VALUES], panels[s, FIRST] * k
        b, listed = h - w, panels[s, ROWS]
        if w < 4 or w * h * k < 1000:
            for turn in range(w):
                j = turn if forward else w - 1 - turn
                x, scale = own + j * k, 1 / values[_u(at + j * h + j)]
                for i in range(j + 1, h):
                    other, weight = rows[_u(listed + i)] * k, values[_u(at + j * h + i)]
                    to, source, weight = (other, x, weight * scale) if forward else (x, other, weight)
                    for c in range(k):
                        X[_u(to + c)] -= weight * X[_u(source + c)]
                for c in range(k):
                    X[_u(x + c)] *= scale
        elif forward:
            dtrsm(RIGHT, LOWER, TRANSPOSED, NON_UNIT, k, w, 1.0, (values, at), h, (X, own), k)
            dgemm(PLAIN, TRANSPOSED, k, b, w, 1.0, (X, own), k, (values, at + w), h, 0.0, (work, 0), k)
            for i in range(b):
                other = rows[listed + w + i] * k
                for c in range(k):
                    X[_u(other + c)] -= work[_u(i * k + c)]
        else:
            for i in range(b):
                other = rows[listed + w + i] * k
                for c in range(k):
                    work[_u(i * k + c)] = X[_u(other + c)]
            dgemm(PLAIN, PLAIN, k, w, b, -1.0, (work, 0), k, (values, at + w), h, 1.0, (X, own), k)
            dtrsm(RIGHT, LOWER, PLAIN, NON_UNIT, k, w, 1.0, (values, at), h, (X, own), k)
