"""The classic 100 × 100 lattice from 100,000 rows: exact recovery, and time against one pass and one syrk.

Usage: python benchmarks/lattice.py [--seeds 10] [--rows]
"""

import argparse
import tracemalloc

import numpy as np
from harness import header, row, timed
from scipy.fft import dstn
from scipy.linalg.blas import ssyrk

import gaussgraph as gg
from gaussgraph.linalg.pattern import Pattern

P, N = 10_000, 100_000


def sample_covariance(rng):
    """The covariance of N rows, drawn from its Wishart law by Bartlett's decomposition: a tenth of the arithmetic."""
    wave = 0.4 * np.cos(np.pi * np.arange(1, 101) / 101)
    root = np.triu(rng.standard_normal((P, P), dtype=np.float32), 1)
    np.fill_diagonal(root, np.sqrt(rng.chisquare(N - 1 - np.arange(P))))
    root /= np.sqrt((N - 1) * (1 + wave[:, None] + wave)).ravel().astype(np.float32)
    root = dstn(root.reshape(P, 100, 100), 1, axes=(1, 2), norm="ortho", workers=-1).reshape(P, P)
    return (root.T @ root).astype(np.float64)


def errors(fit):
    truth, found = Pattern.from_matrix(gg.gallery.classic_lattice(P)).keys, fit.graph.pattern.keys
    return len(np.setdiff1d(truth, found)), len(np.setdiff1d(found, truth))


def from_covariance(seed):
    W = sample_covariance(np.random.default_rng(seed))
    _, one_pass = timed(W.sum, 5)
    fit, seconds = timed(lambda: gg.learn(gg.Covariance(W, N), refit="sme"), 2)
    row(f"covariance, seed {seed}", *errors(fit), seconds, f"W.sum() {one_pass:.3f} s", seconds / one_pass)


def from_rows():
    X = gg.gallery.sample_classic_lattice(P, N, rng=0, dtype=np.float32)
    _, syrk = timed(lambda: ssyrk(1.0, X.T))
    tracemalloc.start()
    fit, seconds = timed(lambda: gg.learn(X, refit="sme"))
    row("float32 rows", *errors(fit), seconds, f"ssyrk {syrk:.1f} s", seconds / syrk)
    print(
        f"\nPeak memory beyond the {X.nbytes / 1e9:.1f} GB of rows: {tracemalloc.get_traced_memory()[1] / 1e9:.2f} GB"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--rows", action="store_true", help="also start from 4 GB of rows")
    arguments = parser.parse_args()
    gg.learn(gg.gallery.sample_classic_lattice(2500, 4000, rng=0, dtype=np.float32), refit="sme")
    header("Input", "Missed", "Extra", "Seconds", "Yardstick", "Ratio")
    for seed in range(arguments.seeds):
        from_covariance(seed)
    if arguments.rows:
        from_rows()
