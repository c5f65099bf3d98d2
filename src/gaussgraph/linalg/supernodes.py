"""The layout of a sparse factor. Columns with nearly the same rows form a supernode, stored as one dense panel."""

from typing import NamedTuple

import numpy as np

from gaussgraph.arrays import Ints
from gaussgraph.linalg.elimination import elimination_tree, inverse_permutation, per_pattern
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.linalg.submatrices import bisect
from gaussgraph.runtime.compiled import kernel

# Columns of the table of panels: the first column, the shape, and where its values, rows and links start.
FIRST, WIDTH, HEIGHT, VALUES, ROWS, LINKS = range(6)


class Supernodes(NamedTuple):
    """Column k of the factor belongs to vertex ``order[k]``. Supernodes are runs of columns, children first."""

    order: Ints
    widths: Ints
    heights: Ints


class FactorLayout(NamedTuple):
    """Where everything lies in a factor's vector of values.

    Attributes
    ----------
    panels
        One row for each supernode, and a last one with the totals. A panel is column-major.
    rows
        The rows of each panel in turn: its own columns, then its *border*, in increasing order.
    links
        Where the square on each border lies in later panels. For each panel met there are its first value, its height,
        the number of the border's columns in it, and the place among its rows of every border row from those on.
    slots
        The value that holds each entry of the pattern.
    """

    order: Ints
    panels: Ints
    rows: Ints
    links: Ints
    slots: Ints


@per_pattern
def supernodes(pattern: Pattern) -> Supernodes:
    """Group the columns. Nothing as large as the factor is made."""
    return _group(pattern, relax=True)


@per_pattern
def layout(pattern: Pattern) -> FactorLayout:
    order, widths, _ = groups = supernodes(pattern)
    panels, rows, slots, _ = _arrange(pattern, groups)
    return FactorLayout(order, panels, rows, _link(panels, rows, np.repeat(np.arange(len(widths)), widths)), slots)


def fronts(pattern: Pattern) -> tuple[Ints, Ints, Ints, Ints]:
    """The cliques of the filled graph, as `indptr`, `members`, `separator_sizes` and `parents`.

    Parents come before their children, and a separator comes first among the members.
    """
    order, widths, heights = groups = _group(pattern, relax=False)
    panels, rows, _, parent = _arrange(pattern, groups)
    parents = np.where(parent < 0, -1, len(parent) - 1 - parent)
    return len(rows) - panels[::-1, ROWS], order[rows[::-1]], (heights - widths)[::-1].copy(), parents[::-1].copy()


def block_values(pattern: Pattern, indptr: Ints, members: Ints) -> Ints:
    """The value that holds each pair in each group, raveled. The groups must be cliques of the filled graph."""
    order, panels, rows, _, _ = layout(pattern)
    owner = np.repeat(np.arange(len(panels)), panels[:, WIDTH])
    out = np.empty((np.diff(indptr) ** 2).sum(), np.int64)
    _block_values(panels, rows, owner, indptr, inverse_permutation(order)[members], out)
    return out


def _group(pattern: Pattern, relax: bool) -> Supernodes:
    order, parent, counts = elimination_tree(pattern)
    top = _amalgamate(parent, counts, relax)
    sizes = np.bincount(top, minlength=pattern.p)
    tops = np.flatnonzero(sizes)
    return Supernodes(order[np.argsort(top, kind="stable")], sizes[tops], sizes[tops] + counts[tops] - 1)


def _arrange(pattern: Pattern, groups: Supernodes) -> tuple[Ints, Ints, Ints, Ints]:
    """The panels, rows and slots of a `FactorLayout`, and each panel's parent."""
    order, widths, heights = groups
    panels = np.zeros((len(widths) + 1, 6), np.int64)
    panels[:-1, WIDTH], panels[:-1, HEIGHT] = widths, heights
    for column, sizes in ((FIRST, widths), (VALUES, widths * heights), (ROWS, heights)):
        panels[1:, column] = sizes.cumsum()
    owner, position = np.repeat(np.arange(len(widths)), widths), inverse_permutation(order)
    tree = elimination_tree(pattern)
    above = tree.parent[inverse_permutation(tree.order)[order[panels[1:, FIRST] - 1]]]
    parent = np.where(above < 0, -1, owner[position[tree.order[above]]])
    rows, slots = np.empty(panels[-1, ROWS], np.int64), np.empty(pattern.size, np.int64)
    _list_rows(*pattern.neighborhoods, order, position, owner, parent, panels, rows, slots)
    return panels, rows, slots, parent


@kernel(inline=True)
def suits_blas(width: int, height: int) -> bool:
    """Whether a panel has enough arithmetic to repay the calls."""
    return width >= 3 and width * height * height > 6000


