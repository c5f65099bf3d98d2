"""The coverage of 95% intervals and the level of 5% tests from `fit` on a chain with hidden factors.

Usage: python benchmarks/factor_errors.py [--runs 300]
"""

import argparse

import numpy as np
from harness import header, row

import gaussgraph as gg

CASES = [(12, 200, 1, False), (24, 500, 2, False), (24, 80, 2, False), (40, 100, 5, False), (24, 300, 2, True)]


def outcomes(p, n, k, heavy, runs):
    rng = np.random.default_rng(p)
    beside = 0.35 * rng.choice([-1, 1], p - 1)
    K, L = np.eye(p) + np.diag(beside, 1) + np.diag(beside, -1), rng.standard_normal((p, k))
    root, chain = np.linalg.cholesky(np.linalg.inv(K) + L @ L.T), [(i, i + 1) for i in range(p - 1)]
    for _ in range(runs):
        rows = rng.standard_normal((n, p)) @ root.T / (np.sqrt(rng.chisquare(8, (n, 1)) / 6) if heavy else 1)
        fit, larger = (gg.fit(rows, chain + more, factors=k) for more in ([], [(0, 5), (3, 9), (2, 7)]))
        table = fit.edge_table(errors=True)
        truth = -beside[table["source"].astype(int)]
        tests = fit.test(), fit.test(bartlett=True), fit.test(larger, bartlett=True)
        yield np.mean((table["lower"] < truth) & (truth < table["upper"])), *(test.p_value < 0.05 for test in tests)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=300)
    runs = parser.parse_args().runs
    header(
        "p", "n", "k", "Rows", "Edge intervals cover", "`test()` rejects", "With `bartlett`", "Nested, with `bartlett`"
    )
    for p, n, k, heavy in CASES:
        shares = np.mean(list(outcomes(p, n, k, heavy, runs)), axis=0)
        row(p, n, k, "t₈" if heavy else "Normal", *(f"{share:.1%}" for share in shares))
