"""The bundled data sets."""

from pathlib import Path

from gaussgraph.errors import check_choice


def example(name: str) -> Path:
    """The path of a bundled table, which every function accepts as data.

    ``"marks"``
        Marks of 88 students in five mathematics examinations.
        Mardia, Kent and Bibby (1979), *Multivariate Analysis*, Academic Press.
    ``"frets"``
        Head length and breadth in mm of the first two sons of 25 families.
        Frets (1921), Heredity of head form in man, *Genetica* 3, 193.
    """
    check_choice("The example", name, ("marks", "frets"))
    return Path(__file__).with_name("data") / f"{name}.csv"
