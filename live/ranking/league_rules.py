"""Which rules a league can have, and which may follow them."""

from live import codec
from live.errors import Invalid, Refusal, quoted
from live.ranking import fields
from live.ranking.leagues import check_groups, for_each_tier, window_in, worst_to_go_up
from live.wire import LeagueRules, Rules

_MOST_MERGED = 100


def check(rules: Rules) -> None:
    """Raises Invalid unless the board's league can work."""
    for group in rules.open_groups:
        fields.identifier(group, "open_groups")
    check_groups(rules.open_groups, "open_groups")
    if not (league := rules.league):
        return
    if not window_in(rules):
        raise Invalid("league needs periods that end: expected windows to have one such as weekly")
    if rules.from_:
        raise Invalid("league is given with from: a board that is made from others cannot have one")
    if len({fields.text(tier, "league.tiers", 96) for tier in league.tiers}) < len(league.tiers):
        raise Invalid(f"league.tiers is {quoted([*league.tiers])}: expected each tier once")
    ups, downs = for_each_tier(league, league.promote), for_each_tier(league, league.relegate)
    for field, moves in ("promote", ups), ("relegate", downs):
        if len(moves) != len(league.tiers):
            raise Invalid(
                f"league.{field} is {[*moves]}: "
                f"expected one number, or one for each of the {len(league.tiers)} tiers"
            )
    if any(up + down > league.size for up, down in zip(ups, downs)):
        raise Invalid(f"league.size is {league.size}: expected at least promote and relegate together")
    worst_to_go_up(rules)
    if len(league.merged or ()) > _MOST_MERGED:
        raise Invalid(f"league.merged has {len(league.merged or ())} tiers: expected at most {_MOST_MERGED}")
    for dropped, heir in (league.merged or {}).items():
        if fields.text(dropped, "league.merged", 96) in league.tiers or heir not in league.tiers:
            raise Invalid(
                f"league.merged sends {quoted(dropped)} to {quoted(heir)}: "
                "expected a tier that has been dropped, and one that is in tiers"
            )


def check_succession(old: LeagueRules | None, new: LeagueRules | None) -> None:
    """Raises unless every player of the one has a tier in the other."""
    for tier in old.tiers if old and new else ():
        if new and tier not in new.tiers and tier not in (new.merged or ()):
            example = codec.to_json({tier: new.tiers[0]}).decode()
            raise Refusal(
                "conflict",
                f"league.tiers drops {quoted(tier)}: give its players a tier in league.merged, as {example}",
            )
