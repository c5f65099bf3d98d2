"""The main public calls, briefly. `.ci/oldest` runs these with the oldest dependencies that the package allows."""

import io
import subprocess
import sys

import numpy as np
import pytest
from scipy.io import mmread

import gaussgraph as gg

MARKS = gg.gallery.example("marks")
ROWS = np.loadtxt(MARKS, delimiter=",", skiprows=1)
BUTTERFLY = "mechanics:vectors:algebra + algebra:analysis:statistics"


def shown(result):
    """Printed to a Western Windows stream."""
    stream = io.TextIOWrapper(io.BytesIO(), "cp1252")
    print(result, result.summary() if hasattr(result, "summary") else "", file=stream)
    return result


def test_reading(tmp_path):
    np.testing.assert_array_equal(gg.read(MARKS).values, ROWS)
    (tmp_path / "latin.csv").write_bytes("größe;b\n1,5;2\n3;NA\n".encode("cp1252"))
    assert gg.read(tmp_path / "latin.csv").names == ("größe", "b")


def test_reading_a_workbook_and_a_frame(tmp_path):
    import pandas as pd
    import pyreadstat

    frame = pd.read_csv(MARKS)
    frame.to_excel(tmp_path / "marks.xlsx", index=False)
    pyreadstat.write_sav(frame, str(tmp_path / "marks.sav"))
    for source in tmp_path / "marks.xlsx", tmp_path / "marks.sav":
        np.testing.assert_array_equal(gg.read(source).values, ROWS)
    assert gg.learn(frame).edges == gg.learn(MARKS).edges


@pytest.mark.parametrize("method", ["calibrated", "forbes-lauritzen", "stepwise", "glasso", "lasso-sme"])
def test_learning(method):
    options = {"criterion": "ebic"} if method == "stepwise" else {}
    assert ("algebra", "analysis") in shown(gg.learn(MARKS, method=method, **options)).edges


def test_learning_with_gaps():
    gaps = np.where(np.random.default_rng(0).random(ROWS.shape) < 0.05, np.nan, ROWS)
    assert (2, 3) in shown(gg.learn(gaps)).edges


def test_fitting():
    fit = shown(gg.fit(MARKS, BUTTERFLY))
    assert shown(fit.test()).statistic == pytest.approx(0.895712, abs=1e-6)
    colored = gg.ColoredGraph([[0, 1, 2]], [[(0, 1), (0, 2), (1, 2)]])
    linear = gg.LinearModel([np.eye(3), np.ones((3, 3))])
    first, second = (shown(gg.fit(ROWS[:, :3], model)).precision.toarray() for model in (colored, linear))
    np.testing.assert_allclose(first, second, rtol=1e-6)


def test_estimability_of_a_real_valued_model():
    basis = np.random.default_rng(0).normal(size=(4, 4, 4))
    assert shown(gg.estimability(gg.LinearModel([np.eye(4), *(basis + basis.mT)]))).threshold == 2


def test_bootstrap_and_posterior():
    shown(gg.bootstrap(MARKS, resamples=20))
    shown(gg.posterior(MARKS, sweeps=100))


def test_saving_and_exporting(tmp_path):
    fit = gg.fit(MARKS, BUTTERFLY)
    fit.save(tmp_path / "out.ggfit")
    assert gg.load(tmp_path / "out.ggfit").summary() == fit.summary()
    for suffix in "csv", "graphml", "mtx", "html", "png":
        fit.export(tmp_path / f"out.{suffix}")
    np.testing.assert_array_equal(mmread(tmp_path / "out.mtx").toarray(), fit.precision.toarray())
    assert gg.fit(MARKS, tmp_path / "out.csv").edges == fit.edges
    assert fit.to_networkx().number_of_edges() == 6


def test_the_command_line():
    for arguments, status, expected in (["--help"], 0, "--method"), ([MARKS], 0, "algebra"), (["--no"], 2, "--no"):
        done = subprocess.run([sys.executable, "-m", "gaussgraph", "learn", *arguments], capture_output=True, text=True)
        assert done.returncode == status and expected in done.stdout + done.stderr


def test_a_lattice():
    """The default search and its refit, on a graph whose factor calls BLAS."""
    rows = gg.gallery.sample(gg.gallery.lattice(400, rng=0), 1000, rng=0)
    fit = gg.learn(rows)
    i, j = fit.precision.nonzero()
    assert len(fit.edges) > 500
    np.testing.assert_allclose(np.linalg.inv(fit.precision.toarray())[i, j], np.cov(rows.T, ddof=0)[i, j], atol=1e-5)
