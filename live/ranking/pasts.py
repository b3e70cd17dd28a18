"""The rules that some of a board's periods keep after the board's own have changed."""

from msgspec import Struct
from msgspec.structs import replace

from live.ranking.periods import Period
from live.wire import Keep, LeagueRules, Order, Rules, Ties, Window


class Scoring(Struct, frozen=True):
    """How scores become results, and results ranks."""

    orders: tuple[Order, ...]
    """Of the score and of each subscore."""
    keep: Keep
    ties: Ties

    @classmethod
    def of(cls, rules: Rules) -> "Scoring":
        return cls((rules.order, *(subscore.order for subscore in rules.subscores)), rules.keep, rules.ties)

    def put_into(self, rules: Rules) -> Rules:
        subscores = tuple(replace(each, order=order) for each, order in zip(rules.subscores, self.orders[1:]))
        return replace(rules, order=self.orders[0], subscores=subscores, keep=self.keep, ties=self.ties)


class PastScoring(Struct, frozen=True):
    """Holds in the periods that were final when it was replaced."""

    scoring: Scoring
    sealed: dict[Window, int]

    def covers(self, period: Period) -> bool:
        return max(period.start, 0) < self.sealed.get(period.window, 0)

    def within(self, sealed: dict[Window, int]) -> "PastScoring":
        """Without the periods that have opened again."""
        return PastScoring(self.scoring, {w: min(mark, sealed.get(w, 0)) for w, mark in self.sealed.items()})


class PastLeague(Struct, frozen=True):
    """Holds in the periods that had begun when it was replaced, which start before `until`."""

    league: LeagueRules | None
    until: int
