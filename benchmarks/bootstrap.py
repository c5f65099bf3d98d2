"""The bootstrap against qgraph's EBICglasso, and polychoric correlations against lavaan, psych and qgraph."""

import numpy as np
from harness import header, real_data, row, run_r, timed

import gaussgraph as gg
from gaussgraph.moments.polychoric import polychoric_correlations

RESAMPLES = 1000
PEER_CALLS = 50

EBIC_GLASSO = f"""
suppressMessages(library(qgraph))
matrices <- replicate({PEER_CALLS}, cor(x[sample(nrow(x), replace = TRUE), ], use = "pairwise"), simplify = FALSE)
suppressWarnings(timed(for (R in matrices) EBICglasso(R, nrow(x), verbose = FALSE), 2))$seconds
"""

CORRELATIONS = """
for (package in c("lavaan", "psych", "qgraph")) loadNamespace(package)
x <- as.data.frame(replace(x, is.nan(x), NA))
ordinal <- names(x)[sapply(x, function(column) length(unique(column)) <= 8)]
runs <- list(
  lavaan = timed(lavaan::lavCor(x, ordered = ordinal, missing = "pairwise"), 2),
  qgraph = timed(qgraph::cor_auto(x, verbose = FALSE))
)
if (length(ordinal) == ncol(x)) runs$psych <- timed(psych::polychoric(x, correct = 0, progress = FALSE)$rho)
lapply(runs, function(run) list(seconds = run$seconds, matrix = unname(unclass(run$value))))
"""


def resampling(bfi):
    print(f"{RESAMPLES:,} resamples. EBICglasso is timed on {PEER_CALLS} ready correlation matrices, and scaled up.\n")
    header("Data", "EBICglasso s", "gaussgraph s", "Times faster", "Failed resamples")
    for name, rows in ("bfi", bfi), ("bfi, complete rows", bfi[~np.isnan(bfi).any(axis=1)]):
        peer = run_r(EBIC_GLASSO, x=rows) * RESAMPLES / PEER_CALLS
        gg.bootstrap(rows, resamples=2)
        result, seconds = timed(lambda rows=rows: gg.bootstrap(rows, resamples=RESAMPLES), 2)
        row(name, peer, seconds, peer / seconds, result.failed)


def correlations(bfi):
    header("Data", "Peer", "Peer s", "gaussgraph s", "Times faster", "Largest difference")
    mixed = gg.gallery.sample(gg.gallery.random(30, rng=0), 1000, rng=0)
    mixed[:, :15] = np.clip(np.round(mixed[:, :15]), -2, 2)
    for name, rows in ("bfi", bfi), ("15 ordinal and 15 continuous", mixed):
        ours, seconds = timed(lambda rows=rows: polychoric_correlations(rows), 5)
        for peer, run in run_r(CORRELATIONS, x=rows).items():
            difference = float(np.abs(ours.matrix - run["matrix"]).max())
            row(name, peer, run["seconds"], seconds, run["seconds"] / seconds, difference)


if __name__ == "__main__":
    answers = real_data("bfi")
    for table in resampling, correlations:
        table(answers)
        print()
