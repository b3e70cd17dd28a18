"""A player's result in one ranking, and what a submission does to it."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal

MISSING = Decimal("Infinity")
"""A lowest-first subscore that was left out."""


@dataclass(frozen=True)
class Result:
    columns: tuple
    """The score and the subscores."""
    badness: tuple
    """Results sort by this, best first, and are tied where it is equal."""
    at: datetime
    newest: datetime | None = None
    """The newest time that counted: of any submission for `latest`, of a non-zero amount for `sum`."""
    extras: dict = field(default_factory=dict)
    """The entry's `meta`, or its `parts` and `dropped`."""

    @property
    def score(self):
        return self.columns[0]

    def is_like(self, other):
        """Whether the two have the same numbers and the same time."""
        return other is not None and (self.badness, self.at) == (other.badness, other.at)

    def fields(self):
        score, *subscores = (None if number == MISSING else float(number) for number in self.columns)
        return {"score": score, "at": self.at, **({"subscores": subscores} if subscores else {})}


class Scoring:
    def __init__(self, rules):
        self.keep, self.shared = rules["keep"], rules.get("ties") == "shared"
        self._columns = [dict(rules), *rules["subscores"]]
        self.orders = [column.get("order", "desc") for column in self._columns]

    def adopted(self, result):
        """The same numbers, as good or bad as they are under these rules."""
        return result and replace(result, badness=self.badness(result.columns))

    def rounded(self, score, subscores=None):
        numbers = [score, *(subscores or [None] * (len(self._columns) - 1))]
        return tuple(self._rounded(*pair) for pair in zip(numbers, self._columns, strict=True))

    def _rounded(self, number, column):
        if number is None:
            return MISSING if column.get("order") == "asc" and self.keep != "sum" else Decimal(0)
        return Decimal(str(number)).quantize(Decimal(10) ** -column.get("decimals", 0), ROUND_HALF_UP)

    def badness(self, columns):
        return tuple(n if order == "asc" or n == MISSING else -n for n, order in zip(columns, self.orders))

    def result(self, columns, at, meta=None):
        return Result(tuple(columns), self.badness(columns), at, at, {"meta": meta} if meta else {})

    def filled(self, result):
        """A sum has no missing subscores, but an attempt may have come before the board was one."""
        if self.keep != "sum" or MISSING not in result.columns:
            return result
        return self.adopted(
            replace(result, columns=tuple(Decimal(0) if n == MISSING else n for n in result.columns))
        )

    def folded(self, old, new):
        """The result that stands once `new` has been submitted."""
        new = self.filled(new)
        if self.keep == "sum" and not any(new.columns):
            return old or replace(new, newest=None)
        if not old:
            return new
        if self.keep == "best":
            return min(old, new, key=lambda result: (result.badness, result.at))
        if self.keep == "latest":
            if new.at < old.newest:
                return old
            return replace(old, newest=new.at) if new.columns == old.columns else new
        last = old if old.newest and new.at < old.newest else new
        return self.result(
            [a + b for a, b in zip(old.columns, new.columns)], last.at, last.extras.get("meta")
        )
