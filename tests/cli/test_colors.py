"""The commands on colored graphs."""

import pytest

from gaussgraph import InputError
from gaussgraph.cli.app import main
from gaussgraph.cli.colors import colors
from gaussgraph.cli.fit import fit
from gaussgraph.cli.reading import Reading
from gaussgraph.cli.writing import Writing

MARKS = Reading(example="marks")


def test_learned_colors_can_be_fitted_and_checked(tmp_path, capsys):
    path = tmp_path / "colors.txt"
    colors(
        graph="mechanics:vectors:algebra + algebra:analysis:statistics", criterion="bic", classes=path, reading=MARKS
    )
    learned = capsys.readouterr().out
    assert path.read_text() in learned
    main(["fit", "--example", "marks", "--colors", str(path)])
    assert next(line for line in learned.splitlines() if "Log-likelihood" in line) in capsys.readouterr().out
    main(["check", "--example", "marks", "--colors", str(path)])
    assert "The SME exists and is positive definite.\nThe MLE exists." in capsys.readouterr().out


def test_check_needs_no_data(capsys):
    main(["check", "--graph", "a:b:c + c:d"])
    assert "needs 3 rows" in capsys.readouterr().out


def test_refusals(tmp_path):
    with pytest.raises(InputError, match="Give one model"):
        fit(reading=MARKS)
    with pytest.raises(InputError, match="same path"):
        colors(classes=tmp_path / "out.csv", reading=MARKS, writing=Writing(edges=tmp_path / "out.csv"))


def test_check_shows_a_title_that_was_read_as_a_vertex(tmp_path, capsys):
    (path := tmp_path / "colors.txt").write_text("My model\na, b\na:b\n")
    main(["check", "--colors", str(path)])
    assert "vertices on no edge: 'My model'" in capsys.readouterr().out


@pytest.mark.parametrize("command", [fit, colors])
def test_memory_is_passed_on(command, capsys):
    command(graph="algebra:vectors", memory="1GB", reading=MARKS)
    assert "88 rows" in capsys.readouterr().out
    with pytest.raises(InputError, match="memory"):
        command(graph="algebra:vectors", memory="plenty", reading=MARKS)
