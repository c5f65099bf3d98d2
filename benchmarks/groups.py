"""`compare_groups`: recovery and speed beside its peers, and its level on random splits of real rows.

    python benchmarks/groups.py recovery peers permutations designs
    python benchmarks/groups.py splits FILE [FILE ...]

The peers are the R packages DiffNetFDR, JGL and NetworkComparisonTest.
"""

import sys
from pathlib import Path

import numpy as np
from harness import header, row, run_r, timed

sys.path.insert(0, str(Path(__file__).parents[1]))
import gaussgraph as gg
from tests import designs
from tests.treatments import spoiled

SEEDS = range(1000, 1040)
DIFFERING = ("g25_diff", "g25_dense", "g100_diff")


def scores(found, truth):
    """F1 and the share of false pairs, from two masks."""
    found, truth = np.triu(found, 1), np.triu(truth, 1)
    hits = (found & truth).sum()
    return 2 * hits / max(found.sum() + truth.sum(), 1), (found.sum() - hits) / max(found.sum(), 1)


def mask(pairs, p):
    joined = np.zeros((p, p), bool)
    for i, j in pairs:
        joined[i, j] = True
    return joined


def ours(problem):
    both, seconds = timed(lambda: gg.compare_groups(problem["X"], by=problem["id"]))
    return mask(both.differences, problem["X"].shape[1]), seconds


def in_r(package, call, differs):
    def peer(problem):
        code = f"""suppressMessages(library({package})); id <- as.vector(id); X <- scale(X)
        invisible(capture.output(t <- timed({call}))); r <- t$value; list(1 * as.matrix({differs}), t$seconds)"""
        found, seconds = run_r(code, package=package, X=problem["X"], id=problem["id"])
        return np.array(found) > 0, seconds

    return peer


def jgl(first, second):
    call = f"JGL(list(X[id == 1, ], X[id == 2, ]), 'fused', {first}, {second}, return.whole.theta = TRUE)"
    return in_r("JGL", call, "abs(r$theta[[1]] - r$theta[[2]]) > 1e-3")


PEERS = {
    "DiffNetFDR": in_r("DiffNetFDR", "DiffNet.FDR(X, id, 0.05, 'pcor')", "r$Diff.edge != 0"),
    "JGL, fused, 0.1 and 0.1": jgl(0.1, 0.1),
    "JGL, fused, 0.15 and 0.1": jgl(0.15, 0.1),
    "JGL, fused, 0.1 and 0.15": jgl(0.1, 0.15),
}


def changed(problem):
    return (problem["K"][0] != 0) != (problem["K"][1] != 0)


def recovery():
    header("Problem", "F1", "False share", "Alarms", "Coverage of the differences")
    for name in (*DIFFERING, "g25_null", "g100_null"):
        found = []
        for seed in SEEDS:
            problem = designs.make(name, seed)
            both = gg.compare_groups(problem["X"], by=problem["id"])
            table, (first, second) = both.edge_table(), problem["K"]
            truth = (second - first)[table["source"].astype(int), table["target"].astype(int)]
            covered = np.mean((table["lower"] <= truth) & (truth <= table["upper"]))
            found.append((*scores(mask(both.differences, len(first)), changed(problem)), both.p_value <= 0.05, covered))
        row(name, *np.mean(found, axis=0).tolist())
    found = []
    for seed in SEEDS:
        problem = designs.make("many40", seed)
        shared = gg.compare_groups(problem["X"], by=problem["id"]).shared
        found.append(scores(mask(shared.edges, 40), problem["K"][0] != 0))
    row("many40, shared graph", *np.mean(found, axis=0).tolist(), "", "")


def peers():
    header("Problem", "Method", "F1", "False share", "Seconds")
    ours(designs.make("g100_diff", 0))
    for name in DIFFERING:
        problems = [designs.make(name, seed) for seed in SEEDS[:10]]
        for title, method in {"gaussgraph": ours, **PEERS}.items():
            results = [(method(problem), changed(problem)) for problem in problems]
            found = np.mean([(*scores(mask_, truth), seconds) for (mask_, seconds), truth in results], axis=0)
            row(name, title, *found.tolist())


def permutations():
    problem = designs.make("g25_diff", SEEDS[0])
    gg.compare_groups(problem["X"], by=problem["id"], permutations=10)
    own = timed(lambda: gg.compare_groups(problem["X"], by=problem["id"], permutations=1000), 3)[1]
    call = "NCT(X[id == 1, ], X[id == 2, ], it = 1000, test.edges = TRUE, progressbar = FALSE, verbose = FALSE)"
    code = f"library(NetworkComparisonTest); id <- as.vector(id); suppressMessages(timed({call})$seconds)"
    peer = run_r(code, package="NetworkComparisonTest", X=problem["X"], id=problem["id"])
    header("1,000 permutations, seconds", "NetworkComparisonTest", "Ratio")
    row(own, peer, peer / own)


def alarms(results):
    """The share of comparisons in which each test rejects at 5%."""
    found = [[both.p_value, *both.permutation_table()["p_value"]] for both in results]
    return np.mean(np.array(found) <= 0.05, axis=0).tolist()


