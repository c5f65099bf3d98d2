"""A warning for the methods that assume no hidden factors."""

from gaussgraph.runtime.blas_threads import serial_blas
from gaussgraph.samples.sample import Sample
from gaussgraph.search.factors.pilot import pilot
from gaussgraph.search.factors.search import FEWEST_VARIABLES

_COMPONENTS = 7  # the pilot's first look; their number is not needed
_NOTE = (
    "The data show signs of hidden factors, which this model leaves out, so many edges may be indirect. "
    "learn() removes them."
)


def factor_notes(sample: Sample) -> tuple[str, ...]:
    """A note if the leading principal components stand for something hidden."""
    if (p := len(sample.names)) < FEWEST_VARIABLES:
        return ()
    moments = (sample.proxy.sample if sample.proxy else sample).complete.moments
    if not (most := min(_COMPONENTS, p // 4, moments.dof // 8)):
        return ()
    share = min((sample.about.worth or moments.n) / moments.n, 1.0)
    with serial_blas(sample.is_small):
        return (_NOTE,) * (pilot(moments.standardized(), most, share).count > 0)
