"""Stepwise search within the quadratic model, where a move is one sweep of its matrix and needs no refit."""

from typing import NamedTuple

import numpy as np

from gaussgraph.arrays import Floats, Ints
from gaussgraph.runtime.compiled import kernel
from gaussgraph.search.stepwise.moves import Quadratic
from gaussgraph.search.stepwise.problem import NEGLIGIBLE

_LARGE_SHARE = 0.05
_MOST_MOVES = 1000
_LONGEST_DETOUR = 30
_VECTOR, _DIAGONAL, _SIGNS = range(3)


class _Model(NamedTuple):
    """A sweep is a change of rank one. They are kept apart and applied only to the row in use, so undoing is free."""

    matrix: Floats
    prices: Floats
    half_n: float
    reversible: bool
    sweeps: Floats
    pivots: Floats
    moves: Ints


class _State(NamedTuple):
    """After `moves`: the change in the criterion, and the vector, the diagonal and the signs (-1 for an edge)."""

    moves: tuple[int, ...]
    total: float
    rows: Floats


class Detour(NamedTuple):
    """Some moves, and the change in the criterion that the model expects of them together."""

    change: float
    moves: tuple[int, ...]


def net(moves: tuple[int, ...]) -> Ints:
    """The pairs that end toggled."""
    return np.flatnonzero(np.bincount(moves) % 2)


class Planner:
    """Proposes lists of moves, as positions among the model's pairs. A pair that is listed twice ends as it began."""

    def __init__(self, model: Quadratic) -> None:
        n, size = model.problem.moments.n, len(model.pairs)
        # The penalty, on the scale of the score or Wald statistic that stands in for the likelihood ratio.
        share = -np.expm1(-model.problem.penalty / n)
        prices = n * np.where(model.present, share / (1 + share), share)
        room = np.empty((_MOST_MOVES, size)), np.empty(_MOST_MOVES), np.empty(_MOST_MOVES, np.int64)
        self.model = _Model(model.matrix, prices, n / 2, model.problem.reversible, *room)
        self.start = _State((), 0.0, np.array([model.vector, model.matrix.diagonal(), 1.0 - 2 * model.present]))

    def descent(self) -> tuple[int, ...]:
        """The best move, again and again. After large moves it stops early, as they outdate the model."""
        first = self._after(self.start, most=1).total
        is_large = first < -_LARGE_SHARE * 2 * self.model.half_n
        return self._after(self.start, least=first / 3 if is_large else -NEGLIGIBLE, most=_MOST_MOVES).moves

    def detours(self, count: int, slack: float) -> list[Detour]:
        """Force each of the `count` most promising moves and descend from there.

        Returns the ways that end elsewhere and less than `slack` above the start, best first.
        """
        promise, found = _promise(self.model, self.start.rows), {}
        for k in np.argsort(promise, kind="stable")[: min(count, np.isfinite(promise).sum())].tolist():
            state = self._after(self.start, (k,), most=_LONGEST_DETOUR)
            if len(state.moves) > 1:
                state = self._after(state, most=2 * _LONGEST_DETOUR)
                found[tuple(net(state.moves).tolist())] = state.total
        return sorted(Detour(total, moves) for moves, total in found.items() if len(moves) > 1 and total < slack)

    def together(self, detours: list[Detour], margin: float) -> tuple[int, ...]:
        """The moves of those detours that each gain the `margin` after the ones before."""
        state = self.start
        for change, moves in detours:
            if change < -margin and set(moves).isdisjoint(state.moves) and len(state.moves + moves) < _MOST_MOVES:
                after = self._after(state, moves)
                state = after if after.total < state.total - margin else state
        return state.moves

    def _after(self, state: _State, forced: tuple[int, ...] = (), least: float = -NEGLIGIBLE, most: int = 0) -> _State:
        rows = state.rows.copy()
        count, change = _move(self.model, rows, len(state.moves), np.array(forced, np.int64), least, most)
        return _State(tuple(self.model.moves[:count].tolist()), state.total + change, rows)


@kernel(steps=lambda model, *_: 30 * len(model.prices), borrows=True)
def _move(model: _Model, rows: Floats, count: int, forced: Ints, least: float, most: int) -> tuple[int, float]:
    """Make the `forced` moves and keep them, and then the best while it is below `least`, up to `most` in all."""
    vector, diagonal, signs, total, first = rows[_VECTOR], rows[_DIAGONAL], rows[_SIGNS], 0.0, count
    while count < max(most, first + len(forced)):
        k, best = -1, least
        if count < first + len(forced):
            k = forced[count - first]
        else:
            for e in range(len(vector)):
                change = _change(model.half_n, model.prices[e], vector[e], diagonal[e], signs[e])
                if change < best and not (
                    _among(e, forced) or (not model.reversible and _among(e, model.moves[:count]))
                ):
                    k, best = e, change
            if k < 0:
                break
        pivot, sign, value, sweep = diagonal[k], signs[k], vector[k], model.sweeps[count]
        for e in range(len(sweep)):
            sweep[e] = model.matrix[k, e]
        for step in range(count):
            earlier, weight = model.sweeps[step], model.sweeps[step, k] / model.pivots[step]
            for e in range(len(sweep)):
                sweep[e] -= weight * earlier[e]
        sweep[k] = pivot - sign
        for e in range(len(sweep)):
            vector[e] -= sweep[e] * (value / pivot)
            diagonal[e] -= sweep[e] * sweep[e] * (1 / pivot)
        vector[k], diagonal[k], signs[k] = sign * value / pivot, -1 / pivot, -sign
        total += sign * model.prices[k] - model.half_n * value * value / pivot
        model.pivots[count], model.moves[count] = pivot, k
        count += 1
    return count, total


@kernel(steps=lambda model, _: 3 * model.matrix.size, vectorize=True)
def _promise(model: _Model, rows: Floats) -> Floats:
    """Each move's change plus those of all the moves that it makes worthwhile; infinite if it makes none."""
    vector, diagonal, signs, prices = rows[_VECTOR], rows[_DIAGONAL], rows[_SIGNS], model.prices
    changes, promise = np.empty(len(vector)), np.empty(len(vector))
    for e in range(len(vector)):
        changes[e] = _change(model.half_n, prices[e], vector[e], diagonal[e], signs[e])
    for k in range(len(vector)):
        row, inverse, value, relief = model.matrix[k], 1 / diagonal[k], vector[k], 0.0
        for e in range(len(vector) if changes[k] < np.inf else 0):
            slope = row[e] * inverse
            after = _change(model.half_n, prices[e], vector[e] - slope * value, diagonal[e] - slope * row[e], signs[e])
            relief += min(after - min(changes[e], 0.0), 0.0) if after < 0 and e != k else 0.0
        promise[k] = changes[k] + relief if relief < -NEGLIGIBLE else np.inf
    return promise


@kernel(borrows=True)
def _change(half_n: float, price: float, value: float, pivot: float, sign: float) -> float:
    """Of one move; infinite if rounding has left its pivot with the wrong sign."""
    return sign * price - half_n * value * value / pivot if sign * pivot > 0 else np.inf


@kernel(borrows=True)
def _among(wanted: int, values: Ints) -> bool:
    found = False
    for value in values:
        found |= value == wanted
    return found
