"""Stepwise search within the quadratic model, where a move is one sweep of its matrix and needs no refit."""

from typing import NamedTuple

import numpy as np

from gaussgraph.arrays import Floats
from gaussgraph.search.stepwise.moves import Quadratic
from gaussgraph.search.stepwise.problem import NEGLIGIBLE

_MOST_MOVES = 1000
_LONGEST_DETOUR = 30
_LARGE_SHARE = 0.05
_STRIP = 32


class _State(NamedTuple):
    """The model after `moves`. `signs` is 1 for an absent pair and -1 for an edge."""

    moves: tuple[int, ...]
    total: float
    vector: Floats
    diagonal: Floats
    signs: Floats


class Planner:
    """Proposes lists of moves, as positions among the model's pairs. A pair that is listed twice ends as it began."""

    def __init__(self, model: Quadratic) -> None:
        self.model, self.n = model, model.problem.moments.n
        # The penalty, on the scale of the score or Wald statistic that stands in for the likelihood ratio.
        share = -np.expm1(-model.problem.penalty / self.n)
        self.prices = self.n * np.where(model.present, share / (1 + share), share)
        self.start = _State((), 0.0, model.vector, model.matrix.diagonal().copy(), np.where(model.present, -1.0, 1.0))
        # A sweep is a change of rank one. They are kept apart and applied only to the row in use, so undoing is free.
        self.sweeps, self.pivots = np.empty((_MOST_MOVES, len(model.pairs))), np.empty(_MOST_MOVES)

    def descent(self) -> tuple[int, ...]:
        """The best move, again and again. After large moves it stops early, as they outdate the model."""
        first = self._changes(self.start).min()
        least = first / 3 if first < -_LARGE_SHARE * self.n else -NEGLIGIBLE
        return self._descend(self.start, least, _MOST_MOVES).moves

    def detours(self, count: int, slack: float) -> list[tuple[int, ...]]:
        """Force each of the `count` most promising moves and descend from there.

        Returns the ways that end elsewhere and less than `slack` above the start, best first.
        """
        promise, found = self._promise(), {}
        for k in np.argsort(promise, kind="stable")[: min(count, np.isfinite(promise).sum())].tolist():
            state = self._descend(self._toggle(self.start, k), -NEGLIGIBLE, _LONGEST_DETOUR, held=k)
            if len(state.moves) > 1:
                state = self._descend(state, -NEGLIGIBLE, 2 * _LONGEST_DETOUR)
                found[tuple(np.flatnonzero(np.bincount(state.moves) % 2).tolist())] = state.total
        return sorted(
            (moves for moves, total in found.items() if len(moves) > 1 and total < slack), key=found.__getitem__
        )

    def _promise(self) -> Floats:
        """Each move's change plus those of all the moves that it makes worthwhile; infinite if it makes none."""
        _, _, vector, diagonal, signs = self.start
        changes, relief = self._changes(self.start), np.zeros(len(vector))
        usable = np.flatnonzero(np.isfinite(changes))
        for strip in np.array_split(usable, 1 + len(usable) // _STRIP):
            rows = self.model.matrix[strip]
            slopes = rows / diagonal[strip, None]
            after = self._changes(
                _State((), 0.0, vector - slopes * vector[strip, None], diagonal - slopes * rows, signs)
            )
            after[np.arange(len(strip)), strip] = 0
            relief[strip] = np.minimum(
                after - np.minimum(changes, 0), 0, where=after < 0, out=np.zeros(after.shape)
            ).sum(1)
        return np.where(relief < -NEGLIGIBLE, changes + relief, np.inf)

    def _descend(self, state: _State, least: float, most: int, held: int | None = None) -> _State:
        while len(state.moves) < most:
            changes = self._changes(state)
            if held is not None:
                changes[held] = np.inf
            if not self.model.problem.reversible:
                changes[list(state.moves)] = np.inf
            k = int(changes.argmin())
            if not changes[k] < least:
                break
            state = self._toggle(state, k)
        return state

    def _changes(self, state: _State) -> Floats:
        usable = state.signs * state.diagonal > 0
        statistics = np.divide(state.vector**2, state.diagonal, out=np.full(usable.shape, -np.inf), where=usable)
        return state.signs * self.prices - self.n / 2 * statistics

    def _toggle(self, state: _State, k: int) -> _State:
        step, pivot, sign, value = len(state.moves), state.diagonal[k], state.signs[k], state.vector[k]
        sweep = self.model.matrix[k] - (self.sweeps[:step, k] / self.pivots[:step]) @ self.sweeps[:step]
        sweep[k] = pivot - sign
        self.sweeps[step], self.pivots[step] = sweep, pivot
        vector, diagonal, signs = (
            state.vector - sweep * (value / pivot),
            state.diagonal - sweep**2 / pivot,
            state.signs.copy(),
        )
        vector[k], diagonal[k], signs[k] = sign * value / pivot, -1 / pivot, -sign
        total = state.total + sign * self.prices[k] - self.n / 2 * value**2 / pivot
        return _State((*state.moves, k), total, vector, diagonal, signs)
