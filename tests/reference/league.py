"""Seats, cohorts, and the moves between tiers."""

from collections import defaultdict
from dataclasses import dataclass, field
from zlib import crc32

from tests.reference.board import Where
from tests.reference.standings import ranks

_MOVES = {"promote": 1, "stay": 0, "relegate": -1}


@dataclass(eq=False)
class Cohort:
    where: Where
    tier: int
    seats_taken: int = 0
    closed: bool = False
    places: dict = field(default_factory=dict)
    """Those of the players who had an entry when it closed."""


class League:
    def __init__(self, board):
        self.board, self.rules = board, board.rules["league"]
        self.window = next(window for window in board.rules["windows"] if window != "all")
        self.cohorts = {}
        self.seats = defaultdict(dict)
        """By player and then by period, in the order taken."""
        self.starting_tiers = {}
        """Of those who have taken over another's."""
        self._filled = defaultdict(list)
        """By period, tier and shard, its cohorts in the order in which they were opened."""

    def zone(self, tier, rank):
        if rank <= self.rules["promote"] and tier < len(self.rules["tiers"]) - 1:
            return "promote"
        return "relegate" if rank > self.rules["size"] - self.rules["relegate"] and tier else "stay"

    def placing(self, where, keeps_places):
        """For a cohort, a function from a player and their counted rank to their `rank` and `zone`."""

        def place(player, rank):
            rank = cohort.places.get(player, rank) if keeps_places else rank
            return {"rank": rank, "zone": self.zone(cohort.tier, rank)}

        cohort = self.cohorts.get(where)
        return cohort and place

    def standing(self, player, period, public=False):
        cohort = self.seats[player].get(period)
        entry = cohort and self.board.standings(*cohort.where, public).entry(player)
        if not entry:
            return None
        tier = self.rules["tiers"][cohort.tier]
        return {"tier": tier, "cohort": cohort.where.group, "rank": entry["rank"], "zone": entry["zone"]}

    def follow(self, player, name):
        """An open cohort has the player's result on the whole board. A first result takes a seat."""
        board, period = self.board, self.board.calendar.named(name)
        result, seats = board.true.rankings[Where(name)].get(player), self.seats[player]
        if period.window != self.window:
            return
        if result and all(board.calendar.named(other).start < period.start for other in seats):
            seats[name] = self._seat(player, name)
        if name in seats and self._is_open(player, name):
            board.put(board.true, seats[name].where, player, result)

    def _is_open(self, player, period):
        return [*self.seats[player]][-1] == period and not self.seats[player][period].closed

    def following_edit(self, player, period, result):
        """The change to the player's cohort. One that has closed only loses or takes back an entry."""
        cohort = self.seats[player].get(period)
        if cohort and (
            not result
            or self._is_open(player, period)
            or (cohort.closed and self.takes(cohort.where, player))
        ):
            return {cohort.where: result}
        return {}

    def _seat(self, player, period):
        last, shards = next(reversed(self.seats[player].values()), None), self.board.rules["shards"]
        tier, shard = (
            self._next_tier(player, last) if last else self.starting_tiers.get(player, 0),
            crc32(player.encode()) % shards,
        )
        filled = self._filled[period, tier, shard]
        if not filled or filled[-1].closed or filled[-1].seats_taken == self.rules["size"]:
            where = Where(period, f"league/{self.rules['tiers'][tier]}/{len(filled) * shards + shard + 1}")
            filled.append(self.cohorts.setdefault(where, Cohort(where, tier)))
        filled[-1].seats_taken += 1
        return filled[-1]

    def _next_tier(self, player, cohort):
        results = self.board.true.rankings[cohort.where]
        if player in results and not cohort.closed:
            cohort.closed, cohort.places = True, ranks(results, self.board.shared)
        zone = self.zone(cohort.tier, cohort.places[player]) if player in cohort.places else "stay"
        return cohort.tier + _MOVES[zone]

    def takes(self, where, player):
        """Whether a host's action can put a result here. A closed cohort only takes back those it placed."""
        cohort = self.cohorts.get(where)
        is_absent = player not in self.board.true.rankings[where]
        return not (cohort and cohort.closed) or (player in cohort.places and is_absent)

    def tier_in(self, player, name):
        """For one who has no entry in a cohort of this period."""
        tier, start = self.starting_tiers.get(player, 0), self.board.calendar.named(name).start
        for period, cohort in [*self.seats[player].items()][-1:]:
            if self.board.calendar.named(period).start > start:
                return None
            standing = period != name and self.standing(player, period)
            tier = cohort.tier + _MOVES[standing["zone"] if standing else "stay"]
        return self.rules["tiers"][tier]

    def pass_tier(self, giver, taker):
        """Says whether the taker has got one."""
        tier = self.starting_tiers.get(giver)
        for period, cohort in [*self.seats[giver].items()][-1:]:
            standing = self.board.is_final(period) and self.standing(giver, period)
            tier = cohort.tier + _MOVES[standing["zone"] if standing else "stay"]
        if tier is None or self.seats[taker] or taker in self.starting_tiers:
            return False
        self.starting_tiers[taker] = tier
        return True

    def unseat(self, player, stand_in=None):
        self.starting_tiers.pop(player, None)
        for period, cohort in self.seats.pop(player, {}).items():
            place = cohort.places.pop(player, None)
            if stand_in in self.board.true.rankings[cohort.where]:
                self.seats[stand_in][period] = cohort
                cohort.places |= {stand_in: place} if place else {}
