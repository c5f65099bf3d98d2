"""How hidden factors are shown."""

import matplotlib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.io import mmread

import gaussgraph as gg
from gaussgraph.cli.app import main
from tests.factor_problems import problem
from tests.output import fits

ROWS, CHAIN, *_ = problem()
ACCOUNT = "edges are direct dependences given them"


@pytest.fixture(scope="module")
def fit():
    return gg.fit(ROWS, CHAIN, factors=2)


def test_the_tables_hold_standardized_loadings(fit):
    loadings, factors = fit.loadings / ROWS.std(axis=0)[:, None], fit.factor_table(leading=1)
    table = pd.DataFrame(fit.loading_table()).set_index("node")
    assert list(table) == ["factor_1", "factor_2"] and tuple(table.index) == fit.names
    assert_allclose(table, loadings)
    assert_allclose(factors["variance_share"], (loadings**2).mean(axis=0))
    assert factors["variance_share"][0] >= factors["variance_share"][1]
    first = np.abs(loadings[:, 0]).argmax()
    assert factors["leading_variables"][0] == f"{first} ({loadings[first, 0]:+.2f})"
    with pytest.raises(gg.InputError, match="leading"):
        fit.factor_table(leading=0)


def test_a_fit_without_factors_says_nothing_of_them():
    plain = fits.marks()
    assert plain.factor_table().row_count == 0 and list(plain.loading_table()) == ["node"]
    assert "actor" not in plain.summary() + repr(plain) + plain._repr_html_()


def test_every_view_tells_of_the_factors(fit):
    matplotlib.use("agg")
    share, leading = fit.factor_table()["variance_share"].sum(), fit.factor_table()["leading_variables"]
    for text in (fit.summary(), fit._repr_html_(), fit.plot().texts[-1].get_text()):
        assert f"2 hidden factors removed ({share:.0%} of the variance)" in text and ACCOUNT in text
        assert all(each in text for each in leading)
    assert repr(fit).endswith("23 edges, 2 factors>") and not fit.plot(legend=False, labels=False).texts
    matplotlib.pyplot.close("all")


def test_exports_carry_the_loadings_and_the_whole_precision(fit, tmp_path):
    networkx = pytest.importorskip("networkx")
    fit.export(tmp_path / "g.graphml")
    for vertex in (fit.to_networkx().nodes[3], networkx.read_graphml(tmp_path / "g.graphml").nodes["3"]):
        assert vertex["factor_2"] == fit.loading_table()["factor_2"][3]
        assert vertex["factor_share"] == fit.node_table()["factor_share"][3]
    fit.export(tmp_path / "Q.mtx")
    assert_allclose(mmread(tmp_path / "Q.mtx").toarray(), fit.precision.toarray())


@pytest.mark.filterwarnings("ignore:Glyph")
def test_names_stay_text(tmp_path):
    fit = fits.hostile_factor()
    assert "<img" not in fit._repr_html_() and "<script" not in fit._repr_html_() and "\x07" not in fit.summary()
    fit.export(tmp_path / "figure.svg")


def test_the_command_line_keeps_and_writes_factors(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(ROWS).add_prefix("v").to_csv("rows.csv", index=False)

    def run(command, *options):
        main([command, "rows.csv", *options])
        return capsys.readouterr().out

    assert ACCOUNT in run("learn", "--factors", "2", "--save", "saved", "--loadings", "L.csv", "--edges", "edges.csv")
    assert_allclose(pd.read_csv("L.csv")["factor_2"], gg.load("saved").loading_table()["factor_2"])
    assert "2 hidden factors" in run("fit", "--graph", "saved")
    assert "1 hidden factor " in run("fit", "--graph", "edges.csv", "--factors", "1")
    assert "Factors" not in run("fit", "--graph", "saved", "--factors", "0") + run("learn", "--factors", "0")
    assert ACCOUNT in run("learn", "--factors", "auto", "--method", "glasso")
    assert ACCOUNT in run("bootstrap", "--factors", "2", "--resamples", "2", "--loadings", "again.csv")
    assert pd.read_csv("again.csv").shape == (24, 3)
    for words, message in (
        (["learn", "--factors", "many"], "whole number"),
        (["learn", "--factors=-1"], "whole number"),
        (["learn", "--loadings", "rows.csv"], "rows.csv"),
        (["learn", "--loadings", "L.xlsx"], "--loadings writes"),
        (["learn", "--family", "torus", "--loadings", "L.csv"], "single Gaussian fit"),
        (["fit", "--graph", "empty", "--factors", "auto"], "given number"),
        (["check", "--graph", "saved"], "no hidden factors"),
        (["colors", "--graph", "saved"], "no hidden factors"),
    ):
        with pytest.raises(SystemExit):
            run(*words)
        assert message in capsys.readouterr().err
