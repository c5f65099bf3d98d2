"""The default search on rows as people have them, beside the same search on the unspoiled rows.

Usage: python benchmarks/real_rows.py [accuracy] [noise] [clean] [stocks]
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
from harness import header, recovery, row, run_r, timed

import gaussgraph as gg

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.treatments.spoiled import KINDS, five_points, rows

SEEDS = (100, 200, 300)
RUNS = 200


def all_fives(x, rng):
    return np.where(rng.random((len(x), 1)) < 0.03, 5.0, five_points(x))


CASES = {name: (spoil, lambda x: x) for name, spoil in KINDS.items()} | {
    "3% answer all fives": (all_fives, five_points),
    "sorted by the total": (lambda x, rng: x[np.argsort(x.sum(axis=1))], lambda x: x),
}


def accuracy():
    header("Rows", *(f"p = {p}: {way}" for p in (36, 196) for way in ("default", "unspoiled", "robust=False")))
    for name, (spoil, oracle) in CASES.items():
        cells = []
        for p in (36, 196):
            scores = []
            for family, seed in product(gg.gallery.FAMILIES, SEEDS):
                x, truth, rng = rows(family, p, 500, seed)
                spoiled = spoil(x, rng)
                fits = gg.learn(spoiled), gg.learn(oracle(x)), gg.learn(spoiled, robust=False, factors=0, refit="sme")
                scores.append([recovery(fit.graph.pattern, truth.pattern) for fit in fits])
            cells += [f"{f1:.2f}, {false:.2f}" for f1, false in np.mean(scores, axis=0)]
        row(name, *cells)


def noise():
    sizes = (60, 10), (150, 20), (500, 36)
    header("Runs with no edge", *(f"n = {n}, p = {p}" for n, p in sizes))
    for name, (spoil, _) in CASES.items():
        rng = np.random.default_rng(100)
        fits = ([gg.learn(spoil(rng.standard_normal(size), rng)) for _ in range(RUNS)] for size in sizes)
        row(name, *(float(np.mean([not fit.edges for fit in some])) for some in fits))


def clean():
    header("Gaussian rows", "Share with any treatment", "Default, ms", "robust=False, ms")
    for p, n in (4, 15), (9, 50), (36, 500), (100, 50), (400, 500):
        tables = [rows(family, p, n, seed)[0] for family in gg.gallery.FAMILIES for seed in range(RUNS // 6)]
        fits, seconds = timed(lambda tables=tables: [gg.learn(x) for x in tables])
        plain = timed(lambda tables=tables: [gg.learn(x, robust=False) for x in tables])[1]
        share = float(np.mean([bool(fit.treatments) or fit.scale != "data" for fit in fits]))
        row(f"p = {p}, n = {n}", share, 1e3 * seconds / len(tables), 1e3 * plain / len(tables))


def stocks():
    data = run_r("data(stockdata, package = 'huge'); list(prices = unname(stockdata$data), info = stockdata$info)")
    returns, sectors = np.diff(np.log(data["prices"]), axis=0), np.array(data["info"])[:, 1]
    header(
        "Stock returns", "Edges", "Within a sector", "Strongest", "F1, odd and even days", "Changed by adding 1", "s"
    )
    for name, options in (
        ("Default", {}),
        ("factors=0", {"factors": 0}),
        ("and robust=False", {"robust": False, "factors": 0}),
    ):
        fit, seconds = timed(lambda options=options: gg.learn(returns, **options), 2)
        odd, even, shifted = (gg.learn(x, **options).graph.pattern for x in (returns[1::2], returns[::2], returns + 1))
        pattern = fit.graph.pattern
        within, changed = np.equal(*sectors[pattern.edges.T]).mean(), len(np.setxor1d(pattern.keys, shifted.keys))
        strongest = float(fit.partial_correlations.max())
        row(name, len(fit.edges), float(within), strongest, recovery(odd, even)[0], changed, seconds)


if __name__ == "__main__":
    gg.compile_always()
    for part in sys.argv[1:] or ("accuracy", "noise", "clean", "stocks"):
        globals()[part]()
        print()
