"""Which columns are so far from Gaussian that they would pass the search's thresholds by chance."""

import numpy as np
from scipy.special import ndtri

from gaussgraph.arrays import Floats, Ints

_FAMILY_LEVEL = 1e-3
_COLUMN_LEVEL = 0.05
_TOLERATED_INFLATION = 0.1
_FEWEST_ROWS = 8
_ROWS_TO_TELL_APART = 30  # with fewer, a column that looks Gaussian in a table that does not is still suspect


def troublesome_columns(skewness: Floats, kurtosis: Floats, counts: int | Ints) -> Ints:
    """The columns whose shape matters; none unless the table as a whole is clearly not Gaussian."""
    p, n = len(skewness), np.maximum(counts, _FEWEST_ROWS, dtype=np.float64)
    departures = np.maximum(np.abs(_skewness_deviate(skewness, n)), _kurtosis_deviate(kurtosis, n))
    # With few rows no single column can look extreme, but far too many can look unusual.
    unusual, expected = np.count_nonzero(departures > -ndtri(_COLUMN_LEVEL / 3)), _COLUMN_LEVEL * p
    if departures.max() < -ndtri(_FAMILY_LEVEL / (3 * p)) and unusual < 2 * expected + 4 * np.sqrt(expected) + 2:
        return np.arange(0)
    # The leading Cramér terms: the log of the factor by which two such columns pass the threshold z too often.
    z = -ndtri(0.05 / p**2)
    inflation = skewness**2 / np.sqrt(n) * z**3 / 6 + np.maximum(kurtosis, 0) ** 2 / n * z**4 / 24
    suspect = departures > -ndtri(_COLUMN_LEVEL / 3)
    return np.flatnonzero((suspect & (inflation > _TOLERATED_INFLATION)) | (n < _ROWS_TO_TELL_APART))


def has_long_tail(kurtosis: Floats, counts: int | Ints) -> bool:
    """Whether some column's tail is longer than a Gaussian table of this width would show."""
    j = int((kurtosis * np.sqrt(counts)).argmax())
    n = max(counts if isinstance(counts, int) else counts[j], _FEWEST_ROWS)
    return bool(_kurtosis_deviate(kurtosis[j], np.float64(n)) > -ndtri(10 * _FAMILY_LEVEL / len(kurtosis)))  # type: ignore[arg-type]


def _skewness_deviate(skewness: Floats, n: Floats) -> Floats:
    """D'Agostino's transformation of a Gaussian sample's skewness to a standard normal."""
    standardized = skewness * np.sqrt((n + 1) * (n + 3) / (6 * (n - 2)))
    peak = 3 * (n * n + 27 * n - 70) * (n + 1) * (n + 3) / ((n - 2) * (n + 5) * (n + 7) * (n + 9))
    spread = np.sqrt(2 * (peak - 1)) - 2
    return np.arcsinh(standardized * np.sqrt(spread / 2)) / np.sqrt(np.log1p(spread) / 2)


def _kurtosis_deviate(kurtosis: Floats, n: Floats) -> Floats:
    """Anscombe and Glynn's transformation of the excess kurtosis, for heavy tails only."""
    variance = 24 * n * (n - 2) * (n - 3) / ((n + 1) ** 2 * (n + 3) * (n + 5))
    standardized = np.maximum(kurtosis + 6 / (n + 1), 0) / np.sqrt(variance)
    skew = 6 * (n * n - 5 * n + 2) / ((n + 7) * (n + 9)) * np.sqrt(6 * (n + 3) * (n + 5) / (n * (n - 2) * (n - 3)))
    dof = 6 + 8 / skew * (2 / skew + np.sqrt(1 + 4 / skew**2))
    return (1 - 2 / (9 * dof) - np.cbrt((1 - 2 / dof) / (1 + standardized * np.sqrt(2 / (dof - 4))))) * np.sqrt(
        4.5 * dof
    )
