"""Stepwise search: against qgraph's ggmModSelect on bfi, against gRim's recorded criteria, and on larger problems."""

import json
from pathlib import Path

import numpy as np
from harness import header, real_data, row, run_r, timed

import gaussgraph as gg

MODEL_SELECT = """
suppressMessages(library(qgraph))
run <- timed(ggmModSelect(cor(x), nrow(x), gamma = 0, verbose = FALSE))
list(seconds = run$seconds, graph = unname(run$value$graph))
"""


def on_correlations(fit):
    """-n (log det K - tr KR) + |E| log n, which is the BIC without the terms that no graph changes."""
    p = len(fit.names)
    return fit.bic - p * np.log(fit.n) - fit.n * (p * np.log(2 * np.pi) + np.log(fit._fitted.moments.variances).sum())


def against_model_select():
    header("Data", "ggmModSelect BIC", "edges", "s", "gaussgraph BIC", "edges", "s", "Times faster")
    bfi = real_data("bfi")
    lattice = gg.gallery.sample(gg.gallery.lattice(36, rng=0), 500, rng=1)
    for name, rows in ("bfi", bfi[~np.isnan(bfi).any(axis=1)]), ("lattice, 36", lattice):
        peer = run_r(MODEL_SELECT, x=rows)
        theirs = gg.fit(rows, np.array(peer["graph"]))
        ours, seconds = timed(lambda rows=rows: gg.learn(rows, method="stepwise"), 3)
        cells = [(f"{on_correlations(fit):.1f}", len(fit.edges)) for fit in (theirs, ours)]
        row(name, *cells[0], peer["seconds"], *cells[1], seconds, peer["seconds"] / seconds)


def against_grim():
    header("Case", "gRim", "Same start and direction", "Default start, both directions")
    for case in json.loads((Path(__file__).parents[1] / "tests/reference/stepwise.json").read_text())["cases"]:
        given, search = case["input"], case["search"]
        if "direction" not in search:
            continue
        data = gg.Covariance(given["covariance"], given["n"], ddof=0)
        options = {"criterion": search["criterion"], "decomposable": search["graphs"] == "decomposable"}
        constant = given["n"] * len(data.names) * np.log(2 * np.pi)
        starts = {"start": search["start"], "direction": search["direction"]}, {}
        values = [gg.learn(data, method="stepwise", **options, **start).search.value - constant for start in starts]
        row(case["id"], *(f"{value:.3f}" for value in (case["expected"]["criterion"], *values)))


def at_scale():
    header("Graph", "Criterion", "Decomposable", "Edges", "Gain on the default search", "s")
    for family in gg.gallery.lattice, gg.gallery.hubs:
        rows = gg.gallery.sample(family(400, rng=0), 1000, rng=1)
        default = gg.learn(rows)
        for criterion, decomposable in ("ebic", False), ("bic", False), ("bic", True):
            options = {"method": "stepwise", "criterion": criterion, "decomposable": decomposable}
            fit, seconds = timed(lambda rows=rows, options=options: gg.learn(rows, **options))
            gain = (default.bic if criterion == "bic" else default.ebic()) - fit.search.value
            row(f"{family.__name__}, 400", criterion, decomposable, len(fit.edges), f"{gain:.1f}", seconds)


if __name__ == "__main__":
    gg.compile_always()
    for table in against_model_select, against_grim, at_scale:
        table()
        print()
