"""What an entrant's parts add up to under one rule of a derived board."""

from collections import Counter
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal
from math import inf
from typing import NamedTuple

from tests.reference.board import Board
from tests.reference.periods import DOOM
from tests.reference.results import Result

UNPLACED = 1001


class Origin(NamedTuple):
    """A player's entries in one period of a source. In a round that was missed, there is no player."""

    source: Board
    period: str
    player: str | None

    @property
    def round(self):
        return self.source, self.period


class Part(NamedTuple):
    value: Decimal
    at: datetime
    place: int


class Field(NamedTuple):
    entrants: int = 0
    rounds: frozenset = frozenset()


class Series:
    """`rounds` are oldest first. They are the sources themselves, unless the board rolls."""

    def __init__(self, board, rule, sources, rounds):
        self.board, self.rule, self.sources, self._rounds = board, rule, sources, rounds
        self.decimals = board.rules["decimals"]
        self.tiebreaks = rule.get("tiebreak", ["countback"] if "points" in rule else [])
        self._by_places = isinstance(rule.get("points"), list)

    def worth(self, place, tied):
        points = self.rule["points"]
        covered = range(place, place + (tied if self.rule.get("split") and place < UNPLACED else 1))
        values = [each if points == "place" else [*points, 0][min(each - 1, len(points))] for each in covered]
        share = sum(Decimal(str(value)) for value in values) / len(values)
        return share.quantize(Decimal(10) ** -self.decimals, ROUND_HALF_UP)

    def tells_apart(self, one, other):
        """Whether two fields give different parts for the rounds that were missed."""
        missing = self.rule.get("missing")
        return missing is not None and (one != other if missing == "last" else one.rounds != other.rounds)

    def _cost(self, value):
        return self.board.scoring.badness([value])[0]

    def _back(self, origin):
        round = origin.round if "last" in self.rule else origin.source
        return len(self._rounds) - (self._rounds.index(round) if round in self._rounds else -1)

    def judged(self, parts, field):
        """Best first, with the rounds that were missed: each origin, its part, and whether that counts."""
        parts = dict(parts)
        if "missing" in self.rule:
            value = field.entrants + 1 if self.rule["missing"] == "last" else self.rule["missing"]
            for round in field.rounds - {origin.round for origin in parts}:
                parts[Origin(*round, None)] = Part(Decimal(str(value)), DOOM, 0)

        def order(origin):
            part = parts[origin]
            among_equals = (
                (origin.source.id, origin.player.encode()) if origin.player else (-self._back(origin),)
            )
            return self._cost(part.value), part.at, among_equals, part.place, origin.period

        count = max(1, min(len(parts) - self.rule.get("drop", 0), self.rule.get("best", inf)))
        return [(o, parts[o], index < count) for index, o in enumerate(sorted(parts, key=order))]

    def total(self, parts, field, adjustment):
        judged = self.judged(parts, field)
        counted = [part for _, part, counts in judged if counts]
        score = sum(part.value for part in counted) + (adjustment or 0)
        criteria = {"parts": -len(counted)} if self.board.rules["order"] == "asc" else {}
        criteria["score"] = self._cost(score)
        criteria |= {name: getattr(self, f"_{name}")(judged) for name in self.tiebreaks}
        at = max([part.at for part in counted if part.at < DOOM] or [part.at for part in parts.values()])
        result = Result((score,), Criteria(criteria), at, extras=self._breakdown(judged))
        if adjustment is not None:
            result.extras["parts"][self.board.name] = float(adjustment)
        return result

    def _countback(self, judged):
        """More of the best result wins, then more of the next. Having no further one is worse than any."""
        if self._by_places:
            taken = Counter(part.place for origin, part, _ in judged if origin.player)
        else:
            taken = Counter(self._cost(part.value) for _, part, counts in judged if counts)
        return (*((result, -taken[result]) for result in sorted(taken)), (inf, 0))

    def _latest(self, judged):
        results = {}
        for origin, part, _ in judged:
            if origin.player or not self._by_places:
                result, back = part.place if self._by_places else self._cost(part.value), self._back(origin)
                results[back] = min(result, results.get(back, inf))
        return (*sorted(results.items()), (inf, 0))

    def _breakdown(self, judged):
        shown, dropped, missed = {}, [], []
        for source in self.sources:
            if own := [(o, part, counts) for o, part, counts in judged if o.source is source]:
                counting = [part.value for _, part, counts in own if counts]
                shown[source.name] = float(sum(counting or (part.value for _, part, _ in own)))
                dropped += [] if counting else [source.name]
                missed += [] if any(origin.player for origin, _, _ in own) else [source.name]
        return {"parts": shown, "dropped": dropped} | ({"missed": missed} if missed else {})


class Criteria(tuple):
    """A derived result's badness, which knows what each of its values is called."""

    def __new__(cls, named):
        self = super().__new__(cls, named.values())
        self.names = [*named]
        return self


def ahead_by(one, other, shared):
    """Why one result is ahead of the next, unless it has the better score."""
    is_worse = one.badness.names[0] == "parts" and one.score > other.score
    if one.score != other.score and not is_worse:
        return None
    differing = (name for name, a, b in zip(one.badness.names, one.badness, other.badness) if a != b)
    return next(differing, None if shared or one.at == other.at else "earliest")
