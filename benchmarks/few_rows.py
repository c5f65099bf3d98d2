"""What the default search gains by finishing with the likelihood, and how true its note on an empty graph is.

Usage: python benchmarks/few_rows.py [--seeds 100] [--first-seed 1000]
Run it after changing a constant of search/calibrated/likelihood.py. Python steers, so that the finish can be left out.
"""

import argparse
import sys
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import numpy as np
from harness import header, row

import gaussgraph as gg
from gaussgraph.runtime.compiled import Steering
from gaussgraph.search.calibrated import search
from gaussgraph.search.calibrated.power import detectable_size

sys.path.append(str(Path(__file__).resolve().parents[1]))
from tests.problems import accuracy, problem, questionnaire


def scores(problems, *, finish=True, **options):
    """The mean F1, the mean false share, and the share of graphs that their own test rejects at 5%."""
    with ExitStack() as stack:
        if not finish:
            stack.enter_context(patch.object(search, "is_affordable", lambda *_: False))
            stack.enter_context(patch.object(search, "between_components", lambda *_: ()))
        fits = [(gg.learn(X, **options), X, truth) for X, truth in problems]
    rejected = [len(X) > X.shape[1] and gg.fit(X, fit.graph).test().p_value < 0.05 for fit, X, _ in fits]
    return *np.mean([accuracy(fit, truth) for fit, _, truth in fits], axis=0), np.mean(rejected)


def dense(seeds):
    header("Dense, p = 20", "n = 200: F1", "False share", "n = 500: F1", "False share")
    problems = [[problem(questionnaire, 20, n, seed) for seed in seeds] for n in (200, 500)]
    for name, options in {
        "Default": {},
        "Without the finish": {"finish": False},
        "`sparsity=0.8`": {"sparsity": 0.8},
        "Stepwise BIC": {"method": "stepwise"},
    }.items():
        row(name, *(value for some in problems for value in scores(some, **options)[:2]))


def families(seeds):
    header("Six families, p", "n", "F1", "Without the finish", "False share", "Without the finish")
    for p in (16, 36, 100, 196):
        some = seeds[: max(1, 2 * len(seeds) // p)]
        for n in (60, 200, 1000):
            problems = [problem(family, p, n, seed) for family in gg.gallery.FAMILIES.values() for seed in some]
            now, without = scores(problems), scores(problems, finish=False)
            row(p, n, now[0], without[0], now[1], without[1])


def strong(seeds):
    header("Stiff lattice, p", "n", "F1", "Without the finish", "Rejected", "Without the finish")
    for p, n in ((4, 25), (9, 25), (9, 50), (9, 100), (16, 100)):
        problems = [problem(gg.gallery.stiff, p, n, seed) for seed in seeds]
        now, without = scores(problems), scores(problems, finish=False)
        row(p, n, now[0], without[0], now[2], without[2])


def power():
    header("Rows", "Stated size at a threshold of 10", "Chance of passing it")
    rng = np.random.default_rng(0)
    for n in (8, 25, 100, 1000):
        size, (x, y) = detectable_size(10, n - 1), rng.standard_normal((2, 2000, n - 1))
        y = size * x + np.sqrt(1 - size**2) * y
        shares = (x * y).sum(1) ** 2 / ((x * x).sum(1) * (y * y).sum(1))
        row(n, size, np.mean(-(n - 2.5) * np.log1p(-shares) > 10))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=1000)
    arguments = parser.parse_args()
    gg.compile_always()
    with patch.object(Steering, "is_ready", False):
        for table in (dense, families, strong):
            table(range(arguments.first_seed, arguments.first_seed + arguments.seeds))
            print()
    power()
