"""Arrays that also say how they were obtained."""

from functools import partial
from typing import Any, Self

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.bayes.laws.g_wishart import dense_draws
from gaussgraph.errors import InputError
from gaussgraph.linalg.pattern import Pattern

MOST_VALUES = 500_000_000


class _Annotated(np.ndarray):
    """What is computed or sliced from such an array is a plain one, since the annotations no longer describe it."""

    @classmethod
    def of(cls, values: Floats, **annotations: Any) -> Self:
        array = np.asarray(values).view(cls)
        vars(array).update(annotations)
        return array

    def __array_finalize__(self, source: Any) -> None:
        vars(self).update(getattr(source, "__dict__", {}))

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return np.asarray(array)[()] if return_scalar else np.asarray(array)

    def __getitem__(self, key: Any) -> Any:
        return np.asarray(self)[key]

    def __reduce__(self) -> Any:
        return partial(self.of, **vars(self)), (np.asarray(self),)


class Draws(_Annotated):
    """A NumPy array of draws along its first axis.

    Attributes
    ----------
    method
        ``"exact"`` for independent draws from the law itself, or ``"mcmc"`` for those of a Markov chain.
    effective_size
        The number of independent draws that are worth as much, for the entry where that is least.
    """

    method: str
    effective_size: float

    def __repr__(self) -> str:
        chain = f"from a Markov chain, effective size {self.effective_size:,.0f}"
        return f"{np.asarray(self)!r}\n({'exact and independent' if self.method == 'exact' else chain})"


class Mean(_Annotated):
    """A NumPy array that holds the mean of a random matrix.

    Attributes
    ----------
    method
        ``"exact"``, ``"fourier"`` or ``"monte-carlo"``.
    standard_errors
        The Monte Carlo standard error of each element.
    """

    method: str
    standard_errors: Floats

    def __repr__(self) -> str:
        largest = self.standard_errors.max(initial=0)
        return f"{np.asarray(self)!r}\n({self.method}{f', standard errors up to {largest:.2g}' if largest else ''})"


def check_room(pattern: Pattern, size: int, edges_only: bool) -> None:
    """Refuse draws that would not fit in a few gigabytes."""
    values = size * (pattern.size if edges_only else pattern.p**2)
    if values > MOST_VALUES:
        advice = "Take fewer at a time." if edges_only else "Pass edges_only=True, or take fewer at a time."
        raise InputError(f"The result would hold {values:,} numbers; the limit is {MOST_VALUES:,}. {advice}")


def as_draws(pattern: Pattern, entries: Floats, edges_only: bool, effective_size: float | None = None) -> Draws:
    """Rows of entries, or their matrices. Only the draws of a chain come with an effective size."""
    return Draws.of(
        entries if edges_only else dense_draws(pattern, entries),
        method="exact" if effective_size is None else "mcmc",
        effective_size=float(len(entries)) if effective_size is None else effective_size,
    )
