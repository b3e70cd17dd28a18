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


class Line(NamedTuple):
    action: str
    player: str


class ScoredBoard(Board):
    def __init__(self, name, rules, now):
        super().__init__(name, rules, now)
        self.league = League(self) if rules.get("league") else None
        self.banned, self.seen = set(), set()
        self.members, self.sequences = {}, {}
        self.ledgers = defaultdict(lambda: Attempts(self.scoring))
        self.attempts = Counter()
        self.held, self.log = [], []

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
        groups = [*dict.fromkeys([*item.get("groups", ()), *self.members.get(player, ())])]
        score = Score(player, result, self.taking(at, now), groups, item.get("name"))
        if self._is_duplicate(item):
            return "duplicate"
        if refusal := self.refusal(score, checks_clock=True):
            return refusal
        self._remember(item)
        if logged:
            self.log.append(Line("score", player))
        baseline = (self.shown if role == "submitter" else self.true).rankings[
            Where(self.answered_from(at, now))
        ]
        if reason := self._broken_limit(result, baseline.get(player)):
            self.held.append(Held(score, reason))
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
        kept = {}
        for item in timed if self.rules["keep"] == "best" and not needs_more else ():
            rivals = kept.get(item["player"], item), item
            kept[item["player"]] = min(rivals, key=lambda each: self.scoring.badness([each["score"]]))
        if not kept:
            return [self.submit(item, now) for item in timed]
        statuses = {player: self.submit(item, now) for player, item in kept.items()}
        return [statuses[item["player"]] for item in items]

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
        if score.player in self.banned:
            return "banned"
        if opens and score.result.at < datetime.fromisoformat(opens):
            return "event_not_open"
        if closes and score.result.at >= datetime.fromisoformat(closes):
            return "event_closed"
        if not score.periods:
            return "period_final"
        if self.attempts[score.player] >= (self.rules.get("max_attempts") or 10**9):
            return "no_attempts_left"
        return None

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
        if logged or changed or lasts:
            self.keep(player, Attempt("score", score.result, [*before]), before, logged)
        self.follow_in_league(player, score.periods)
        if score.name:
            self.set_name(player, score.name, own)
        if self.rules.get("max_attempts"):
            self.attempts[player] += 1
        return "applied" if changed else "unchanged"

    def keep(self, player, attempt, before, logged=False):
        if logged or self.rules["history"]:
            self.ledgers[player].came(attempt, before)
        else:
            for where, old in before.items():
                self.ledgers[player].went_unkept(where, old, self.true.rankings[where][player])

    def follow_in_league(self, player, periods):
        for period in (
            sorted(periods, key=lambda name: self.calendar.named(name).start) if self.league else ()
        ):
            self.league.follow(player, period)

    def waits_for(self, period, now):
        is_undecided = any(period.name in held.score.periods for held in self.held)
        return is_undecided and now < period.end + self.grace + timedelta(days=1)

    def roster(self):
        named = [player for player, name in self.true.names.items() if name]
        players = {*named, *self.banned, *+self.attempts, *(p for p, own in self.members.items() if own)}
        return [
            {
                "player": p,
                "name": self.true.names.get(p),
                "banned": p in self.banned,
                "attempts": self.attempts[p],
            }
            | ({"groups": self.members[p]} if self.members.get(p) else {})
            for p in sorted(players, key=str.encode)
        ]

    def erase(self, player, stand_in):
        super().erase(player, stand_in)
        if self.league:
            self.league.unseat(player, stand_in)
        self.banned.discard(player)
        for facts in (self.members, self.attempts, self.ledgers):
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
