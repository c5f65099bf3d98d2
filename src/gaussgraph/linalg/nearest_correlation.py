"""The nearest correlation matrix whose eigenvalues reach a floor."""

import numpy as np

from gaussgraph.arrays import Floats


def nearest_correlation(matrix: Floats, floor: float) -> Floats:
    """The matrix with unit diagonal and no eigenvalue under `floor` that is nearest in the Frobenius norm.

    The dual problem is smooth and has one unknown for each diagonal entry, so L-BFGS solves it in a dozen or two
    eigendecompositions.
    """
    from scipy.optimize import minimize

    def root(shift: Floats) -> Floats:
        eigenvalues, vectors = np.linalg.eigh(matrix + np.diag(shift - floor))
        positive = eigenvalues > 0
        return vectors[:, positive] * np.sqrt(eigenvalues[positive])

    def dual(shift: Floats) -> tuple[float, Floats]:
        squares = root(shift) ** 2
        return (squares.sum(axis=0) ** 2).sum() / 2 - (1 - floor) * shift.sum(), squares.sum(axis=1) - (1 - floor)

    options = {"gtol": 1e-6, "ftol": 0.0, "maxiter": 200}
    factor = root(minimize(dual, np.zeros(len(matrix)), jac=True, method="L-BFGS-B", options=options).x)
    # Rescaling the rows meets both constraints exactly, whatever error the solver left.
    factor *= np.sqrt((1 - floor) / (factor**2).sum(axis=1))[:, None]
    nearest = factor @ factor.T
    np.fill_diagonal(nearest, 1.0)
    return nearest
