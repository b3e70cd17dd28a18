"""Leagues: cohorts of players in tiers. A cohort is a group whose name no submission may give.

A player's first score in a period gives them a seat, in a cohort of their own shard. Nothing happens when
the period ends. A cohort closes when the first of its players scores in a later period: in that same step
each of them is given their place, which decides their next tier. Until then late scores count in the
cohort, and from then on they do not, so no move is ever taken back. `live/store/lua/leagues.lua` does this.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR
from typing import NamedTuple

from live.errors import Invalid, quoted
from live.ranking.addresses import Address
from live.ranking.board import Board
from live.ranking.scores import to_units
from live.wire import League, LeagueRules, Moves, Rules, Window, Zone

COHORT = "league/"
"""Starts the name of a cohort's group, which goes on with its tier, a slash and its number."""
OPEN = 0
UNPLACED = -1
_SHORT = "!"


class Seat(NamedTuple):
    """Redis and the record hold it as its fields with spaces between."""

    start: int
    """Of the period."""
    period: str
    place: int
    """OPEN until the cohort closes. UNPLACED if the player had no entry then."""
    cohort: str
    is_short: bool = False
    """Whether the score was worse than `min_score` when the cohort closed. It is a mark after the place."""

    @classmethod
    def parse(cls, text: str) -> "Seat":
        start, period, place, cohort = text.split(" ", 3)
        return cls(int(start), period, int(place.removesuffix(_SHORT)), cohort, place.endswith(_SHORT))

    @property
    def tier(self) -> str:
        return tier_of(self.cohort) or ""

    def __str__(self) -> str:
        return f"{self.start} {self.period} {place_as_text(self.place, self.is_short)} {self.cohort}"


def place_as_text(place: int, is_short: bool) -> str:
    return f"{place}{_SHORT * is_short}"


class Placement(NamedTuple):
    """The tier of a player's next seat in a period that starts no earlier than `since`."""

    since: int
    tier: str

    @classmethod
    def parse(cls, text: str) -> "Placement":
        since, tier = text.split(" ", 1)
        return cls(int(since), tier)

    def __str__(self) -> str:
        return f"{self.since} {self.tier}"

    def tier_in(self, board: Board, start: int) -> str:
        """For a period that has a league. Each change of the tiers since may have merged it into another."""
        first, last = (sum(past.until <= time for past in board.past_leagues) for time in (self.since, start))
        tier = self.tier
        for league in filter(None, board.leagues[min(first, last) : last + 1]):
            if tier not in league.tiers:
                tier = (league.merged or {}).get(tier, league.tiers[0])
        return tier


def for_each_tier(league: LeagueRules, moves: Moves) -> Sequence[int]:
    return [moves] * len(league.tiers) if isinstance(moves, int) else moves


def worst_to_go_up(rules: Rules) -> int | None:
    """`min_score`, signed as in a rung."""
    if not rules.league or rules.league.min_score is None:
        return None
    sign, rounding = (-1, ROUND_CEILING) if rules.order == "desc" else (1, ROUND_FLOOR)
    return sign * to_units(rules.league.min_score, rules.decimals, "league.min_score", rounding)


class Zones:
    """Where the ranks of one cohort take its players."""

    def __init__(self, board: Board, cohort: str) -> None:
        """`board` is as it is during the cohort's period."""
        assert board.rules.league
        league, self._board = board.rules.league, board
        self.cohort, self.tier = cohort, tier_of(cohort) or ""
        self._worst_to_go_up = worst_to_go_up(board.rules)
        self._last_up, self._last_safe = 0, league.size
        if self.tier in league.tiers:
            number = league.tiers.index(self.tier)
            if self.tier != league.tiers[-1]:
                self._last_up = for_each_tier(league, league.promote)[number]
            if number:
                self._last_safe -= for_each_tier(league, league.relegate)[number]

    def is_short(self, rung: bytes) -> bool:
        return self._worst_to_go_up is not None and self._board.layout.values(rung)[0] > self._worst_to_go_up

    def standing(self, rung: bytes, counted: int, seat: Seat | None = None) -> League:
        """Once a cohort has closed, its players keep their places, whoever is taken out of it later."""
        is_placed = seat and seat.place > OPEN
        rank, is_short = (seat.place, seat.is_short) if seat and is_placed else (counted, self.is_short(rung))
        zone: Zone = "relegate" if rank > self._last_safe else "stay"
        return League(
            self.tier, self.cohort, rank, "promote" if rank <= self._last_up and not is_short else zone
        )


def tier_after(league: LeagueRules, standing: League) -> str:
    step = {"promote": 1, "stay": 0, "relegate": -1}[standing.zone]
    return league.tiers[league.tiers.index(standing.tier) + step] if step else standing.tier


def shows_places(board: Board, address: Address) -> bool:
    """Seats have no public copy, and the places in them would tell what a freeze hides."""
    return not (address.public and board.can_change(address))


def following(
    seats: Sequence[Seat], standing: Collection[Address], changes: Mapping[Address, bytes]
) -> dict[Address, bytes]:
    """What a player's cohorts do when their results on the whole board change.

    One that has closed keeps its results. It only loses an entry, or takes one back.
    """
    followed = {}
    for seat in seats:
        if (new := changes.get(Address(seat.period))) is not None:
            cohort = Address(seat.period, seat.cohort)
            is_there, is_open = cohort in standing, seat.place == OPEN and seat is seats[-1]
            if (is_open or (seat.place > OPEN and not is_there)) if new else is_there:
                followed[cohort] = new
    return followed


def window_in(rules: Rules) -> Window | None:
    """The one that a league would be played in: the first that ends."""
    return next((each for each in rules.windows if each != "all"), None)


def window(board: Board) -> Window | None:
    return window_in(board.rules) if board.has_league else None


def archived_before(board: Board) -> int:
    """The league's periods that start before this time have left Redis."""
    played_in = window(board)
    assert played_in
    return board.calendar.at(played_in, board.archived[played_in]).start


def check_groups(groups: Iterable[str], field: str = "groups") -> None:
    for group in groups:
        if group.startswith(COHORT):
            message = f"{field} has {quoted(group)}: names that start with {COHORT} are kept for cohorts"
            raise Invalid(message, field, "reserved")


def tier_of(group: str) -> str | None:
    return group.removeprefix(COHORT).rpartition("/")[0] if group.startswith(COHORT) else None
