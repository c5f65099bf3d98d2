import openpyxl
import pytest

from gaussgraph import InputError
from gaussgraph.models.colored import ColoredGraph

MODEL = ColoredGraph([["left arm", "größe"], ["b"]], [[("left arm", "b"), ("größe", "b")]])
CLEAN = "left arm, größe\nb\nleft arm:b, größe:b\n"


def read(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "colors.txt").write_bytes(text.encode(encoding))
    return ColoredGraph.from_file(path)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "# A title, with: signs\n# kind = rcor\n\nleft arm : b + b:größe  # ties\nb\n`left arm`;größe",
        'sep=;\r\n"left arm";"größe";\r\n"b";;\r\n;;\r\n"left arm:b";"größe:b";\r\n',
        CLEAN.replace(", ", "\t") + "Kind = RCON",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_as_people_save_it(tmp_path, text, encoding):
    assert read(tmp_path, text, encoding) == MODEL


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for line in CLEAN.splitlines():
        book.active.append(line.split(", "))
    book.save(tmp_path / "colors.xlsx")
    assert ColoredGraph.from_file(tmp_path / "colors.xlsx") == MODEL


@pytest.mark.parametrize(
    "names", [[0, 1, 2], ["1", "2", "3"], ["a:b", "c, `d`", "# e"], ["kind = rcor", " x", "x-y"], ['5"', "b", "é"]]
)
@pytest.mark.parametrize("kind", ["rcon", "rcor"])
def test_round_trip(tmp_path, names, kind):
    a, b, c = names
    model = ColoredGraph([[a], [b, c]], [[(a, b), (c, a)]], kind=kind)
    assert read(tmp_path, model.text()) == model


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a, b\nb", "'b' is in line 1 of the colors and again in line 2"),
        ("a, b\na:b\nb:a", "line 2 of the colors and again in line 3"),
        ("a, b:c", "line 1 has 'b:c'"),
        ("a, b, c\na:b:c", "line 2 has 'a:b:c'"),
        ("a, b\na:", "Line 2"),
        ("a, `b", "Line 1"),
        ("a, b\na - b", "Write an edge as 'a:b'"),
        ("a b\na:b", "edge class names 'a', 'b'"),
        ("kind = rcop\na", "kind must be"),
        ("# nothing", "no class of vertices"),
    ],
)
def test_errors_name_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
