"""Time every public call and command: tiny, usual and ten times usual; untuned shapes; real data; each interface.

Usage: python benchmarks/everything.py [calls] [shapes] [real] [real_calls] [interfaces] [peers]
The default is all but peers, which runs the scripts that time the R packages beside us.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import tracemalloc
import warnings
from contextlib import chdir
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import REAL_DATA, header, real_data, row, run_r, timed
from scipy import sparse, stats

import gaussgraph as gg
from gaussgraph.linalg.pattern import Pattern

HERE = Path(__file__).resolve().parent
N = 500
HALVES, TENTHS = np.arange(N) // (N // 2), np.arange(N) // (N // 10)
LARGE, MEDIUM, SMALL = (9, 400, 3969), (9, 100, 1024), (4, 9, 100)


class Problem:
    """A lattice with named variables, and the things that calls on it need."""

    def __init__(self, p):
        self.p, self.K = p, gg.gallery.lattice(p, rng=p)
        self.names = [f"v{k}" for k in range(p)]
        self.rows = gg.gallery.sample(self.K, N, rng=0)
        self.frame = pd.DataFrame(self.rows, columns=self.names)
        self.edges = gg.Graph.from_pattern(Pattern.from_matrix(self.K), self.names).edges
        self.gaps = self.frame.mask(np.random.default_rng(0).random(self.rows.shape) < 0.1)

    def graph(self):
        return gg.Graph(self.edges, self.names)

    def path(self):
        return gg.Graph(zip(self.names, self.names[1:], strict=False), self.names)

    def colored(self, kind="rcon"):
        return gg.ColoredGraph([self.names], [self.edges[::2], self.edges[1::2]], kind=kind)

    def law(self):
        return gg.GWishart(self.graph(), 3, np.eye(self.p))

    @cached_property
    def fit(self):
        return gg.learn(self.frame)

    @cached_property
    def file(self):
        self.frame.to_csv(name := f"rows{self.p}.csv", index=False, float_format="%.5f")
        return name

    @cached_property
    def grouped_file(self):
        self.frame.assign(half=HALVES).to_csv(name := f"groups{self.p}.csv", index=False, float_format="%.5f")
        return name

    @cached_property
    def partial(self):
        return np.where(self.K.toarray() != 0, np.cov(self.rows.T), np.nan)


CALLS = [
    ("Graph", LARGE, lambda x: x.graph()),
    ("Graph.prime_components", LARGE, lambda x: x.graph().prime_components()),
    ("read", LARGE, lambda x: gg.read(x.file)),
    ("learn", LARGE, lambda x: gg.learn(x.frame)),
    ("learn, 10% missing", MEDIUM, lambda x: gg.learn(x.gaps)),
    ("learn, normal scores", LARGE, lambda x: gg.learn(x.frame, transform="normal-scores")),
    ("learn, polychoric", SMALL, lambda x: gg.learn(x.frame.round().clip(-2, 2), transform="polychoric")),
    ("learn, forbes-lauritzen", (9, 49, 484), lambda x: gg.learn(x.frame, method="forbes-lauritzen")),
    ("learn, stepwise", (9, 49, 484), lambda x: gg.learn(x.frame, method="stepwise", criterion="ebic")),
    ("learn, glasso at 0.15", MEDIUM, lambda x: gg.learn(x.frame, method="glasso", penalty=0.15)),
    ("learn, glasso path", SMALL, lambda x: gg.learn(x.frame, method="glasso")),
    ("learn, lasso-sme path", SMALL, lambda x: gg.learn(x.frame, method="lasso-sme")),
    ("learn_family", SMALL, lambda x: gg.learn_family(x.frame, "torus", angles="radians")),
    ("bootstrap, 100", SMALL, lambda x: gg.bootstrap(x.frame, resamples=100)),
    ("stability, 100", SMALL, lambda x: gg.stability(x.frame, resamples=100).summary()),
    ("learn, spearman", LARGE, lambda x: gg.learn(x.frame, transform="spearman")),
    ("learn, predictive", SMALL, lambda x: gg.learn(x.frame, method="predictive")),
    ("edge_tests", LARGE, lambda x: gg.edge_tests(x.frame).summary()),
    ("compare_groups", LARGE, lambda x: gg.compare_groups(x.frame, by=HALVES).summary()),
    ("compare_groups, paired", MEDIUM, lambda x: gg.compare_groups(x.frame, by=HALVES, paired=True)),
    ("compare_groups, 10 subjects", MEDIUM, lambda x: gg.compare_groups(x.frame, by=HALVES, subject=TENTHS)),
    ("compare_groups, 100 permutations", MEDIUM, lambda x: gg.compare_groups(x.frame, by=HALVES, permutations=100)),
    ("learn_series", LARGE, lambda x: gg.learn_series(x.frame).summary()),
    ("learn_series, lags chosen", MEDIUM, lambda x: gg.learn_series(x.frame, lags="auto")),
    ("learn_series, 10 subjects", SMALL, lambda x: gg.learn_series(x.frame, subject=TENTHS)),
    ("learn_series and forecast", MEDIUM, lambda x: gg.learn_series(x.frame).forecast(10)),
    ("fit, mle", LARGE, lambda x: gg.fit(x.frame, x.graph())),
    ("fit, sme", LARGE, lambda x: gg.fit(x.frame, x.graph(), method="sme")),
    ("fit, one-step", LARGE, lambda x: gg.fit(x.frame, x.graph(), method="one-step")),
    ("fit, ips", SMALL, lambda x: gg.fit(x.frame, x.graph(), method="ips")),
    ("fit, rcon", LARGE, lambda x: gg.fit(x.frame, x.colored())),
    ("fit, rcor", LARGE, lambda x: gg.fit(x.frame, x.colored("rcor"))),
    ("fit and standard errors", MEDIUM, lambda x: gg.fit(x.frame, x.graph()).parameter_table()),
    ("fit and add_tests", SMALL, lambda x: gg.fit(x.frame, x.graph()).add_tests()),
    ("independence_test", SMALL, lambda x: gg.independence_test(x.frame, "v0", "v3")),
    ("complete", MEDIUM, lambda x: gg.complete(x.partial)),
    ("learn_colors", LARGE, lambda x: gg.learn_colors(x.frame, x.graph())),
    ("estimability", LARGE, lambda x: gg.estimability(x.graph())),
    ("is_jordan", LARGE, lambda x: gg.is_jordan(x.colored())),
    ("chance_definite, 100", SMALL, lambda x: gg.chance_definite(x.K, 20, draws=100)),
    ("edge_table", LARGE, lambda x: x.fit.edge_table()),
    ("node_table", LARGE, lambda x: x.fit.node_table()),
    ("communities", LARGE, lambda x: x.fit.communities()),
    ("matrix_table", LARGE, lambda x: x.fit.matrix_table()),
    ("methods", LARGE, lambda x: x.fit.methods()),
    ("summary", LARGE, lambda x: x.fit.summary()),
    ("sample", LARGE, lambda x: x.fit.sample(N, rng=0)),
    ("score", LARGE, lambda x: x.fit.score(x.frame)),
    ("predict", LARGE, lambda x: x.fit.predict(x.frame, x.names[:3])),
    ("export, three formats", LARGE, lambda x: [x.fit.export(f"out.{kind}") for kind in ("csv", "graphml", "mtx")]),
    ("to_networkx", LARGE, lambda x: x.fit.to_networkx()),
    ("report", LARGE, lambda x: x.fit.report("out.html")),
    ("plot to png", MEDIUM, lambda x: x.fit.export("out.png")),
    ("save and load", LARGE, lambda x: (x.fit.save("out.fit"), gg.load("out.fit"))),
    ("scoring.hyvarinen", LARGE, lambda x: gg.scoring.hyvarinen.score(x.frame, x.fit)),
    ("score_match, 500p values", LARGE, lambda x: gg.score_match(x.rows.ravel(), gg.families.Polynomial(4))),
    ("minimum_score, 500p values", SMALL, lambda x: gg.minimum_score(x.rows.ravel(), lambda t: stats.norm(*t), [0, 2])),
    ("GWishart.sample, 100", SMALL, lambda x: x.law().sample(100, rng=0)),
    ("GWishart.log_normalizer", SMALL, lambda x: x.law().log_normalizer()),
    (
        "HyperWishart.sample, 100",
        MEDIUM,
        lambda x: gg.HyperWishart(x.path(), 9, np.eye(x.p)).sample(100, edges_only=True),
    ),
    ("log_marginal_likelihood", MEDIUM, lambda x: gg.log_marginal_likelihood(x.frame, x.path())),
    ("precision_posterior", SMALL, lambda x: gg.precision_posterior(x.frame, x.graph())),
    ("posterior", SMALL, lambda x: gg.posterior(x.frame, rng=0)),
]


def measure(call):
    """The best time after a first call, which compiles, and the peak memory in MB."""
    first = timed(call)[1]
    seconds = timed(call, 5 if first < 0.2 else 1)[1]
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, round(peak / 1e6)


def calls():
    problems = {p: Problem(p) for p in {p for _, sizes, _ in CALLS for p in sizes}}
    header("Call", "p", "Tiny, ms", "Usual, ms", "Ten times, ms", "Growth", "Peak MB")
    for name, sizes, call in CALLS:
        (tiny, _), (usual, _), (large, peak) = (measure(lambda p=p, call=call: call(problems[p])) for p in sizes)
        row(name, ", ".join(map(str, sizes)), 1e3 * tiny, 1e3 * usual, 1e3 * large, large / usual, peak)


def on_edges(p, pairs, n=N):
    """Rows from a diagonally dominant precision matrix with these edges, and the graph."""
    pattern = Pattern.from_pairs(p, pairs)
    K = pattern.matrix(np.concatenate((pattern.degrees + 0.3, -np.ones(len(pattern.edges)))))
    return gg.gallery.sample(K, n, rng=0), pattern


def in_blocks(p, size):
    return (np.arange(0, p, size)[:, None, None] + Pattern.complete(size).edges).reshape(-1, 2)


def cube(p):
    line = sparse.eye_array(round(p ** (1 / 3)), k=1)
    pattern = Pattern.from_matrix(sparse.kronsum(sparse.kronsum(line, line), line))
    return on_edges(pattern.p, pattern.edges)


def cycle(p, n=N):
    return on_edges(p, [(k, (k + 1) % p) for k in range(p)], n)


def changed(p, change):
    X, pattern = cycle(p)
    return change(X), pattern


SHAPES = {
    "star": lambda p: on_edges(p, [(0, k) for k in range(1, p)]),
    "long cycle": cycle,
    "3-D grid": cube,
    "dense blocks of 40": lambda p: on_edges(p, in_blocks(p, 40)),
    "components of 4": lambda p: on_edges(p, in_blocks(p, 4)),
    "n = 30": lambda p: cycle(p, 30),
    "hidden factor": lambda p: changed(p, lambda X: X + np.random.default_rng(1).standard_normal((N, 1))),
    "column-major": lambda p: changed(p, np.asfortranarray),
    "float32": lambda p: changed(p, np.float32),
}


def shapes():
    header("Shape", "learn, 400, ms", "learn, 4,000, ms", "Peak MB", "fit, 400, ms", "fit, 4,000, ms", "Growth")
    for name, make in SHAPES.items():
        learns, fits = [], []
        for X, pattern in map(make, (400, 4000)):
            learns.append(measure(lambda X=X: gg.learn(X).summary()))
            fits.append(measure(lambda X=X, edges=pattern.edges: gg.fit(X, gg.Graph(edges)))[0])
        row(name, 1e3 * learns[0][0], 1e3 * learns[1][0], learns[1][1], 1e3 * fits[0], 1e3 * fits[1], fits[1] / fits[0])


def real():
    header("Data", "n", "p", "Edges", "learn, ms", "Peak MB", "huge with RIC, ms", "Times faster")
    for name in ("bfi", "genes", "stocks"):
        X = real_data(name)
        X = X[~np.isnan(X).any(axis=1)]
        seconds, peak = measure(lambda X=X: gg.learn(X))
        search = "huge::huge.select(huge::huge(x, verbose = FALSE), criterion = 'ric', verbose = FALSE)"
        peer = run_r(f"loadNamespace('huge'); timed({search})$seconds", x=X)
        row(name, *X.shape, len(gg.learn(X).edges), 1e3 * seconds, peak, 1e3 * peer, peer / seconds)


# Each job in Python, on the command line after the file's name, and in R.
ON_REAL = {
    "learn": (lambda X: gg.learn(X).summary(), "learn", "learn(x)"),
    "edge_tests": (lambda X: gg.edge_tests(X).summary(), "test", "edge_tests(x)"),
    "compare_groups": (
        lambda X: gg.compare_groups(X, by=np.arange(len(X)) % 2).summary(),
        "compare --by half",
        "compare_groups(x, by = seq_len(nrow(x)) %% 2)",
    ),
    "learn_series": (lambda X: gg.learn_series(X).summary(), "series", "learn_series(x)"),
    "stability, 20": (
        lambda X: gg.stability(X, resamples=20, rng=0).summary(),
        "stability --resamples 20",
        "stability(x, resamples = 20)",
    ),
    "learn and node_table": (lambda X: gg.learn(X).node_table(), "learn --nodes out.csv", "node_table(learn(x))"),
    "learn and report": (
        lambda X: gg.learn(X).report("out.html"),
        "learn --report out.html",
        "export_fit(learn(x), 'out.html')",
    ),
}


def real_calls():
    seconds = {title: [] for title in ON_REAL}
    for name in REAL_DATA:
        X = real_data(name)
        frame, in_r = pd.DataFrame(X).add_prefix("v"), through_r(X, [code for *_, code in ON_REAL.values()])
        frame.to_csv("learn.csv", index=False)
        frame.assign(half=np.arange(len(X)) % 2).to_csv("compare.csv", index=False)
        for (title, (call, line, _)), r in zip(ON_REAL.items(), in_r, strict=True):
            verb, *options = line.split()
            run = partial(command, verb, "compare.csv" if verb == "compare" else "learn.csv", *options)
            own = timed(partial(call, X), 2)[1], r, timed(run, 2)[1]
            seconds[title].append(", ".join(f"{value:.2f}" for value in own))
    header("Seconds in Python, in R and on the command line", *REAL_DATA)
    for title, cells in seconds.items():
        row(title, *cells)


def command(*arguments):
    subprocess.run([sys.executable, "-m", "gaussgraph", *arguments], check=True, capture_output=True)


def through_r(rows, calls):
    """Needs an R with reticulate, named by RSCRIPT_RETICULATE if it is not the one on the path."""
    times = ", ".join(f"timed({call}, 3)$seconds" for call in calls)
    code = f"""Sys.setenv(RETICULATE_PYTHON = '{sys.executable}'); dir.create('lib')
    install.packages('{HERE.parent / "r"}', 'lib', repos = NULL, type = 'source', quiet = TRUE)
    library(gaussgraph, lib.loc = 'lib'); c({times})"""
    return run_r(code, package="reticulate", x=rows)


def interfaces():
    from sklearn.covariance import GraphicalLassoCV

    from gaussgraph.sklearn import LearnedGraphCovariance

    problems = [Problem(p) for p in MEDIUM]
    header("Interface", *(f"p = {p}, s" for p in MEDIUM))
    for x in problems:
        x.fit.export(f"graph{x.p}.csv")
    for name in ("learn", "fit", "colors", "check"):
        graphs = [() if name == "learn" else ("--graph", f"graph{x.p}.csv") for x in problems]
        runs = [lambda x=x, g=g, name=name: command(name, x.file, *g) for x, g in zip(problems, graphs, strict=True)]
        row(f"gaussgraph {name}", *(timed(run, 2)[1] for run in runs))
    for name in ("test", "compare", "series"):
        inputs = [(x.grouped_file, "--by", "half") if name == "compare" else (x.file,) for x in problems]
        row(f"gaussgraph {name}", *(timed(lambda own=own, name=name: command(name, *own), 2)[1] for own in inputs))
    for name in ("bootstrap", "stability", "posterior"):
        row(f"gaussgraph {name}", *(timed(lambda x=x, name=name: command(name, x.file))[1] for x in problems[:2]), "")
    row("scikit-learn estimator", *(timed(lambda x=x: LearnedGraphCovariance().fit(x.rows), 3)[1] for x in problems))
    with warnings.catch_warnings(action="ignore"):
        row(
            "its peer, GraphicalLassoCV",
            *(timed(lambda x=x: GraphicalLassoCV().fit(x.rows))[1] for x in problems[:2]),
            "",
        )
    in_r = np.transpose([through_r(x.rows, [code for *_, code in ON_REAL.values()]) for x in problems])
    for title, seconds in zip(ON_REAL, in_r.tolist(), strict=True):
        row(f"{title} from R", *seconds)


def peers():
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    for name in ("recovery", "likelihood", "stepwise", "penalized", "colors", "bayes", "bootstrap", "reading"):
        subprocess.run([sys.executable, HERE / f"{name}.py"], check=True, env=one_thread)
    for name, *parts in (("edge_tests", "peer"), ("groups", "peers", "permutations"), ("series", "peers")):
        subprocess.run([sys.executable, HERE / f"{name}.py", *parts], check=True, env=one_thread)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (calls, shapes, real, real_calls, interfaces, peers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts)[:-1])
    gg.compile_always()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for part in parser.parse_args().parts:
            parts[part]()
            print()
