"""A countdown: the reveal of a frozen ranking by final place, from the last up to the winner.

Spectators see the players whom it has shown, under a number of places that are still covered. Results may
change while it runs, so each step first puts right what lies behind it, and then shows the next place.
"""

from collections.abc import Callable, Sequence
from itertools import groupby, takewhile
from typing import NamedTuple

MOST_PLACES = 50_000


class Contender(NamedTuple):
    """A true entry."""

    player: str
    rung: bytes
    was_shown: bool
    is_public: bool
    """Whether the public copy has this very entry."""

    @property
    def is_settled(self) -> bool:
        return self.was_shown and self.is_public


class Placing(NamedTuple):
    player: str
    rank: int
    place: int
    """The row, which is not the rank where ties are shared."""
    rung: bytes


class Plan(NamedTuple):
    """What one request does."""

    covered_again: list[str]
    """They were shown, but now belong to a place that is still to come."""
    late: list[Placing]
    """They belong to places that the countdown has passed."""
    reached: list[Placing]


class Countdown:
    def __init__(
        self, best_first: Sequence[Contender], rank_key: Callable[[bytes], bytes], on_screen: int = 0
    ) -> None:
        """`on_screen` is how many places the last step left covered."""
        self._late: list[Placing] = []
        self._to_come: list[list[Placing]] = []
        """Those who share each rank, the winners first."""
        self._shown_too_soon: list[str] = []
        rank, is_passed = 1, False
        for _, group in groupby(best_first, lambda contender: rank_key(contender.rung)):
            tied = [*group]
            placings = [Placing(each.player, rank, place, each.rung) for place, each in enumerate(tied, rank)]
            # One disqualification changes everybody's points for places, and must not start it all again.
            is_passed |= any(each.is_settled or (each.was_shown and rank > on_screen) for each in tied)
            if is_passed:
                self._late += [placing for placing, each in zip(placings, tied) if not each.is_settled]
            else:
                self._to_come.append(placings)
                self._shown_too_soon += [each.player for each in tied if each.was_shown]
            rank += len(tied)
        self.covered = sum(map(len, self._to_come))
        if on_screen and best_first and not (self.covered or self._late):
            # Those who were still to come have gone, as by a ban. One more step names the winner.
            self._late = [Placing(best_first[0].player, 1, 1, best_first[0].rung)]
        self.waiting = self.covered + len(self._late)

    def plan(self, steps: int | None, until: int = 0) -> Plan:
        """So many ranks, or all, but none as good as `until`. Each list goes from the lowest place up."""
        ranks = [*takewhile(lambda tied: tied[0].rank > until, reversed(self._to_come))][:steps]
        reached = [placing for tied in ranks for placing in reversed(tied)]
        shown_now = {placing.player for placing in reached}
        return Plan(
            [each for each in self._shown_too_soon if each not in shown_now], self._late[::-1], reached
        )
