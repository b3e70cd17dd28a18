"""Seats, cohorts, and the moves between tiers."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple
from zlib import crc32

from tests.reference.board import Where
from tests.reference.periods import DAWN
from tests.reference.standings import ranks

_INSTANT = timedelta(microseconds=1)
_MOVES = {"promote": 1, "stay": 0, "relegate": -1}


@dataclass(eq=False)
class Cohort:
    where: Where
    tier: str
    seats_taken: int = 0
    closed: bool = False
    places: dict = field(default_factory=dict)
    """Those of the players who had an entry when it closed."""
    short: set = field(default_factory=set)
    """Those of them whose score was worse than `min_score`."""


class Placement(NamedTuple):
    """A tier, under the rules of a period that starts at `since`."""

    since: datetime
    tier: str


class League:
    def __init__(self, board, rules):
        self.board, self.eras = board, [(DAWN, rules)]
        """Each set of rules, or None, with the earliest start of a period that has it."""
        self.window = next(window for window in board.rules["windows"] if window != "all")
        self.cohorts = {}
        self.seats = defaultdict(dict)
        """By player and then by period, in the order taken."""
        self.placements = {}
        """Of those whose next tier a host or a merge has decided."""
        self._filled = defaultdict(list)
        """By period, tier and shard, its cohorts in the order in which they were opened."""

    def __bool__(self):
        """One that is cleared in the period in which it was added has never been."""
        return any(rules for _, rules in self.eras)

    def rules_in(self, name):
        return [rules for since, rules in self.eras if since <= self.board.calendar.named(name).start][-1]

    def change(self, rules, now):
        since = self.board.calendar.latest(self.window, now).start + _INSTANT
        self.eras = [*(era for era in self.eras if era[0] < since), (since, rules)]

    def _tier_at(self, name, placement):
        start, tier = self.board.calendar.named(name).start, placement.tier
        first, last = (sum(since <= time for since, _ in self.eras) - 1 for time in (placement.since, start))
        for _, rules in self.eras[min(first, last) : last + 1]:
            if rules and tier not in rules["tiers"]:
                tier = rules.get("merged", {}).get(tier, rules["tiers"][0])
        return tier

    def _is_short(self, cohort, player):
        least, period = self.rules_in(cohort.where.period).get("min_score"), cohort.where.period
        return least is not None and self._is_worse(
            period, self.board.true.rankings[cohort.where][player], least
        )

    def _is_worse(self, period, result, least):
        return result.badness[0] > self.board.scoring_in(period).badness([least])[0]

    def zone(self, cohort, rank, is_short):
        rules = self.rules_in(cohort.where.period)
        number = rules["tiers"].index(cohort.tier)
        up, down = (
            moves if isinstance(moves, int) else moves[number]
            for moves in (rules["promote"], rules["relegate"])
        )
        if rank <= up and number < len(rules["tiers"]) - 1 and not is_short:
            return "promote"
        return "relegate" if rank > rules["size"] - down and number else "stay"

    def _after(self, cohort, zone):
        tiers, start = (
            self.rules_in(cohort.where.period)["tiers"],
            self.board.calendar.named(cohort.where.period).start,
        )
        return Placement(start + _INSTANT, tiers[tiers.index(cohort.tier) + _MOVES[zone]])

    def placing(self, where, results, keeps_places):
        """For a cohort, a function from a player and their counted rank to their `rank` and `zone`."""

        def place(player, rank):
            least = self.rules_in(where.period).get("min_score")
            is_short = least is not None and self._is_worse(where.period, results[player], least)
            if keeps_places and player in cohort.places:
                rank, is_short = cohort.places[player], player in cohort.short
            return {"rank": rank, "zone": self.zone(cohort, rank, is_short)}

        cohort = self.cohorts.get(where)
        return cohort and place

    def standing(self, player, period, public=False):
        cohort = self.seats[player].get(period)
        entry = cohort and self.board.standings(*cohort.where, public).entry(player)
        if not entry:
            return None
        return {
            "tier": cohort.tier,
            "cohort": cohort.where.group,
            "rank": entry["rank"],
            "zone": entry["zone"],
        }

    def follow(self, player, name, lasts=False):
        """An open cohort has the player's result on the whole board. A first result takes a seat."""
        board, period = self.board, self.board.calendar.named(name)
        result, seats = board.true.rankings[Where(name)].get(player), self.seats[player]
        if period.window != self.window or not self.rules_in(name):
            return
        if result and all(board.calendar.named(other).start < period.start for other in seats):
            seats[name] = self._seat(player, name)
        if name in seats and self._is_open(player, name):
            board.put(board.true, seats[name].where, player, result, lasts)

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
        rules, placement = self.rules_in(period), last and self._close(player, last)
        if self._is_placed(player, period):
            placement = self.placements.pop(player)
        tier, shard = (
            self._tier_at(period, placement) if placement else rules["tiers"][0],
            crc32(player.encode()) % shards,
        )
        filled = self._filled[period, tier, shard]
        if not filled or filled[-1].closed or filled[-1].seats_taken == rules["size"]:
            where = Where(period, f"league/{tier}/{len(filled) * shards + shard + 1}")
            filled.append(self.cohorts.setdefault(where, Cohort(where, tier)))
        filled[-1].seats_taken += 1
        return filled[-1]

    def _is_placed(self, player, period):
        return (
            player in self.placements
            and self.placements[player].since <= self.board.calendar.named(period).start
        )

    def _close(self, player, cohort):
        results = self.board.true.rankings[cohort.where]
        if player in results and not cohort.closed:
            cohort.closed, cohort.places = (
                True,
                ranks(results, self.board.scoring_in(cohort.where.period).shared),
            )
            cohort.short = {each for each in results if self._is_short(cohort, each)}
        is_placed = player in cohort.places
        return self._after(
            cohort, self.zone(cohort, cohort.places[player], player in cohort.short) if is_placed else "stay"
        )

    def takes(self, where, player):
        """Whether a host's action can put a result here. A closed cohort only takes back those it placed."""
        cohort = self.cohorts.get(where)
        is_absent = player not in self.board.true.rankings[where]
        return not (cohort and cohort.closed) or (player in cohort.places and is_absent)

    def _as_it_stands(self, player, cohort):
        standing = self.standing(player, cohort.where.period)
        return self._after(cohort, standing["zone"] if standing else "stay")

    def tier_in(self, player, name):
        """For one who has no entry in a cohort of this period."""
        if not self.rules_in(name):
            return None
        last, start = next(reversed(self.seats[player].values()), None), self.board.calendar.named(name).start
        if last and self.board.calendar.named(last.where.period).start >= start:
            return last.tier if last.where.period == name else None
        if self._is_placed(player, name):
            return self._tier_at(name, self.placements[player])
        return (
            self._tier_at(name, self._as_it_stands(player, last)) if last else self.rules_in(name)["tiers"][0]
        )

    def next_seat(self, player, now):
        """The earliest start of the period in which the player could get one, and the rules there."""
        period = self.board.calendar.latest(self.window, now)
        if self.rules_in(period.name) and period.name not in self.seats[player]:
            return period.start, self.rules_in(period.name)
        return period.start + _INSTANT, self.eras[-1][1]

    def pass_tier(self, giver, taker):
        """Says whether the taker has got one."""
        placement, last = self.placements.get(giver), next(reversed(self.seats[giver].values()), None)
        if last and not placement:
            period = self.board.calendar.named(last.where.period)
            is_final = self.board.is_final(period.name)
            placement = self._as_it_stands(giver, last) if is_final else Placement(period.start, last.tier)
        if not placement or self.seats[taker] or taker in self.placements:
            return False
        self.placements[taker] = placement
        return True

    def unseat(self, player, stand_in=None):
        self.placements.pop(player, None)
        for period, cohort in self.seats.pop(player, {}).items():
            place = cohort.places.pop(player, None)
            if stand_in in self.board.true.rankings[cohort.where]:
                self.seats[stand_in][period] = cohort
                cohort.places |= {stand_in: place} if place else {}
                cohort.short |= {stand_in} if player in cohort.short else set()
