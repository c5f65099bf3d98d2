"""Information criteria: -2 log-likelihood, plus a penalty for each edge."""

import numpy as np

from gaussgraph.errors import check_choice, real_above


def edge_penalty(criterion: str, gamma: float, n: int, p: int) -> float:
    """What one edge costs: 2 under AIC, log n under BIC, and log n + 4γ log p under the extended BIC."""
    check_choice("criterion", criterion, ("aic", "bic", "ebic"))
    gamma = real_above("gamma", gamma, 0, or_equal=True)
    return 2.0 if criterion == "aic" else float(np.log(n) + (criterion == "ebic") * 4 * gamma * np.log(p))
