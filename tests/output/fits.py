"""Fits for the tests of output."""

from dataclasses import replace
from itertools import pairwise
from types import SimpleNamespace

import numpy as np

import gaussgraph as gg
from gaussgraph.linalg.pattern import Pattern

BUTTERFLY = "mechanics:vectors:algebra + algebra:analysis:statistics"
HOSTILE = [
    "</script><script>window.ran=1</script>",
    "=1+1",
    "$\\frac$ $x",
    '<img src=x onerror="ran=1">&',
    "é,\x07\n身",
]


def marks(**options):
    return gg.fit(gg.gallery.example("marks"), BUTTERFLY, **options)


def hostile():
    """A chain whose names are markup, formulas and TeX, and whose edges have both signs."""
    rows = np.random.default_rng(0).normal(size=(60, 5)).cumsum(axis=1) * [1, 1, -1, 1, 1]
    fit = gg.fit(dict(zip(HOSTILE, rows.T, strict=True)), gg.Graph(pairwise(HOSTILE)))
    return gg.Fit(replace(fit._fitted, about=fit._fitted.about.noting(f"Set aside {HOSTILE[0]}.")))


def colored():
    classes = SimpleNamespace(
        vertex_classes=[["algebra"], ["mechanics", "statistics"], ["vectors", "analysis"]],
        edge_classes=[[("vectors", "mechanics"), ("analysis", "statistics")], [("algebra", "vectors")]],
    )
    return gg.Fit(replace(marks()._fitted, model=classes))


def lattice(p, n=40):
    precision = gg.gallery.lattice(p, rng=0)
    rows = np.random.default_rng(0).normal(size=(n, p))
    return gg.fit(rows, gg.Graph.from_pattern(Pattern.from_matrix(precision)), method="sme")


def hostile_factor():
    rows = np.random.default_rng(0).normal(size=(60, 6))
    return gg.fit(dict(zip(HOSTILE, rows.T[:5] + rows.T[5], strict=True)), "empty", factors=1)
