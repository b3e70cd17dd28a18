"""A board that is made from others, worked out afresh from what they show."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from datetime import timedelta
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from tests.reference.board import Board, Where
from tests.reference.naming import FollowedNames
from tests.reference.periods import DAWN, DOOM
from tests.reference.results import Scoring
from tests.reference.series import UNPLACED, Field, Origin, Part, Series, ahead_by
from tests.reference.standings import ranks


class Total(NamedTuple):
    """An entry of the derived board."""

    where: Where
    entrant: str


@dataclass(eq=False)
class Adjustment:
    entrant: str
    period: str
    amount: Decimal
    reason: str


def _reaches(patterns, name):
    return any(name.startswith(each[:-1]) if each.endswith("*") else name == each for each in patterns)


def fields_of(parts):
    """By ranking."""
    entrants, rounds = defaultdict(set), defaultdict(set)
    for origin, (where, entrant) in parts:
        entrants[where].add(entrant)
        rounds[where].add(origin.round)
    return defaultdict(
        Field, {where: Field(len(entrants[where]), frozenset(rounds[where])) for where in rounds}
    )


class DerivedBoard(Board):
    def __init__(self, name, rules, now):
        super().__init__(name, rules, now)
        self.sources = []
        self.parts = {}
        """By origin and total."""
        self.adjustments = []
        self._rolling = {}
        """With `last`, the periods of each source that count, newest first."""
        self._frozen_parts, self._frozen_adjustments, self._frozen_fields = {}, [], None
        self._frozen_series, self._had_missing = None, False
        self._taken_off = {}
        """For a frozen part whose source no longer ranks its player, the time of their last entry."""
        self._names = FollowedNames(self)
        self._made = {}
        """By final period, the series that it was."""
        self._existing = []
        """All the boards, since a former source is still followed for the final periods that it has fed."""

    @property
    def rule(self):
        return self.rules["from"]

    @property
    def ranks_groups(self):
        return self.rule.get("by") == "group" or {source.ranks_groups for source in self.sources} == {True}

    @property
    def has_groups(self):
        return "groups" in self.rule and self.rule.get("by") != "group"

    def series(self, period=None):
        if period in self._made:
            return self._made[period]
        rounds = [(source, name) for source in self.sources for name in self._rolling.get(source, ())]
        rounds.sort(key=lambda round: (len(round[1]), round[1]))
        return Series(self, self.rule, self.sources, rounds if "last" in self.rule else self.sources)

    def matching(self, boards):
        """In the order of the rule, and within a prefix by name, with numbers as numbers."""
        in_order = sorted(boards, key=lambda board: re.sub(r"\d+", lambda n: n[0].zfill(9), board.name))
        found = [
            board for pattern in self.rule["boards"] for board in in_order if _reaches([pattern], board.name)
        ]
        return [*dict.fromkeys(found)]

    def follow(self, boards, now):
        sources, followed, old = self.matching(boards), self.sources, self.parts
        self.sources, self._existing = sources, boards
        self._rolling = {source: self._last_periods(source, now) for source in sources}
        self._follow_seasons(now)

        self.parts = {key: part for key, part in old.items() if self._is_final(key)}
        for source in sources:
            periods = {where.period for where in source.shown.rankings if self.counts(source, where.period)}
            self.parts |= self._parts_from(source, self.series(), periods)
        newcomers = set()
        for revision in dict.fromkeys(revision for source in boards for revision in source.revisions):
            standing = self._entries_in(revision.period)
            for source in (source for source in boards if revision in source.revisions):
                newcomers.update(self._amend(source, revision))
            if standing != self._entries_in(revision.period):
                self.revise([revision.period], revision.cause, revision.player)
        running = {key: part for key, part in self.parts.items() if not self._is_final(key)}
        for where in [where for where in self.true.rankings if not self.is_final(where.period)]:
            self.true.rankings[where] = {}
        for (where, entrant), result in self._totals(running, fields_of(running), self.adjustments).items():
            self.true.rankings[where][entrant] = result
            self._scored.add(where.period)
        if self.public:
            self._take_off_in_public(old)
        if self.rule.get("by") != "group":
            new = [key[0] for key in self.parts if key not in old and not self._is_final(key)]
            self._names.follow(new, newcomers, [source for source in boards if source not in followed])
        self._had_missing = "missing" in self.rule

    def _follow_seasons(self, now):
        """A board that has been closed may have several to end, each of which then lasts an instant."""
        ends, sources = self.calendar.season_ends, self.sources
        instants = (now - timedelta(microseconds=early) for early in range(1000, 0, -1))
        while now < self.calendar.closes:
            going_on = [each for each in sources if len(each.calendar.season_ends) <= len(ends)]
            if len(going_on) == len(sources) or any(now < each.calendar.closes for each in going_on):
                break
            is_last = any(
                len(each.calendar.season_ends) == len(ends) + 1
                for each in sources
                if now < each.calendar.closes
            )
            ends.append(now if is_last else next(instants))

    def _last_periods(self, source, now):
        names, now = [], min(now, self.calendar.closes - timedelta(microseconds=1))
        while len(names) < self.rule.get("last", 0):
            period = source.calendar.latest(source.rules["windows"][0], now)
            names.append(period.name)
            if period.start == DAWN:
                break
            now = period.start - timedelta(microseconds=1)
        return names

    def _is_final(self, key):
        return self.is_final(key[1].where.period)

    def counts(self, source, period):
        """Whether this period of the source feeds one that is open."""
        if "last" in self.rule:
            return period in self._rolling.get(source, ()) and not self.is_final("all")
        window = "season" if period.startswith("S") else self.calendar.named(period).window
        if source not in self.sources or window not in self.rules["windows"]:
            return False
        closes = self.calendar.closes
        return not self.is_final(period) and (closes == DOOM or self.calendar.named(period).start < closes)

    def _entries_in(self, period):
        return {w: dict(own) for w, own in self.true.rankings.items() if w.period == period and own}

    def seal(self, now):
        before = dict(self.final_until)
        super().seal(now)
        for window, start in before.items():
            while start < self.final_until[window]:
                period = self.calendar.at(window, start)
                self._made[period.name], start = self.series(), period.end

    def _is_cut_off(self, source, period):
        """Whether the source's period may have scores from after the closing."""
        return "last" in self.rule or self.calendar.closes < source.calendar.named(period).end

    def _amend(self, source, revision):
        """Gives the source with each player who has got a first entry in the period."""
        period, series = revision.period, self._made.get(revision.period)
        if not (series and source in series.sources) or self._is_cut_off(source, period):
            return []
        old = {key: part for key, part in self.parts.items() if key[0].round == (source, period)}
        new, before = self._parts_from(source, series, {period}), fields_of(self.parts)
        self.parts = {key: part for key, part in self.parts.items() if key not in old} | new
        if revision.cause == "erase":
            return []
        totals, after = {key[1] for key in old | new if old.get(key) != new.get(key)}, fields_of(self.parts)
        if any(series.tells_apart(before[where], after[where]) for where in {*before, *after}):
            totals |= {total for _, total in self.parts if total.where.period == period}
        first = [(source, entrant) for where, entrant in totals if entrant not in self.true.rankings[where]]
        self._work_out_in_final(totals)
        return first

    def _work_out_in_final(self, totals):
        own = {key: part for key, part in self.parts.items() if key[1] in totals}
        results = self._totals(own, fields_of(self.parts), self.adjustments)
        for total in totals:
            for copy in (
                self.copies if results.get(total) != self.true.rankings[total.where].get(total[1]) else ()
            ):
                self.put(copy, *total, results.get(total))

    def _parts_from(self, source, series, periods):
        parts, rule, rankings = {}, series.rule, source.shown.rankings
        by_group, rolls = rule.get("by") == "group", "last" in rule
        for (period, group), results in [*rankings.items()]:
            is_wanted = (
                _reaches(rule["groups"], group) if group and "groups" in rule else bool(group) == by_group
            )
            if not (results and period in periods and is_wanted) or (group or "").startswith("league/"):
                continue
            places = (
                ranks(rankings[Where(period)] if by_group else results, source.scoring_in(period).shared)
                if "points" in rule
                else {}
            )
            tied, counts_in = Counter(places.values()), "all" if rolls else period
            for player, result in results.items():
                if rolls and (player.startswith("erased-") or player in getattr(source, "banned", ())):
                    continue
                place = min(places.get(player, UNPLACED), UNPLACED) if "points" in rule else 0
                value = series.worth(place, tied[place]) if place else self.scoring.rounded(result.score)[0]
                total = Total(Where(counts_in), group) if by_group else Total(Where(counts_in, group), player)
                parts[Origin(source, period, player), total] = Part(value, result.at, place)
        return parts

    def _totals(self, parts, fields, adjustments, series=None):
        by_total, sums = defaultdict(dict), defaultdict(Decimal)
        for (origin, total), part in parts.items():
            by_total[total][origin] = part
        for each in adjustments:
            sums[each.period, each.entrant] += each.amount
        return {
            total: (series or self.series(total.where.period)).total(
                own, fields[total.where], sums.get((total.where.period, total.entrant))
            )
            for total, own in by_total.items()
        }

    def judged(self, total):
        own = {origin: part for (origin, whose), part in self.parts.items() if whose == total}
        return self.series(total.where.period).judged(own, fields_of(self.parts)[total.where])

    def reasons(self, where, players, public):
        """For each of these players, who are listed in this order, why they are ahead of the next."""
        results = [(self.shown if public else self.true).rankings[where][player] for player in players]
        shared = self.scoring_in(where.period).shared
        return [*(ahead_by(*pair, shared) for pair in pairwise(results)), None][: len(players)]

    def adjust(self, adjustment):
        self.adjustments.append(adjustment)
        self._follow_adjustment(adjustment)

    def withdraw(self, adjustment):
        self.adjustments.remove(adjustment)
        self._follow_adjustment(adjustment)

    def _follow_adjustment(self, adjustment):
        entrant, period = adjustment.entrant, adjustment.period
        if period in self._made:
            standing = self._entries_in(period)
            self._work_out_in_final(
                {t for _, t in self.parts if (t.where.period, t.entrant) == (period, entrant)}
            )
            if standing != self._entries_in(period):
                self.revise([period], "adjust", None if self.ranks_groups else entrant)

    def merge(self, giver, taker):
        """Says whether any adjustment has moved."""
        own = [each for each in self.adjustments if each.entrant == giver and not self.ranks_groups]
        moving = [each for each in own if not self.is_final(each.period)]
        self.adjustments = [
            replace(each, entrant=taker) if each in moving else each for each in self.adjustments
        ]
        return bool(moving)

    def freeze(self):
        if not self.public:
            self._frozen_parts, self._taken_off = dict(self.parts), {}
            self._frozen_adjustments, self._frozen_fields = [*self.adjustments], fields_of(self.parts)
            self._frozen_series = self.series()
        super().freeze()

    def reveal(self, entrant):
        super().reveal(entrant)
        self._frozen_parts = {
            key: part for key, part in self._frozen_parts.items() if key[1].entrant != entrant
        }
        self._frozen_parts |= {key: part for key, part in self.parts.items() if key[1].entrant == entrant}
        self._taken_off = {key: at for key, at in self._taken_off.items() if key[1].entrant != entrant}

    def _public_parts(self):
        return {key: part for key, part in self._frozen_parts.items() if key not in self._taken_off}

    def _take_off_in_public(self, old):
        """A source that no longer ranks a player gives nothing, until that very entry is back."""
        if "missing" in self.rule and not self._had_missing:
            self._frozen_fields = fields_of(old)
        before, (were, are) = self._public_parts(), (_last_times(parts) for parts in (old, self.parts))
        for key in [key for key in self._frozen_parts if not self._is_final(key)]:
            origin = key[0], key[1].where.group
            if origin in were and origin not in are and self.counts(*key[0].round):
                self._taken_off[key] = were[origin]
            elif origin in are and self._taken_off.pop(key, are[origin]) != are[origin]:
                del self._frozen_parts[key]
        after, frozen = self._public_parts(), (self._frozen_fields, self._frozen_adjustments)
        for total in {total for _, total in before.keys() ^ after.keys()}:
            own = [{k: p for k, p in parts.items() if k[1] == total} for parts in (before, after)]
            # One that has been revealed was worked out later than the others.
            ways = [(*frozen, self._frozen_series), frozen, (fields_of(old), self.adjustments)]
            if not all(origin.source in self._frozen_series.sources for parts in own for origin, _ in parts):
                del ways[0]
            shown = self.public.rankings[total.where].get(total.entrant)
            pairs = [[self._totals(parts, *way).get(total) for parts in own] for way in ways]
            results = [new for was, new in pairs if (shown.is_like(was) if shown else not was)]
            self.put(self.public, *total, next(iter(results), None))

    def waits_for(self, period, now):
        """It waits for no period of a source that goes on after its own closing."""
        for source in self.sources:
            if "last" in self.rule:
                theirs = source.calendar.at(
                    source.rules["windows"][0], period.end - timedelta(microseconds=1)
                )
            else:
                theirs = source.calendar.named(period.name)
            if not (source.is_final(theirs.name) or self.calendar.closes < theirs.end):
                return True
        return False

    def change(self, change):
        """Of its own `decimals`, `ties` or `order`, or once its `closes_at` has moved."""
        self.past_scorings = [
            (scoring, {window: min(until, self.final_until[window]) for window, until in final_until.items()})
            for scoring, final_until in [*self.past_scorings, (self.scoring, self.final_until)]
        ]
        self.rules = self.rules | change
        self.scoring = Scoring(self.rules)
        self.shared = self.scoring.shared
        self._made = {period: series for period, series in self._made.items() if self.is_final(period)}
        if "order" in change:
            self.parts, self._made = {}, {}

    def erase(self, player, stand_in):
        if not self.ranks_groups:
            super().erase(player, stand_in)
            final = [key for key in self.parts if key[1].entrant == player and self._is_final(key)]
            for origin, total in final:
                part = self.parts.pop((origin, total))
                if origin.source not in self._existing or self._is_cut_off(*origin.round):
                    self.parts[origin, total._replace(entrant=stand_in)] = part
            self._frozen_parts = {k: part for k, part in self._frozen_parts.items() if k[1].entrant != player}
            self.adjustments = [
                replace(each, entrant=stand_in, reason="") if each.entrant == player else each
                for each in self.adjustments
                if each.entrant != player or self.is_final(each.period)
            ]
        self._names.erase(player)


def _last_times(parts):
    """By origin and the group that it counts in."""
    times = {}
    for (origin, total), part in parts.items():
        key = origin, total.where.group
        times[key] = max(part.at, times.get(key, part.at))
    return times
