"""What every estimator returns."""

from dataclasses import dataclass

from gaussgraph.arrays import Floats


@dataclass(frozen=True, eq=False)
class Estimate:
    """A precision matrix in a space, and how well it solves its equation.

    Attributes
    ----------
    theta
        The parameters, in the units of the moments. ``space.expand(theta)`` gives the entries of K.
    residual
        The largest error in the estimator's defining equation, on the correlation scale.
    log_determinant
        log det K if the estimator came by it, which also proves K positive definite.
    loadings
        Those of the space's hidden factors, p × factors. K is then the precision given the factors.
    shrinkage
        The share by which the edges were shrunk to make K positive definite.
    """

    theta: Floats
    converged: bool
    residual: float
    iterations: int
    log_determinant: float | None = None
    loadings: Floats | None = None
    shrinkage: float = 0.0
