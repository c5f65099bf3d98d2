"""The logarithm of an integral, with its method and its error."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import hypot

STANDARD_ERRORS = 3
"""How many Monte Carlo standard errors a stated error holds."""

_METHODS = ("exact", "fourier", "monte-carlo", "laplace")


@dataclass(frozen=True)
class LogIntegral:
    """A log normalizing constant, log marginal likelihood or log Bayes factor. ``float()`` gives its value.

    Attributes
    ----------
    value
        The natural logarithm.
    method
        ``"exact"``, ``"fourier"``, ``"monte-carlo"`` or ``"laplace"``; several are joined by ``+``.
    standard_error
        The Monte Carlo standard error of `value`.
    numerical_error
        An estimate from above of the error of quadrature and of Laplace's approximation.
    notes
        Sentences on the data behind it, such as how missing values were treated. `error` does not cover that.

    Examples
    --------
    >>> LogIntegral(2.0, "monte-carlo", standard_error=0.001) - LogIntegral(0.5)
    1.5 ± 0.003 (monte-carlo)
    """

    value: float
    method: str = "exact"
    standard_error: float = 0.0
    numerical_error: float = 0.0
    notes: tuple[str, ...] = ()

    @property
    def error(self) -> float:
        """How far `value` may be from the truth: three standard errors, plus the numerical error."""
        return STANDARD_ERRORS * self.standard_error + self.numerical_error

    def __add__(self, other: "LogIntegral") -> "LogIntegral":
        return LogIntegral(
            float(self.value + other.value),
            joined_methods((self.method, other.method)),
            hypot(self.standard_error, other.standard_error),
            float(self.numerical_error + other.numerical_error),
            tuple(dict.fromkeys(self.notes + other.notes)),
        )

    def __sub__(self, other: "LogIntegral") -> "LogIntegral":
        return self + replace(other, value=-other.value)

    def __float__(self) -> float:
        return float(self.value)

    def __repr__(self) -> str:
        text = f"{self.value:.10g}{f' ± {self.error:.2g}' if self.error else ''} ({self.method})"
        return "\nNote: ".join((text, *self.notes))


def joined_methods(methods: Iterable[str]) -> str:
    """The name for a result to which all these methods contributed."""
    used = {name for method in methods for name in method.split("+")}
    return "+".join(name for name in _METHODS[1:] if name in used) or "exact"
