"""The MLE on a given graph, against glassoFast and against one sparse LU factorization.

    OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 python benchmarks/likelihood.py [--shapes | --million]

Both sides start from a correlation matrix. glassoFast gets the loosest threshold at which its residual, the largest
error of the inverse of its K on the graph, is under 1e-6, unless a looser one already takes it seconds.
gaussgraph runs with its defaults.
"""

import argparse
import resource

import numpy as np
from harness import header, real_data, row, run_r, timed
from scipy import sparse
from scipy.sparse.linalg import splu

import gaussgraph as gg
from gaussgraph.linalg.pattern import Pattern

GLASSOFAST = """
p <- nrow(R); rho <- matrix(1e10, p, p); rho[rbind(E, E[, 2:1], cbind(1:p, 1:p))] <- 0
threshold <- if (p <= 100) 1e-3 else 1e-4
repeat {
  run <- timed(glassoFast::glassoFast(R, rho, thr = threshold), if (p <= 100) 10 else 1)
  K <- Matrix::forceSymmetric(Matrix::Matrix(run$value$wi, sparse = TRUE))
  residual <- max(abs(as.matrix(Matrix::solve(K, diag(p))) - R)[rho == 0])
  if (residual <= 1e-6 || threshold < 1e-10 || run$seconds > 3) break
  threshold <- threshold * min(0.3, 0.8e-6 / residual)
}
list(seconds = run$seconds, residual = residual)
"""


def problems():
    for p in (100, 1024):
        for name, family in gg.gallery.FAMILIES.items():
            truth = family(p, rng=0)
            yield name, gg.gallery.sample(truth, 500, rng=1), Pattern.from_matrix(truth)
    truth = gg.gallery.lattice(4096, rng=0)
    yield "lattice", gg.gallery.sample(truth, 500, rng=1), Pattern.from_matrix(truth)
    for name in ("stocks", "genes"):
        rows = real_data(name)
        yield name, rows, gg.learn(rows, refit="sme", robust=False, factors=0).model.pattern


def fit_afresh(data, pattern, **options):
    """The whole call, on a new graph so that no analysis is remembered."""
    return gg.fit(data, gg.Graph.from_pattern(Pattern(pattern.p, pattern.edges)), **options)


def against_glassofast():
    header("Graph", "p", "Edges", "glassoFast, s", "Residual", "gaussgraph, s", "Residual", "Ratio")
    for name, rows, pattern in problems():
        R = np.corrcoef(rows.T)
        peer = run_r(GLASSOFAST, package="glassoFast", R=R, E=pattern.edges + 1)
        data = gg.Covariance(R, len(rows))
        fit, seconds = timed(lambda data=data, pattern=pattern: fit_afresh(data, pattern), 10)
        sizes = (name, pattern.p, len(pattern.edges))
        row(*sizes, peer["seconds"], float(peer["residual"]), seconds, fit.residual, peer["seconds"] / seconds)


def large_lattice(side, repeats):
    rows = gg.gallery.sample_classic_lattice(side**2, 200, rng=0)
    pattern = Pattern.from_matrix(gg.gallery.classic_lattice(side**2))
    header("Lattice, 200 rows", "SME, s", "MLE, s", "Residual", "Peak GB", "splu, s", "MLE / splu")
    sme = timed(lambda: fit_afresh(rows, pattern, method="sme"), repeats)[1]
    fit, mle = timed(lambda: fit_afresh(rows, pattern), repeats)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    lu = timed(lambda: splu(sparse.csc_array(fit.precision)), repeats)[1]
    row(f"{side} × {side}", sme, mle, fit.residual, peak, lu, mle / lu)


def shapes():
    """Other graphs, on independent columns and with a strong hidden factor."""
    rng = np.random.default_rng(0)
    ring, cells = np.arange(20_000), np.arange(8000).reshape(20, 20, 20)
    cycle, star = np.column_stack((ring, np.roll(ring, 1))), np.column_stack((0 * ring, ring))[1:]
    blocks = np.concatenate([Pattern.complete(50).edges + 47 * k for k in range(20)])
    full = Pattern.complete(300).edges
    graphs = {
        "star": star,
        "cycle": cycle,
        "wheel": np.concatenate((star, cycle[2:], [(1, ring[-1])])),
        "4-cycles": np.column_stack((ring, ring - ring % 4 + (ring + 1) % 4)),
        "3-D grid": np.concatenate(
            [np.stack((c[:-1], c[1:]), -1).reshape(-1, 2) for c in (cells, cells.T, cells.mT.T)]
        ),
        "cliques": blocks,
        "dense blocks": blocks[rng.random(len(blocks)) < 0.9],
        "half full": full[rng.random(len(full)) < 0.5],
    }
    header("Graph", "p", "Edges", "Factor", "s", "Steps", "Residual", "Converged")
    for name, pairs in graphs.items():
        pattern = Pattern.from_pairs(pairs.max() + 1, pairs)
        for loading in (0, 1):
            rows = rng.standard_normal((500, pattern.p)) + loading * rng.standard_normal((500, 1))
            fit, seconds = timed(lambda rows=rows, pattern=pattern: fit_afresh(rows, pattern))
            row(
                name,
                pattern.p,
                len(pattern.edges),
                loading,
                seconds,
                fit._fitted.estimate.iterations,
                fit.residual,
                fit.converged,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", action="store_true", help="time other kinds of graph instead")
    parser.add_argument("--million", action="store_true", help="fit the 1,000 × 1,000 lattice instead")
    options = parser.parse_args()
    gg.compile_always()
    warm_up = gg.gallery.lattice(400, rng=0)
    fit_afresh(gg.gallery.sample(warm_up, 50, rng=0), Pattern.from_matrix(warm_up))
    if options.shapes:
        shapes()
    elif options.million:
        large_lattice(1000, 1)
    else:
        large_lattice(300, 2)
        print()
        against_glassofast()
