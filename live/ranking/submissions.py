"""Checks submissions against a board's rules and turns them into commands.

All that needs no stored state is decided here. The write script decides the rest.
"""

from collections.abc import Iterable, Mapping, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR
from hashlib import blake2b
from typing import Any, NamedTuple

from live import codec
from live.errors import Invalid, quoted
from live.ranking import allowance, fields, leagues, names
from live.ranking.board import Board
from live.ranking.commands import HeldSubmission, LeaguePeriod, Score, Span
from live.ranking.periods import Period
from live.ranking.rungs import MISSING
from live.ranking.scores import to_units
from live.ranking.times import NEVER, micros, moment
from live.wire import MAX_UNITS, Bare, Limits, Rules, Submission

REFUSALS = {
    "banned": "is banned from this board",
    "score_overflow": "would pass the largest exact score with this amount",
    "period_final": "has a time whose periods take no more scores",
    "season_not_started": "has a time before the first season starts",
    "event_not_open": "has a time before opens_at",
    "event_closed": "has a time at or after closes_at",
    "no_attempts_left": "has used all of max_attempts in this period",
    "too_many_held": "broke a limit, and too many scores are held already",
    "too_many_guests": "is a new guest, and the board has reached its guest_limit",
    "not_on_roster": "is not on the roster",
}


def limits_in_units(rules: Rules) -> tuple[int, int, int]:
    """`min`, `max` and `max_gain`, each as loose as can be where it is unset."""

    def limit(field: str, rounding: str, loosest: int) -> int:
        value = getattr(rules.limits, field)
        return loosest if value is None else to_units(value, rules.decimals, f"limits.{field}", rounding)

    return (
        limit("min", ROUND_CEILING, -MAX_UNITS),
        limit("max", ROUND_FLOOR, MAX_UNITS),
        limit("max_gain", ROUND_FLOOR, 4 * MAX_UNITS),
    )


class Target(NamedTuple):
    """Where a score counts."""

    periods: tuple[str, ...]
    shown: str
    """The period that its answer is read from."""
    whole: bool
    """Whether no period that holds its time has stopped taking scores."""
    times: range
    """The times of the scores that count just there."""
    valid: range
    """The times at which they do."""
    league_period: LeaguePeriod | None = None
    attempts_in: Span | None = None


