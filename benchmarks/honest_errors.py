"""The coverage of 95% intervals and the level of 5% tests from `fit`, on rows that are not independent and Gaussian.

Usage: python benchmarks/honest_errors.py [--p 9 36] [--runs 400] [--seed 1000] [--kinds t5 ...] [--variant sme]
"""

import argparse

import numpy as np
from harness import header, row
from scipy import sparse
from scipy.signal import lfilter

import gaussgraph as gg

N = 500


def serial(x, coefficients):
    slopes = np.broadcast_to(coefficients, x.shape[1])
    return np.column_stack(
        [lfilter([1], [1, -a], v, zi=[v[0] * ((1 - a * a) ** -0.5 - 1)])[0] for a, v in zip(slopes, x.T, strict=True)]
    ) * np.sqrt(1 - slopes**2)


def clustered(draw, size, shares):
    codes = np.arange(N) // size
    return draw() * np.sqrt(1 - shares) + draw()[codes] * np.sqrt(shares), {"cluster": codes}


def t5(x, rng):
    return x * np.sqrt(3 / rng.chisquare(5, (N, 1)))


def spells(x, rng):
    return x * np.exp(0.5 * serial(rng.standard_normal((N, 1)), 0.95) - 0.25)


def wild(x, rng):
    return x * np.where(rng.random((N, 1)) < 0.02, 6, 1) / np.sqrt(1.7)


def by_triple(low, high, p):
    return np.linspace(low, high, p // 3).repeat(3)


def surveyed(x, rng):
    return x, {"weights": np.exp(0.7 * rng.standard_normal(N))}


def likert(p, rng):
    shares = np.array([0.115, 0.23, 0.31, 0.23, 0.115])
    return rng.choice(5, (N, p), p=shares) / np.sqrt(shares @ (np.arange(5) - 2) ** 2)


# Each kind keeps the precision matrix of ``draw()``. Where columns differ, that takes independent groups of them.
ON_LATTICE = {
    "clean": lambda draw, p, g: draw(),
    "t5": lambda draw, p, g: t5(draw(), g),
    "ar": lambda draw, p, g: serial(draw(), 0.5),
    "125 clusters": lambda draw, p, g: clustered(draw, 4, 0.5),
    "25 clusters": lambda draw, p, g: clustered(draw, 20, 0.3),
    "volatility": lambda draw, p, g: spells(draw(), g),
    "repeats": lambda draw, p, g: g.permutation(np.tile(draw()[: N // 2], (2, 1))),
    "wild rows": lambda draw, p, g: wild(draw(), g),
    "survey": lambda draw, p, g: surveyed(draw(), g),
    "ar of t5": lambda draw, p, g: serial(t5(draw(), g), 0.5),
    "t5 in clusters": lambda draw, p, g: clustered(lambda: t5(draw(), g), 10, 0.3),
}
ON_TRIPLES = {
    "ar by column": lambda draw, p, g: serial(draw(), by_triple(0.2, 0.9, p)),
    "icc by column": lambda draw, p, g: clustered(draw, 20, by_triple(0.05, 0.6, p)),
}
ON_NOISE = {
    "likert": lambda draw, p, g: likert(p, g),
    "skewed": lambda draw, p, g: g.exponential(size=(N, p)),
}
KINDS = ON_LATTICE | ON_TRIPLES | ON_NOISE


def problem(kind, p, variant):
    """The true K, and a model that holds it."""
    K = gg.gallery.classic_lattice(p) if variant in ("rcon", "rcor") else gg.gallery.lattice(p, rng=p)
    if kind in ON_TRIPLES:
        K = sparse.block_diag([np.array([[1, 0.4, 0], [0.4, 1, -0.3], [0, -0.3, 1]])] * (p // 3)).toarray()
    K = K.toarray() if sparse.issparse(K) else K
    edges = np.argwhere(np.triu(K, 1)).tolist()
    return np.eye(len(K)) if kind in ON_NOISE else K, [tuple(edge) for edge in edges]


def one_run(kind, K, edges, variant, rng):
    p, root = len(K), np.linalg.cholesky(np.linalg.inv(K))
    made = KINDS[kind](lambda: rng.standard_normal((N, p)) @ root.T, p, rng)
    x, options = made if isinstance(made, tuple) else (made, {})
    model, larger = gg.Graph(edges, range(p)), gg.Graph([*edges, (0, p - 1), (1, p - 2)], range(p))
    if variant in ("rcon", "rcor"):
        model = gg.ColoredGraph([list(range(p))], [edges[::2], edges[1::2]], kind=variant)
        larger = model.split(edges[0])
    if variant == "gaps":
        x = np.where(rng.random(x.shape) < 0.1, np.nan, x)
    options |= {"sme": {"method": "sme"}, "gaussian": {"robust": False}}.get(variant, {})
    fit = gg.fit(x, "complete" if variant == "complete" else model, **options)
    table, (i, j) = fit.edge_table(errors=True), np.array(fit.edges).T
    true = -(K / np.sqrt(np.outer(K.diagonal(), K.diagonal())))[
        table["source"].astype(int), table["target"].astype(int)
    ]
    covered = np.abs(fit.entries - np.append(K.diagonal(), K[i, j])) < 1.96 * fit.standard_errors.entries
    shares = [np.mean((table["lower"] < true) & (true < table["upper"])), covered[:p].mean(), covered[p:].mean()]
    tails = [np.nan] * 4
    if variant not in ("sme", "complete"):
        tails[:2] = fit.test().p_value, fit.test(gg.fit(x, larger, **options)).p_value
        if variant != "gaps":
            tails[2] = (fit.split_tests() if variant in ("rcon", "rcor") else fit.add_tests())["p_value"]
        if variant in ("mle", "gaussian", "gaps"):
            tails[3] = gg.independence_test(x, 0, p - 1, **options).p_value
    return [*shares, *(np.mean(np.where(np.isnan(tail), np.nan, tail < 0.05)) for tail in tails), fit.effective_n]


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--p", type=int, nargs="+", default=[9, 36])
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--kinds", nargs="+", default=list(KINDS), choices=KINDS)
    parser.add_argument(
        "--variant", default="mle", choices=["mle", "gaussian", "sme", "rcon", "rcor", "gaps", "complete"]
    )
    asked = parser.parse_args()
    header(
        "Rows",
        "p",
        "Partial",
        "K_ii",
        "K_ij",
        "test()",
        "test(other)",
        "Score tests",
        "independence_test",
        "effective_n",
    )
    for p in asked.p:
        for kind in asked.kinds:
            K, edges = problem(kind, p, asked.variant)
            rng = np.random.default_rng([asked.seed, p, list(KINDS).index(kind)])
            means = np.mean([one_run(kind, K, edges, asked.variant, rng) for _ in range(asked.runs)], axis=0)
            row(kind, len(K), *("" if np.isnan(v) else f"{100 * v:.1f}" for v in means[:-1]), round(means[-1]))
