"""What every board has: rankings, names, a freeze with its reveal, and periods that become final."""

from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from tests.reference import events
from tests.reference.periods import DOOM, Calendar, duration
from tests.reference.results import Result, Scoring
from tests.reference.standings import Standings, ranks

DEFAULTS = {
    "order": "desc",
    "keep": "best",
    "decimals": 0,
    "subscores": [],
    "ties": "earliest",
    "windows": ["all"],
    "timezone": "UTC",
    "grace": "PT5M",
    "shards": 1,
    "history": True,
    "limits": {},
}


class Where(NamedTuple):
    """One of a board's rankings."""

    period: str
    group: str | None = None


class Change(NamedTuple):
    before: Result | None
    after: Result | None


class Revision(NamedTuple):
    period: str
    cause: str
    player: str | None


@dataclass
class Copy:
    """The board as one audience sees it."""

    rankings: dict = field(default_factory=lambda: defaultdict(dict))
    names: dict = field(default_factory=dict)
    history: dict = field(default_factory=dict)
    """By ranking and player, their changes, oldest first."""
    put_aside: dict = field(default_factory=dict)
    """By ranking and player, the result that a ban has taken."""

    def clone(self):
        rankings = defaultdict(dict, {where: dict(results) for where, results in self.rankings.items()})
        return Copy(rankings, dict(self.names), dict(self.history), dict(self.put_aside))

    def of(self, player):
        return {where: results[player] for where, results in self.rankings.items() if player in results}


