"""The searches of ordinal items: F1 / the share of false edges, in percent, averaged over the six families.

    python benchmarks/ordinal.py [recovery] [wide] [independent] [ising] [constants] [questionnaire] [qgraph]

`constants` uses the seeds on which they were set, and every other part uses other seeds.
"""

import sys
from itertools import product
from unittest.mock import patch

import numpy as np
from gaussgraph.samples.prepare import prepare
from harness import header, real_data, recovery, row, run_r
from scipy.special import expit, ndtri

import gaussgraph as gg
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.moments.polychoric import LatentColumns
from gaussgraph.moments.rows import Rows
from gaussgraph.samples.default_search import default_search
from gaussgraph.samples.few_values import false_share, needs_latent

# The share of answers under each cut; None leaves a column continuous.
ITEMS = {
    "binary": lambda rng: [rng.uniform(0.3, 0.7)],
    "rare": lambda rng: [rng.uniform(0.85, 0.95)],
    "3-point": lambda rng: [0.3, 0.7],
    "5-point": lambda rng: [0.115, 0.345, 0.655, 0.885],
    "7-point": lambda rng: [0.04, 0.15, 0.36, 0.64, 0.85, 0.96],
    "skewed": lambda rng: [0.55, 0.8, 0.93],
    "mixed": lambda rng: ITEMS.get(rng.choice(["binary", "5-point", "skewed", "continuous"]), lambda _: None)(rng),
}


def cut(latent, shares):
    columns = zip((latent / latent.std(axis=0)).T, shares, strict=True)
    return np.column_stack([z if c is None else np.searchsorted(ndtri(c), z) for z, c in columns]).astype(float)


def answers(latent, items, gaps, rng):
    values = cut(latent, [ITEMS[items](rng) for _ in latent.T])
    return np.where(rng.random(values.shape) < gaps, np.nan, values)


def tables(items, n, gaps, seeds, p=36):
    for seed, (k, family) in product(seeds, enumerate(gg.gallery.FAMILIES.values())):
        rng = np.random.default_rng([seed, n, k])
        precision = family(p, rng=rng)
        yield answers(gg.gallery.sample(precision, n, rng=rng), items, gaps, rng), Pattern.from_matrix(precision)


def on_values(x):
    with patch("gaussgraph.samples.default_search.needs_latent", return_value=False):
        try:
            return default_search(prepare(x)).pattern
        except gg.NotEstimableError:  # EM, on rare answers with many gaps
            return Pattern.empty(x.shape[1])


def on_latent(x):
    return default_search(prepare(x, transform="polychoric")).pattern


def scores(x, truth):
    """Those of the values, of the latent correlations, and of the default, which is one of the two."""
    both = recovery(on_values(x), truth), recovery(on_latent(x), truth)
    return *both, both[bool(needs_latent(Rows(x)))]


def percent(pairs):
    return "{:.0f} / {:.0f}".format(*100 * np.mean(pairs, axis=0))


def recoveries():
    header("Items", "Gaps", "n", "Values", "Polychoric", "Default", "Polychoric, stiff alone")
    stiff = list(gg.gallery.FAMILIES).index("stiff")
    for items, gaps, n in product(ITEMS, (0, 0.2), (200, 1000, 5000)):
        found = np.array([scores(*table) for table in tables(items, n, gaps, (200, 201, 202))])
        row(items, f"{gaps:.0%}", n, *map(percent, found.swapaxes(0, 1)), percent(found[stiff::6, 1]))


def wide():
    header("Items", "Gaps", "n, at p = 196", "Values", "Polychoric", "Default")
    for items, gaps, n in ("binary", 0, 500), ("binary", 0.2, 5000), ("5-point", 0, 500), ("5-point", 0.2, 500):
        found = np.array([scores(*table) for table in tables(items, n, gaps, [500], p=196)])
        row(items, f"{gaps:.0%}", n, *map(percent, found.swapaxes(0, 1)))


