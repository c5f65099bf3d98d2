from pathlib import Path

import pytest

import gaussgraph as gg
from gaussgraph.cli.app import main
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


def test_figures_and_tables_by_name_with_the_drawing_options(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("places.csv").write_text(
        "node,x,y\n" + "".join(f"{n},{k},{k * k}.25\n" for k, n in enumerate(fits.marks().names))
    )
    outputs = "--plot n.svg --report r.html --figure path=p.svg --nodes n.csv --table edge=e.csv"
    drawing = "--groups a*=Open,*=Closed --palette Open=#123456 --layout places.csv --rings --minimum 0.1 --size 4x4"
    main(f"learn --example marks --method glasso {outputs} {drawing}".split())
    assert all(part in Path("n.svg").read_text() for part in ("Closed", "#123456", "Ring: variance", "under 0.1"))
    assert all(part in Path("r.html").read_text("utf-8") for part in ('["Closed","Open"]', "16.25"))
    assert "EBIC" in Path("p.svg").read_text() and "Open" in Path("n.csv").read_text()
    assert Path("e.csv").read_text().startswith("source,target")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"figure": ["path.pdf"]}, "NAME=FILE"),
        ({"figure": ["paths=p.pdf"]}, "no figure called 'paths'"),
        ({"figure": ["path=p.csv"]}, "ends in one of"),
        ({"table": ["nodes=n.csv"]}, "no table called 'nodes'"),
        ({"table": ["node=n.csv"], "nodes": Path("n.csv")}, "same path"),
        ({"rings": True, "report": Path("r.html")}, "--rings is for the network's figure"),
        ({"groups": "comunities", "plot": Path("p.pdf")}, "neither a file"),
        ({"layout": "gone.csv", "plot": Path("p.pdf")}, "no file"),
        ({"palette": "red,blurple", "plot": Path("p.pdf")}, "blurple"),
        ({"cut": 0.5, "maximum": 0.2, "plot": Path("p.pdf")}, "below maximum"),
    ],
)
def test_refused_before_any_work(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(gg.InputError, match=message):
        Writing(**options).check(result=gg.Fit)


@pytest.mark.parametrize("command", ["test", "compare --by algebra", "series", "posterior", "learn --family torus"])
def test_loadings_are_refused_before_the_work_where_there_are_none(command, tmp_path, capsys):
    name, *options = command.split()
    with pytest.raises(SystemExit):
        main([name, str(gg.gallery.example("marks")), *options, "--loadings", str(tmp_path / "l.csv")])
    assert "--loadings is for a single Gaussian fit" in capsys.readouterr().err and not any(tmp_path.iterdir())
