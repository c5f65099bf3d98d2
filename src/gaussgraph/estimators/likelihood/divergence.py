"""Why no MLE exists, in words.

It exists unless some positive semidefinite K ≠ 0 in the model has tr(KW) = 0. The likelihood grows without end along
such a K, whose variables are the ones to name.
"""

import numpy as np
from scipy import linalg

from gaussgraph.arrays import Floats, Ints
from gaussgraph.errors import GaussGraphError, InputError, NotEstimableError


def constant_columns(variables: Ints) -> NotEstimableError:
    return NotEstimableError("No MLE exists: there is no variation in {variables}. Remove constant columns.", variables)


def singular_clique(members: Ints, block: Floats | None, dof: int) -> GaussGraphError:
    """The error for a clique that has more members than `dof`, or else whose `block` of correlations is singular."""
    if block is None or len(members) > dof:
        return NotEstimableError(
            f"No MLE exists: the clique {{variables}} has {len(members):,} variables, but the data have only {dof:,} "
            f"degrees of freedom (the rows, less one if the mean is estimated). Add {len(members) - dof:,} or more "
            "rows, or remove an edge.",
            np.sort(members),
        )
    least, vector = linalg.eigh(block, subset_by_index=(0, 0))
    involved = np.sort(members[np.abs(vector[:, 0]) > 1e-4 * np.abs(vector).max()])
    if least[0] < -1e-6:
        return InputError(
            "The covariance matrix is not positive semidefinite on {variables}. If you have the rows, pass them.",
            involved,
        )
    return NotEstimableError(
        "No MLE exists: {variables} are collinear, and the graph joins them all. Remove one of these columns, "
        "or an edge between them.",
        involved,
    )


def suspects(inflation: Floats) -> Ints:
    """The variables on which K is growing without end, the fastest first, given each K_ii W_ii."""
    order = np.argsort(-inflation, kind="stable")
    return order[: max(1, np.count_nonzero(inflation > inflation.max() ** 0.5))]


def unbounded(variables: Ints, dof: int, certain: bool) -> NotEstimableError:
    """The error for an iteration that diverged on these variables, or if not `certain`, that grew without settling."""
    verdict = "No MLE exists" if certain else "No MLE was found, and probably none exists"
    cause = (
        f"The data have only {dof:,} degrees of freedom, too few for this part of the model. Add rows or remove edges."
        if len(variables) > dof
        else "These columns are collinear, or nearly so. Remove one of them, or some edges between them."
    )
    return NotEstimableError(
        f"{verdict}: the likelihood keeps growing as the precision of {{variables}} grows. {cause}", np.sort(variables)
    )
