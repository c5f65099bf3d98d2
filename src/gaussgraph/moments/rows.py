"""A table of rows, read in chunks: its column summaries and its product with itself."""

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike
from scipy.linalg import get_blas_funcs

from gaussgraph.arrays import Floats, Ints
from gaussgraph.runtime.compiled import expect, kernel
from gaussgraph.runtime.progress import task
from gaussgraph.runtime.scratch import release, scratch_array
from gaussgraph.runtime.threads import map_ranges, map_threads

DEFAULT_MEMORY = 2_000_000_000
"""Bytes of working memory beyond the data."""

_COLUMNS_SIGNED = 24
_MULTIPLIERS = np.exp(np.sqrt(np.arange(2.0, 2 + _COLUMNS_SIGNED)) / 3)
_STEPS_PER_VALUE = 3
_VALUES_IN_CACHE = 1 << 16
_VALUES_PER_PRODUCT = 1 << 25

T = TypeVar("T")


@dataclass(frozen=True)
class PowerSums:
    """Sums of the first four powers of each column's distance from a common origin. Those of two chunks add.

    The origin is a row of the data, so that a large mean costs no accuracy.
    """

    count: int
    sums: Floats

    @classmethod
    def of(cls, chunk: Floats, origin: Floats) -> "PowerSums":
        sums = np.zeros((4, len(origin)))
        width = min(len(origin), 2048 if chunk.strides[1] <= chunk.strides[0] else 128)
        height = _VALUES_IN_CACHE // width
        with np.errstate(invalid="ignore", over="ignore"):
            for left in range(0, len(origin), width):
                part = slice(left, left + width)
                for top in range(0, len(chunk), height):
                    sums[:, part] += power_sums(np.subtract(chunk[top : top + height, part], origin[part], order="C"))
        return cls(len(chunk), sums)

    def __add__(self, other: "PowerSums") -> "PowerSums":
        with np.errstate(invalid="ignore"):
            return PowerSums(self.count + other.count, self.sums + other.sums)

    def shape(self) -> tuple[Floats, Floats]:
        """The skewness and excess kurtosis of each column; zero where they are undefined."""
        a, b, c, d = self.sums / self.count
        with np.errstate(all="ignore"):
            variance = b - a**2
            skewness = (c - 3 * a * b + 2 * a**3) / variance**1.5
            kurtosis = (d - 4 * a * c + 6 * a**2 * b - 3 * a**4) / variance**2 - 3
        return np.where(np.isfinite(skewness), skewness, 0), np.where(np.isfinite(kurtosis), kurtosis, 0)


