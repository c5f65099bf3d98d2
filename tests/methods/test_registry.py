import inspect
import re
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import gaussgraph as gg
from gaussgraph.methods.registry import METHODS, all_options

MARKS = gg.gallery.example("marks")
RECIPE = re.search(
    r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/architecture.md").read_text("utf-8"), re.S
)[1]


def test_the_recipe_for_a_new_search_reaches_python_and_a_file(monkeypatch, tmp_path):
    exec(RECIPE, scope := {})
    monkeypatch.setitem(METHODS, "strong", scope["STRONG"])
    fit = gg.learn(MARKS, method="strong", cutoff=0.65)
    assert fit.edges == [("algebra", "analysis"), ("algebra", "statistics")] and "above 0.65" in fit.summary()
    assert gg.bootstrap(MARKS, method="strong", cutoff=0.65, resamples=4).fit.edges == fit.edges
    fit.save(tmp_path / "fit.ggfit")
    assert gg.load(tmp_path / "fit.ggfit").summary() == fit.summary()
    with pytest.raises(gg.InputError, match="belongs to 'strong'"):
        gg.learn(MARKS, cutoff=0.6)


def test_it_reaches_the_command_line_whose_help_needs_no_numerics():
    code = f"""{RECIPE}
import sys
from gaussgraph.methods.registry import METHODS
METHODS["strong"] = STRONG
from gaussgraph.cli.app import main
main(["learn", "--help"])
assert "scipy" not in sys.modules
main("learn --example marks --method strong --cutoff 0.65".split())
"""
    printed = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout
    assert "--cutoff" in printed and "88 rows, 2 edges" in printed


def test_learn_names_and_explains_every_option():
    parameters = inspect.signature(gg.learn).parameters
    explained = {name for line in re.findall(r"^    (\w[\w, ]*)$", gg.learn.__doc__, re.M) for name in line.split(", ")}
    assert {option.name for option in all_options()} <= parameters.keys() & explained


@pytest.mark.parametrize(("method", "p"), [("glasso", 10_001), ("stepwise", 5000)])
def test_too_many_variables_are_refused_before_any_square_matrix(method, p):
    X = np.random.default_rng(0).standard_normal((20, p))
    X[0, 0] = np.nan if method == "stepwise" else 0
    tracemalloc.start()
    with pytest.raises(gg.InputError, match=f"not {p:,}"):
        gg.learn(X, method=method)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < p * p * 8 / 2
