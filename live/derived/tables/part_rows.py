"""The parts that sources give a derived board."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from live.batching import in_parts
from live.derived.arithmetic import Formula, Part
from live.derived.tables import place_rows
from live.derived.tables.place_rows import Placings, Reading
from live.derived.tables.work_queue import PartKey, TotalKey
from live.ranking import stand_ins
from live.ranking.addresses import Address
from live.ranking.board import Board
from live.ranking.rungs import CEILING
from live.record.sql.database import Bulk, Transaction
from live.record.sql.rows import look_up, look_up_each
from live.wire import ERASED

_DELETED_AT_ONCE = 100
_PART_KEY = "source, player, period"
_TOTAL_KEY = "entrant, total_period, total_group"
_PART = "cost, at, source, player, place, period"
_IS_OF_A_TOTAL = "board = ? AND entrant = ? AND total_period = ? AND total_group = ?"
_OF_A_TOTAL = f"derived_parts WHERE {_IS_OF_A_TOTAL}"
_PARTS = Bulk("derived_parts", f"board, {_PART_KEY}, grp", f"{_TOTAL_KEY}, cost, at, place")


class Exchange(NamedTuple):
    old: Part | None
    new: Part | None


Changed = dict[TotalKey, list[Exchange]]
"""The entries that are to be worked out again, each with what has happened to its parts."""


def of(db: Transaction, board: int, total_keys: Iterable[TotalKey]) -> dict[TotalKey, list[Part]]:
    found: dict[TotalKey, list[Part]] = {total_key: [] for total_key in total_keys}
    for total_key, row in look_up_each(db, "derived_parts", _TOTAL_KEY, _PART, board, found):
        found[total_key].append(Part(*row))
    return found


def summed(db: Transaction, board: int, total_keys: Iterable[TotalKey]) -> dict[TotalKey, list[Part]]:
    """One part for each source and place. For entrants with at most 300, as SQL's sums could overflow."""
    found: dict[TotalKey, list[Part]] = {total_key: [] for total_key in total_keys}
    columns, overflowed = "source, place, sum(cost), max(at), count(*), max(abs(cost))", []
    for total_key, row in look_up_each(
        db, "derived_parts", _TOTAL_KEY, columns, board, found, "source, place"
    ):
        source, place, cost, at, times, largest = row
        found[total_key].append(Part(int(cost), at, source, "", place, "", times))
        if largest == CEILING:
            overflowed.append(total_key)
    return found | of(db, board, overflowed)


def best_first(db: Transaction, board: int, total_key: TotalKey, limit: int, skip: int = 0) -> list[Part]:
    sql = (
        f"SELECT {_PART} FROM {_OF_A_TOTAL} ORDER BY cost, at, source, player, place, period LIMIT ? OFFSET ?"
    )
    return [Part(*row) for row in db.rows(sql, board, *total_key, limit, skip)]


def exchange(
    db: Transaction, board: int, formula: Formula, readings: Mapping[PartKey, Reading], placings: Placings
) -> Changed:
    """Make the parts those that were read, at these places."""
    held: dict[PartKey, dict[str, Part]] = {part_key: {} for part_key in (*readings, *placings)}
    stored = look_up_each(db, "derived_parts", _PART_KEY, "grp, cost, at, place", board, held)
    for part_key, (group, cost, at, place) in stored:
        held[part_key][group] = Part(cost, at, part_key.source, part_key.player, place, part_key.period)
    changed, rows = defaultdict[TotalKey, list[Exchange]](list), []
    gone = defaultdict[tuple[int, str, str], list[str]](list)
    for part_key, olds in held.items():
        news = readings[part_key].parts if part_key in readings else olds
        for group in olds.keys() | news.keys():
            old, new = olds.get(group), news.get(group)
            if new and (placing := placings.get(part_key, {}).get(formula.placed_in(group))):
                new = formula.placed(new, placing)
            if old == new:
                continue
            total_key = _total_key(formula, part_key, group)
            changed[total_key].append(Exchange(old, new))
            if new:
                rows.append((board, *part_key, group, *total_key, new.cost, new.at, new.place))
            else:
                gone[part_key.source, part_key.period, group].append(part_key.player)
    for (source, period, group), players in gone.items():
        _delete(db, board, source, Address(period, group), players)
    db.put(_PARTS, sorted(rows))
    return changed


def _delete(db: Transaction, board: int, source: int, at: Address, players: list[str]) -> None:
    """A day that rolls off takes a part from every player, so they go many to a statement."""
    sql = "DELETE FROM derived_parts WHERE board = ? AND source = ? AND period = ? AND grp = ? AND player IN"
    for some in in_parts(players, _DELETED_AT_ONCE):
        db.run(f"{sql} ({', '.join('?' * len(some))})", board, source, at.period, at.group, *some)


