"""Which boards a derived board can be made from."""

import re
from collections.abc import Callable, Collection, Iterable

from live.ranking import patterns
from live.ranking.board import Board
from live.wire import Rules, Sources

MOST_SOURCES = 1000
MOST_LEVELS = 3


def families_feeding(rule: Sources, families: Collection[str], existing: Collection[str]) -> list[str]:
    """The families that could make a source. A board is made by the one with the longest prefix."""
    found = set()
    for pattern in set(rule.boards).difference(existing):
        stem = pattern.removesuffix("*")
        found.update([family for family in patterns.prefixes_of(stem) if family in families][:1])
        found.update(family for family in families if patterns.reach([pattern], family))
    return sorted(found)


def placing(rule: Sources) -> Callable[[str], tuple[int, str, str]]:
    """Sorts names as the rule lists them, and those of one prefix with `round-2` before `round-10`."""
    listed = {pattern: index for index, pattern in reversed([*enumerate(rule.boards)])}

    def place(name: str) -> tuple[int, str, str]:
        first = min(listed.get(pattern, len(rule.boards)) for pattern in patterns.matching(name))
        return first, re.sub(r"\d+", lambda digits: digits[0].zfill(64), name), name

    return place


def in_order(rule: Sources, sources: Iterable[Board]) -> list[Board]:
    place = placing(rule)
    return sorted(sources, key=lambda source: place(source.name))


def misfit(rules: Rules, source: Rules) -> str | None:
    """Why a board with the rules `source` cannot be a source of one with `rules`."""
    assert rules.from_
    if not rules.from_.points and source.order != rules.order:
        return f"its order is {source.order}, not {rules.order}"
    if not rules.from_.points and source.decimals > rules.decimals:
        return f"its decimals is {source.decimals}, which is more than {rules.decimals}"
    if rules.from_.last:
        is_endless = source.windows[0] == "all"
        return "from.last counts the periods of its first window, and that is all" if is_endless else None
    if lacking := [window for window in rules.windows if window not in source.windows]:
        return f"its windows lack {', '.join(lacking)}"
    if rules.windows != ("all",) and source.timezone != rules.timezone:
        return f"its timezone is {source.timezone}, not {rules.timezone}"
    return None


def season_misfit(board: Board, source: Board, now: int) -> str | None:
    """Periods are matched by name, so two running boards must be in the same season when they are joined."""
    closes = min(board.closes, source.closes)
    if "season" not in board.rules.windows or closes <= now:
        return None
    ours, theirs = (each.calendar.at("season", now) for each in (board, source))
    if ours.name != theirs.name:
        return f"it is in the season {theirs.name}, not {ours.name}"
    return None if min(ours.end, closes) == min(theirs.end, closes) else "its season ends at another time"