class Intake:
    """Plans submissions under one revision of a board."""

    __slots__ = (
        "_closes",
        "_league_window",
        "_least",
        "_most",
        "_opens",
        "_target",
        "board",
        "debounces",
        "limited",
        "takes_bare",
    )

    def __init__(self, board: Board) -> None:
        rules = board.rules
        self.board = board
        self.limited = rules.limits != Limits()
        self._least, self._most, _ = limits_in_units(rules)
        self._opens = micros(rules.opens_at) if rules.opens_at else 0
        self._closes = micros(rules.closes_at) if rules.closes_at else NEVER
        self.takes_bare = not (
            self.limited
            or rules.decimals
            or rules.subscores
            or rules.opens_at
            or rules.closes_at
            or rules.max_attempts
        )
        self._league_window = leagues.window(board)
        self.debounces = rules.keep == "best"
        self._target = Target((), "", False, range(0), range(0))

    def target(self, at: int, now: int) -> Target:
        """Where a score made at `at` still counts. The last answer nearly always holds for the next score."""
        if not (at in self._target.times and now in self._target.valid):
            board = self.board
            periods = [board.calendar.at(window, at) for window in board.rules.windows]
            begun = [period for period in periods if period.start <= at]
            taking = [p for p in begun if now < p.end + board.grace and not board.is_final(p)]
            shown = periods[0] if periods[0] in taking else board.calendar.at(periods[0].window, now)
            shown_until = shown.end + (board.grace if shown in taking else 0)
            since = max((period.start for period in begun), default=-NEVER)
            until = min(period.end if period.start <= at else period.start for period in periods)
            self._target = Target(
                tuple(period.name for period in taking),
                shown.name,
                len(taking) == len(begun),
                range(since, until),
                range(now, min([shown_until, *(period.end + board.grace for period in taking)])),
                self.league_period_among(taking),
                allowance.span(board, at),
            )
        return self._target

    def league_period_among(self, periods: Iterable[Period]) -> LeaguePeriod | None:
        for period in periods:
            if period.window == self._league_window and self.board.during_period(period).rules.league:
                return LeaguePeriod(period.name, period.start)
        return None

    def score(self, submission: Submission, stamp: int, now: int) -> Score:
        """With the fields that any way of writing a result has."""
        layout, player = self.board.layout, fields.identifier(submission.player)
        score = Score(player, layout.sign * to_units(submission.score, layout.decimals, "score"), stamp)
        if submission.at is not None and submission.at != "":
            score.at, score.own_extras().timed = fields.time(submission.at, now), True
        if submission.subscores is not None or len(layout.columns) > 1:
            score.own_extras().subscores = self.subscores(submission.subscores)
        if submission.name is not None:
            score.name = names.cleaned(submission.name)
        if submission.groups is not None and submission.groups != "":
            score.own_extras().groups = fields.groups(submission.groups)
            if self._league_window:
                leagues.check_groups(score.extras.groups)
        if submission.meta is not None and submission.meta != "":
            score.own_extras().meta = fields.meta(submission.meta)
        if submission.id is not None and submission.id != "":
            seen = f"{player}\0{fields.identifier(submission.id, 'id')}"
            score.id = blake2b(seen.encode(), digest_size=16).digest()
        return score

    def subscores(self, values: Any) -> list[int]:
        """One that is left out adds nothing to a sum, and elsewhere must not beat those that were given."""
        columns, summed = self.board.layout.columns[1:], self.board.rules.keep == "sum"
        if fields.unset(values) or values == []:
            values = [None] * len(columns)
        if type(values) is not list or len(values) != len(columns):
            raise Invalid(f"subscores is {quoted(values)}: expected an array of {len(columns)} numbers")
        return [
            (MISSING if sign > 0 and not summed else 0)
            if value is None
            else sign * to_units(value, decimals, "subscores")
            for value, (sign, decimals) in zip(values, columns)
        ]

    def submit(self, submission: Submission, stamp: int, now: int) -> tuple[Score, Target]:
        score = self.score(submission, stamp, now)
        target = self.target(score.at, now)
        if target.league_period and target.league_period.start > max(stamp, now):
            score.at, target = stamp, self.target(stamp, now)  # A fast clock must not close a cohort early.
        if submission.source is not None or submission.sequence is not None:
            extras = score.own_extras()
            extras.source, extras.sequence = _sequenced(submission)
        if not self._opens <= score.at < self._closes:
            score.own_extras().refuse = "event_not_open" if score.at < self._opens else "event_closed"
        elif not target.periods:
            score.own_extras().refuse = "season_not_started" if target.whole else "period_final"
        return score, target

    def apply_limits(self, score: Score, periods: Sequence[str], held_id: str, sender: str) -> None:
        """Have the score held if it breaks a limit."""
        described, extras = codec.to_json(self.describe(score)).decode(), score.own_extras()
        extras.hold = HeldSubmission(held_id, described, " ".join(periods), sender)
        units = score.score * self.board.layout.sign
        if not self._least <= units <= self._most:
            extras.breaks = "min" if units < self._least else "max"

    def set(self, submission: Submission, period: Period, group: str, stamp: int, now: int) -> Score:
        """A score that is to replace the result in one period."""
        if not (fields.unset(submission.source) and fields.unset(submission.sequence)):
            raise Invalid("source and sequence are for submissions: a result that is set needs neither")
        score = self.score(submission, stamp, now)
        if group in score.extras.groups:
            score.extras.groups = [other for other in score.extras.groups if other != group]
        if self._league_window:
            leagues.check_groups([group], "group")
        if self.board.is_final(period):
            score.own_extras().refuse = "period_final"
        return score

    def describe(self, score: Score) -> Submission:
        """A score as the submission that would make it, for people to review and for approving."""
        extras = score.extras
        number, *subscores = self.board.layout.numbers((score.score, *extras.subscores))
        return Submission(
            score.player,
            number,
            name=score.name or None,
            subscores=subscores or None,
            groups=[*extras.groups] or None,
            meta=codec.from_json(extras.meta) if extras.meta else None,
            at=moment(score.at),
        )


def _sequenced(submission: Submission) -> tuple[bytes, int]:
    if fields.unset(submission.source) and fields.unset(submission.sequence):
        return b"", 0
    source = fields.identifier(submission.source, "source")
    sequence = to_units(submission.sequence, 0, "sequence")
    if sequence < 0:
        raise Invalid(f"sequence is {sequence}: expected 0 or more")
    return blake2b(source.encode(), digest_size=8).digest(), sequence


def unbeaten(
    submissions: Sequence[Bare], indexes: Sequence[int], sign: int, reached: Mapping[str, int]
) -> list[int]:
    """Of these indexes, each player's best if it beats what they have `reached`, and of equals the first."""
    own = submissions if len(indexes) == len(submissions) else [submissions[index] for index in indexes]
    known, best = reached.get, dict[str, int]()
    for index in [index for index, s in zip(indexes, own) if sign * s.score < known(s.player, MISSING)]:
        submission = submissions[index]
        rival = best.setdefault(submission.player, index)
        if rival != index and sign * submission.score < sign * submissions[rival].score:
            best[submission.player] = index
    return [*best.values()]
