"""Turning what a board has stored into its new layout: with more decimals, or in the other order."""

from collections.abc import Sequence
from functools import cache

from msgspec.structs import replace

from live.ranking.attempts import Attempt, Transition
from live.ranking.board import Board
from live.ranking.rungs import MISSING, columns_of, pack
from live.wire import MAX_UNITS


class Rescaling:
    """A result has the layout of its period. An attempt has the board's own, wherever it counts.

    A number that passes the largest exact one stops there. No entry's does, as that is checked beforehand.
    """

    def __init__(self, board: Board) -> None:
        self._old, self._new = board, board.reworked
        self._layout = board.layout
        self._factors = cache(self._factors_in)

    def _factors_in(self, period: str) -> list[int]:
        """For the score and each subscore, which are an attempt's if there is no period."""
        old, new = (board.during(period) if period else board for board in (self._old, self._new))
        return [
            old_sign * sign * 10 ** (decimals - old_decimals)
            for (old_sign, old_decimals), (sign, decimals) in zip(
                columns_of(old.rules), columns_of(new.rules)
            )
        ]

    def leaves_alone(self, period: str) -> bool:
        return set(self._factors(period)) == {1}

    def units(self, score: int) -> int:
        """As users see it, and so without the sign of its order."""
        return _scaled(score, abs(self._factors("")[0]))

    def result(self, period: str, result: bytes) -> bytes:
        layout, factors = self._layout, self._factors(period)
        if not result or len(factors) == 1:
            return layout.rescaled(result, factors[0])
        return pack(self.columns(layout.values(result), period)) + result[layout.result :]

    def rung(self, period: str, rung: bytes) -> bytes:
        layout = self._layout
        return layout.rung(layout.player(rung), self.result(period, layout.stored(rung)))

    def columns(self, columns: Sequence[int], period: str = "") -> list[int]:
        return [
            value if value == MISSING else _scaled(value, factor)
            for value, factor in zip(columns, self._factors(period))
        ]

    def transition(self, transition: Transition) -> Transition:
        address, old, new = transition
        return Transition(address, self.result(address.period, old), self.result(address.period, new))

    def attempt(self, attempt: Attempt) -> Attempt:
        transitions = [*map(self.transition, attempt.transitions)]
        return replace(attempt, columns=self.columns(attempt.columns), transitions=transitions)


def _scaled(units: int, factor: int) -> int:
    return max(-MAX_UNITS, min(MAX_UNITS, units * factor))
