"""Leagues: cohorts of players in tiers. A cohort is a group whose name no submission may give.

A player's first score in a period gives them a seat, in a cohort of their own shard. Nothing happens when
the period ends. A cohort closes when the first of its players scores in a later period: in that same step
each of them is given their place, which decides their next tier. Until then late scores count in the
cohort, and from then on they do not, so no move is ever taken back. `live/store/lua/leagues.lua` does this.
"""

from collections.abc import Iterable
from typing import NamedTuple

from live.errors import Invalid, Refusal, quoted
from live.ranking import fields
from live.ranking.addresses import Address
from live.ranking.board import Board
from live.ranking.times import NEVER
from live.wire import League, LeagueRules, Rules, Window, Zone

COHORT = "league/"
"""Starts the name of a cohort's group, which goes on with its tier, a slash and its number."""
OPEN = 0
UNPLACED = -1
_BEFORE_ALL = -2 * NEVER
"""The first season may start at -NEVER."""


class Seat(NamedTuple):
    """Redis and the record hold it as its fields with spaces between."""

    start: int
    """Of the period."""
    period: str
    place: int
    """OPEN until the cohort closes. UNPLACED if the player had no entry then."""
    cohort: str

    @classmethod
    def parse(cls, text: str) -> "Seat":
        start, period, place, cohort = text.split(" ", 3)
        return cls(int(start), period, int(place), cohort)

    @property
    def was_played(self) -> bool:
        """False for a `starting_seat`."""
        return self.start > _BEFORE_ALL

    def __str__(self) -> str:
        return f"{self.start} {self.period} {self.place} {self.cohort}"


def starting_seat(tier: str) -> Seat:
    """A seat in no period. It only decides the tier of its player's first real one."""
    return Seat(_BEFORE_ALL, "-", UNPLACED, f"{COHORT}{tier}/0")


def tier_after(league: LeagueRules, standing: League) -> str:
    return league.tiers[
        league.tiers.index(standing.tier) + {"promote": 1, "relegate": -1}.get(standing.zone, 0)
    ]


def rank_in_cohort(seat: Seat | None, counted: int) -> int:
    """Once a cohort has closed, its players keep their places, whoever is taken out of it later."""
    return seat.place if seat and seat.place > OPEN else counted


def shows_places(board: Board, address: Address) -> bool:
    """Seats have no public copy, and the places in them would tell what a freeze hides."""
    return not (address.public and board.can_change(address))


def window(rules: Rules) -> Window | None:
    """The window that the board's league is played in: the first one that ends."""
    return next((each for each in rules.windows if each != "all"), None) if rules.league else None


def archived_before(board: Board) -> int:
    """The league's periods that start before this time have left Redis."""
    played_in = window(board.rules)
    assert played_in
    return board.calendar.at(played_in, board.archived[played_in]).start


def check(rules: Rules) -> None:
    """Raises Invalid unless the board's league can work."""
    for group in rules.open_groups:
        fields.identifier(group, "open_groups")
    check_groups(rules.open_groups, "open_groups")
    if not (league := rules.league):
        return
    if not window(rules):
        raise Invalid("league needs periods that end: expected windows to have one such as weekly")
    if rules.from_:
        raise Invalid("league is given with from: a board that is made from others cannot have one")
    if league.promote + league.relegate > league.size:
        raise Invalid(f"league.size is {league.size}: expected at least promote and relegate together")
    if len({fields.text(tier, "league.tiers", 96) for tier in league.tiers}) < len(league.tiers):
        raise Invalid(f"league.tiers is {quoted([*league.tiers])}: expected each tier once")


def check_groups(groups: Iterable[str], field: str = "groups") -> None:
    for group in groups:
        if group.startswith(COHORT):
            raise Invalid(f"{field} has {quoted(group)}: names that start with {COHORT} are kept for cohorts")


def is_rearranged(old: Rules, new: Rules) -> bool:
    """Whether the change cannot be made to a board that holds scores. Raises if it cannot be made at all."""
    if old.league and new.league and old.shards != new.shards:
        raise Refusal(
            "conflict",
            f"shards is {new.shards}: a board with a league keeps its {old.shards}, as a cohort lies on one",
        )
    return (old.league, window(old)) != (new.league, window(new))


def tier_of(group: str) -> str | None:
    return group.removeprefix(COHORT).rpartition("/")[0] if group.startswith(COHORT) else None


def zone(league: LeagueRules, tier: str, place: int) -> Zone:
    if place <= league.promote and tier != league.tiers[-1]:
        return "promote"
    return "relegate" if place > league.size - league.relegate and tier != league.tiers[0] else "stay"


def standing(league: LeagueRules, cohort: str, rank: int) -> League:
    tier = tier_of(cohort) or ""
    return League(tier, cohort, rank, zone(league, tier, rank))
