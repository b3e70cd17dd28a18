"""The arithmetic of a derived board: what a source's entry is worth, and what parts add up to.

An entrant is what the derived board ranks: a player, or with `by: group` a group.
A round is one period of one source. A cost is a value in units, negated where higher is better.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from live.ranking import patterns, tiebreaks
from live.ranking.board import Board
from live.ranking.leagues import COHORT
from live.ranking.rungs import CEILING, OFFSET, breakdown, capped
from live.ranking.scores import to_units
from live.ranking.sources import has_tiebreak_columns, tiebreaks_of
from live.ranking.times import NEVER
from live.wire import MAX_PARTS, Tiebreak

LAST_PLACE = 1000
"""Places are told apart down to here, which is also as far as `points` can go."""
UNPLACED = LAST_PLACE + 1
MOST_TIED = 1000
"""With `split`, a rank that more share than this is taken to cover this many places."""
MANY_PARTS = 32
"""An entrant with more has running sums, if the formula can use them."""


class Round(NamedTuple):
    source: int
    period: str


class Part(NamedTuple):
    """What one entry of a source gives an entrant. Parts sort best first."""

    cost: int
    at: int
    source: int
    player: str
    """Empty in the part for a round that was missed."""
    place: int
    """On the source, or 0 where there are no points."""
    period: str
    times: int = 1
    """More than 1 where several parts have been added up beforehand."""

    @property
    def round(self) -> Round:
        return Round(self.source, self.period)


class Placing(NamedTuple):
    place: int
    tied: int = 1
    """How many share it. They are counted only for `split`."""


class Field(NamedTuple):
    """Who has taken part in one ranking of the derived board, which `missing` depends on."""

    entrants: int = 0
    rounds: Collection[Round] = ()


class Entrant(NamedTuple):
    """All that one entry is worked out from."""

    parts: Sequence[Part]
    adjustment: int | None = None
    """The sum of their penalties and bonuses, in units, if they have any."""
    rest: Sequence[Part] = ()
    """Sums that stand for all their other parts. `parts` then are just the `best` that count, if any."""


class Formula:
    """How one revision of a derived board works out its entries."""

    def __init__(
        self,
        board: Board,
        sources: Mapping[int, str],
        rounds: Sequence[Round] = (),
        decimals: int | None = None,
    ) -> None:
        """`sources` are names by id, in the board's order. With `last`, `rounds` are all, oldest first.

        Points are rounded to `decimals`, which in a final period may be fewer than the board has now.
        """
        rule = board.rules.from_
        assert rule
        self.decimals = board.rules.decimals if decimals is None else decimals
        self.rule = rule
        self.by_group = rule.by == "group"
        self.shows_parts = len(sources) <= MAX_PARTS
        self._name, self._layout, self.sources = board.name, board.layout, sources
        listed = () if rule.points == "place" else rule.points
        self._points = [to_units(points, self.decimals, "from.points") for points in listed]
        self._tiebreaks = tiebreaks_of(rule) if has_tiebreak_columns(rule) else None
        self._takes: dict[str, bool] = {"": not self.by_group}
        in_order: Sequence[Round | int] = rounds if rule.last else [*sources]
        self.may_have_many_parts = self.by_group or len(in_order) > MANY_PARTS
        self._back = {each: len(in_order) - index for index, each in enumerate(in_order)}

    @property
    def can_use_sums(self) -> bool:
        """Whether sums can stand for the parts past the `best`: see `Entrant.rest`."""
        by_values = any(each == "latest" or not self._points for each in self._tiebreaks or ())
        return not (self.rule.drop or self.rule.missing is not None or by_values)

    def takes(self, group: str) -> bool:
        """Whether entries in this group give parts, where "" is the whole board. A cohort is no team."""
        if group not in self._takes:
            wanted = patterns.reach(self.rule.groups, group) if self.rule.groups else self.by_group
            self._takes[group] = wanted and not group.startswith(COHORT)
        return self._takes[group]

    def placed_in(self, group: str) -> str:
        """The source's ranking whose places count for the entries of this group."""
        return "" if self.by_group else group

    def part(self, source: Board, player: str, period: str, rung: bytes) -> Part:
        """With points, it is worth nothing until it is `placed`. A former source may have more decimals."""
        layout, theirs = self._layout, source.layout
        units = (
            0 if self.rule.points else _share(theirs.units(rung) * 10**layout.decimals, 10**theirs.decimals)
        )
        return Part(capped(layout.sign * units), theirs.time(rung), source.id, player, 0, period)

    def placed(self, part: Part, placing: Placing) -> Part:
        place, tied = placing
        if self._points:
            covered = sum(self._points[place - 1 : place - 1 + tied])
        else:
            covered = 10**self.decimals * tied * (2 * place + tied - 1) // 2
        return part._replace(cost=self._cost(_share(covered, tied)), place=place)

    def _cost(self, points: int) -> int:
        return capped(self._layout.sign * points * 10 ** (self._layout.decimals - self.decimals))

    def best_first(self, parts: Sequence[Part], field: Field) -> list[Part]:
        """With a part for each round that was missed. Of those, the earlier round comes first."""
        missing, ordered = self.rule.missing, sorted(parts)
        if missing is None:
            return ordered
        if missing == "last":
            missing = field.entrants + 1
        cost = self._cost(to_units(missing, self.decimals, "from.missing"))
        missed = sorted({*field.rounds} - {part.round for part in parts}, key=self.rounds_back, reverse=True)
        ordered += [Part(cost, NEVER, source, "", 0, period) for source, period in missed]
        return sorted(ordered, key=attrgetter("cost"))

    def how_many_count(self, parts: int) -> int:
        return max(1, min(parts - self.rule.drop, self.rule.best or parts))

    def result(self, entrant: Entrant, field: Field) -> bytes:
        """Nothing if they have no parts, whatever their penalties and bonuses."""
        parts, adjustment, rest = entrant
        if not (parts or rest):
            return b""
        layout, every = self._layout, self.best_first(parts, field)
        if rest:
            counted, dropped = (every, rest) if self.rule.best else (rest, every)
        else:
            count = self.how_many_count(len(every))
            counted, dropped = every[:count], every[count:]
        costs = [part.cost for part in counted]
        cost = sum(costs) + layout.sign * (adjustment or 0)
        if CEILING in costs or -CEILING in costs:  # What such a part was is not known, so nor is the sum.
            cost = -CEILING if cost < 0 else CEILING
        columns = [capped(cost)]
        if layout.counts_first:
            columns.insert(0, -sum(part.times for part in counted))
        if self._tiebreaks is not None:
            keys = {each: self._tiebreak(each, counted, dropped) for each in self._tiebreaks}
            columns += [column - OFFSET for column in tiebreaks.columns(keys)]
        at = max([part.at for part in counted if part.at < NEVER] or [part.at for part in parts])
        return layout.build(columns, at, self._breakdown(counted, dropped, adjustment))

    def _tiebreak(self, tiebreak: Tiebreak, counted: Sequence[Part], dropped: Sequence[Part]) -> str:
        """A list of points is broken by places, as in motor racing, and all else by values, as in sailing."""
        scale = 10 ** (tiebreaks.DECIMALS - (0 if self._points else self._layout.decimals))
        if tiebreak == "latest":
            results = self._by_round([*counted, *dropped])
            return tiebreaks.latest((back, result * scale) for back, result in results.items())
        if not self._points:
            return tiebreaks.countback_of_costs(Counter(part.cost * scale for part in counted))
        places = Counter[int]()
        for part in *counted, *dropped:
            if part.place:
                places[part.place] += part.times
        return tiebreaks.countback_of_places(places)

    def _by_round(self, parts: Iterable[Part]) -> dict[int, int]:
        """By how many rounds back it lies, the result there. That of a group is its best member's."""
        results: dict[int, int] = {}
        for part in parts:
            if part.place or not self._points:
                back, result = self.rounds_back(part.round), part.place if self._points else part.cost
                results[back] = min(result, results.get(back, result))
        return results

    def rounds_back(self, round: Round) -> int:
        """1 for the last. One whose parts are on their way out comes before all the others."""
        return self._back.get(round if self.rule.last else round.source, len(self._back) + 1)

    def _breakdown(self, counted: Sequence[Part], dropped: Sequence[Part], adjustment: int | None) -> bytes:
        """A source is dropped if none of its parts count. Otherwise it shows those that do."""
        if not self.shows_parts:
            return b""
        counting = _by_source(counted)
        costs, sign = _by_source(dropped) | counting, self._layout.sign
        listed = {source: name for source, name in self.sources.items() if source in costs}
        parts = {name: sign * capped(costs[source]) for source, name in listed.items()}
        if adjustment is not None:
            parts[self._name] = capped(adjustment)
        missed = []
        if self.rule.missing is not None:
            played = {part.source for part in (*counted, *dropped) if part.player}
            missed = [name for source, name in listed.items() if source not in played]
        return breakdown(parts, [name for source, name in listed.items() if source not in counting], missed)


def _share(units: int, among: int) -> int:
    """Rounded half away from zero, as a score is."""
    return (2 * abs(units) + among) // (2 * among) * (1 if units > 0 else -1)


def _by_source(parts: Iterable[Part]) -> dict[int, int]:
    costs: dict[int, int] = {}
    for part in parts:
        costs[part.source] = costs.get(part.source, 0) + part.cost
    return costs
