"""Patterns of many shapes, all large enough for the sparse routes."""

from functools import cache

import numpy as np

from gaussgraph import gallery
from gaussgraph.linalg.pattern import Pattern


def cycle(p, first=0):
    return np.column_stack((np.arange(p), np.roll(np.arange(p), 1))) + first


def scattered(p, m, seed=0):
    pairs = np.random.default_rng(seed).integers(p, size=(m, 2))
    return Pattern.from_pairs(p, pairs[pairs[:, 0] != pairs[:, 1]])


def cube(side):
    cells = np.arange(side**3).reshape(side, side, side)
    pairs = [np.stack((c[:-1].ravel(), c[1:].ravel()), 1) for c in (cells, cells.swapaxes(0, 1), cells.swapaxes(0, 2))]
    return Pattern.from_pairs(side**3, np.concatenate(pairs))


def wheel(p):
    return Pattern.from_pairs(p, np.concatenate((cycle(p - 1, 1), [(0, k) for k in range(1, p)])))


def blocks(count, size, share):
    """Dense blocks that overlap in three vertices."""
    pairs = np.concatenate([Pattern.complete(size).edges + k * (size - 3) for k in range(count)])
    return Pattern.from_pairs(pairs.max() + 1, pairs[np.random.default_rng(0).random(len(pairs)) < share])


def cycles_on_cliques():
    """Two cycles that share an edge with a chain of cliques, and a tail."""
    chain = blocks(3, 45, 1.0)
    loops = [(0, 129), (129, 130), (130, 1), (127, 131), (131, 132), (132, 133), (133, 128), (133, 134)]
    return Pattern.from_pairs(136, np.concatenate((chain.edges, loops)))


SHAPES = {
    name: cache(make)
    for name, make in {
        "empty": lambda: scattered(70, 0),
        "cycle": lambda: Pattern.from_pairs(300, cycle(300)),
        "star": lambda: Pattern.from_matrix(gallery.star(300, rng=0)),
        "wheel": lambda: wheel(300),
        "lattice": lambda: Pattern.from_matrix(gallery.classic_lattice(225)),
        "cube": lambda: cube(6),
        "hubs": lambda: Pattern.from_matrix(gallery.hubs(200, rng=0)),
        "filling": lambda: scattered(200, 900),
        "squares": lambda: Pattern.from_pairs(280, np.concatenate([cycle(4, 4 * k) for k in range(65)])),
        "cliques": lambda: blocks(4, 45, 1.0),
        "blocks": lambda: blocks(4, 36, 0.9),
        "mixed": cycles_on_cliques,
        "dense": lambda: scattered(70, 2000),
        "small": lambda: scattered(12, 25),
    }.items()
}


def dominant(pattern, seed=0):
    """The entries of a positive definite matrix."""
    return np.concatenate((pattern.degrees + 0.1, np.random.default_rng(seed).uniform(-1, 1, len(pattern.edges))))
