"""Rows whose covariance is moved toward a multiple of the identity, which admits constant and collinear columns."""

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.moments.matrix import MatrixMoments
from gaussgraph.moments.rows import Rows
from gaussgraph.samples.complete import CompleteSample
from gaussgraph.samples.sample import About, Sample


class ShrunkSample(CompleteSample):
    """(1 - `share`) W plus `share` times its mean variance. Transformed rows are first given the `variances`."""

    is_shrunk = True

    def __init__(self, about: About, rows: Rows, share: float, variances: Floats | None = None) -> None:
        self.share, self.variances = share, rows.variances if variances is None else variances
        matrix, scale = rows.product()
        scale = scale * np.sqrt(self.variances / np.where(rows.variances > 0, rows.variances, 1))
        shrunk = (1 - share) * matrix * np.outer(scale, scale) + share * self.variances.mean() * np.eye(rows.p)
        super().__init__(about, MatrixMoments(shrunk, rows.worth, rows.dof))
        self.rows, self._mean = rows, rows.mean

    def values(self) -> None:
        return None

    def like(self, rows: Rows, about: About | None = None) -> "ShrunkSample":
        return ShrunkSample(about or self.about, rows, self.share, self.variances)


def shrunk(sample: Sample, share: float) -> Sample:
    """A sample of complete rows, shrunk by this share."""
    if not share or sample.rows is None:
        return sample
    result = ShrunkSample(sample.about, sample.rows, share)
    result.given = sample.given
    if (proxy := sample.proxy) and isinstance(proxy.sample, CompleteSample):
        assert proxy.sample.rows is not None
        result.adopt(proxy._replace(sample=result.like(proxy.sample.rows)))
    return result
