"""What is known of a method before it runs. Checks, help, command-line flags and summaries come from these."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Option:
    """An option of a search.

    `kind` is its type on the command line, or None if the commands have it already. `is_graph` lets it name a file.
    """

    name: str
    kind: Any
    help: str
    is_graph: bool = False


@dataclass(frozen=True)
class Estimator:
    """A way to estimate K in a given space.

    Attributes
    ----------
    function
        Where the function of a space and moments is, as ``module:name``. None if only a search makes this estimate.
    has_errors, efficient
        Whether it has standard errors, and whether they are those of the MLE.
    standardizes
        Whether it depends on the units, and so takes ``standardize=``.
    keeps_variances
        Whether on an uncolored graph it solves an equation that sets each fitted variance, or each (WK)_ii, from the
        sample's.
    """

    name: str
    title: str
    function: str | None = None
    has_errors: bool = False
    efficient: bool = False
    standardizes: bool = False
    keeps_variances: bool = False


@dataclass(frozen=True)
class Method:
    """A way to find a graph.

    Attributes
    ----------
    search
        Takes a `Sample`, the `Pattern`s ``forced=`` and ``forbidden=``, and the `options` that the user gave.
        Returns a `Selection`.
    estimator
        What the selection's own estimate is, if it has one.
    uses_proxy
        Whether it searches the sample's proxy, as the default search does. Its rows are then treated by default.
    finds_factors
        Whether its search takes ``factors=``, a number or None to choose one, which is then the default. Another
        method is given what the default search's factors leave.
    allows_collinear
        Whether it has an answer for collinear columns.
    refits
        Whether its graph is worth fitting by another estimator.
    scheme, held
        How the bootstrap resamples by default, and the function from ``fit.search`` to the options that it holds fixed.
    """

    name: str
    search: Callable[..., Any]
    options: tuple[Option, ...] = ()
    estimator: Estimator | None = None
    uses_proxy: bool = False
    finds_factors: bool = False
    allows_collinear: bool = False
    refits: bool = True
    scheme: str = "halves"
    held: Callable[[Any], dict[str, Any]] | None = None
