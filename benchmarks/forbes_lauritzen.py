"""The lattices of Forbes and Lauritzen (2015), under their criterion and the default one.

Usage: python benchmarks/forbes_lauritzen.py [PICTURE.png]
"""

import sys
from itertools import product
from math import isqrt

import numpy as np
from harness import header, row
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

import gaussgraph as gg
from gaussgraph.linalg.pattern import Pattern

SEEDS = 10
METHODS = {"forbes-lauritzen": "Forbes–Lauritzen", "calibrated": "Default"}
STYLES = {"found": ("#b5b5b5", "solid"), "missed": ("#0072b2", "dashed"), "extra": ("#d55e00", "solid")}


def compare(p, n, method, seed):
    truth = Pattern.from_matrix(gg.gallery.classic_lattice(p)).keys
    found = gg.learn(gg.gallery.sample_classic_lattice(p, n, rng=seed), method=method).graph.pattern.keys
    return {
        "found": np.intersect1d(found, truth),
        "missed": np.setdiff1d(truth, found),
        "extra": np.setdiff1d(found, truth),
    }


def draw(ax, p, outcome, title):
    places = np.column_stack(np.divmod(np.arange(p), isqrt(p)))
    for kind, (color, dashes) in STYLES.items():
        lines = places[Pattern.from_keys(p, outcome[kind]).edges]
        ax.add_collection(LineCollection(lines, colors=color, linestyles=dashes, linewidths=1.2, label=kind))
    ax.scatter(*places.T, s=4, color="black", zorder=3)
    ax.set(aspect=1, xticks=[], yticks=[], frame_on=False)
    ax.set_title(title, fontsize=9)


if __name__ == "__main__":
    figure = Figure(figsize=(12, 4.8), layout="constrained")
    header("p", "n", "Edges", *(f"{name}: {kind}" for name in METHODS.values() for kind in ("missed", "extra")))
    for (p, ratio), axes in zip(product((16, 64, 256), (5, 10)), figure.subplots(2, 6).T, strict=True):
        counts = []
        for (method, name), ax in zip(METHODS.items(), axes, strict=True):
            outcomes = [compare(p, ratio * p, method, seed) for seed in range(SEEDS)]
            counts += [np.mean([len(outcome[kind]) for outcome in outcomes]) for kind in ("missed", "extra")]
            draw(ax, p, outcomes[0], f"{name}\np = {p}, n = {ratio * p}")
        row(p, ratio * p, 2 * (p - isqrt(p)), *counts)
    figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    for path in sys.argv[1:]:
        figure.savefig(path, dpi=100)
