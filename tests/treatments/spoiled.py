"""What real tables do to independent Gaussian rows with unit variances. Each keeps the graph of the rows given."""

import numpy as np
from scipy.signal import lfilter

import gaussgraph as gg
from tests.problems import graph_of


def series(x, *slopes):
    """Each column as the innovations of an autoregression. One slope may differ by column."""
    by_column = np.broadcast_to(np.transpose(slopes), (x.shape[1], len(slopes)))
    return np.column_stack([lfilter([1], [1, *-own], column) for own, column in zip(by_column, x.T, strict=True)])


def with_gaps(x, rng, share=0.03):
    return np.where(rng.random(x.shape) < share, np.nan, x)


def five_points(x):
    return 1.0 + np.digitize(x, [-1.2, -0.4, 0.4, 1.2])


def t4(x, rng):
    return x * np.sqrt(4 / rng.chisquare(4, (len(x), 1)))


def volatile(x, rng):
    return x * np.exp(0.16 * series(rng.standard_normal((len(x), 1)), 0.95))


def wild_rows(x, rng):
    return np.where(rng.permutation(len(x))[:, None] < len(x) // 50, 6 * rng.standard_normal(x.shape), x)


def wild_cells(x, rng):
    return np.where(rng.random(x.shape) < 0.01, rng.choice([-1, 1], x.shape) * rng.uniform(8, 30, x.shape), x)


KINDS = {
    "t4": t4,
    "volatility": volatile,
    "wild rows": wild_rows,
    "wild cells": wild_cells,
    "autoregression": lambda x, rng: series(x, 0.5),
    "mixed autoregressions": lambda x, rng: series(x, rng.uniform(0.2, 0.9, x.shape[1])),
    "weekly": lambda x, rng: series(x, 0, 0, 0, 0, 0, 0, 0.6),
    "moving average": lambda x, rng: lfilter([1, 0.8], [1], x, axis=0),
    "skewed series": lambda x, rng: np.exp(0.8 * series(x, 0.6)),
    "walks with gaps": lambda x, rng: with_gaps(series(x, 1.0), rng, 0.01),
    "some walks": lambda x, rng: series(x, 1.0 * (rng.random(x.shape[1]) < 0.7)),
    "volatile prices": lambda x, rng: 100 * np.exp(0.01 * series(volatile(x, rng), 1.0)),
    "each row twice": lambda x, rng: rng.permutation(np.tile(x, (2, 1))),
}


def rows(family="random", p=36, n=500, seed=0):
    """Rows with unit variances, their graph, and a generator."""
    K = gg.gallery.FAMILIES[family](p, rng=seed)
    x = gg.gallery.sample(K, n, rng=seed + 1) / np.sqrt(np.linalg.inv(K.toarray()).diagonal())
    return x, graph_of(K), np.random.default_rng(seed + 2)


def with_factors(x, rng, count=1, size=1.0):
    return x + rng.standard_normal((len(x), count)) @ rng.normal(0, size / count**0.5, (count, x.shape[1]))


def counts(x, rng, depth=0.5):
    return 1.0 * rng.poisson(np.exp(rng.uniform(3, 6, x.shape[1]) + 0.6 * x + rng.normal(0, depth, (len(x), 1))))


HIDDEN = {
    "one factor": (1, with_factors),
    "equal loadings": (1, lambda x, rng: x + 0.8 * rng.standard_normal((len(x), 1))),
    "five factors": (5, lambda x, rng: with_factors(x, rng, 5)),
    "two weak factors": (2, lambda x, rng: with_factors(x, rng, 2, 0.4)),
    "four batches": (3, lambda x, rng: x + rng.normal(0, 0.7, (4, x.shape[1]))[rng.integers(4, size=len(x))]),
    "a trend": (1, lambda x, rng: x + np.outer(np.linspace(-2, 2, len(x)), rng.standard_normal(x.shape[1]))),
    "a volatile series": (2, lambda x, rng: series(volatile(with_factors(x, rng, 2), rng), 0.5)),
}
