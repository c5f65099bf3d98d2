import numpy as np
import pandas as pd
import pytest

import gaussgraph as gg
from gaussgraph.api.reading import read
from gaussgraph.errors import InputError

R = np.array([[1, 0.5, -0.3, 0.1], [0.5, 1, 0.2, 0.25], [-0.3, 0.2, 1, 0.4], [0.1, 0.25, 0.4, 1]])
NAMES = ("age", "mood", "pain", "sleep")
SHAPES = {
    "whole": lambda i, j: True,
    "no diagonal": lambda i, j: i != j,
    "lower": lambda i, j: i >= j,
    "upper": lambda i, j: i <= j,
    "strictly lower": lambda i, j: i > j,
    "strictly upper": lambda i, j: i < j,
}


@pytest.fixture
def matrix(tmp_path):
    def matrix(content, **options):
        (tmp_path / "r.csv").write_text(content, encoding="utf-8")
        return read(tmp_path / "r.csv", n=100, **options)

    return matrix


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("labels", [True, False])
@pytest.mark.parametrize(("delimiter", "gap"), [(",", ""), (" ", ""), ("\t", "-"), (";", "NA")])
def test_every_layout(matrix, shape, header, labels, delimiter, gap):
    rows = [[""] * labels + list(NAMES)] * header
    for i, name in enumerate(NAMES):
        rows.append([name] * labels + [f"{R[i, j]:g}" if SHAPES[shape](i, j) else gap for j in range(4)])
    text = "\n".join(delimiter.join(row) for row in rows)
    if shape.startswith("strictly") and not (header or labels or gap):
        with pytest.raises(InputError, match="may be covariances"):
            matrix(text)
        return
    result = matrix(text.replace(".", ",") if delimiter == ";" else text)
    assert result.names == (NAMES if header or labels else (0, 1, 2, 3))
    np.testing.assert_array_equal(result.matrix, R)


@pytest.mark.parametrize(
    "content",
    [
        "Table 2\nVariable,M,SD,1,2,3\n1. age,41.5,9.1,—\n2. mood,3.2,1.1,.50**,—\n3. pain,2,1,−.30*,.20,—\n"
        "4. sleep,7,1.5,.10,.25,.40**\n\n*p < .05,,\n",
        ",1,2,3,4\nage,(.81)\nmood,.5,(.7)\npain,-.3,.2,(.9)\nsleep,.1,.25,.4,(.66)\n",
        "v,age,mood,pain,sleep\n,-,-,-,-\nage,1\nmood,.5,1\npain,−.3,.2,1\nsleep,.1,.25,.4,1\n",
        ",age,mood,pain\nmood,.5\npain,-.3,.2\nsleep,.1,.25,.4\n",
        ",mood,pain,sleep\nage,.5,-.3,.1\nmood,,.2,.25\npain,,,.4\n",
        "1 age 1\n2 mood .5 1\n3 pain -.3 .2 1\n4 sleep .1 .25 .4 1\nMean 4 3 2 7\nSD 9 1 1 2\n",
        "age 1\nmood .5 1\npain -.3 .2 1\nsleep .1 .25 .4 1\nM 4 3 2 7\nSD 9 1 1 2\nN 99 98 99 97\n",
        ",1,2,3,4,M,SD\nage,1,,,,41,9\nmood,.5,1,,,3,1\npain,-.3,.2,1,,2,1\nsleep,.1,.25,.4,1,7,2\n",
    ],
)
def test_as_printed_in_papers(matrix, content):
    result = matrix(content)
    assert result.names == NAMES
    np.testing.assert_array_equal(result.matrix, R)


def test_other_formats_and_selection(tmp_path):
    frame = pd.DataFrame(4 * R, index=NAMES, columns=NAMES)
    frame.to_excel(tmp_path / "r.xlsx")
    frame.to_parquet(tmp_path / "r.parquet")
    for name in ("r.xlsx", "r.parquet"):
        np.testing.assert_array_equal(read(tmp_path / name, n=9, select=["pain", "age"]).matrix, [[4, -1.2], [-1.2, 4]])
    pd.DataFrame(R).to_csv(tmp_path / "r.csv")
    np.save(tmp_path / "r.npy", R)
    for name in ("r.csv", "r.npy"):
        np.testing.assert_array_equal(read(tmp_path / name, n=9).matrix, R)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,.5\n.4,1\n", "not symmetric"),
        ("a,b,c\n1\n.5,1\n.2,high,1\n", "row 4 has 'high'"),
        ("a,b,c\n1\n.5,1\n.2,1\n", "1, 2, 2 numbers"),
        (",b,a\na,1,.5\nb,.5,1\n", "one order"),
        ("a,b\n1\n.5,1\n.1,.2,1\n", "3 variables, but 2 names"),
        (".8\n.3,.7\n.2,.1,.9\n", "reliabilities"),
        (gg.gallery.example("marks").read_text(), "leave out n"),
    ],
)
def test_refusals(matrix, content, message):
    with pytest.raises(InputError, match=message):
        matrix(content)


def test_the_names_tell_whether_there_is_a_diagonal(matrix):
    assert matrix("a b c\na .8\nb .3 .7\nc .2 .1 .9\n").matrix[0, 0] == 0.8
    assert matrix("a b c\n.8\n.3 .4\n").matrix[0, 1] == 0.8