class Rows:
    """n rows of p variables, never copied whole.

    Parameters
    ----------
    values
        Anything two-dimensional that slices into arrays: an array, a memory map, a zarr array.
    columns
        The columns to use; all if None.
    mean
        The known mean; estimated if None.
    memory
        Bytes of working memory.
    lost
        How many rows' worth of evidence is gone, to covariates or to dependence between the rows.
    """

    def __init__(
        self,
        values: Any,
        columns: Ints | None = None,
        mean: Floats | None = None,
        memory: int = DEFAULT_MEMORY,
        lost: int = 0,
    ) -> None:
        self.values, self.columns, self.known_mean, self.memory = values, columns, mean, memory
        self.n, self.p = int(values.shape[0]), int(values.shape[1] if columns is None else len(columns))
        self.lost, self.worth, self.dof = lost, self.n - lost, self.n - lost - (mean is None)
        self.dtype = np.dtype(np.float32 if values.dtype == np.float32 else np.float64)

    @cached_property
    def origin(self) -> Floats:
        return self.read(0, 1)[0].astype(np.float64)

    @property
    def power_sums(self) -> PowerSums:
        return self._summaries[0]

    @property
    def signatures(self) -> Floats:
        """A number for each row, which is equal for equal rows and seldom for others."""
        return np.concatenate(self._summaries[1])

    @cached_property
    def _summaries(self) -> tuple[PowerSums, tuple[Floats, ...]]:
        origin = self.origin
        expect(_STEPS_PER_VALUE * self.n * self.p)
        parts = self.map_chunks(lambda chunk: (PowerSums.of(chunk, origin), _signatures(chunk)), "Summing the columns")
        sums, signatures = zip(*parts, strict=True)
        return reduce(PowerSums.__add__, sums), signatures

    @cached_property
    def mean(self) -> Floats:
        return self.origin + self.power_sums.sums[0] / self.n if self.known_mean is None else self.known_mean

    @cached_property
    def variances(self) -> Floats:
        """Mean squares about `mean`; not finite for a column that holds such a value."""
        first, second = self.power_sums.sums[:2] / self.n
        with np.errstate(invalid="ignore", over="ignore"):
            offset = 0.0 if self.known_mean is None else self.origin + first - self.known_mean
            return np.maximum(second - first**2, 0) + offset**2

    def read(self, start: int, stop: int, members: Ints | slice = slice(None)) -> Floats:
        """Some rows of some variables, in `dtype`. The result may be a view of the data."""
        if self.columns is not None:
            members = self.columns[members]
        return np.asarray(np.asarray(self.values[start:stop])[:, members], dtype=self.dtype)

    def take(self, index: Ints, members: Ints | slice = slice(None)) -> Floats:
        """As `read`, for the rows with these numbers, as a new array."""
        if type(self.values) is np.ndarray and self.columns is None and isinstance(members, slice):
            return self.values[:, members].take(index, axis=0).astype(self.dtype, copy=False)
        out = np.empty((len(index), len(np.arange(self.p)[members])), self.dtype)
        for start, stop in self.spans(min(1 << 22, self.memory / 128)):
            if len(places := np.flatnonzero((index >= start) & (index < stop))):
                out[places] = self.read(start, stop)[index[places] - start][:, members]
                release(self.values)
        return out

    def derived(self, make: Callable[[int, int], Floats], n: int | None = None, known_mean: bool = True) -> "Rows":
        """New rows, of which ``make(start, stop)`` gives any stretch. They go to disk if they are large."""
        n = self.n if n is None else n
        values = scratch_array((n, self.p), self.dtype, self.memory / 8)
        step = self.spans(min(1 << 21, self.memory / 256))[0][1]
        for start in range(0, n, step):
            values[start : start + step] = make(start, min(start + step, n))
            release(values)
            release(self.values)
        return self.holding(values, self.known_mean if known_mean else None, self.lost * n // self.n)

    def holding(self, values: Any, mean: Floats | None, lost: int) -> "Rows":
        """Rows with these local values, whose arithmetic is done where that of these is."""
        return Rows(values, None, mean, self.memory, lost)

    def counting(self, worth: float) -> "Rows":
        """The same rows, as evidence of only this many."""
        new = copy(self)
        new.worth = min(self.worth, max(round(worth), 2))
        new.lost, new.dof = self.n - new.worth, self.dof - self.worth + new.worth
        return new

    def spans(self, values: float) -> list[tuple[int, int]]:
        """Ranges of rows that hold about this many values each."""
        width = int(self.values.shape[1])
        step, stored = max(1, int(values) // width), (getattr(self.values, "chunks", None) or (1,))[0]
        if isinstance(stored, int):
            # Part of a compressed chunk costs as much to read as all of it.
            step = max(step - step % stored, min(stored, int(self.memory / 128) // width), 1)
        return [(start, min(start + step, self.n)) for start in range(0, self.n, step)]

    def chunks(self, values: float, label: str | None = None) -> Iterator[Floats]:
        with task(label, self.n) as advance:
            for start, stop in self.spans(values):
                yield self.read(start, stop)
                release(self.values)
                advance(stop - start)

    def map_chunks(self, function: Callable[[Floats], T], label: str | None = None) -> list[T]:
        """Apply `function` to small chunks, in threads."""

        def apply(span: tuple[int, int]) -> T:
            result = function(self.read(*span))
            release(self.values)
            return result

        return map_threads(apply, self.spans(min(self.memory / 256, max(1 << 20, self.n * self.p / 64))), label)

    def product(self, dtype: DTypeLike = np.float64) -> tuple[Floats, Floats]:
        """A float64 matrix and a scale such that ``W[i, j] = scale[i] * matrix[i, j] * scale[j]``.

        `dtype` is the precision of the arithmetic. Chunks are centered and standardized before they are rounded to it.
        """
        deviations = np.sqrt(np.where(self.variances > 0, self.variances, 1.0))
        if self.n * self.p <= min(1 << 22, self.memory / 32) and dtype == np.float64:
            centered = self.read(0, self.n) - self.mean
            return centered.T @ centered, np.full(self.p, self.n**-0.5)
        syrk = get_blas_funcs("syrk", dtype=dtype)
        size = min(_VALUES_PER_PRODUCT, self.memory / 96)
        buffer = np.empty((self.spans(size)[0][1], self.p), dtype)
        upper = np.zeros((self.p, self.p), dtype, order="F")
        for chunk in self.chunks(size, "Forming the covariances"):
            part = standardize(chunk, self.mean, 1 / deviations, buffer[: len(chunk)])
            upper = syrk(1.0, part.T, beta=1.0, c=upper, overwrite_c=True)
        del buffer, part
        matrix = upper.T if dtype == np.float64 else np.empty((self.p, self.p))
        map_ranges(lambda start, stop: _mirror(upper.T, matrix, start, stop), self.p, matrix.size)
        return matrix, deviations * self.n**-0.5


def standardize(chunk: Floats, mean: Floats, scale: Floats, out: Floats) -> Floats:
    """``(chunk - mean) * scale`` in double precision, rounded once into `out`."""
    step = max(1, _VALUES_IN_CACHE // chunk.shape[1])

    def fill(start: int, stop: int) -> None:
        for top in range(start, stop, step):
            part = slice(top, min(top + step, stop))
            np.multiply(chunk[part] - mean, scale, out=out[part], casting="same_kind")

    map_ranges(fill, len(chunk), chunk.size)
    return out


def _signatures(chunk: Floats) -> Floats:
    return _weighted_sums(np.array(chunk[:, :_COLUMNS_SIGNED], np.float64, order="C"))


@kernel(steps=lambda x: x.size)
def _weighted_sums(x: Floats) -> Floats:
    """Every row is summed in the same order, as BLAS does not promise."""
    sums = np.zeros(len(x))
    for r in range(len(x)):
        total = 0.0
        for j in range(x.shape[1]):
            total += (x[r, j] if x[r, j] == x[r, j] else np.pi) * _MULTIPLIERS[j]
        sums[r] = total
    return sums


@kernel(steps=lambda x: _STEPS_PER_VALUE * x.size)
def power_sums(x: Floats) -> Floats:
    sums = np.zeros((4, x.shape[1]))
    first, second, third, fourth = sums[0], sums[1], sums[2], sums[3]
    for row in x:
        for j in range(len(row)):
            value = row[j]
            square = value * value
            first[j] += value
            second[j] += square
            third[j] += square * value
            fourth[j] += square * square
    return sums


@kernel
def _mirror(lower: Floats, out: Floats, start: int, stop: int) -> None:
    """Copy rows of a lower triangle to both triangles of `out`, in tiles that stay in cache."""
    for top in range(start, stop, 32):
        bottom = min(top + 32, stop)
        for j in range(bottom):
            for i in range(max(top, j), bottom):
                out[j, i] = lower[i, j]
        for i in range(top, bottom):
            for j in range(i):
                out[i, j] = lower[i, j]
