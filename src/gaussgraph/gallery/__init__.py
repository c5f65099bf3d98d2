"""Example data, families of precision matrices, and a sampler for them."""

from gaussgraph.gallery.examples import example
from gaussgraph.gallery.precisions import FAMILIES, band, classic_lattice, clusters, hubs, lattice, random, star, stiff
from gaussgraph.gallery.sampling import sample, sample_classic_lattice

__all__ = [
    "FAMILIES",
    "band",
    "classic_lattice",
    "clusters",
    "example",
    "hubs",
    "lattice",
    "random",
    "sample",
    "sample_classic_lattice",
    "star",
    "stiff",
]
