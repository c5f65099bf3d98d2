"""A warning for the methods that assume no hidden factors."""

from contextlib import suppress

from gaussgraph.errors import GaussGraphError
from gaussgraph.runtime.blas_threads import serial_blas
from gaussgraph.samples.default_search import default_search
from gaussgraph.samples.sample import Sample
from gaussgraph.search.factors.pilot import most_automatic, pilot

_NOTE = (
    "The data show signs of hidden factors, which this model leaves out, so many edges may be indirect. "
    "learn() removes them."
)


def factor_notes(sample: Sample) -> tuple[str, ...]:
    """A note if the default search would remove factors.

    It is run only if the pilot shows signs of them. On few variables those alone are often false, as for a star.
    """
    if not most_automatic(len(sample.names), sample.sizes.dof):
        return ()
    # The caller may take data that the search refuses, such as collinear ones.
    with suppress(GaussGraphError), serial_blas(sample.is_small):
        moments = (sample.proxy.sample if sample.proxy else sample).complete.moments
        if pilot(moments).count and default_search(sample, factors=None).factors:
            return (_NOTE,)
    return ()
