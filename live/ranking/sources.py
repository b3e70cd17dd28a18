"""What the core must know of `from`: which values can work, and what they do to a board's rungs."""

from live.errors import Invalid, quoted
from live.ranking import patterns
from live.ranking.rungs import COUNTBACK_COLUMNS, HIDDEN, Columns
from live.ranking.scores import to_units
from live.wire import Rules


def check(rules: Rules) -> None:
    """All that can be checked without looking at other boards."""
    rule = rules.from_
    if rules.current and not (rule and patterns.reach(rule.boards, rules.current)):
        raise Invalid(f"current is {quoted(rules.current)}: expected one of the boards in from.boards")
    if not rule:
        return
    for field in "subscores", "exact_top", "replays":
        if getattr(rules, field):
            raise Invalid(f"{field} is set: a board that is made from others cannot have that")
    for points in rule.points:
        to_units(points, rules.decimals, "from.points")
    if rule.points and rules.order == "asc":
        raise Invalid("order is 'asc': expected desc with from.points, as a place past the list gets 0")


def with_hidden_columns(rules: Rules, shown: Columns) -> Columns:
    if rules.from_ and rules.from_.points:
        return shown + (HIDDEN,) * COUNTBACK_COLUMNS
    return (HIDDEN, *shown) if rules.from_ and rules.order == "asc" else shown


def is_rearranged(old: Rules, new: Rules) -> bool:
    """Whether the change cannot be made to a board that holds scores."""
    kinds = [rule and (rule.by, bool(rule.points)) for rule in (old.from_, new.from_)]
    return kinds[0] != kinds[1]
