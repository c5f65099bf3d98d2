"""What stands, in a loaded fit, for the parts that a file does not hold whole."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.errors import InputError
from gaussgraph.linalg.pattern import Pattern
from gaussgraph.moments.base import Moments


@dataclass(frozen=True, eq=False, repr=False)
class SavedRecord:
    """A record such as ``fit.search``, as it was saved. It prints as it did, and has the same attributes."""

    kind: str
    text: str
    attributes: dict[str, Any]

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["attributes"][name]
        except KeyError:
            raise AttributeError(name) from None

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<saved {self.kind}: {self.text}>"


class PatternMoments(Moments):
    """The sample covariance on a pattern only. `scale` and `index` are as in `MatrixMoments`."""

    def __init__(
        self, pattern: Pattern, values: Floats, n: int, dof: int, scale: Floats | None = None, index: Ints | None = None
    ) -> None:
        self.pattern, self.values, self.n, self.dof = pattern, values, n, dof
        self.index = np.arange(pattern.p) if index is None else index
        self.scale = np.ones(len(self.index)) if scale is None else scale
        self.variances = values[self.index] * self.scale**2

    def entries(self, rows: Ints, columns: Ints) -> Floats:
        slots = self.pattern.locate(self.index[rows], self.index[columns])
        if (slots < 0).any():
            raise _not_saved()
        return self.values[slots] * self.scale[rows] * self.scale[columns]

    def block(self, members: Ints) -> Floats:
        if len(members) > self.pattern.degrees.max() + 1:  # no clique, and perhaps too large to form
            raise _not_saved()
        return self.entries(members[:, None], members[None, :])

    def blocks(self, indptr: Ints, members: Ints) -> Floats:
        return np.concatenate([self.block(group).ravel() for group in np.split(members, indptr[1:-1])])

    def multiplier(self, members: Ints) -> Callable[[Floats], Floats]:
        return self.block(members).__matmul__

    def root(self, members: Ints) -> Floats:
        raise _not_saved()

    def panels(self, *_: Any, **__: Any) -> NoReturn:
        raise _not_saved()

    strongest = panels

    def subset(self, members: Ints) -> "PatternMoments":
        return PatternMoments(self.pattern, self.values, self.n, self.dof, self.scale[members], self.index[members])

    def scaled(self, scale: Floats) -> "PatternMoments":
        return PatternMoments(self.pattern, self.values, self.n, self.dof, self.scale * scale, self.index)


def _not_saved() -> InputError:
    return InputError(
        "This needs sample covariances off the graph, which the file of a large fit does not hold. "
        "Fit the model to the data again: fit(data, loaded.model)."
    )
