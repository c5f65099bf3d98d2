import csv
import os

import numpy as np
import pytest

from gaussgraph.errors import InputError
from gaussgraph.files.read import read_table
from gaussgraph.output.atomic import atomic_write, check_writable
from gaussgraph.output.delimited import write_csv


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "out.txt"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as file:
        file.write("new")
        raise KeyboardInterrupt
    assert path.read_text() == "old" and os.listdir(tmp_path) == ["out.txt"]


def test_a_write_keeps_links_and_permissions(tmp_path):
    path, link = tmp_path / "out.txt", tmp_path / "link.txt"
    path.touch(0o600)
    link.symlink_to(path)
    with atomic_write(link) as file:
        file.write("new")
    assert link.is_symlink() and path.read_text() == "new" and path.stat().st_mode & 0o777 == 0o600


def test_inputs_are_never_replaced(tmp_path):
    data, link = tmp_path / "data.csv", tmp_path / "link.csv"
    data.write_text("a,b\n1,2\n")
    link.symlink_to(data)
    with pytest.raises(InputError, match="replace the input"):
        check_writable(link, inputs=[None, data])
    check_writable(data)
    read_table(data)
    for path in (data, link):
        with pytest.raises(InputError, match="replace the input"):
            write_csv({"x": [1]}, path)
    assert data.read_text() == "a,b\n1,2\n"


def test_paths_that_cannot_be_written(tmp_path):
    for path, message in ((tmp_path, "a folder"), (tmp_path / "no" / "x", "does not exist"), (None, "path")):
        with pytest.raises(InputError, match=message):
            check_writable(path)


def test_csv_keeps_numbers_and_disarms_formulas(tmp_path):
    texts = ["=1+1", "+x", "-x", "@x", "\tx", "\rx", " =x"]
    plain = ['a,"b"\n', "x;=1", "é"]
    numbers = np.random.default_rng(0).normal(size=10)
    numbers[0] = np.nan
    write_csv({"=name": np.array(texts + plain, object), "x": numbers, "k": [-1] * 9 + [None]}, tmp_path / "out.csv")
    with open(tmp_path / "out.csv", newline="", encoding="utf-8-sig") as file:
        names, values, counts = zip(*csv.reader(file), strict=True)
    assert list(names) == ["'" + text for text in ["=name", *texts]] + plain
    assert values[1] == counts[-1] == "" and counts[1] == "-1"
    assert list(map(float, values[2:])) == numbers[1:].tolist()


@pytest.mark.parametrize(
    ("name", "line"),
    [("a", "a,"), ("a,b", '"a,b",'), ("x;=1", '"x;=1",""'), ("x\t=1", '"x\t=1",""'), ("x\r=1", '"x\r=1",""')],
)
def test_csv_quotes_what_a_spreadsheet_could_split(tmp_path, name, line):
    write_csv({"name": [name], "x": np.array([np.nan])}, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().decode().split("\n")[1] == line


def test_csv_marks_its_encoding_only_if_that_matters(tmp_path):
    for name, start in ("a", b"a,"), ("é;", b"\xef\xbb\xbf"):
        write_csv({name: np.array([1.5, np.nan, 3]), "b": np.array([2, 7, 1])}, tmp_path / f"{len(name)}.csv")
        assert (tmp_path / f"{len(name)}.csv").read_bytes().startswith(start)
        table = read_table(tmp_path / f"{len(name)}.csv")
        assert table.names == (name, "b")
        np.testing.assert_array_equal(table.values, [[1.5, 2], [np.nan, 7], [3, 1]])
