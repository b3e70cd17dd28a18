"""Reading the fields of a PUT into rules that can work."""

from datetime import datetime
from functools import cache
from typing import Any
from zoneinfo import available_timezones

import msgspec
from cronsim import CronSim, CronSimError
from msgspec.structs import replace

from live import codec
from live.clock import SECOND
from live.errors import Invalid, quoted
from live.ranking import fields, league_rules, sources
from live.ranking.submissions import limits_in_units
from live.ranking.times import Duration, moment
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
    "accent",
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
            raise Invalid(
                f"{field} is {time.isoformat()}: expected a year from 1971 to 2200", field, "out_of_range"
            )
    if rules.opens_at and rules.closes_at and rules.closes_at <= rules.opens_at:
        raise Invalid(
            f"closes_at is {rules.closes_at.isoformat()}: expected a time after opens_at",
            "closes_at",
            "before_opening",
        )
    least, most, gain = limits_in_units(rules)
    if least > most or gain < 0:
        raise Invalid(
            f"limits is {codec.to_json(rules.limits).decode()}: expected min ≤ max and max_gain ≥ 0",
            "limits",
            "crossed",
        )
    _check_season(rules.season)
    league_rules.check(rules)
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