TESTS = "Any pair", "Largest difference", "Mean square", "Global strength", "Any strength", "Any influence"


def splits(*files, count=200):
    """A file with a column called group gives the rows of its largest."""
    header("Rows", "Split", *TESTS, "Normal theory")
    for file in files:
        table, rng = gg.read(file), np.random.default_rng(SEEDS[0])
        values = np.asarray(table.values)
        if "group" in table.others:
            _, codes = np.unique(table.others["group"], return_inverse=True)
            values = values[codes == np.bincount(codes).argmax()]
        for title, parts in (("equal", 2), ("1:3", 4)):
            labels = [rng.permutation(len(values)) % parts == 0 for _ in range(count)]
            found = alarms(gg.compare_groups(values, by=by, permutations=99) for by in labels)
            plain = [gg.compare_groups(values, by=by, robust=False, transform="none", factors=0) for by in labels]
            row(Path(file).stem, title, *found, float(np.mean([both.p_value <= 0.05 for both in plain])))


def same_networks():
    """Ways for two groups to have one network, as functions of a generator that give rows and options."""
    draw, floor = designs.draw, lambda x: 1.0 * np.digitize(x, [0, 0.8, 1.4])

    def two(first, second=None, n=(200, 600), p=20):
        def make(rng):
            (K,) = designs.finish(designs.partials(p, rng))
            rows = [draw(K, size, rng) / np.sqrt(np.linalg.inv(K).diagonal()) for size in n]
            seed = rng.integers(1 << 30)
            rows = [f(x, np.random.default_rng(seed)) for f, x in zip((first, second or first), rows, strict=True)]
            return dict(enumerate(rows)), {}

        return make

    def twice(rng):
        (K,) = designs.finish(designs.partials(20, rng))
        before = draw(K, 300, rng)
        return {1: before, 2: 0.8 * before + 0.6 * draw(K, 300, rng)}, {"paired": True}

    def scans(rng):
        problem = designs.subjects(rng, 20, 100, 24)
        return problem["X"], {"by": problem["id"] > 8, "subject": problem["id"]}

    def factors(x, rng):
        loadings = rng.normal(0, 0.8, (2, x.shape[1]))
        return x + np.random.default_rng([len(x), rng.integers(1 << 30)]).standard_normal((len(x), 2)) @ loadings

    def chain(rng, n, p=20):
        K = np.eye(p) - 0.4 * (np.eye(p, k=1) + np.eye(p, k=-1))
        return draw(K, n, rng) / np.sqrt(np.linalg.inv(K).diagonal())

    def loaded(least):
        return lambda rng: (
            [chain(rng, 400) + rng.standard_normal((400, 1)) * rng.uniform(least, 1.5, 20) for _ in range(2)],
            {},
        )

    def surveyed(rng):
        weights = np.r_[np.exp(0.8 * rng.standard_normal(200)), np.ones(400)]
        return chain(rng, 600), {"by": np.arange(600) < 200, "weights": weights}

    def copied(rng):
        x = chain(rng, 250, 12)
        copy = x[:, 5] + 0.003 * rng.standard_normal(250)
        copy[rng.choice(250, 3, False)] += rng.choice([-3, 3], 3)
        return np.column_stack((x, copy)), {"by": np.arange(250) < 125}

    return {
        "other loadings": loaded(0.3),
        "other loadings, of either sign": loaded(-1.5),
        "survey weights in the smaller": surveyed,
        "10 rows and 500": lambda rng: ([chain(rng, 10), chain(rng, 500)], {}),
        "a copy but for three rows": copied,
        "other means and units": two(lambda x, _: x, lambda x, rng: 5 + x * rng.uniform(0.2, 5, x.shape[1])),
        "heavy tails in the smaller": two(spoiled.t4, lambda x, _: x),
        "20% gaps in the smaller": two(lambda x, rng: spoiled.with_gaps(x, rng, 0.2), lambda x, _: x),
        "series": two(lambda x, _: spoiled.series(x, 0.6)),
        "a series in the smaller": two(lambda x, _: spoiled.series(x, 0.6), lambda x, _: x),
        "items, at the floor in one": two(lambda x, _: floor(x + 0.8), lambda x, _: floor(x - 0.4), (1000, 1000)),
        "two factors": two(factors, p=60),
        "three groups": lambda rng: (
            draw(designs.finish(designs.partials(20, rng))[0], 450, rng),
            {"by": np.arange(450) % 3},
        ),
        "paired": twice,
        "8 and 16 subjects": scans,
    }


def designs_(count=200):
    header("One network, and", *TESTS)
    for title, make in same_networks().items():
        made = (make(np.random.default_rng(seed)) for seed in range(SEEDS[0], SEEDS[0] + count))
        row(title, *alarms(gg.compare_groups(data, permutations=99, **options) for data, options in made))


if __name__ == "__main__":
    gg.compile_always()
    if sys.argv[1:2] == ["splits"]:
        splits(*sys.argv[2:])
    else:
        for part in sys.argv[1:] or ["recovery"]:
            {"recovery": recovery, "peers": peers, "permutations": permutations, "designs": designs_}[part]()