def _total_key(formula: Formula, part_key: PartKey, group: str) -> TotalKey:
    period = "all" if formula.rule.last else part_key.period
    if formula.by_group:
        return TotalKey(group, period)
    return TotalKey(stand_ins.across_boards(part_key.player), period, group)


def part_keys_of(db: Transaction, board: int, players: Iterable[tuple[int, str]]) -> set[PartKey]:
    """Where these players, each with a source, have a part or a place."""
    keys = [(board, *player) for player in players]
    return {
        PartKey(*row)
        for table in ("derived_parts", "derived_places")
        for row in look_up(db, table, "board, source, player", "source, player, period", keys)
    }


def total_keys_of(db: Transaction, board: int, entrants: Iterable[str]) -> list[TotalKey]:
    keys = [(board, entrant) for entrant in entrants]
    rows = look_up(db, "derived_parts", "board, entrant", f"DISTINCT {_TOTAL_KEY}", keys)
    return [TotalKey(*row) for row in rows]


def total_keys_in(db: Transaction, board: int, period: str) -> list[TotalKey]:
    sql = f"SELECT DISTINCT {_TOTAL_KEY} FROM derived_parts WHERE board = ? AND total_period = ?"
    return [TotalKey(*row) for row in db.rows(sql, board, period)]


def sources(db: Transaction, board: int) -> set[int]:
    return {
        source for (source,) in db.rows("SELECT DISTINCT source FROM derived_parts WHERE board = ?", board)
    }


def entries_of_stand_ins(db: Transaction, board: int, period: str) -> list[TotalKey]:
    """Under the ids that they have on the board itself, whether or not they have parts."""
    sql = "SELECT player, period, grp FROM entries WHERE board = ? AND period = ? AND player BETWEEN ? AND ?"
    return [TotalKey(*row) for row in db.rows(sql, board, period, ERASED, ERASED + "~")]


def pass_to_stand_in(db: Transaction, board: int, total_keys: list[TotalKey], stand_in: str) -> None:
    """The parts that nothing else would give them: anonymous ones, and those of deleted sources."""
    sql = f"""UPDATE derived_parts SET entrant = ? WHERE {_IS_OF_A_TOTAL}
        AND (player BETWEEN '{ERASED}' AND '{ERASED}~'
            OR source NOT IN (SELECT source FROM derived_links WHERE board = ?))"""
    db.run_each(sql, [(stand_in, board, *total_key, board) for total_key in total_keys])


def drop_final(db: Transaction, board: int, part_keys: list[PartKey], total_keys: list[TotalKey]) -> None:
    """Drop an erased player's rows of final periods. Their stand-in gets new ones."""
    place_rows.drop(db, board, part_keys)
    sql = "DELETE FROM derived_parts WHERE board = ? AND source = ? AND player = ? AND period = ?"
    db.run_each(sql, [(board, *part_key) for part_key in part_keys])
    db.run_each(f"DELETE FROM {_OF_A_TOTAL}", [(board, *total_key) for total_key in total_keys])


def make_anonymous(db: Transaction, board: int, part_keys: list[PartKey]) -> None:
    """For parts that stay in a final period, such as those of a source that has been deleted."""
    place_rows.drop(db, board, part_keys)
    sql = "UPDATE derived_parts SET player = ? WHERE board = ? AND source = ? AND player = ? AND period = ?"
    db.run_each(
        sql, [(stand_ins.new(), board, *key) for key in part_keys if not key.player.startswith(ERASED)]
    )


def rescale(db: Transaction, board: int, factor: int) -> None:
    """For a board that has got more decimals."""
    sql = f"""UPDATE derived_parts SET cost = CASE WHEN abs(cost) <= {CEILING // factor} THEN cost * {factor}
        WHEN cost > 0 THEN {CEILING} ELSE {-CEILING} END WHERE board = ?"""
    db.run(sql, board)


def drop_all(db: Transaction, board: int) -> None:
    for table in "derived_parts", "derived_places":
        db.run(f"DELETE FROM {table} WHERE board = ?", board)


def is_being_erased(db: Transaction, board: Board) -> bool:
    """Whether some of an entrant's parts may have gone to their stand-in, and others not yet."""
    sql = """SELECT 1 FROM tokens e CROSS JOIN derived_parts p
        WHERE e.kind = 'erasing' AND p.board = ? AND p.entrant = e.id LIMIT 1"""
    return not board.ranks_groups and bool(db.value(sql, board.id))
