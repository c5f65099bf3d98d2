"""Reading a saved fit."""

from gaussgraph.files.paths import PathLike
from gaussgraph.results.colored_fit import as_fit
from gaussgraph.results.fit import Fit
from gaussgraph.storage.document import read_fit


def load(path: PathLike) -> Fit:
    """Read a fit that `Fit.save` wrote. Nothing in the file is executed.

    Examples
    --------
    >>> import gaussgraph as gg
    >>> path = getfixture("tmp_path") / "marks.ggfit"
    >>> gg.fit(gg.gallery.example("marks"), "mechanics:vectors:algebra + algebra:analysis:statistics").save(path)
    >>> load(path)
    <Fit by mle: 5 variables, 88 rows, 6 edges>
    """
    return as_fit(read_fit(path))
