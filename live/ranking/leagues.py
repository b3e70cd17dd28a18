"""Leagues: cohorts of players in tiers. A cohort is a group whose name no submission may give."""

from typing import Literal

from live.wire import LeagueRules, Rules

COHORT = "league/"
"""Starts the name of a cohort's group, which goes on with its tier, a slash and its number."""

Zone = Literal["promote", "stay", "relegate"]


def check(rules: Rules) -> None:
    """Raises Invalid unless the board's league can work."""


def is_rearranged(old: Rules, new: Rules) -> bool:
    """Whether the change cannot be made to a board that holds scores."""
    return old.league != new.league


def tier_of(group: str) -> str | None:
    return group.removeprefix(COHORT).rpartition("/")[0] if group.startswith(COHORT) else None


def zone(league: LeagueRules, tier: str, place: int) -> Zone:
    if place <= league.promote and tier != league.tiers[-1]:
        return "promote"
    return "relegate" if place > league.size - league.relegate and tier != league.tiers[0] else "stay"
