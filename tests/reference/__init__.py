"""Loads the reference cases; README.md gives their origin."""

import json
from pathlib import Path

import numpy as np
import pytest

import gaussgraph as gg


def cases(topic, keep=lambda case: True):
    """The cases of one file, ready for ``pytest.mark.parametrize``."""
    found = json.loads(Path(__file__).with_name(f"{topic}.json").read_text())["cases"]
    return [pytest.param(case, id=case["id"]) for case in found if keep(case)]


def covariance(case):
    """A Covariance whose moments are the case's S, and whose n is the case's divisor f."""
    given = case["input"]
    n, W = given["n"], np.array(given["covariance"])
    if given.get("divisor") == "n-1":
        return gg.Covariance(W * n / (n - 1), n - 1, given["variables"], ddof=0, mean_known=True)
    return gg.Covariance(W, n, given["variables"], ddof=0)


def graph(case):
    """The case's graph without its colors."""
    return gg.Graph([edge for group in case["model"]["edge_classes"] for edge in group], case["input"]["variables"])


def distance(found, expected):
    """max |ΔK_ij| / √|K_ii K_jj|, for dense or sparse matrices."""
    found, expected = (np.asarray(K.toarray() if hasattr(K, "toarray") else K) for K in (found, expected))
    scale = np.sqrt(np.abs(np.diag(expected)))
    return np.abs((found - expected) / np.outer(scale, scale)).max()
