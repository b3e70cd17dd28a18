"""What the core must know of `from`: which values can work, and what they do to a board's rungs."""

from live.errors import Invalid, quoted
from live.ranking import fields, patterns, tiebreaks
from live.ranking.rungs import HIDDEN, Columns
from live.ranking.scores import to_units
from live.wire import Rules, Sources, Tiebreak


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
    _check_points(rules, rule)
    if rule.missing == "last":
        if rule.points != "place":
            raise Invalid("from.missing is 'last': that is a place, so expected from.points to be 'place'")
    elif rule.missing is not None:
        to_units(rule.missing, rules.decimals, "from.missing")
    if rule.tiebreak and len({*rule.tiebreak}) < len(rule.tiebreak):
        raise Invalid(f"from.tiebreak is {[*rule.tiebreak]}: expected each at most once")
    for group in rule.groups:
        fields.identifier(group, "from.groups")
    if rule.last and rules.windows != ("all",):
        raise Invalid(
            f"windows is {[*rules.windows]}: expected only all with from.last, which rolls by itself"
        )


def _check_points(rules: Rules, rule: Sources) -> None:
    if rule.points == "place":
        if rules.order == "desc":
            raise Invalid("order is 'desc': expected asc, since from.points is 'place' and the lowest wins")
    else:
        for points in rule.points:
            to_units(points, rules.decimals, "from.points")
        if rule.points and rules.order == "asc":
            raise Invalid("order is 'asc': expected desc with from.points, as a place past the list gets 0")
    if rule.split and not rule.points:
        raise Invalid("from.split is set: expected from.points as well")
    if rule.split and not rules.decimals:
        raise Invalid("decimals is 0: expected at least 1 with from.split, which can give half a point")


def tiebreaks_of(rule: Sources) -> tuple[Tiebreak, ...]:
    if rule.tiebreak is None:
        return ("countback",) if rule.points else ()
    return rule.tiebreak


def has_tiebreak_columns(rule: Sources) -> bool:
    return bool(rule.points or rule.tiebreak)


def with_hidden_columns(rules: Rules, shown: Columns) -> Columns:
    if not rules.from_:
        return shown
    count = (HIDDEN,) if rules.order == "asc" else ()
    return count + shown + (HIDDEN,) * (tiebreaks.COLUMNS if has_tiebreak_columns(rules.from_) else 0)


def last_resort(rules: Rules) -> str:
    """For a board whose entries say why they are ahead of an equal one, its `ties`."""
    return rules.ties if rules.from_ else ""


def check_has_groups(rules: Rules, group: str) -> None:
    if rules.from_ and (rules.from_.by == "group" or not rules.from_.groups):
        why = "its entries are groups" if rules.from_.by == "group" else "it does not set from.groups"
        raise Invalid(f"group is {quoted(group)}: this board has no groups, since {why}")


def is_rearranged(old: Rules, new: Rules) -> bool:
    """Whether the change cannot be made to a board that holds scores."""
    kinds = [
        rule and (rule.by, bool(rule.points), bool(rule.last), has_tiebreak_columns(rule))
        for rule in (old.from_, new.from_)
    ]
    return kinds[0] != kinds[1]
