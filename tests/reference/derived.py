"""A board that is made from others, worked out afresh from what they show."""

import re
from collections import Counter, defaultdict
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from tests.reference.board import Board, Where
from tests.reference.results import Result
from tests.reference.standings import ranks

UNPLACED = 1001


class Origin(NamedTuple):
    """A player's entries in one period of a source."""

    source: Board
    period: str
    player: str


class Part(NamedTuple):
    value: Decimal
    at: datetime
    place: int


class Making(NamedTuple):
    rule: dict
    sources: list
    followed: set
    """Those that have not left since."""


class DerivedBoard(Board):
    def __init__(self, name, rules, now):
        super().__init__(name, rules, now)
        self.sources = []
        self.parts = {}
        """By origin and entrant."""
        self._frozen_parts = {}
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

    def matching(self, boards):
        """In the order of the rule, and within a prefix by name, with numbers as numbers."""
        in_order = sorted(boards, key=lambda board: re.sub(r"\d+", lambda n: n[0].zfill(9), board.name))
        found = [
            board
            for pattern in self.rule["boards"]
            for board in in_order
            if (board.name.startswith(pattern[:-1]) if pattern.endswith("*") else board.name == pattern)
        ]
        return [*dict.fromkeys(found)]

    def follow(self, sources, now):
        self.sources, old = sources, self.parts
        season = self.calendar.at("season", now)
        if all(len(source.calendar.season_ends) >= int(season.name[1:]) for source in sources):
            self.calendar.season_ends.append(now)

        self.parts = {key: part for key, part in old.items() if self.is_final(key[0].period)}
        for making in self._made.values():
            making.followed.intersection_update(sources)
        for source in sources:
            self.parts |= self._parts_from(source, self.rule, self._is_open)
        newcomers = set()
        for revision in dict.fromkeys(revision for source in sources for revision in source.revisions):
            standing = dict(self.true.rankings.get(Where(revision.period), {}))
            for source in (source for source in sources if revision in source.revisions):
                newcomers.update(self._amend(source, revision))
            if standing != self.true.rankings.get(Where(revision.period), {}):
                self.revise([revision.period], revision.cause, revision.player)
        totals = self._totals({key: p for key, p in self.parts.items() if not self.is_final(key[0].period)})
        for where in [where for where in self.true.rankings if not self.is_final(where.period)]:
            self.true.rankings[where] = {}
        for (period, entrant), result in totals.items():
            self.true.rankings[Where(period)][entrant] = result
        if self.public:
            self._take_off_in_public(old)
        if self.rule.get("by") != "group":
            self._follow_names(old, newcomers)

    def seal(self, now):
        before = dict(self.final_until)
        super().seal(now)
        for window, start in before.items():
            while start < self.final_until[window]:
                period = self.calendar.at(window, start)
                self._made[period.name], start = Making(self.rule, self.sources, {*self.sources}), period.end

    def _amend(self, source, revision):
        """Gives the source with each player who has got a first entry in the period."""
        period, making = revision.period, self._made.get(revision.period)
        if not (making and source in making.followed):
            return []
        old = {key: part for key, part in self.parts.items() if key[0][:2] == (source, period)}
        new = self._parts_from(source, making.rule, period.__eq__)
        self.parts = {key: part for key, part in self.parts.items() if key not in old} | new
        entrants = {key[1] for key in old | new if old.get(key) != new.get(key) and revision.cause != "erase"}
        standing = dict(self.true.rankings[Where(period)])
        for entrant in entrants:
            own = {
                o: part for (o, whose), part in self.parts.items() if (o.period, whose) == (period, entrant)
            }
            total = self._total(own, making.rule, making.sources) if own else None
            for copy in self.copies:
                self.put(copy, Where(period), entrant, total)
        return [(source, entrant) for entrant in entrants - standing.keys()]

    def _is_open(self, period):
        window = "season" if period.startswith("S") else self.calendar.named(period).window
        return window in self.rules["windows"] and not self.is_final(period)

    def _parts_from(self, source, rule, takes):
        parts, points, rankings = {}, rule.get("points"), source.shown.rankings
        for (period, group), results in [*rankings.items()]:
            is_team = bool(group) and not group.startswith("league/")
            if results and takes(period) and (is_team if self.rule.get("by") == "group" else not group):
                places = ranks(rankings[Where(period)], source.scoring_in(period).shared) if points else {}
                for player, result in results.items():
                    place = min(places.get(player, UNPLACED), UNPLACED) if points else 0
                    value = (
                        Decimal(str([*points, 0][min(place - 1, len(points))])) if points else result.score
                    )
                    parts[Origin(source, period, player), group or player] = Part(value, result.at, place)
        return parts

    def _totals(self, parts):
        by_entry = defaultdict(dict)
        for (origin, entrant), part in parts.items():
            by_entry[origin.period, entrant][origin] = part
        return {entry: self._total(own, self.rule, self.sources) for entry, own in by_entry.items()}

    def best_first(self, parts):
        """The origins of one entry's parts."""

        def order(origin):
            part = parts[origin]
            return self.scoring.badness([part.value]), part.at, origin.source.id, origin.player.encode()

        return sorted(parts, key=order)

    def _total(self, parts, rule, sources):
        counted = self.best_first(parts)[: rule.get("best")]
        score = sum(parts[origin].value for origin in counted)
        badness = self.scoring.badness([score])
        if self.rule.get("points"):
            # More first places win, then more seconds. Having no further place is worse than any place.
            taken = Counter(part.place for part in parts.values())
            badness += ((*((place, -taken[place]) for place in sorted(taken)), (UNPLACED + 1, 0)),)
        elif self.rules["order"] == "asc":
            badness = (-len(counted), *badness)

        shown, dropped = {}, []
        for source in sources:
            counting, every = ([o for o in some if o.source is source] for some in (counted, parts))
            if every:
                shown[source.name] = float(sum(parts[origin].value for origin in counting or every))
                dropped += [] if counting else [source.name]
        at = max(parts[origin].at for origin in counted)
        return Result((score,), badness, at, extras={"parts": shown, "dropped": dropped})

    def freeze(self):
        if not self.public:
            self._frozen_parts, self._taken_off = dict(self.parts), {}
        super().freeze()

    def reveal(self, entrant):
        super().reveal(entrant)
        self._frozen_parts = {key: part for key, part in self._frozen_parts.items() if key[1] != entrant}
        self._frozen_parts |= {key: part for key, part in self.parts.items() if key[1] == entrant}
        self._taken_off = {key: at for key, at in self._taken_off.items() if key[1] != entrant}

    def _public_parts(self):
        return {key: part for key, part in self._frozen_parts.items() if key not in self._taken_off}

    def _take_off_in_public(self, old):
        """A source that no longer ranks a player gives nothing, until that very entry is back."""
        before, (were, are) = self._public_parts(), (_last_times(parts) for parts in (old, self.parts))
        for key in [key for key in self._frozen_parts if not self.is_final(key[0].period)]:
            origin = key[0]
            if origin in were and origin not in are and origin.source in self.sources:
                self._taken_off[key] = were[origin]
            elif origin in are and self._taken_off.pop(key, are[origin]) != are[origin]:
                del self._frozen_parts[key]
        after = self._public_parts()
        earlier, totals = self._totals(before), self._totals(after)
        for period, entrant in {(origin.period, entrant) for origin, entrant in before.keys() ^ after.keys()}:
            shown, expected = self.public.rankings[Where(period)].get(entrant), earlier.get((period, entrant))
            is_as_worked_out = shown.is_like(expected) if shown else not expected
            self.put(
                self.public,
                Where(period),
                entrant,
                totals.get((period, entrant)) if is_as_worked_out else None,
            )

    def _follow_names(self, old, newcomers):
        for source in self.sources:
            has_thawed = source in self._frozen_sources and not source.public
            (self._frozen_sources.add if source.public else self._frozen_sources.discard)(source)
            new = (o for o, entrant in self.parts if (o, entrant) not in old and not self.is_final(o.period))
            joined = {o.player for o in new if o.source is source} | {p for s, p in newcomers if s is source}
            playing = {o.player for o, _ in self.parts if o.source is source and not self.is_final(o.period)}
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
        return not all(source.is_final(period.name) for source in self.sources)

    def erase(self, player, stand_in):
        if not self.ranks_groups:
            super().erase(player, stand_in)
            self.parts = {
                k: part for k, part in self.parts.items() if k[1] != player or not self.is_final(k[0].period)
            }
            self._frozen_parts = {key: part for key, part in self._frozen_parts.items() if key[1] != player}
        self._names_seen = {key: seen for key, seen in self._names_seen.items() if key[1] != player}


def _last_times(parts):
    times = {}
    for (origin, _), part in parts.items():
        times[origin] = max(part.at, times.get(origin, part.at))
    return times
