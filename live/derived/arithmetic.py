"""The arithmetic of a derived board: what a source's entry is worth, and what parts add up to.

An entrant is what the derived board ranks: a player, or with `by: group` a group.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from live.ranking.board import Board
from live.ranking.leagues import COHORT
from live.ranking.rungs import COUNTBACK_COLUMNS, OFFSET, breakdown
from live.ranking.scores import to_units
from live.wire import MAX_PARTS

LAST_PLACE = 1000
"""Places are told apart down to here, which is also as far as `points` can go."""
UNPLACED = LAST_PLACE + 1
CEILING = 3 * 10**16
"""Where totals and parts stop, in units. It is past the exact range, and within what a rung can hold."""
_BITS_IN_A_COLUMN = 55


class Part(NamedTuple):
    """What one entry of a source gives an entrant. Parts sort best first."""

    cost: int
    """Its value in units, negated where higher is better."""
    at: int
    source: int
    player: str
    place: int
    """On the whole source, or 0 where there are no points."""


class Tally(Struct, array_like=True):
    """An entrant's parts added up, so that a change to one does not need the others."""

    cost: int = 0
    count: int = 0
    at: int = 0
    places: dict[int, int] = {}
    """How often each place was taken."""
    sources: dict[int, tuple[int, int]] | None = None
    """Each source's cost and count, if entries show them."""
    at_ceiling: int = 0
    """How many parts have stopped at the ceiling, so that their sum is not known."""

    def add(self, part: Part, times: int = 1) -> None:
        """With `times` -1, takes a part away. That leaves `at` as it was."""
        self.cost += times * part.cost
        self.count += times
        self.at_ceiling += times * (abs(part.cost) == CEILING)
        if times > 0:
            self.at = max(self.at, part.at)
        if part.place and (taken := self.places.pop(part.place, 0) + times):
            self.places[part.place] = taken
        if self.sources is not None:
            cost, count = self.sources.pop(part.source, (0, 0))
            if count + times:
                self.sources[part.source] = cost + times * part.cost, count + times


class Formula:
    """How one revision of a derived board works out its entries."""

    def __init__(self, board: Board, sources: Mapping[int, str]) -> None:
        """`sources` are names by id, in the order in which entries list their parts."""
        rule = board.rules.from_
        assert rule
        self.best = rule.best
        self.by_group = rule.by == "group"
        self.points = [to_units(points, board.rules.decimals, "from.points") for points in rule.points]
        self.shows_parts = len(sources) <= MAX_PARTS
        self._layout = board.layout
        self._sources = sources

    def takes(self, group: str) -> bool:
        """Whether entries in this group give parts, where "" is the whole board. A cohort is no team."""
        return bool(group) == self.by_group and not group.startswith(COHORT)

    def part(self, source: Board, player: str, rung: bytes) -> Part:
        """With points, it is worth nothing until it is `placed`."""
        layout, theirs = self._layout, source.layout
        units = 0 if self.points else theirs.units(rung) * 10 ** (layout.decimals - theirs.decimals)
        return Part(_within_range(layout.sign * units), theirs.time(rung), source.id, player, 0)

    def placed(self, part: Part, place: int) -> Part:
        points = self.points[place - 1] if place <= len(self.points) else 0
        return part._replace(cost=self._layout.sign * points, place=place)

    def tally(self, parts: Iterable[Part] = ()) -> Tally:
        tally = Tally(sources={} if self.shows_parts else None)
        for part in parts:
            tally.add(part)
        return tally

    def drops_some(self, tally: Tally) -> bool:
        return self.best is not None and tally.count > self.best

    def result(self, every: Tally, best: Sequence[Part] = ()) -> bytes:
        """The entrant's result, or nothing if they have no parts. `best` is needed if it `drops_some`."""
        if not every.count:
            return b""
        counted = self.tally(best) if self.drops_some(every) else every
        unknown = -CEILING if counted.cost < 0 else CEILING
        columns = [unknown if counted.at_ceiling else _within_range(counted.cost)]
        if self.points:
            columns += countback(every.places)
        elif self._layout.counts_first:
            columns.insert(0, -counted.count)
        return self._layout.build(columns, counted.at, self._breakdown(every, counted))

    def result_of(self, parts: Iterable[Part]) -> bytes:
        best_first = sorted(parts)
        return self.result(self.tally(best_first), best_first[: self.best])

    def _breakdown(self, every: Tally, counted: Tally) -> bytes:
        """A source is dropped if none of its parts count. Otherwise it shows those that do."""
        if every.sources is None or counted.sources is None:
            return b""
        parts, dropped = {}, []
        for source, name in self._sources.items():
            if source in every.sources:
                cost, _ = counted.sources.get(source, every.sources[source])
                parts[name] = self._layout.sign * _within_range(cost)
                if source not in counted.sources:
                    dropped.append(name)
        return breakdown(parts, dropped)


def _within_range(units: int) -> int:
    return max(-CEILING, min(units, CEILING))


def countback(places: Mapping[int, int]) -> list[int]:
    """Columns that sort first whoever has more first places, then more seconds, and so on.

    For each place taken they hold the step from the one before and, inverted, how often it was taken.
    They have room for about 40 different places.
    """
    bits, before, room = "", 0, COUNTBACK_COLUMNS * _BITS_IN_A_COLUMN
    for place in sorted(places):
        bits += _sortable(place - before) + _sortable(places[place]).translate(_INVERTED)
        before = place
        if len(bits) >= room:
            break
    bits = bits.ljust(room, "1")  # Having no further result sorts after any step.
    return [int(bits[at : at + _BITS_IN_A_COLUMN], 2) - OFFSET for at in range(0, room, _BITS_IN_A_COLUMN)]


_INVERTED = str.maketrans("01", "10")


def _sortable(number: int) -> str:
    """Elias's gamma code with ones for the length, so that codes sort as their numbers do."""
    digits = f"{number:b}"[1:]
    return "1" * len(digits) + "0" + digits
