"""What a coloring costs, beside its lack of fit."""

import numpy as np

from gaussgraph.arrays import Floats, Ints

CRITERIA = ("partition", "bic", "aic")


class Charge:
    """The price of the classes, on the scale of -2 log-likelihood.

    AIC and BIC charge for each parameter. ``"partition"`` adds to BIC -2 log of the partition's probability under
    Ewens's law, Π (size - 1)! / m! for m members. Halving a large class then costs 1.39 for each member, where chance
    gains 0.64; and setting one member apart costs 2 log m, which is what the most extreme gains by chance.

    Attributes
    ----------
    of_size
        The price of a class of each size from 0 up.
    most_per_member
        The most that one more member can lower the price of a class.
    """

    def __init__(self, criterion: str, n: int, vertices: int, edges: int) -> None:
        self.p, largest = vertices, max(vertices, edges) + 1
        price = {"aic": 2.0, "bic": np.log(n), "partition": max(np.log(n), 2.0)}[criterion]
        steps = 2.0 * (criterion == "partition") * np.log(np.arange(1, 2 * largest))
        factorials = np.concatenate(([0.0], np.cumsum(steps)))
        self.of_size: Floats = np.concatenate(([0.0], price - factorials))
        self.most_per_member = float(steps[largest - 1])
        self._constant = factorials[vertices] + factorials[edges]

    def __call__(self, colors: Ints) -> float:
        return float(self.of_size[np.bincount(colors)].sum() + self._constant)


def renumbered(colors: Ints) -> Ints:
    """The same classes, numbered in order of first appearance, so that those of vertices come first."""
    _, first, inverse = np.unique(colors, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]
