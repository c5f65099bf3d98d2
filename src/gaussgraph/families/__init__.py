"""Exponential families for score matching, each with a sampler."""

from gaussgraph.families.exponential import ExponentialFamily
from gaussgraph.families.line import Gamma, Polynomial
from gaussgraph.families.nonnegative import NonNegativeGaussian
from gaussgraph.families.sphere import Bingham, VonMisesFisher
from gaussgraph.families.torus import TorusGraph
from gaussgraph.families.weight import Weight

__all__ = [
    "Bingham",
    "ExponentialFamily",
    "Gamma",
    "NonNegativeGaussian",
    "Polynomial",
    "TorusGraph",
    "VonMisesFisher",
    "Weight",
]
