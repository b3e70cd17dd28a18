"""Running sums for entrants who have many parts, such as a country with all its players.

Any other entrant is worked out again from all their parts, which takes about 2 µs for each. At 2,000 scores
a second that cannot keep up with entrants of a few hundred parts.
"""

from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct, json

from live.derived.arithmetic import MANY_PARTS, Entrant, Formula, Part
from live.derived.tables import part_rows
from live.derived.tables.part_rows import Changed, Exchange
from live.derived.tables.work_queue import TotalKey
from live.ranking.rungs import CEILING
from live.record.sql.database import Bulk, Transaction
from live.record.sql.rows import delete_rows, look_up

_TOTAL_KEY = "entrant, period, grp"
_TALLIES = Bulk("derived_tallies", f"board, {_TOTAL_KEY}", "tally")


class _Tally(Struct, array_like=True):
    newest: int = 0
    sums: dict[int, dict[int, tuple[int, int]]] = {}
    """By source and place, the cost and the number of the parts. The source is 0 if entries show none."""

    def add(self, formula: Formula, parts: Iterable[Part], times: int = 1) -> None:
        """With `times` -1, takes them away."""
        for part in parts:
            by_place = self.sums.setdefault(part.source if formula.shows_parts else 0, {})
            cost, count = by_place.pop(part.place, (0, 0))
            if count + times:
                by_place[part.place] = cost + times * part.cost, count + times
            self.newest = max(self.newest, part.at)

    def as_parts(self) -> list[Part]:
        return [
            Part(cost, self.newest, source, "", place, "", count)
            for source, by_place in self.sums.items()
            for place, (cost, count) in by_place.items()
        ]


_decode = json.Decoder(_Tally).decode


def entrants(db: Transaction, board: int, formula: Formula, changed: Changed) -> dict[TotalKey, Entrant]:
    """Call once for each `part_rows.exchange` in open periods, since it brings the sums up to date."""
    has_few = not formula.may_have_many_parts
    if has_few and formula.rule.last and formula.can_use_sums and not formula.rule.best:
        # A day's turn reaches every player, and SQL adds up their days in half the time.
        return {key: Entrant((), rest=sums) for key, sums in part_rows.summed(db, board, changed).items()}
    if has_few or not formula.can_use_sums:
        return {key: Entrant(parts) for key, parts in part_rows.of(db, board, changed).items()}
    keys = [(board, *total_key) for total_key in changed]
    stored = look_up(db, "derived_tallies", _TALLIES.key, f"{_TOTAL_KEY}, tally", keys)
    tallies = {TotalKey(*total_key): _decode(tally) for *total_key, tally in stored}
    outdated = [key for key, tally in tallies.items() if not _carry_on(formula, tally, changed[key])]
    drop(db, board, outdated)
    for total_key in outdated:
        del tallies[total_key]
    found = {}
    for total_key, parts in part_rows.of(db, board, (key for key in changed if key not in tallies)).items():
        found[total_key] = Entrant(parts)
        if len(parts) > MANY_PARTS and not _has_overflowed(parts):
            tallies[total_key] = _Tally()
            tallies[total_key].add(formula, parts)
    db.put(_TALLIES, [(board, *total_key, json.encode(tally)) for total_key, tally in tallies.items()])
    return found | _from_sums(db, board, formula, {k: t for k, t in tallies.items() if k not in found})


def _carry_on(formula: Formula, tally: _Tally, exchanges: Sequence[Exchange]) -> bool:
    """False if the tally must be made afresh, as when its newest part has gone."""
    olds, news = [old for old, _ in exchanges if old], [new for _, new in exchanges if new]
    lost_newest = any(old.at == tally.newest for old in olds) and all(new.at < tally.newest for new in news)
    tally.add(formula, olds, -1)
    tally.add(formula, news)
    return not (lost_newest or _has_overflowed(news))


def _has_overflowed(parts: Iterable[Part]) -> bool:
    return any(abs(part.cost) == CEILING for part in parts)


def _from_sums(
    db: Transaction, board: int, formula: Formula, tallies: Mapping[TotalKey, _Tally]
) -> dict[TotalKey, Entrant]:
    found, best = {}, formula.rule.best
    for total_key, tally in tallies.items():
        counted = part_rows.best_first(db, board, total_key, best) if best else []
        tally.add(formula, counted, -1)
        found[total_key] = Entrant(counted, rest=tally.as_parts())
    return found


def drop(db: Transaction, board: int, total_keys: Iterable[TotalKey]) -> None:
    delete_rows(db, _TALLIES, [(board, *total_key) for total_key in total_keys])


def drop_all(db: Transaction, board: int) -> None:
    db.run("DELETE FROM derived_tallies WHERE board = ?", board)
