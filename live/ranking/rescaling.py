"""Turning what a board has stored into its new layout: with more decimals, or in the other order."""

from collections.abc import Sequence
from functools import cache

from msgspec.structs import replace

from live.ranking.attempts import Attempt, Transition
from live.ranking.board import Board
from live.ranking.rungs import MISSING, WIDTH, columns_of, pack
from live.wire import MAX_UNITS


class Rescaling:
    """A result has the layout of its period. An attempt has the board's own, wherever it counts.

    A number that passes the largest exact one stops there. No entry's does, as that is checked beforehand.
    """

    def __init__(self, board: Board) -> None:
        self._old, self._new = board, board.reworked
        self._layout = board.layout
        columns = zip(columns_of(self._old.rules), columns_of(self._new.rules))
        self._score_factor, *self._subscore_factors = (int(10 ** (new[1] - old[1])) for old, new in columns)
        self._factor = cache(self._factor_in)

    def _factor_in(self, period: str) -> int:
        """For the score, which is an attempt's if there is no period."""
        old, new = (board.during(period) if period else board for board in (self._old, self._new))
        return self._score_factor * old.layout.sign * new.layout.sign

    def leaves_alone(self, period: str) -> bool:
        return self._factor(period) == 1 and max(self._subscore_factors, default=1) == 1

    def units(self, score: int) -> int:
        """As users see it, and so without the sign of its order."""
        return _scaled(score, self._score_factor)

    def result(self, period: str, result: bytes) -> bytes:
        if not result:
            return result
        result = self._layout.rescaled(result, self._factor(period))
        if not self._subscore_factors:
            return result
        subscores = self._subscores(self._layout.values(result)[1:])
        return result[:WIDTH] + pack(subscores) + result[self._layout.result :]

    def rung(self, period: str, rung: bytes) -> bytes:
        layout = self._layout
        return layout.rung(layout.player(rung), self.result(period, layout.stored(rung)))

    def columns(self, columns: Sequence[int]) -> list[int]:
        """Of an attempt."""
        return [_scaled(columns[0], self._factor("")), *self._subscores(columns[1:])]

    def _subscores(self, values: Sequence[int]) -> list[int]:
        return [
            v if v == MISSING else _scaled(v, factor) for v, factor in zip(values, self._subscore_factors)
        ]

    def transition(self, transition: Transition) -> Transition:
        address, old, new = transition
        return Transition(address, self.result(address.period, old), self.result(address.period, new))

    def attempt(self, attempt: Attempt) -> Attempt:
        transitions = [*map(self.transition, attempt.transitions)]
        return replace(attempt, columns=self.columns(attempt.columns), transitions=transitions)


def _scaled(units: int, factor: int) -> int:
    return max(-MAX_UNITS, min(MAX_UNITS, units * factor))