@kernel
def _nanoseconds(width: int, border: int) -> float:
    """A rough time for factoring and inverting one panel."""
    flops = width * (border * (border + float(width)) + width * (width / 3))
    moves = 60.0 + border * (border + 10.0) + 4.0 * width * (width + border)
    return moves + min(0.6 * flops + 6.0 * width * (width + border), 1500.0 + 0.1 * flops)


@kernel
def _amalgamate(parent: Ints, counts: Ints, relax: bool) -> Ints:
    """The last column of each column's supernode.

    Columns with nested rows join first. With `relax`, a supernode then joins its parent if that repays the zeros.
    """
    p = len(parent)
    top, width, heir = np.empty(p, np.int64), np.zeros(p, np.int64), np.zeros(p, np.int64)
    for k in range(p - 1, -1, -1):
        top[k] = k
        if parent[k] >= 0 and counts[k] == counts[parent[k]] + 1 and not heir[parent[k]]:
            top[k], heir[parent[k]] = top[parent[k]], 1
        width[top[k]] += 1
    for k in range(p):
        if relax and top[k] == k and parent[k] >= 0:
            above = top[parent[k]]
            apart = _nanoseconds(width[k], counts[k] - 1) + _nanoseconds(width[above], counts[above] - 1)
            if _nanoseconds(width[k] + width[above], counts[above] - 1) < apart:
                top[k] = above
                width[above] += width[k]
    for k in range(p - 1, -1, -1):
        top[k] = top[top[k]]
    return top


@kernel
def _list_rows(
    indptr: Ints,
    indices: Ints,
    entries: Ints,
    order: Ints,
    position: Ints,
    owner: Ints,
    parent: Ints,
    panels: Ints,
    rows: Ints,
    slots: Ints,
) -> None:
    """Row i stands in its own panel, and in all those on the way there from the panels of its earlier neighbors."""
    filled = np.zeros(len(panels), np.int64)
    for i in range(len(order)):
        for a in range(indptr[order[i]], indptr[order[i] + 1]):  # the diagonal comes first, and ends every way
            j = position[indices[a]]
            if j > i:
                continue
            s = home = owner[j]
            while s >= 0 and s <= owner[i] and (filled[s] == 0 or rows[panels[s, ROWS] + filled[s] - 1] != i):
                rows[panels[s, ROWS] + filled[s]] = i
                filled[s] += 1
                s = parent[s]
            column = panels[home, VALUES] + (j - panels[home, FIRST]) * panels[home, HEIGHT]
            slots[entries[a]] = column + filled[home] - 1


@kernel
def _link(panels: Ints, rows: Ints, owner: Ints) -> Ints:
    for s in range(len(panels) - 1):
        size, end = 0, panels[s + 1, ROWS]
        for b in range(panels[s, ROWS] + panels[s, WIDTH], end):
            if owner[rows[b]] != owner[rows[b - 1]]:
                size += 3 + end - b
        panels[s + 1, LINKS] = panels[s, LINKS] + size
    links = np.empty(panels[-1, LINKS], np.int64)
    at = 0
    for s in range(len(panels) - 1):
        b, end = panels[s, ROWS] + panels[s, WIDTH], panels[s + 1, ROWS]
        while b < end:
            t, columns = owner[rows[b]], 0
            place = panels[t, ROWS]
            for a in range(b, end):
                if rows[a] < panels[t + 1, FIRST]:
                    columns += 1
                    place = panels[t, ROWS] + rows[a] - panels[t, FIRST]
                elif rows[place] != rows[a]:
                    place = bisect(rows, place, panels[t + 1, ROWS], rows[a])
                links[at + 3 + a - b] = place - panels[t, ROWS]
                place += 1
            links[at], links[at + 1], links[at + 2] = panels[t, VALUES], panels[t, HEIGHT], columns
            at += 3 + end - b
            b += columns
    return links


@kernel(steps=lambda *arguments: 4 * len(arguments[-1]))
def _block_values(panels: Ints, rows: Ints, owner: Ints, indptr: Ints, members: Ints, out: Ints) -> None:
    at = 0
    for group in range(len(indptr) - 1):
        first, size = indptr[group], indptr[group + 1] - indptr[group]
        for a in range(size):
            for b in range(a + 1):
                j, i = min(members[first + a], members[first + b]), max(members[first + a], members[first + b])
                s = owner[j]
                place = i - panels[s, FIRST]
                if place >= panels[s, WIDTH]:
                    place = bisect(rows, panels[s, ROWS] + panels[s, WIDTH], panels[s + 1, ROWS], i) - panels[s, ROWS]
                place += panels[s, VALUES] + (j - panels[s, FIRST]) * panels[s, HEIGHT]
                out[at + a * size + b] = out[at + b * size + a] = place
        at += size * size
