"""The default search, and that of Forbes and Lauritzen."""

from functools import partial
from math import inf
from numbers import Real
from typing import Any

from gaussgraph.errors import InputError
from gaussgraph.methods.records import Method, Option

_SPARSITY = Option("sparsity", float, "Above 1, the default, for a sparser graph, and below 1 for a denser one.")


def _calibrated(sample: Any, forced: Any, forbidden: Any, factors: int | None, sparsity: Any = 1.0) -> Any:
    from gaussgraph.samples.default_search import default_search

    return default_search(sample, forced, forbidden, _checked(sparsity), factors)


def _forbes_lauritzen(sample: Any, forced: Any, forbidden: Any, sparsity: Any = 1.0) -> Any:
    from gaussgraph.search.forbes_lauritzen import forbes_lauritzen

    search = partial(forbes_lauritzen, forced=forced, forbidden=forbidden, sparsity=_checked(sparsity))
    sample.complete.check()
    return sample.complete.search(search, forced)


def _checked(sparsity: Any) -> Any:
    if not isinstance(sparsity, Real) or not 0 < float(sparsity) < inf:
        raise InputError(
            f"sparsity is a positive number, above 1 for fewer edges and below for more, not {sparsity!r}."
        )
    return sparsity


CALIBRATED = Method("calibrated", _calibrated, (_SPARSITY,), uses_proxy=True, finds_factors=True)
FORBES_LAURITZEN = Method("forbes-lauritzen", _forbes_lauritzen, (_SPARSITY,))
