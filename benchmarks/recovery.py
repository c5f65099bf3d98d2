"""How well the default search finds a graph, beside its peers, and how often it finds one in noise.

Usage: python benchmarks/recovery.py [--seeds 3] [--peer-sizes 100 ...]
The slow peers run on the first seed, at the sizes given. Times are processor seconds; use one thread.
"""

import argparse
import warnings
from collections import defaultdict
from itertools import product
from time import process_time

import numpy as np
from harness import header, recovery, row, run_r, timed
from sklearn.covariance import GraphicalLassoCV

import gaussgraph as gg
from gaussgraph.linalg.pattern import Pattern

TUNED = "Lasso tuned on the true graph"
TUNED_LASSO = """timed(lapply(
  huge::huge(x, nlambda = 40, lambda.min.ratio = 0.03, sym = 'and', verbose = FALSE)$path, edges))"""
PEERS = {
    "huge, RIC": "huge::huge.select(huge::huge(x, verbose = FALSE), criterion = 'ric', verbose = FALSE)$refit",
    "huge, StARS": "huge::huge.select(huge::huge(x, verbose = FALSE), criterion = 'stars', verbose = FALSE)$refit",
    "bdgraph.mpl": """BDgraph::select(BDgraph::bdgraph.mpl(
      x, iter = 5000, g.prior = 4 / ncol(x), cores = 1, verbose = FALSE))""",
    "EBICglasso": "qgraph::EBICglasso(cor(x), nrow(x), verbose = FALSE)",
}
NOISE = {
    "Gaussian": lambda rng, shape: rng.standard_normal(shape),
    "lognormal": lambda rng, shape: rng.lognormal(size=shape),
    "t, 3 df": lambda rng, shape: rng.standard_t(3, shape),
    "five-point": lambda rng, shape: rng.integers(1, 6, shape),
    "skewed five-point": lambda rng, shape: rng.choice(5, shape, p=[0.5, 0.25, 0.13, 0.08, 0.04]),
}


def in_r(X, calls):
    """For each call, its graphs and its time. Packages are loaded before the clock starts."""
    code = f"""
    for (package in c('huge', {"'BDgraph', 'qgraph', " * (len(calls) > 1)}'Matrix')) loadNamespace(package)
    edges <- function(a) {{ a <- as.matrix(a) != 0; I(which((a | t(a)) & lower.tri(a)) - 1) }}
    timed <- function(call) {{ used <- system.time(value <- call); list(value = value, seconds = sum(used[1:2])) }}
    set.seed(1); list({", ".join(calls.values())})"""
    p = X.shape[1]
    for name, result in zip(calls, run_r(code, x=X), strict=True):
        yield name, [Pattern.from_keys(p, np.array(keys, np.int64)) for keys in result["value"]], result["seconds"]


def contenders(X, with_peers):
    fit, seconds = timed(lambda: gg.learn(X), 1, process_time)
    yield "gaussgraph", [fit.graph.pattern], seconds
    peers = {name: f"timed(list(edges({call})))" for name, call in PEERS.items()} if with_peers else {}
    yield from in_r(X, {TUNED: TUNED_LASSO} | peers)
    if with_peers:
        with warnings.catch_warnings(action="ignore"):
            model, seconds = timed(lambda: GraphicalLassoCV().fit(X / X.std(axis=0)), 1, process_time)
        yield "GraphicalLassoCV", [Pattern.from_matrix(model.precision_)], seconds


def families(seeds, peer_sizes):
    results = defaultdict(dict)
    for (name, family), p, n, seed in product(gg.gallery.FAMILIES.items(), (100, 400), (200, 1000), range(seeds)):
        rng = np.random.default_rng([2027, seed, p, n])
        K = family(p, rng=rng)
        for method, graphs, seconds in contenders(gg.gallery.sample(K, n, rng=rng), seed == 0 and p in peer_sizes):
            best = max(recovery(graph, Pattern.from_matrix(K)) for graph in graphs)
            results[method][name, p, n, seed] = (*best, seconds)
    ours = results["gaussgraph"]
    header("Method", "Problems", "F1", "False share", "Our F1 on them", "Median s", "Median times slower")
    for method, cases in results.items():
        theirs, same = np.array(list(cases.values())), np.array([ours[case] for case in cases])
        speed = np.median(theirs[:, 2]), np.median(theirs[:, 2] / same[:, 2])
        row(method, len(cases), *theirs[:, :2].mean(axis=0), same[:, 0].mean(), *speed)
    print()
    header("Family", "F1", "False share", "Tuned lasso's F1")
    for name in gg.gallery.FAMILIES:
        us, lasso = (np.mean([v for k, v in results[m].items() if k[0] == name], 0) for m in ("gaussgraph", TUNED))
        row(name, us[0], us[1], lasso[0])


def noise():
    sizes = [(50, 5, 400), (200, 30, 200), (200, 400, 100), (100, 3000, 30)]
    header("Runs with no edge", *(f"n = {n}, p = {p} ({runs} runs)" for n, p, runs in sizes))
    rng = np.random.default_rng(0)
    for name, draw in NOISE.items():
        row(name, *(np.mean([not gg.learn(draw(rng, (n, p))).edges for _ in range(runs)]) for n, p, runs in sizes))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--peer-sizes", type=int, nargs="*", default=[100])
    arguments = parser.parse_args()
    gg.compile_always()
    noise()
    print()
    families(arguments.seeds, arguments.peer_sizes)
