import pytest

import gaussgraph as gg
from gaussgraph.cli.writing import Writing
from gaussgraph.output import placement
from tests.output import fits


def test_a_refused_picture_costs_no_other_result(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(placement, "MOST_VERTICES", 2)
    writing = Writing(edges=tmp_path / "e.csv", report=tmp_path / "r.html", export=tmp_path / "g.graphml")
    with pytest.raises(gg.InputError, match=r"r.html was not written. A picture holds .*\nWritten: .*e.csv.*g.graphml"):
        writing.write(fits.marks())
    assert sorted(path.name for path in tmp_path.iterdir()) == ["e.csv", "g.graphml"]
    assert "5 variables" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("option", "name"),
    [("edges", "e.xlsx"), ("edges", "e.csv.gz"), ("save", "fit.csv"), ("report", "r.pdf"), ("plot", "p.csv")],
)
def test_a_name_that_promises_another_format(tmp_path, option, name):
    with pytest.raises(gg.InputError, match=f"--{option} writes .* cannot be called {name}"):
        Writing(**{option: tmp_path / name}).check()
