"""The parts that sources give a derived board, and each entrant's tally of them."""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec import json

from live.ranking.derived import Formula, Part, Tally
from live.record import derived_places
from live.record.database import Bulk, Transaction
from live.record.derived_work import Slot, Spot, look_up
from live.record.rows import Rows, delete_rows
from live.wire import ERASED

_SPOT = "board, source, player, period"
_PART = "cost, at, source, player, place"
_PARTS = Bulk("derived_parts", f"{_SPOT}, grp", "entrant, cost, at, place")
_TALLIES = Bulk("derived_tallies", "board, entrant, period", "tally")
_decode_tally = json.Decoder(Tally).decode


class Reading(NamedTuple):
    """What a source now holds at one spot."""

    parts: dict[str, Part]
    """By group, where "" is the whole board."""
    rank_key: bytes
    """Of the player's entry on the whole source, if they have one."""


class Exchange(NamedTuple):
    old: Part | None
    new: Part | None


def best_first(db: Transaction, board: int, slot: Slot, limit: int = 2**62, skip: int = 0) -> list[Part]:
    sql = f"""SELECT {_PART} FROM derived_parts WHERE board = ? AND entrant = ? AND period = ?
        ORDER BY cost, at, source, player LIMIT ? OFFSET ?"""
    return [*map(Part._make, db.rows(sql, board, *slot, limit, skip))]


def exchange(
    db: Transaction, board: int, formula: Formula, readings: Mapping[Spot, Reading]
) -> dict[Slot, list[Exchange]]:
    """Make the parts those that were read, and return what changed. Call `results` with that next."""
    keys = {spot: reading.rank_key for spot, reading in readings.items()}
    places = derived_places.move(db, board, keys) if formula.points else {}
    held: dict[Spot, dict[str, Part]] = {spot: {} for spot in (*readings, *places)}
    found = look_up(db, "derived_parts", _SPOT, f"period, grp, {_PART}", ((board, *spot) for spot in held))
    for period, group, *fields in found:
        part = Part(*fields)
        held[Spot(part.source, part.player, period)][group] = part
    changed, rows = defaultdict[Slot, list[Exchange]](list), Rows(db)
    for spot, olds in held.items():
        news = readings[spot].parts if spot in readings else olds
        if formula.points:
            news = {group: formula.placed(part, places[spot]) for group, part in news.items()}
        for group in olds.keys() | news.keys():
            old, new, entrant = olds.get(group), news.get(group), group or spot.player
            if old == new:
                continue
            changed[Slot(entrant, spot.period)].append(Exchange(old, new))
            if new:
                rows.put(_PARTS, (board, *spot, group), entrant, new.cost, new.at, new.place)
            else:
                rows.delete(_PARTS, (board, *spot, group))
    rows.write()
    return changed


def results(
    db: Transaction, board: int, formula: Formula, changed: Mapping[Slot, list[Exchange]]
) -> dict[Slot, bytes]:
    """Bring the tallies of these slots up to date, and return the result that should stand in each."""
    wanted = [(board, *slot) for slot in changed]
    found = look_up(db, "derived_tallies", _TALLIES.key, "entrant, period, tally", wanted)
    tallies = {Slot(entrant, period): _decode_tally(tally) for entrant, period, tally in found}
    standing, rows = {}, Rows(db)
    for slot, exchanges in changed.items():
        tally = tallies.get(slot) or formula.tally()
        if not _carry_on(formula, tally, exchanges):
            tally = formula.tally(best_first(db, board, slot))
        best = best_first(db, board, slot, formula.best or 0) if formula.drops_some(tally) else []
        standing[slot] = formula.result(tally, best)
        if tally.count:
            rows.put(_TALLIES, (board, *slot), json.encode(tally))
        else:
            rows.delete(_TALLIES, (board, *slot))
    rows.write()
    return standing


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


def spots_of(db: Transaction, board: int, players: Iterable[tuple[int, str]]) -> set[Spot]:
    """Where these players, each with a source, have a part or a place."""
    keys = [(board, *player) for player in players]
    return {
        Spot(*row)
        for table in ("derived_parts", "derived_places")
        for row in look_up(db, table, "board, source, player", "source, player, period", keys)
    }


def slots_of(db: Transaction, board: int, entrants: Iterable[str]) -> list[Slot]:
    keys = [(board, entrant) for entrant in entrants]
    return [Slot(*row) for row in look_up(db, "derived_tallies", "board, entrant", "entrant, period", keys)]


def drop_final(db: Transaction, board: int, spots: list[Spot], slots: list[Slot]) -> None:
    """Drop rows of final periods, whose entries stay as they are."""
    derived_places.drop(db, board, spots)
    sql = "DELETE FROM derived_parts WHERE board = ? AND source = ? AND player = ? AND period = ?"
    db.run_each(sql, [(board, *spot) for spot in spots])
    delete_rows(db, _TALLIES, [(board, *slot) for slot in slots])


def make_anonymous(db: Transaction, board: int, spots: list[Spot]) -> None:
    """A group's parts in a final period still add up when a member is erased."""
    sql = """UPDATE derived_parts SET player = ?
        WHERE board = ? AND source = ? AND player = ? AND period = ? AND grp > ''"""
    db.run_each(sql, [(ERASED + secrets.token_hex(8), board, *spot) for spot in spots])
