"""A board that is made from others, worked out afresh from what they show."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from datetime import timedelta
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from tests.reference.board import Board, Where
from tests.reference.periods import DAWN
from tests.reference.results import Scoring
from tests.reference.series import UNPLACED, Field, Origin, Part, Series, ahead_by
from tests.reference.standings import ranks


class Total(NamedTuple):
    """An entry of the derived board."""

    where: Where
    entrant: str


class Making(NamedTuple):
    series: Series
    followed: set
    """The sources that have not left since."""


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
        self._taken_off = {}
        """For a frozen part whose source no longer ranks its player, the time of their last entry."""
        self._names_seen = {}
        self._frozen_sources = set()
        self._made = {}
        """By final period, how it was worked out."""

    @property
    def rule(self):
        return self.rules["from"]

    @property
    def ranks_groups(self):
        return self.rule.get("by") == "group" or all(source.ranks_groups for source in self.sources)

    @property
    def has_groups(self):
        return "groups" in self.rule and self.rule.get("by") != "group"

    def series(self, period=None):
        if period in self._made:
            return self._made[period].series
        rounds = [
            (source, self._rolling[source][back])
            for back in reversed(range(self.rule.get("last", 0)))
            for source in self.sources
            if back < len(self._rolling[source])
        ]
        return Series(self, self.rule, self.sources, rounds if "last" in self.rule else self.sources)

    def matching(self, boards):
        """In the order of the rule, and within a prefix by name, with numbers as numbers."""
        in_order = sorted(boards, key=lambda board: re.sub(r"\d+", lambda n: n[0].zfill(9), board.name))
        found = [
            board for pattern in self.rule["boards"] for board in in_order if _reaches([pattern], board.name)
        ]
        return [*dict.fromkeys(found)]

    def follow(self, sources, now):
        self.sources, old = sources, self.parts
        self._rolling = {source: self._last_periods(source, now) for source in sources}
        season = self.calendar.at("season", now)
        going_on = [each for each in sources if len(each.calendar.season_ends) < int(season.name[1:])]
        if len(going_on) < len(sources) and all(each.calendar.closes <= now for each in going_on):
            self.calendar.season_ends.append(now)

        self.parts = {key: part for key, part in old.items() if self._is_final(key)}
        for making in self._made.values():
            making.followed.intersection_update(sources)
        for source in sources:
            periods = {where.period for where in source.shown.rankings if self._counts(source, where.period)}
            self.parts |= self._parts_from(source, self.series(), periods)
        newcomers = set()
        for revision in dict.fromkeys(revision for source in sources for revision in source.revisions):
            standing = self._entries_in(revision.period)
            for source in (source for source in sources if revision in source.revisions):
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
            self._follow_names(old, newcomers)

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

    def _counts(self, source, period):
        """Whether this period of the source feeds one that is open."""
        if "last" in self.rule:
            return period in self._rolling.get(source, ()) and not self.is_final("all")
        window = "season" if period.startswith("S") else self.calendar.named(period).window
        if source not in self.sources or window not in self.rules["windows"]:
            return False
        return not self.is_final(period) and self.calendar.named(period).start < self.calendar.closes

    def _entries_in(self, period):
        return {w: dict(own) for w, own in self.true.rankings.items() if w.period == period and own}

    def seal(self, now):
        before = dict(self.final_until)
        super().seal(now)
        for window, start in before.items():
            while start < self.final_until[window]:
                period = self.calendar.at(window, start)
                self._made[period.name], start = Making(self.series(), {*self.sources}), period.end

    def _amend(self, source, revision):
        """Gives the source with each player who has got a first entry in the period."""
        period, making = revision.period, self._made.get(revision.period)
        if not (making and source in making.followed) or "last" in self.rule:
            return []
        old = {key: part for key, part in self.parts.items() if key[0].round == (source, period)}
        new, before = self._parts_from(source, making.series, {period}), fields_of(self.parts)
        self.parts = {key: part for key, part in self.parts.items() if key not in old} | new
        if revision.cause == "erase":
            return []
        totals, after = {key[1] for key in old | new if old.get(key) != new.get(key)}, fields_of(self.parts)
        if any(making.series.tells_apart(before[where], after[where]) for where in {*before, *after}):
            totals |= {total for _, total in self.parts if total.where.period == period}
        first = [(source, entrant) for where, entrant in totals if entrant not in self.true.rankings[where]]
        self._work_out_in_final(totals)
        return first

    def _work_out_in_final(self, totals):
        for period in {total.where.period for total in totals}:
            if self.series(period).decimals != self.rules["decimals"]:
                totals = totals | {total for _, total in self.parts if total.where.period == period}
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
                value = series.worth(place, tied[place]) if place else result.score
                total = Total(Where(counts_in), group) if by_group else Total(Where(counts_in, group), player)
                parts[Origin(source, period, player), total] = Part(value, result.at, place)
        return parts

    def _totals(self, parts, fields, adjustments):
        by_total, sums = defaultdict(dict), defaultdict(Decimal)
        for (origin, total), part in parts.items():
            by_total[total][origin] = part
        for each in adjustments:
            sums[each.period, each.entrant] += each.amount
        return {
            total: self.series(total.where.period).total(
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
            self._frozen_adjustments, self._frozen_fields = [*self.adjustments], None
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
        if "missing" not in self.rule or self._frozen_fields is None:
            self._frozen_fields = fields_of(old) if "missing" in self.rule else None
        before, (were, are) = self._public_parts(), (_last_times(parts) for parts in (old, self.parts))
        for key in [key for key in self._frozen_parts if not self._is_final(key)]:
            origin = key[0], key[1].where.group
            if origin in were and origin not in are and self._counts(*key[0].round):
                self._taken_off[key] = were[origin]
            elif origin in are and self._taken_off.pop(key, are[origin]) != are[origin]:
                del self._frozen_parts[key]
        after, fields = self._public_parts(), self._frozen_fields or defaultdict(Field)
        changed = {total for _, total in before.keys() ^ after.keys()}
        earlier, totals = (
            self._totals(
                {k: p for k, p in parts.items() if k[1] in changed}, fields, self._frozen_adjustments
            )
            for parts in (before, after)
        )
        for total in changed:
            shown, expected = self.public.rankings[total.where].get(total.entrant), earlier.get(total)
            is_as_worked_out = shown.is_like(expected) if shown else not expected
            self.put(self.public, *total, totals.get(total) if is_as_worked_out else None)

    def _follow_names(self, old, newcomers):
        for source in self.sources:
            has_thawed = source in self._frozen_sources and not source.public
            (self._frozen_sources.add if source.public else self._frozen_sources.discard)(source)
            new = (key[0] for key in self.parts if key not in old and not self._is_final(key))
            joined = {o.player for o in new if o.source is source} | {p for s, p in newcomers if s is source}
            rankings = source.shown.rankings.items()
            playing = {
                player for where, own in rankings if self._counts(source, where.period) for player in own
            }
            for player, name in source.shown.names.items():
                pinned = player in source.pinned
                was, was_pinned = self._names_seen.get((source, player), (None, False))
                self._names_seen[source, player] = name, pinned
                if has_thawed:
                    renamed = player in playing and not pinned
                else:
                    renamed = name != was or pinned > was_pinned
                outranks = not self.true.names.get(player) or (pinned and player not in self.pinned)
                if name and (renamed or (outranks and player in (playing if has_thawed else joined))):
                    self.set_name(player, name, own=not pinned, in_public=pinned)
                    self.pinned |= {player} if pinned else set()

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
        self._made = {period: making for period, making in self._made.items() if self.is_final(period)}
        if "order" in change:
            self.parts, self._made = {}, {}
        if "closes_at" in change:
            self._frozen_fields = None

    def erase(self, player, stand_in):
        if not self.ranks_groups:
            super().erase(player, stand_in)
            self.parts = {
                k: p for k, p in self.parts.items() if k[1].entrant != player or not self._is_final(k)
            }
            self._frozen_parts = {k: part for k, part in self._frozen_parts.items() if k[1].entrant != player}
            self.adjustments = [
                replace(each, entrant=stand_in, reason="") if each.entrant == player else each
                for each in self.adjustments
                if each.entrant != player or self.is_final(each.period)
            ]
        self._names_seen = {key: seen for key, seen in self._names_seen.items() if key[1] != player}


def _last_times(parts):
    """By origin and the group that it counts in."""
    times = {}
    for (origin, total), part in parts.items():
        key = origin, total.where.group
        times[key] = max(part.at, times.get(key, part.at))
    return times
