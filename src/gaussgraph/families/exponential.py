"""Exponential families, log q(x) = ⟨θ, t(x)⟩ - a(θ) + b(x), as score matching sees them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gaussgraph.arrays import Floats, Ints, Seed
from gaussgraph.errors import InputError, check_distinct, checked_count, refusing
from gaussgraph.runtime.randomness import generator

Function = Callable[[Floats], Any]
WeightFunction = Callable[[Floats], tuple[Floats, Floats]]


class Terms(NamedTuple):
    """A share of each row's Hyvärinen score, ½ Σ_c (θ·slopes[:, i, c])² + θ·linear[:, i], in some of the parameters."""

    parameters: Ints
    slopes: Floats
    linear: Floats


class Family(ABC):
    """What `score_match` needs of a family. `p` is None if any number of columns will do."""

    p: int | None = None
    names: tuple[str, ...] | None = None

    @abstractmethod
    def terms(self, x: Floats) -> Iterator[Terms]:
        """The score of rows x, less the part that does not depend on θ."""

    def constant(self, x: Floats) -> Floats:
        """The rest of the score, which comes from the base measure."""
        return np.zeros(len(x))

    def check_rows(self, x: Floats) -> None:  # noqa: B027
        """Refuse rows outside the sample space."""

    def flaw(self, theta: Floats) -> str | None:
        """Why θ is outside the parameter space; None if it is inside."""
        return None

    @property
    def knows_parameter_space(self) -> bool:
        return True

    def parameters(self, theta: Floats) -> dict[str, Any]:
        """θ in the family's usual terms."""
        return {} if self.names is None else dict(zip(self.names, np.asarray(theta).tolist(), strict=True))


class SampledFamily(Family):
    """A ready-made family."""

    names: tuple[str, ...]

    def sample(self, theta: Any, n: int, *, rng: Seed = None) -> Floats:
        """Draw n rows, shape (n, p)."""
        return self._sample(self._valid(theta), checked_count("n", n, 0), generator(rng))

    @abstractmethod
    def _sample(self, theta: Floats, n: int, rng: np.random.Generator) -> Floats: ...

    def _shaped(self, theta: Any) -> Floats:
        return checked_array("theta", theta, (len(self.names),))

    def _valid(self, theta: Any) -> Floats:
        values = self._shaped(theta)
        if flaw := self.flaw(values):
            raise InputError(f"These parameters cannot be sampled: {flaw}.")
        return values

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.p} variable{'s' * (self.p != 1)}, {len(self.names):,} parameters>"


