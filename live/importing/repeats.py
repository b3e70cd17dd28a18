"""Players who have several rows."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from decimal import Decimal
from itertools import islice
from typing import Any

from live import codec
from live.errors import Invalid, quoted
from live.importing.choices import Question, Some
from live.importing.places import standing
from live.importing.spool import Spool, Spooled
from live.ranking.scores import from_units, to_units
from live.wire import Number, Rules


def question(spool: Spool) -> Question | None:
    pairs = (islice(rows, 2) for rows in spool.repeated())
    found = Some(f"line {b.line}: player {quoted(a.name)} is also on line {a.line}" for a, b in pairs)
    message = "\n".join([*found.lines(), "If that is one player, which row counts, or do they add up?"])
    return Question(message, "duplicates", ["best", "first", "last", "sum"]) if found.total else None


def settle(spool: Spool, rules: Rules, which: str) -> int:
    """Leaves each player one row, and returns how many went."""
    keys: dict[str, Callable[[Spooled], Any]] = {
        "best": lambda row: standing(rules, row),
        "first": lambda row: row.line,
        "last": lambda row: -row.line,
        "sum": lambda row: -row.line,
    }

    def others() -> Iterator[Spooled]:
        for rows in spool.repeated():
            kept, *rest = sorted(rows, key=keys[which])
            if which == "sum":
                spool.update(_added_up([kept, *rest], rules))
            yield from rest

    return spool.drop(others())


def _added_up(rows: list[Spooled], rules: Rules) -> Spooled:
    """The first row, with the sums of all. Places that differ were those of single games."""
    results = [row.submission for row in rows]

    def total(values: Iterable[Number | None], decimals: int) -> Number | None:
        given = [Decimal(str(value)) for value in values if value is not None]
        try:
            return from_units(to_units(sum(given), decimals, "the sum"), decimals) if given else None
        except Invalid as error:
            raise Invalid(f"line {rows[0].line}: {error}") from None

    result = results[0]
    result.score = total((each.score for each in results), rules.decimals)
    if subscores := [each.subscores for each in results if each.subscores]:
        result.subscores = [total(own, column.decimals) for column, *own in zip(rules.subscores, *subscores)]
    result.at = max(results, key=lambda each: datetime.fromisoformat(each.at)).at
    result.groups = next((each.groups for each in results if each.groups), None)
    place = rows[0].place if len({row.place for row in rows}) == 1 else None
    return rows[0]._replace(place=place, result=codec.to_json(result))
