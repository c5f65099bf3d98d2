"""Random generators from whatever the user passes as ``rng=``."""

import numpy as np

from gaussgraph.arrays import Seed
from gaussgraph.errors import refusing


def generator(rng: Seed) -> np.random.Generator:
    """A generator as it is, or a new one from a seed."""
    with refusing("rng must be a whole number of at least 0, a NumPy Generator or None, not {value}.", value=rng):
        return np.random.default_rng(rng)
