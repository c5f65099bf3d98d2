"""When a model can be estimated."""

from dataclasses import dataclass
from textwrap import fill

import numpy as np

from gaussgraph.existence.generic_rank import MOST_FREE


@dataclass(frozen=True, repr=False)
class Estimability:
    """How many rows a model needs, and what exists for given data.

    Attributes
    ----------
    threshold
        The fewest zero-mean rows for which the SME exists, for almost all data. Estimating the mean costs one more.
        The MLE then exists too. None if a rank was past its size limit, which leaves only `lower` and `upper`.
    proved
        Whether `threshold` is certain. If not, `chance_of_error` bounds the chance that it is too high,
        or is NaN for a rank found in floating point.
    reason
        Why no fewer rows will do, and why these do.
    sme_exists, sme_definite, mle_exists
        For the data, or None without any. `findings` says it in words, with the causes.
    """

    lower: int
    upper: int
    chance_of_error: float
    reason: str
    sme_exists: bool | None = None
    sme_definite: bool | None = None
    mle_exists: bool | None = None
    findings: tuple[str, ...] = ()

    @property
    def threshold(self) -> int | None:
        return self.lower if self.lower == self.upper else None

    @property
    def proved(self) -> bool:
        return self.threshold is not None and self.chance_of_error == 0

    def __repr__(self) -> str:
        need = f"{self.lower:,}" if self.threshold else f"between {self.lower:,} and {self.upper:,}"
        lines = [f"The SME needs {need} row{'s' * (self.upper > 1)} if the mean is known, and one more if not."]
        lines += [*self.reason.splitlines(), self._certainty(), *self.findings]
        return "\n".join(fill(line, 100, subsequent_indent="  ") for line in lines)

    def _certainty(self) -> str:
        if self.threshold is None:
            return f"The exact number needs a rank past the size limit, which is at most {MOST_FREE:,} free unknowns."
        if np.isnan(self.chance_of_error):
            return "This is numerical and not proved, since the basis is not of whole numbers."
        if self.proved:
            return "This is proved."
        return f"This is probabilistic: the chance that fewer rows suffice is at most {self.chance_of_error:.1e}."


@dataclass(frozen=True, repr=False)
class DefiniteChance:
    """In how many of `draws` samples of `n` zero-mean rows the SME `existed`, and in how many it was `definite`."""

    n: int
    draws: int
    existed: int
    definite: int

    @property
    def value(self) -> float:
        """The estimated chance that the SME exists and is positive definite."""
        return self.definite / self.draws

    @property
    def error(self) -> float:
        """Its standard error, with two successes and two failures added so that it is never zero."""
        share = (self.definite + 2) / (self.draws + 4)
        return float(np.sqrt(share * (1 - share) / (self.draws + 4)))

    def __repr__(self) -> str:
        return (
            f"With {self.n:,} zero-mean rows the SME is positive definite with chance {self.value:.3f} ± "
            f"{self.error:.3f}. It existed in {self.existed:,} of {self.draws:,} draws."
        )