class ExponentialFamily(Family):
    """A family given by the derivatives of its d statistics t, for rows x of shape (n, p).

    Parameters
    ----------
    gradient
        x → ∂t_u/∂x_j, shape (n, d, p).
    laplacian
        x → Σ_j ∂²t_u/∂x_j², shape (n, d). With a `weight` it must give the terms of that sum, shape (n, d, p).
    base_gradient, base_laplacian
        x → ∇b, shape (n, p), and x → Δb, shape (n,), or its terms, (n, p), with a `weight`.
        Estimates need only the first; Hyvärinen scores need both.
    weight
        x → (h, h′), each of shape (n, p), for a space with a boundary at which h vanishes; see `Weight`.
    names
        Of the parameters.
    valid
        θ → whether it is in the parameter space.

    Examples
    --------
    A normal law with mean zero, t(x) = -x²/2, whose θ is the precision:

    >>> from gaussgraph.api.score_match import score_match
    >>> family = ExponentialFamily(lambda x: -x[:, None, :], lambda x: -np.ones((len(x), 1)))
    >>> score_match([-0.5, 0.5, 0.5], family).theta
    array([4.])
    """

    def __init__(
        self,
        gradient: Function,
        laplacian: Function,
        *,
        base_gradient: Function | None = None,
        base_laplacian: Function | None = None,
        weight: WeightFunction | None = None,
        names: Iterable[str] | None = None,
        valid: Callable[[Floats], bool] | None = None,
    ) -> None:
        optional = [f for f in (base_gradient, base_laplacian, weight, valid) if f is not None]
        if not all(map(callable, [gradient, laplacian, *optional])):
            raise InputError("ExponentialFamily takes functions of the rows. For formulas, use its from_sympy.")
        if base_laplacian is not None and base_gradient is None:
            raise InputError("base_laplacian needs base_gradient too.")
        self.gradient, self.laplacian, self.weight, self.valid = gradient, laplacian, weight, valid
        self.base_gradient, self.base_laplacian = base_gradient, base_laplacian
        self.names = None if names is None else tuple(names)
        check_distinct(self.names or (), "parameter")

    @classmethod
    def from_sympy(
        cls, statistics: Sequence[Any], variables: Any, *, base: Any = 0, **options: Any
    ) -> "ExponentialFamily":
        """Derive the family from SymPy expressions for t and b in `variables`, one symbol for each column.

        The options are `weight`, `names` and `valid`. The parameters are named after the statistics by default.
        """
        from gaussgraph.families.symbolic import Derivatives

        t, b = Derivatives(statistics, variables), Derivatives([base], variables)
        options.setdefault("names", t.names)
        slopes, bends = partial(b, 1, which=0), partial(b, 2, which=0)
        family = cls(partial(t, 1), partial(t, 2), base_gradient=slopes, base_laplacian=bends, **options)
        family.p = t.p
        return family

    def terms(self, x: Floats) -> Iterator[Terms]:
        n, p = x.shape
        slopes = _returned("gradient", self.gradient(x), {"(n, d, p)": (n, self.names and len(self.names), p)})
        d = slopes.shape[1]
        shapes: dict[str, tuple] = {"(n, d, p)": (n, d, p)}
        if self.weight is None or p == 1:
            shapes = {"(n, d)": (n, d)} | shapes
        bends = _returned("laplacian", self.laplacian(x), shapes).reshape(n, d, -1)
        h, drift = self._weights(x)
        linear = (bends if h is None else bends * h[:, None]).sum(axis=2)
        if self.base_gradient is not None:
            drift = drift + self._base_gradient(x) * (1.0 if h is None else h)
        if np.ndim(drift):
            linear += np.einsum("idp,ip->id", slopes, drift)
        slopes = slopes if h is None else slopes * np.sqrt(h)[:, None]
        yield Terms(np.arange(d), np.ascontiguousarray(slopes.transpose(1, 0, 2)), linear.T)

    def constant(self, x: Floats) -> Floats:
        if self.base_gradient is None:
            return super().constant(x)
        if self.base_laplacian is None:
            raise InputError("The Hyvärinen score of a family with a base measure needs its base_laplacian.")
        shapes: dict[str, tuple] = {"(n, p)": x.shape}
        if self.weight is None or x.shape[1] == 1:
            shapes = {"(n,)": (len(x),)} | shapes
        bends = _returned("base_laplacian", self.base_laplacian(x), shapes).reshape(len(x), -1)
        slopes, (h, drift) = self._base_gradient(x), self._weights(x)
        h = np.ones((1, 1)) if h is None else h
        return (h * slopes**2 / 2 + drift * slopes).sum(axis=1) + (h * bends).sum(axis=1)

    def flaw(self, theta: Floats) -> str | None:
        return None if self.valid is None or self.valid(theta) else "the family's own test rejects it"

    @property
    def knows_parameter_space(self) -> bool:
        return self.valid is not None

    def _base_gradient(self, x: Floats) -> Floats:
        assert self.base_gradient is not None
        return _returned("base_gradient", self.base_gradient(x), {"(n, p)": x.shape})

    def _weights(self, x: Floats) -> tuple[Floats | None, Any]:
        return (None, 0.0) if self.weight is None else checked_weights(self.weight, x)

    def __repr__(self) -> str:
        return "<ExponentialFamily>"


def checked_weights(weight: WeightFunction, x: Floats) -> tuple[Floats, Floats]:
    """h and h′ at the rows, from a user's function."""
    pair = weight(x)
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise InputError("The family's weight must return the pair (h, h′).")
    h, slope = (_returned("weight", part, {"(n, p)": x.shape}) for part in pair)
    if (h < 0).any():
        raise InputError("The weight is negative for some rows, which must lie outside the family's space.")
    return h, slope


def _returned(name: str, value: Any, shapes: dict[str, tuple]) -> Floats:
    """A user's function's value, which must have one of the `shapes`. None stands for any length."""
    with refusing(f"The family's {name} must return an array of numbers: {{error}}."):
        array = np.asarray(value, dtype=np.float64)
    fits = (
        len(s) == array.ndim and all(k in (None, m) for k, m in zip(s, array.shape, strict=True))
        for s in shapes.values()
    )
    if not any(fits) or not array.size:
        symbols, shape = next(iter(shapes.items()))
        raise InputError(
            f"The family's {name} must return shape {symbols} = {str(shape).replace('None', 'd')} for n rows, "
            f"d statistics and p variables, but returned {array.shape}."
        )
    if not np.isfinite(array).all():
        raise InputError(f"The family's {name} is infinite or NaN for some rows. Are they in its sample space?")
    return array


def checked_array(name: str, value: Any, shape: tuple[int, ...]) -> Floats:
    with refusing(f"{name} must be an array of numbers, not {{value}}.", value=value):
        array = np.asarray(value.toarray() if hasattr(value, "toarray") else value, dtype=np.float64)
    if array.shape != shape or not np.isfinite(array).all():
        raise InputError(f"{name} must be finite and have shape {shape}; it has shape {array.shape}.")
    return array


def check_within(x: Floats, low: float, high: float, family: str) -> None:
    """Refuse values outside a closed interval, naming their column."""
    for row, column in np.argwhere((x < low) | (x > high))[:1]:
        raise InputError(
            f"{family} needs values from {low:g} to {high:g}, but column {{variables}} has {x[row, column]:g}.",
            [column],
        )