def independent():
    header("Items", "Gaps", "n", "No edge, polychoric", "No edge, default")
    rng = np.random.default_rng(100)
    for items, gaps, n in product(("binary", "rare", "5-point"), (0, 0.3), (200, 1000)):
        noise = [answers(rng.standard_normal((n, 20)), items, gaps, rng) for _ in range(50)]
        graphs = [(g := on_latent(x), g if needs_latent(Rows(x)) else on_values(x)) for x in noise]
        row(items, f"{gaps:.0%}", n, *np.mean([[not len(g.edges) for g in pair] for pair in graphs], axis=0))


def ising():
    header("Ising model", "n", "Values", "Polychoric", "Default")
    rng = np.random.default_rng(100)
    for (name, family), n in product(gg.gallery.FAMILIES.items(), (1000, 5000)):
        precision = family(36, rng=rng)
        couplings, spins = np.eye(36) - precision.toarray(), rng.choice([-1.0, 1.0], (36, n))
        for _, j in product(range(50), range(36)):
            spins[j] = np.where(rng.random(n) < expit(2 * couplings[j] @ spins), 1, -1)
        row(name, n, *(percent([pair]) for pair in scores(spins.T, Pattern.from_matrix(precision))))


def constants():
    cases = list(product(("binary", "rare", "3-point", "5-point"), (200, 1000, 5000), (0, 0.3)))
    problems = [table for case in cases for table in tables(*case, seeds=[0])]
    wider = [table for case in (("binary", 500, 0), ("rare", 1500, 0)) for table in tables(*case, seeds=[0], p=196)]
    header("Standard errors of noise kept", "p = 36", "p = 196")
    for kept in 1e-9, 3.0, 7.0, 12.0:
        with patch("gaussgraph.moments.latent_precision._KEPT_ERRORS", (kept, kept)):
            cells = [percent([recovery(on_latent(x), truth) for x, truth in some]) for some in (problems, wider)]
        row(round(kept), *cells)
    header("Expected false share, from", "Tables", "Values", "Polychoric")
    bounds, found = [0, 0.003, 0.01, 0.03, 0.1], np.array([scores(*problem) for problem in problems])
    bins = np.digitize([false_share(LatentColumns(x)) for x, _ in problems], bounds[1:])
    for k, bound in enumerate(bounds):
        row(bound, np.count_nonzero(bins == k), percent(found[bins == k, 0]), percent(found[bins == k, 1]))


def questionnaire():
    """Rows drawn from the latent fit to bfi, and cut as its items are."""
    x = real_data("bfi")
    precision = gg.learn(x, transform="polychoric").precision
    shares = [np.cumsum(np.unique(v := item[~np.isnan(item)], return_counts=True)[1])[:-1] / len(v) for item in x.T]
    header("n", "Values", "Polychoric", "Default")
    for n in 2800, 28_000:
        drawn = (cut(gg.gallery.sample(precision, n, rng=seed), shares) for seed in range(100, 110))
        row(n, *map(percent, np.swapaxes([scores(y, Pattern.from_matrix(precision)) for y in drawn], 0, 1)))


def qgraph():
    header("Rows of bfi", "Edges", "qgraph's", "Pairs that differ", "Largest difference")
    x = real_data("bfi")
    for name, values in ("all", x), ("200", x[:200]), ("400, as binary", x[:400] // 4):
        code = """x[is.nan(x)] <- NA
            unname(qgraph::EBICglasso(qgraph::cor_auto(as.data.frame(x), forcePD = TRUE), nrow(x)))"""
        theirs = np.array(run_r(code, x=values))[upper := np.triu_indices(25, 1)]
        K = gg.learn(values, method="glasso", transform="polychoric").precision.toarray()
        ours = -(K / np.sqrt(np.outer(K.diagonal(), K.diagonal())))[upper]
        row(name, *map(np.count_nonzero, (ours, theirs, (ours == 0) != (theirs == 0))), np.abs(ours - theirs).max())


if __name__ == "__main__":
    others = wide, independent, ising, constants, questionnaire, qgraph
    parts = {"recovery": recoveries} | {part.__name__: part for part in others}
    for part in sys.argv[1:] or parts:
        parts[part]()
