"""Information criteria: -2 log-likelihood, plus a penalty for each edge."""

from numbers import Real

import numpy as np

from gaussgraph.errors import InputError, check_choice


def edge_penalty(criterion: str, gamma: float, n: int, p: int) -> float:
    """What one edge costs: 2 under AIC, log n under BIC, and log n + 4γ log p under the extended BIC."""
    check_choice("criterion", criterion, ("aic", "bic", "ebic"))
    if not isinstance(gamma, Real) or not 0 <= float(gamma) < np.inf:
        raise InputError(f"gamma is a number of at least 0, such as 0.5, not {gamma!r}.")
    return 2.0 if criterion == "aic" else float(np.log(n) + (criterion == "ebic") * 4 * gamma * np.log(p))