class Board:
    league = None
    ranks_groups = False
    has_groups = True

    def __init__(self, name, rules, now):
        self.name, self.rules = name, DEFAULTS | rules
        self.id = 0
        """The server's, which orders parts that are equal in all else."""
        self.scoring, self.calendar = Scoring(self.rules), Calendar(self.rules["timezone"])
        self.shared, self.grace = self.rules["ties"] == "shared", duration(self.rules["grace"])
        self.calendar.closes = datetime.fromisoformat(rules["closes_at"]) if "closes_at" in rules else DOOM
        self.past_scorings = []
        """Each with how far the periods were final when it was replaced."""
        self._scored, self._announced = set(), set()
        self.true, self.public = Copy(), None
        self.pinned = set()
        """Those whose name a host gave."""
        self.story = events.Story()
        self.revisions = []
        """Those that derived boards have yet to follow."""
        self._before_array = None
        self.final_until = {w: self.calendar.at(w, now - self.grace).start for w in self.rules["windows"]}

    @property
    def shown(self):
        return self.public or self.true

    @property
    def copies(self):
        return [self.true, self.public] if self.public else [self.true]

    def has_period(self, name):
        return not name or self.calendar.named(name).window in self.rules["windows"]

    def is_final(self, name):
        period = self.calendar.named(name)
        return min(period.end, self.calendar.closes) <= self.final_until[period.window]

    def scoring_in(self, name):
        period = self.calendar.named(name)
        pasts = (
            scoring
            for scoring, final_until in self.past_scorings
            if period.start < final_until[period.window]
        )
        return next(pasts, self.scoring)

    def standings(self, period="all", group=None, public=False):
        copy, where = self.shown if public else self.true, Where(period, group)
        keeps_places = copy is self.true or self.is_final(period)
        cohort = self.league and self.league.placing(where, copy.rankings[where], keeps_places)
        return Standings(copy.rankings[where], copy.names, self.scoring_in(period).shared, cohort)

    def groups(self, period, public=False):
        rankings = (self.shown if public else self.true).rankings
        sizes = {w.group: len(own) for w, own in rankings.items() if w.period == period and w.group and own}
        return [{"group": group, "total": sizes[group]} for group in sorted(sizes, key=str.encode)]

    def history(self, player, period, group=None, public=False):
        changes = (self.shown if public else self.true).history.get((Where(period, group), player), ())
        return [after.fields() if after else {"score": None, "at": None} for _, after in reversed(changes)]

    def put(self, copy, where, player, result, lasts=False):
        """Makes a result stand, or with None removes the entry. Says whether anything that shows changed.

        The history has every change of an attempt that `lasts`, and otherwise those of a number or a time.
        """
        results, old = copy.rankings[where], copy.rankings[where].get(player)
        before = dict(results) if copy is self.true and self._notifies(where) else None
        if result:
            results[player] = result
            self._scored.add(where.period)
        else:
            results.pop(player, None)
        if before is not None and self._before_array is not None:
            self._before_array.setdefault(where, before)
        elif before is not None:
            self._tell_change(where, before)
        if old != result and (lasts or not (result and result.is_like(old))) and self.rules["history"]:
            copy.history[where, player] = (*copy.history.get((where, player), ()), Change(old, result))
        return (old and replace(old, newest=None)) != (result and replace(result, newest=None))

    def _notifies(self, where):
        if not self.rules.get("notify") or self.is_final(where.period):
            return False
        if where.group:
            return where.group.startswith("league/")
        return self.calendar.named(where.period).window == self.rules["windows"][0]

    @contextmanager
    def array(self):
        """What happens meanwhile is told by its net effect."""
        self._before_array = {}
        yield
        changed, self._before_array = self._before_array, None
        for where, before in changed.items():
            self._tell_change(where, before)

    def _tell_change(self, where, before):
        after, top = self.true.rankings[where], self.rules["notify"]["top"]
        for type, data in events.of_a_change(before, after, where.group, top, self.shared):
            self.tell_of(where.period, type, **data)

    def tell_of(self, period, type, **data):
        self.story.add(
            type, bool(self.public), window=self.calendar.named(period).window, period=period, **data
        )

    def revise(self, periods, cause, player=None):
        for period in sorted(filter(self.is_final, {*periods})):
            self.revisions.append(Revision(period, cause, player))
            self.tell_of(period, "period.revised", cause=cause, **({"player": player} if player else {}))

    def podium(self, period):
        entries = self.standings(period).entries
        return {"total": len(entries), "top": entries[:10]}

    def set_name(self, player, name, own=False, in_public=False):
        """A player's `own` name does not replace a host's."""
        if not (own and player in self.pinned):
            for copy in self.copies if in_public else [self.true]:
                copy.names[player] = name

    def seal(self, now):
        for window in () if self.public else self.rules["windows"]:
            while (period := self.calendar.at(window, self.final_until[window])).end + self.grace <= now:
                if self.waits_for(period, now):
                    break
                self.final_until[window] = period.end
                self.revisions.append(Revision(period.name, "reopened", None))
                if period.name in self._announced:
                    self.tell_of(period.name, "period.revised", cause="reopened")
                else:
                    self.tell_of(period.name, "period.final")
                self._announced |= {period.name} & self._scored

    def waits_for(self, period, now):
        raise NotImplementedError

    def state(self, period, now):
        if now < period.start:
            return "upcoming"
        return "final" if self.is_final(period.name) else "closing" if period.end <= now else "open"

    def freeze(self):
        if not self.public:
            self.story.add("board.frozen")
            self.public = self.true.clone()

    def thaw(self):
        if self.public:
            self.public = None
            self.story.thaw()

    def hidden(self, where):
        """In the order of the reveal: newcomers first, and each kind from the lowest place up."""
        true, shown = self.true.rankings[where], self.shown.rankings[where]
        newcomers = [
            player for player in ranks(true, self.scoring_in(where.period).shared) if player not in shown
        ]
        changed = [player for player in ranks(shown, self.shared) if shown[player] != true.get(player)]
        return newcomers[::-1] + changed[::-1]

    def reveal(self, player):
        true = self.true.of(player)
        for where in {*true, *self.public.of(player)}:
            self.put(self.public, where, player, true.get(where))
        self.public.names[player] = self.true.names.get(player)

    def erase(self, player, stand_in):
        """A final period keeps the result, under the id `stand_in`."""
        self.revise((where.period for where in self.true.of(player)), "erase")
        for copy in self.copies:
            for where, result in copy.of(player).items():
                self.put(copy, where, player, None)
                if self.is_final(where.period):
                    copy.rankings[where][stand_in] = replace(result, extras={}, newest=None)
            copy.names.pop(player, None)
            copy.history = {key: own for key, own in copy.history.items() if key[1] != player}
            copy.put_aside = {key: own for key, own in copy.put_aside.items() if key[1] != player}
        self.pinned.discard(player)
