"""A board that takes scores."""

from collections import Counter, defaultdict
from datetime import datetime, timedelta
from typing import NamedTuple

from tests.reference.attempts import Attempt, Attempts
from tests.reference.board import Board, Where
from tests.reference.league import League
from tests.reference.results import Result


class Score(NamedTuple):
    """A submission that has been let in, and where it counts."""

    player: str
    result: Result
    periods: list
    groups: list
    name: str | None


class Held(NamedTuple):
    score: Score
    reason: str
    subscores: list | None
    """As they were sent. One that was left out means what the rules say when it is decided."""


class Line(NamedTuple):
    action: str
    player: str


class ScoredBoard(Board):
    def __init__(self, name, rules, now):
        super().__init__(name, rules, now)
        self.league = League(self, rules["league"]) if rules.get("league") else None
        self.banned, self.seen = set(), set()
        self.erased_bans = set()
        self.members, self.sequences = {}, {}
        self.rosters = []
        """Those of its families, innermost first. Each is a board that takes no scores."""
        self.known = set()
        """Those of whom it has stored anything, even if nothing of that is left."""
        self.ledgers = defaultdict(lambda: Attempts(self))
        self.used = defaultdict(Counter)
        """Of `max_attempts`, by player and by period of the first window."""
        self.unkept = set()
        """The periods that have had a score of which nothing is kept."""
        self.held, self.log = [], []

    def holds(self, player):
        return player in self.known or any(line.player == player for line in self.log)

    def shows(self, player):
        return any(copy.of(player) for copy in self.copies) or player in self._own_roster()

    def is_banned(self, player, on=None):
        return any(player in each.banned | each.erased_bans for each in on or (self, *self.rosters))

    def is_banned_by_family(self, player):
        return bool(self.rosters) and self.is_banned(player, self.rosters)

    def is_pinned(self, player):
        return next(
            (player in each.pinned for each in (self, *self.rosters) if each.true.names.get(player)), False
        )

    def name_of(self, player):
        return next(filter(None, (each.true.names.get(player) for each in (self, *self.rosters))), None)

    def groups_of(self, player):
        return next((each.members[player] for each in (self, *self.rosters) if player in each.members), [])

    def enrol(self, player, groups):
        """Being in no group is stored only where it goes before a family's groups."""
        if groups or any(player in roster.members for roster in self.rosters):
            self.members[player] = groups
            self.known.add(player)
        else:
            self.members.pop(player, None)

    def set_name(self, player, name, own=False, in_public=False):
        self.known.update([player] if name else ())
        super().set_name(player, name, own, in_public)

    def take_familys_name(self, player):
        self.known.add(player)
        self.pinned |= {player} if self.is_pinned(player) else set()
        self.set_name(player, self.name_of(player))

    def taking(self, at, now):
        """The periods in which a score made `at` still counts."""
        periods = [self.calendar.at(window, at) for window in self.rules["windows"]]
        return [p.name for p in periods if now < p.end + self.grace and not self.is_final(p.name)]

    def answered_from(self, at, now):
        """The period whose entry the answer to a submission shows."""
        own, current = (self.calendar.at(self.rules["windows"][0], moment).name for moment in (at, now))
        return own if own in self.taking(at, now) else current

    def submit(self, item, now, role="admin", logged=False):
        """Gives the status, or the code of the refusal."""
        player, at = item["player"], time_of(item, now)
        result = self.scoring.result(
            self.scoring.rounded(item["score"], item.get("subscores")), at, item.get("meta")
        )
        groups = [*dict.fromkeys([*item.get("groups", ()), *self.groups_of(player)])]
        score = Score(player, result, self.taking(at, now), groups, item.get("name"))
        if self._is_duplicate(item):
            return "duplicate"
        if refusal := self.refusal(score, checks_clock=True):
            return refusal
        self._remember(item)
        self.known.add(player)
        if logged:
            self.log.append(Line("score", player))
        baseline = (self.shown if role == "submitter" else self.true).rankings[
            Where(self.answered_from(at, now))
        ]
        if reason := self._broken_limit(result, baseline.get(player)):
            self.held.append(Held(score, reason, item.get("subscores")))
            self.story.add(
                "score.held", bool(self.public), player=player, score=float(result.score), reason=reason
            )
            return "held"
        return self.count(score, role == "player", logged)

    def submit_bare(self, items, now):
        """Only ids and whole scores. On a `best` board, only each player's best may be sent on."""
        timed = [item | {"at": now + timedelta(microseconds=index)} for index, item in enumerate(items)]
        needs_more = any(self.rules.get(rule) for rule in _NOT_BARE)
        needs_more |= not all(item["player"].isascii() for item in items)
        needs_more |= any(self._inherits(item["player"]) for item in items)
        kept = {}
        for item in timed if self.rules["keep"] == "best" and not needs_more else ():
            rivals = kept.get(item["player"], item), item
            kept[item["player"]] = min(rivals, key=lambda each: self.scoring.badness([each["score"]]))
        if not kept:
            return [self.submit(item, now) for item in timed]
        if len(kept) < len(items):
            self.unkept.update(self.taking(now, now))
        statuses = {player: self.submit(item, now) for player, item in kept.items()}
        return [statuses[item["player"]] for item in items]

    def _inherits(self, player):
        in_family = any(r.true.names.get(player) or player in r.members for r in self.rosters)
        return in_family or player in self.erased_bans or self.is_banned_by_family(player)

    def _is_duplicate(self, item):
        last = self.sequences.get((item["player"], item.get("source")), -1)
        return (item["player"], item.get("id")) in self.seen or item.get("sequence", last + 1) <= last

    def _remember(self, item):
        if item.get("id"):
            self.seen.add((item["player"], item["id"]))
        if item.get("source"):
            self.sequences[item["player"], item["source"]] = item["sequence"]

    def refusal(self, score, checks_clock=False):
        opens, closes = (
            self.rules.get(bound) if checks_clock else None for bound in ("opens_at", "closes_at")
        )
        if self.is_banned(score.player):
            return "banned"
        if opens and score.result.at < datetime.fromisoformat(opens):
            return "event_not_open"
        if closes and score.result.at >= datetime.fromisoformat(closes):
            return "event_closed"
        if not score.periods:
            return "period_final"
        if self.has_no_attempts_left(score.player, score.result.at):
            return "no_attempts_left"
        return None

    def attempts(self, player, at):
        return self.used[player][self.calendar.latest(self.rules["windows"][0], at).name]

    def has_no_attempts_left(self, player, at):
        return self.attempts(player, at) >= (self.rules.get("max_attempts") or 10**9)

    def count_against_limit(self, player, attempt, more):
        """The counts of other periods go once those are final."""
        if self.rules.get("max_attempts") and attempt.kind == "score":
            own, used = (
                self.calendar.latest(self.rules["windows"][0], attempt.result.at).name,
                self.used[player],
            )
            used[own] += more
            self.used[player] = +Counter({p: n for p, n in used.items() if p == own or not self.is_final(p)})

    def _broken_limit(self, result, old):
        limits = self.rules["limits"]
        if result.score < limits.get("min", result.score):
            return "min"
        if result.score > limits.get("max", result.score):
            return "max"
        gain = (
            result.score if self.rules["keep"] == "sum" else old.badness[0] - result.badness[0] if old else 0
        )
        return "max_gain" if gain > limits.get("max_gain", gain) else None

    def count(self, score, own, logged):
        player, changed = score.player, False
        before = {where: self.true.rankings[where].get(player) for where in rankings_of(score)}
        lasts = bool(self.rules.get("max_attempts")) and not logged
        for where, old in before.items():
            changed |= self.put(self.true, where, player, self.scoring.folded(old, score.result), lasts)
        attempt = Attempt("score", score.result, [*before])
        if logged or changed or lasts:
            self.keep(player, attempt, before, logged)
        else:
            self.unkept.update(score.periods)
        self.follow_in_league(player, score.periods, lasts)
        if score.name and not (own and self.is_pinned(player)):
            self.set_name(player, score.name, own)
        else:
            self.take_familys_name(player)
        self.count_against_limit(player, attempt, 1)
        return "applied" if changed else "unchanged"

    def keep(self, player, attempt, before, logged=False):
        if logged or self.rules["history"]:
            self.ledgers[player].came(attempt, before)
        else:
            for where, old in before.items():
                self.unkept |= {where.period} if old != self.true.rankings[where][player] else set()
                self.ledgers[player].went_unkept(where, old, self.true.rankings[where][player])

    def follow_in_league(self, player, periods, lasts=False):
        for period in (
            sorted(periods, key=lambda name: self.calendar.named(name).start) if self.league else ()
        ):
            self.league.follow(player, period, lasts)

    def waits_for(self, period, now):
        is_undecided = any(period.name in held.score.periods for held in self.held)
        return is_undecided and now < period.end + self.grace + timedelta(days=1)

    def _own_roster(self):
        named = [player for player, name in self.true.names.items() if name]
        return {*named, *self.banned, *filter(self.used.get, self.used), *self.members}

    def roster(self, now):
        players = {player for each in (self, *self.rosters) for player in each._own_roster()}
        return [
            {
                "player": p,
                "name": self.name_of(p),
                "banned": self.is_banned(p),
                "attempts": self.attempts(p, now),
            }
            | ({"groups": self.groups_of(p)} if self.groups_of(p) else {})
            for p in sorted(players, key=str.encode)
        ]

    def erase(self, player, stand_in):
        super().erase(player, stand_in)
        if self.league is not None:
            self.league.unseat(player, stand_in)
        if player in self.banned and not self.is_banned_by_family(player):
            self.erased_bans.add(player)
        self.banned.discard(player)
        self.known.discard(player)
        for facts in (self.members, self.used, self.ledgers):
            facts.pop(player, None)
        self.sequences = {key: last for key, last in self.sequences.items() if key[0] != player}
        self.held = [held for held in self.held if held.score.player != player]
        self.log = [line for line in self.log if line.player != player]


_NOT_BARE = ("limits", "decimals", "subscores", "opens_at", "closes_at", "max_attempts")


def rankings_of(score):
    return [Where(period, group) for period in score.periods for group in (None, *score.groups)]


def time_of(item, arrival):
    at = item.get("at", arrival)
    return datetime.fromisoformat(at) if isinstance(at, str) else at
