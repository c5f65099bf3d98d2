"""The graphical model for angles."""

from typing import Any

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.families.pairwise import Features, PairwiseFamily

WIDEST_RADIANS = 4 * np.pi  # larger angles are likely degrees


class TorusGraph(PairwiseFamily):
    """q(x) ∝ exp(Σ_j α_jᵀu_j + Σ_edges u_jᵀ Φ_jk u_k), where u_j = (cos x_j, sin x_j) and x is in radians.

    θ lists α_j for each variable, then the four entries of Φ for each edge. Every θ is in the parameter space.
    An edge's term is also ``rotation * cos(x_j - x_k - lag) + reflection * cos(x_j + x_k - phase)``.
    `sample` is a Gibbs sampler, so its law is exact only in the limit of many sweeps.

    Parameters
    ----------
    graph
        A `Graph`, or a number of variables for the complete graph.

    Examples
    --------
    >>> TorusGraph(2).parameters([0, 0, 0, 0, 1.5, 0, 0, 1.5])["rotation"]
    array([1.5])
    """

    title = "torus graph"
    own_names = ("cos", "sin")
    edge_names = ("cos_cos", "cos_sin", "sin_cos", "sin_sin")

    def features(self, x: Floats) -> Features:
        cos, sin = np.cos(x.T), np.sin(x.T)
        u, slopes = (np.ascontiguousarray(np.stack(pair, axis=1)) for pair in ((cos, sin), (-sin, cos)))
        bends = -u
        return Features(u, slopes, bends, slopes, bends)

    def parameters(self, theta: Floats) -> dict[str, Any]:
        own, edges = self.split(self._shaped(theta))
        cc, cs, sc, ss = edges.T
        alone, difference, total = own @ [1, 1j], (cc + ss + 1j * (sc - cs)) / 2, (cc - ss + 1j * (sc + cs)) / 2
        return {
            "direction": np.angle(alone),
            "concentration": np.abs(alone),
            "rotation": np.abs(difference),
            "lag": np.angle(difference),
            "reflection": np.abs(total),
            "phase": np.angle(total),
        }

    def edge_columns(self, theta: Floats) -> dict[str, Floats]:
        found = self.parameters(theta)
        strength = np.hypot(found["rotation"], found["reflection"])
        return {"strength": strength} | {name: found[name] for name in ("rotation", "lag", "reflection", "phase")}

    def _conditional(self, own: Floats, field: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        cos, sin = own[:, None] + field
        x = rng.vonmises(np.arctan2(sin, cos), np.hypot(cos, sin))
        return x, np.stack((np.cos(x), np.sin(x)))
