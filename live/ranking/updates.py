"""Making a board, and changing its rules."""

from datetime import datetime
from functools import cache
from typing import Any
from zoneinfo import available_timezones

import msgspec
from cronsim import CronSim, CronSimError
from msgspec.structs import replace

from live import codec
from live.clock import SECOND
from live.errors import Invalid, Refusal, quoted
from live.ranking import fields, leagues, sources
from live.ranking.board import Board, Generation
from live.ranking.periods import Era, Period
from live.ranking.submissions import limits_in_units
from live.ranking.times import NEVER, Duration, micros, moment
from live.wire import MAX_NAME, Rules, Season

_CLEARABLE = {
    "title",
    "opens_at",
    "closes_at",
    "max_attempts",
    "freeze_at",
    "limits",
    "names",
    "logo",
    "exact_top",
    "current",
    "league",
    "open_groups",
    "notify",
    "replays",
    "from",
}
_COLUMNS = {"rank", "player", "name", "score", "at", "meta"}
_timezones = cache(available_timezones)


def created(name: str, rules: Rules, now: int) -> Board:
    generation = Generation.new(rules)
    board = Board(name=name, id=generation.id, revision=0, created=now, rules=rules, generation=generation)
    return with_rules(board, rules, now, empty=True)


def patched(rules: Rules, patch: dict[str, Any], now: int) -> Rules:
    """`rules` with the fields of a PUT, checked."""
    kept = {
        key: value for key, value in msgspec.to_builtins(rules).items() if key not in _CLEARABLE & set(patch)
    }
    unknown = {key: value for key, value in patch.items() if key not in Rules.__struct_encode_fields__}
    new = codec.convert(kept | codec.tidy(patch) | unknown, Rules)
    if new.season.every and not new.season.start:
        new = replace(new, season=replace(new.season, start=rules.season.start or moment(now)))
    _check(new)
    return new


def _check(rules: Rules) -> None:
    fields.text(rules.title, "title", MAX_NAME)
    Duration.parse(rules.grace, "grace")
    Duration.parse(rules.dedupe_for, "dedupe_for")
    if rules.timezone not in _timezones() or rules.timezone == "localtime":  # That differs from host to host.
        raise Invalid(f"timezone is {quoted(rules.timezone)}: expected an IANA name such as Europe/Berlin")
    if len(set(rules.windows)) < len(rules.windows):
        raise Invalid(f"windows is {list(rules.windows)}: expected each window once")
    names = [
        fields.text(subscore.name, "subscores.name", MAX_NAME).casefold() for subscore in rules.subscores
    ]
    if len(set(names) - _COLUMNS) < len(names):
        raise Invalid(f"subscores are named {names}: expected distinct names other than {sorted(_COLUMNS)}")
    for field, time in (
        ("opens_at", rules.opens_at),
        ("closes_at", rules.closes_at),
        ("freeze_at", rules.freeze_at),
        ("season.start", rules.season.start),
    ):
        if time and not 1970 < time.year <= 2200:
            raise Invalid(f"{field} is {time.isoformat()}: expected a year from 1971 to 2200")
    if rules.opens_at and rules.closes_at and rules.closes_at <= rules.opens_at:
        raise Invalid(f"closes_at is {rules.closes_at.isoformat()}: expected a time after opens_at")
    least, most, gain = limits_in_units(rules)
    if least > most or gain < 0:
        raise Invalid(
            f"limits is {codec.to_json(rules.limits).decode()}: expected min ≤ max and max_gain ≥ 0"
        )
    _check_season(rules.season)
    leagues.check(rules)
    sources.check(rules)
    if rules.exact_top and rules.notify and rules.notify.top > rules.exact_top:
        raise Invalid(
            f"notify.top is {rules.notify.top}: expected at most exact_top, as only those places are known"
        )


def _check_season(season: Season) -> None:
    if season.cron and (season.every or season.start):
        raise Invalid("season has cron as well as start or every: expected one or the other")
    if season.start and not season.every:
        raise Invalid("season has start but no every: expected a length such as P28D")
    if season.every and Duration.parse(season.every, "season.every").length < SECOND:
        raise Invalid(f"season.every is {quoted(season.every)}: expected at least a second")
    if season.cron:
        try:
            if len(season.cron.split()) != 5:
                raise CronSimError("expected five fields")
            CronSim(season.cron, datetime.min)
        except (CronSimError, ValueError) as error:
            raise Invalid(f"season.cron is {quoted(season.cron)}: {error}") from None


def ranking_change(old: Rules, new: Rules) -> str | None:
    """The field, if any, whose new value would rank stored scores differently."""
    for field in ("order", "keep", "decimals", "ties"):
        if getattr(old, field) != getattr(new, field):
            return field
    if [(s.order, s.decimals) for s in old.subscores] != [(s.order, s.decimals) for s in new.subscores]:
        return "subscores"
    if leagues.is_rearranged(old, new):
        return "league"
    if sources.is_rearranged(old, new):
        return "from"
    if set(old.windows) - set(new.windows):
        return "windows"
    if old.timezone != new.timezone and old.windows != ("all",):
        return "timezone"
    return None


def with_rules(board: Board, rules: Rules, now: int, empty: bool) -> Board:
    """The board under new rules. An `empty` board starts its periods afresh."""
    kept = () if empty else board.rules.windows
    eras = board.eras
    if "season" not in kept:
        start = micros(rules.season.start) if rules.season.start else -NEVER
        eras = (Era(1, start, start if rules.season.start else now, rules.season),)
    elif rules.season != board.rules.season:
        current = board.calendar.at("season", now)
        number = int(current.name[1:])
        era = Era(number, current.start, max(now, current.start), rules.season)
        eras = (*(past for past in eras if past.number < number), era)
    board = replace(board, rules=rules, eras=eras, paused_until=0)
    fresh = board.advanced(dict.fromkeys(rules.windows, 0), now - board.grace)
    return replace(
        board,
        sealed=fresh | {window: board.sealed[window] for window in kept},
        archived=fresh | {window: board.archived[window] for window in kept},
    )


def with_season_ended(board: Board, season: Period, now: int) -> Board:
    if season.end <= now:
        return board
    if season.start >= now:
        raise Refusal("conflict", f"end is {quoted(season.name)}: that season has not begun")
    return replace(board, eras=(*board.eras, Era(int(season.name[1:]) + 1, now, now, board.rules.season)))


def reopened(board: Board, now: int) -> Board:
    """The board after its clock was set back: no period that has not ended is final."""
    starts = {window: max(0, board.calendar.at(window, now).start) for window in board.rules.windows}
    sealed = {window: min(end, starts[window]) if end > now else end for window, end in board.sealed.items()}
    return replace(board, sealed=sealed, reloading=any(board.archived[w] > sealed[w] for w in sealed))
