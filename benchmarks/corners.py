"""The calls that are dearest for their size: stepwise search, standard errors and default posteriors.

Each row has a measure of its accuracy, so that a faster version can be held to it. Searches and errors
are timed on the processor, for one thread; posteriors by the clock, for all.
"""

import json
from pathlib import Path
from time import process_time

import numpy as np
from harness import header, real_data, row, timed

import gaussgraph as gg
from gaussgraph.linalg.pattern import Pattern


def family(make, p):
    K = make(p, rng=p)
    return gg.gallery.sample(K, 500, rng=0), gg.Graph(Pattern.from_matrix(K).edges, range(p))


def stepwise(stocks):
    header("Stepwise search by EBIC", "p", "Edges", "Criterion", "Seconds")
    tables = [("lattice", family(gg.gallery.lattice, p)[0]) for p in (49, 484, 1024)]
    tables += [("random", family(gg.gallery.random, 484)[0]), ("stocks", stocks[:, :150]), ("stocks", stocks)]
    gg.learn(tables[1][1], method="stepwise", criterion="ebic")
    for name, X in tables:
        fit, seconds = timed(lambda X=X: gg.learn(X, method="stepwise", criterion="ebic"), 2, process_time)
        row(name, X.shape[1], len(fit.edges), f"{fit.search.value:,.1f}", seconds)


def standard_errors():
    header("A fit and its standard errors", "p", "Mean error", "Seconds")
    sizes = [(gg.gallery.lattice, p) for p in (100, 1024, 3025, 10_000)]
    for make, p in *sizes, (gg.gallery.stiff, 1024), (gg.gallery.random, 1024):
        X, graph = family(make, p)
        try:
            table, seconds = timed(lambda X=X, graph=graph: gg.fit(X, graph).parameter_table(), 2, process_time)
            row(make.__name__, p, f"{table['standard_error'].mean():.7f}", seconds)
        except gg.InputError:
            row(make.__name__, p, "refused", "")


def posteriors(stocks):
    """The medians of three seeds."""
    header("A default posterior", "p", "Largest error", "Seconds")
    case = json.loads((Path(__file__).parents[1] / "tests/reference/stepwise.json").read_text())["cases"][0]["input"]
    bfi = real_data("bfi")
    bfi = bfi[~np.isnan(bfi).any(axis=1)]
    tables = [("carcass", gg.Covariance(case["covariance"], case["n"])), ("bfi", bfi[:, :10]), ("bfi", bfi)]
    gg.posterior(bfi[:, :8], sweeps=4000)
    for name, X in *tables, ("stocks", stocks[:, :12]), ("stocks", stocks[:, :20]):
        runs = [timed(lambda X=X, seed=seed: gg.posterior(X, rng=seed)) for seed in range(3)]
        figures = np.median([(result.monte_carlo_error, seconds) for result, seconds in runs], axis=0)
        row(name, len(runs[0][0].names), *figures.tolist())


if __name__ == "__main__":
    gg.compile_always()
    returns = real_data("stocks")
    for table in lambda: stepwise(returns), standard_errors, lambda: posteriors(returns):
        table()
        print()
