"""The default search with hidden factors, beside the same search on the rows without them.

Usage: python benchmarks/factors.py [accuracy] [none] [peer] [times]

The peer is GGLasso, from PyPI.
"""

import io
import sys
from contextlib import redirect_stdout
from itertools import product
from pathlib import Path

import numpy as np
from harness import header, recovery, row, timed

import gaussgraph as gg
from gaussgraph.linalg.pattern import Pattern

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.treatments.spoiled import HIDDEN, counts, rows, with_factors

SEEDS = (100, 200, 300)
CASES = {name: (spoil, lambda x, rng: x) for name, (_, spoil) in HIDDEN.items()}
CASES["counts of unequal depth"] = counts, lambda x, rng: counts(x, rng, 0)


def accuracy():
    sizes = 30, 100, 400
    header("Hidden", *(f"p = {p}{way}" for p in sizes for way in ("", ", oracle")))
    for name, (spoil, oracle) in CASES.items():
        cells = []
        for p in sizes:
            scores = []
            for family, seed in product(gg.gallery.FAMILIES, SEEDS):
                x, truth, rng = rows(family, 36 if p == 30 and family in ("lattice", "stiff") else p, 500, seed)
                fits = gg.learn(spoil(x, rng)), gg.learn(oracle(x, rng), factors=0)
                scores.append([recovery(fit.graph.pattern, truth.pattern) for fit in fits])
            cells += [f"{f1:.2f}, {false:.2f}" for f1, false in np.mean(scores, axis=0)]
        row(name, *cells)


def stars(p, n, seed):
    rng = np.random.default_rng(seed)
    x, hubs = rng.standard_normal((n, p)), 1 + seed % 4
    x[:, hubs:] += rng.uniform(0.3, 1) * x[:, np.arange(hubs, p) % hubs]
    return x


def none():
    header("No factor", "Runs", "With a factor chosen", "Time, against factors=0")
    for p, n in (36, 500), (100, 100), (100, 500), (400, 500):
        tables = [rows(family, p, n, seed)[0] for family in gg.gallery.FAMILIES for seed in range(100, 110)]
        tables += [stars(p, n, seed) for seed in range(100, 120)]
        gg.learn(tables[0])
        runs = [[timed(lambda x=x, k=k: gg.learn(x, factors=k), 2) for k in ("auto", 0)] for x in tables]
        ratio = float(np.median([auto[1] / plain[1] for auto, plain in runs]))
        row(f"p = {p}, n = {n}", len(runs), sum(auto[0].factors > 0 for auto, _ in runs), ratio)


def _latent_lasso(R, n, penalties=None):
    from gglasso.problem import glasso_problem

    problem = glasso_problem(R, n, reg=None, reg_params=penalties, latent=True)
    with redirect_stdout(io.StringIO()):
        problem.solve() if penalties else problem.model_selection()
    return Pattern(len(R), np.argwhere(np.triu(np.abs(problem.solution.precision_) > 1e-8, 1)))


def peer():
    header("Factors", "F1", "s", "GGLasso's F1", "s", "Times faster", "Its best F1 of 48 penalties")
    for count in 1, 5:
        x, truth, rng = rows("random", 100, 500, SEEDS[0])
        y = with_factors(x, rng, count)
        R, grid = np.corrcoef(y.T), product(np.geomspace(0.01, 0.2, 8), np.geomspace(0.05, 2, 6))
        best = max(recovery(_latent_lasso(R, 500, {"lambda1": a, "mu1": b}), truth.pattern)[0] for a, b in grid)
        (fit, ours), (graph, theirs) = timed(lambda y=y: gg.learn(y), 3), timed(lambda R=R: _latent_lasso(R, 500))
        scores = [recovery(found, truth.pattern)[0] for found in (fit.graph.pattern, graph)]
        row(count, scores[0], ours, scores[1], theirs, theirs / ours, best)


def times():
    header("Graph", "p", "factors=0, s", "Default, none there", "Default, five there", "Found")
    gg.learn(with_factors(rows("random", 400)[0], np.random.default_rng(0), 5), memory="1 MB")
    for family, p in ("lattice", 3969), ("stiff", 3969), ("random", 4000), ("lattice", 19881), ("random", 20000):
        x = gg.gallery.sample(gg.gallery.FAMILIES[family](p, rng=100), 500, rng=101)
        x, repeats = x / x.std(axis=0), 1 + (p < 5000)
        y = with_factors(x, np.random.default_rng(102), 5)
        plain = timed(lambda x=x: gg.learn(x, factors=0), repeats)[1]
        (_, looking), (fit, found) = (timed(lambda z=z: gg.learn(z), repeats) for z in (x, y))
        row(family, p, plain, f"{looking / plain:.2f}×", f"{found / plain:.2f}×", fit.factors)


if __name__ == "__main__":
    gg.compile_always()
    for part in sys.argv[1:] or ("accuracy", "none", "peer", "times"):
        globals()[part]()
        print()
