import csv

import pytest
from cyclopts import App

from gaussgraph.cli.posterior import posterior
from gaussgraph.errors import InputError


def run(*arguments):
    App(default_command=posterior, result_action="return_value")(arguments, exit_on_error=False)


def test_it_prints_and_writes_every_pair(tmp_path, capsys):
    run("--example", "frets", "--D", "1", "--edges", str(tmp_path / "edges.csv"))
    assert "by enumeration" in capsys.readouterr().out
    rows = list(csv.DictReader((tmp_path / "edges.csv").read_text().splitlines()))
    assert list(rows[0]) == ["source", "target", "partial_correlation", "probability"]
    assert (len(rows), float(rows[0]["probability"])) == (6, pytest.approx(0.998535921))


def test_chains_report_their_error(capsys):
    run("--example", "marks", "--method", "mcmc", "--tolerance", "0.02", "--seed", "4")
    assert "R-hat up to 1.00" in capsys.readouterr().out


def test_a_negative_seed_is_refused():
    with pytest.raises(InputError, match="seed"):
        run("--example", "marks", "--seed=-1")
