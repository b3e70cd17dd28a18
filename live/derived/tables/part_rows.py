"""The parts that sources give a derived board, and each entrant's tally of them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec import json

from live.derived.arithmetic import Formula, Part, Tally
from live.derived.tables import place_rows
from live.derived.tables.place_rows import Reading
from live.derived.tables.work_queue import PartKey, TotalKey
from live.ranking import stand_ins
from live.ranking.board import Board
from live.record.sql.database import Bulk, Transaction
from live.record.sql.rows import Rows, delete_rows, look_up
from live.wire import ERASED

_PART_KEY = "board, source, player, period"
_PART = "cost, at, source, player, place"
_PARTS = Bulk("derived_parts", f"{_PART_KEY}, grp", "entrant, cost, at, place")
_TALLIES = Bulk("derived_tallies", "board, entrant, period", "tally")
_decode_tally = json.Decoder(Tally).decode


class Exchange(NamedTuple):
    old: Part | None
    new: Part | None


def best_first(
    db: Transaction, board: int, total_key: TotalKey, limit: int = 2**62, skip: int = 0
) -> list[Part]:
    sql = f"""SELECT {_PART} FROM derived_parts WHERE board = ? AND entrant = ? AND period = ?
        ORDER BY cost, at, source, player LIMIT ? OFFSET ?"""
    return [*map(Part._make, db.rows(sql, board, *total_key, limit, skip))]


def exchange(
    db: Transaction,
    board: int,
    formula: Formula,
    readings: Mapping[PartKey, Reading],
    places: Mapping[PartKey, int],
) -> dict[TotalKey, list[Exchange]]:
    """Make the parts those that were read, and return what changed. Call `results` with that next."""
    held: dict[PartKey, dict[str, Part]] = {part_key: {} for part_key in (*readings, *places)}
    found = look_up(
        db, "derived_parts", _PART_KEY, f"period, grp, {_PART}", ((board, *part_key) for part_key in held)
    )
    for period, group, *fields in found:
        part = Part(*fields)
        held[PartKey(part.source, part.player, period)][group] = part
    changed, rows = defaultdict[TotalKey, list[Exchange]](list), Rows(db)
    for part_key, olds in held.items():
        news = readings[part_key].parts if part_key in readings else olds
        if formula.points:
            news = {group: formula.placed(part, places[part_key]) for group, part in news.items()}
        for group in olds.keys() | news.keys():
            old, new = olds.get(group), news.get(group)
            if old == new:
                continue
            entrant = group or stand_ins.across_boards(part_key.player)
            changed[TotalKey(entrant, part_key.period)].append(Exchange(old, new))
            if new:
                rows.put(_PARTS, (board, *part_key, group), entrant, new.cost, new.at, new.place)
            else:
                rows.delete(_PARTS, (board, *part_key, group))
    rows.write()
    return changed


def results(
    db: Transaction, board: int, formula: Formula, changed: Mapping[TotalKey, list[Exchange]]
) -> dict[TotalKey, bytes]:
    """Bring the tallies of these totals up to date, and return the result that should stand in each."""
    wanted = [(board, *total_key) for total_key in changed]
    found = look_up(db, "derived_tallies", _TALLIES.key, "entrant, period, tally", wanted)
    tallies = {TotalKey(entrant, period): _decode_tally(tally) for entrant, period, tally in found}
    standing, rows = {}, Rows(db)
    for total_key, exchanges in changed.items():
        tally = tallies.get(total_key) or formula.tally()
        if not _carry_on(formula, tally, exchanges):
            tally = formula.tally(best_first(db, board, total_key))
        best = best_first(db, board, total_key, formula.best or 0) if formula.drops_some(tally) else []
        standing[total_key] = formula.result(tally, best)
        _put_tally(rows, board, total_key, tally)
    rows.write()
    return standing


def _put_tally(rows: Rows, board: int, total_key: TotalKey, tally: Tally) -> None:
    if tally.count:
        rows.put(_TALLIES, (board, *total_key), json.encode(tally))
    else:
        rows.delete(_TALLIES, (board, *total_key))


def _carry_on(formula: Formula, tally: Tally, exchanges: list[Exchange]) -> bool:
    """False if the tally must be made afresh: it is of the wrong kind, or its newest part has gone."""
    newest = tally.at
    for old, new in exchanges:
        if old:
            tally.add(old, -1)
        if new:
            tally.add(new)
    lost_newest = any(old and old.at == newest for old, _ in exchanges)
    has_another = any(new and new.at >= newest for _, new in exchanges)
    return (tally.sources is not None) == formula.shows_parts and (has_another or not lost_newest)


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
    return [
        TotalKey(*row) for row in look_up(db, "derived_tallies", "board, entrant", "entrant, period", keys)
    ]


def drop_final(db: Transaction, board: int, part_keys: list[PartKey], total_keys: list[TotalKey]) -> None:
    """Drop an erased player's rows of final periods. Their stand-in gets new ones."""
    place_rows.drop(db, board, part_keys)
    sql = "DELETE FROM derived_parts WHERE board = ? AND source = ? AND player = ? AND period = ?"
    db.run_each(sql, [(board, *part_key) for part_key in part_keys])
    totals = [(board, *total_key) for total_key in total_keys]
    db.run_each("DELETE FROM derived_parts WHERE board = ? AND entrant = ? AND period = ?", totals)
    delete_rows(db, _TALLIES, totals)


def make_anonymous(db: Transaction, board: int, part_keys: list[PartKey]) -> None:
    """What a source that has left gave to final periods stays, but no erasure there will be heard of."""
    place_rows.drop(db, board, part_keys)
    sql = "UPDATE derived_parts SET player = ? WHERE board = ? AND source = ? AND player = ? AND period = ?"
    db.run_each(
        sql, [(stand_ins.new(), board, *key) for key in part_keys if not key.player.startswith(ERASED)]
    )


def results_afresh(
    db: Transaction, board: int, formula: Formula, total_keys: Iterable[TotalKey]
) -> dict[TotalKey, bytes]:
    """As `results`, for totals of final periods, whose tallies may have missed an erasure."""
    standing, rows = {}, Rows(db)
    for total_key in total_keys:
        parts = best_first(db, board, total_key)
        standing[total_key] = formula.result_of(parts)
        _put_tally(rows, board, total_key, formula.tally(parts))
    rows.write()
    return standing


def is_being_erased(db: Transaction, board: Board) -> bool:
    """Whether some of an entrant's parts may have gone to their stand-in, and others not yet."""
    sql = """SELECT 1 FROM tokens e CROSS JOIN derived_tallies t
        WHERE e.kind = 'erasing' AND t.board = ? AND t.entrant = e.id LIMIT 1"""
    return not board.ranks_groups and bool(db.value(sql, board.id))
