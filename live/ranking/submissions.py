"""Checks submissions against a board's rules and turns them into items.

All that needs no stored state is decided here. The write script decides the rest.
"""

from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR
from hashlib import blake2b
from typing import Any
from zlib import crc32

from live import codec
from live.errors import Invalid, quoted
from live.ranking import fields
from live.ranking.board import Board
from live.ranking.items import Address, Item, Target
from live.ranking.periods import Period
from live.ranking.scores import from_units, to_units
from live.ranking.times import NEVER, micros, moment
from live.wire import MAX_NAME, MAX_UNITS, Bare, Limits, Rules, Submission

REFUSALS = {
    "banned": "is banned from this board",
    "score_overflow": "would pass the largest exact score with this amount",
    "period_final": "has a time whose periods take no more scores",
    "event_not_open": "has a time before opens_at",
    "event_closed": "has a time at or after closes_at",
    "no_attempts_left": "has used all of max_attempts",
    "too_many_held": "broke a limit, and too many scores are held already",
    "conflict": "has changed since",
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


def reference(stamp: int, player: str) -> str:
    """An id for a held score or a line of the log. Ids sort by time."""
    return f"{stamp:014x}{crc32(player.encode()):08x}"


class Intake:
    """Plans submissions under one revision of a board."""

    def __init__(self, board: Board) -> None:
        rules = board.rules
        self.board = board
        self._limited = rules.limits != Limits()
        self._least, self._most, _ = limits_in_units(rules)
        self._opens = micros(rules.opens_at) if rules.opens_at else 0
        self._closes = micros(rules.closes_at) if rules.closes_at else NEVER
        self.takes_bare = not (
            self._limited or rules.decimals or rules.subscores or rules.opens_at or rules.closes_at
        )
        self.debounces = rules.keep == "best" and not rules.max_attempts
        # The last target worked out, with the times `at` and the time `now` for which it holds.
        self._target = Target(())
        self._from = self._until = self._expires = 0
        self._whole = False

    def target(self, at: int, now: int) -> Target:
        """The periods that a score made at `at` still counts in."""
        if not (self._from <= at < self._until and now < self._expires):
            board = self.board
            periods = [board.calendar.at(window, at) for window in board.rules.windows]
            begun = [period for period in periods if period.start <= at]
            taking = [
                period for period in begun if now < period.end + board.grace and not board.is_final(period)
            ]
            shown = periods[0] if periods[0] in taking else board.calendar.at(periods[0].window, now)
            self._target = Target((Address(period.name) for period in taking), Address(shown.name))
            self._whole = len(taking) == len(begun)
            self._from = max((period.start for period in begun), default=-NEVER)
            self._until = min(period.end if period.start <= at else period.start for period in periods)
            self._expires = min(period.end + board.grace for period in (*taking, shown))
        return self._target

    def is_current(self, stamp: int, now: int) -> bool:
        """Whether a score stamped on arrival still counts in all its periods."""
        self.target(stamp, now)
        return self._whole

    def bare(self, submissions: Sequence[Bare], stamp: int, now: int) -> list[Item] | None:
        """The items, if the board has no rule that needs a closer look at them."""
        target, sign = self.target(stamp, now), self.board.layout.sign
        if not (self.takes_bare and target.addresses and stamp + len(submissions) <= self._until):
            return None
        return [(s.player, target, at, sign * s.score, None) for at, s in enumerate(submissions, stamp)]

    def result(self, submission: Submission, stamp: int, now: int) -> tuple[str, int, int, dict[str, Any]]:
        """The player, time, score and extras that any way of writing a result shares."""
        layout = self.board.layout
        player = fields.identifier(submission.player)
        score = layout.sign * to_units(submission.score, layout.decimals, "score")
        at = stamp if submission.at is None or submission.at == "" else fields.time(submission.at, now)
        extras: dict[str, Any] = {}
        if submission.subscores is not None or len(layout.columns) > 1:
            extras["subscores"] = self.subscores(submission.subscores)
        if not fields.unset(submission.name):
            extras["name"] = fields.text(submission.name, "name", MAX_NAME)
        if not fields.unset(submission.meta):
            extras["meta"] = fields.meta(submission.meta)
        if not fields.unset(submission.id):
            seen = f"{player}\0{fields.identifier(submission.id, 'id')}"
            extras["id"] = blake2b(seen.encode(), digest_size=16).digest()
        return player, at, score, extras

    def subscores(self, values: Any) -> list[int]:
        columns = self.board.layout.columns[1:]
        if fields.unset(values) or values == []:
            return [0] * len(columns)
        if type(values) is not list or len(values) != len(columns):
            raise Invalid(f"subscores is {quoted(values)}: expected an array of {len(columns)} numbers")
        return [
            sign * to_units(value, decimals, "subscores") for value, (sign, decimals) in zip(values, columns)
        ]

    def submission(self, submission: Submission, stamp: int, now: int) -> Item:
        player, at, score, extras = self.result(submission, stamp, now)
        target = self.target(at, now)
        groups = () if fields.unset(submission.groups) else fields.groups(submission.groups)
        if groups:
            target = in_groups(target, groups)
        if not self._opens <= at < self._closes:
            extras["refuse"] = "event_not_open" if at < self._opens else "event_closed"
        elif not target.addresses:
            extras["refuse"] = "period_final" if not self._whole else "event_not_open"
        elif self._limited:
            item = player, target, at, score, extras
            periods = [address.period for address in target.addresses if not address.group]
            extras["hold"] = reference(stamp, player), codec.to_json(self.describe(item)), " ".join(periods)
            units = score * self.board.layout.sign
            if not self._least <= units <= self._most:
                extras["breaks"] = "min" if units < self._least else "max"
        return player, target, at, score, extras

    def outright(self, submission: Submission, period: Period, group: str, stamp: int, now: int) -> Item:
        """An item that sets the result in one period, whatever stood there."""
        player, at, score, extras = self.result(submission, stamp, now)
        groups = () if fields.unset(submission.groups) else fields.groups(submission.groups)
        addresses = dict.fromkeys(Address(period.name, name) for name in (group, *groups))
        extras["set"] = "keep_time" if fields.unset(submission.at) else "with_time"
        if self.board.is_final(period):
            extras["refuse"] = "period_final"
        return player, Target(addresses, Address(period.name, group)), at, score, extras

    def describe(self, item: Item) -> Submission:
        """An item as the submission that would make it, for people to review and for approving."""
        player, target, at, score, extras = item
        extras = extras or {}
        values = zip((score, *extras.get("subscores", ())), self.board.layout.columns)
        numbers = [from_units(value * sign, decimals) for value, (sign, decimals) in values]
        return Submission(
            player,
            numbers[0],
            name=extras.get("name"),
            subscores=numbers[1:] or None,
            groups=[*dict.fromkeys(address.group for address in target.addresses if address.group)] or None,
            meta=codec.from_json(extras["meta"]) if "meta" in extras else None,
            at=moment(at),
        )


def in_groups(target: Target, groups: Sequence[str]) -> Target:
    periods = [address.period for address in target.addresses]
    return Target((Address(period, group) for group in ("", *groups) for period in periods), target.shown)
