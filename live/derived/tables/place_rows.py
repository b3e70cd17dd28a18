"""Each source's places, for boards that give points.

They are worked out here and not asked of Redis, which may show scores that it goes on to lose.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from live.derived.arithmetic import LAST_PLACE, UNPLACED, Part
from live.derived.tables.work_queue import STEP, PartKey
from live.ranking.leaders import rank_among
from live.ranking.rungs import LAST
from live.record.sql.database import Bulk, Transaction
from live.record.sql.rows import delete_rows, look_up
from live.wire import ERASED

_PART_KEY = "board, source, player, period"
_KEYS = Bulk("derived_places", _PART_KEY, "rank_key")
_PLACES = Bulk("derived_places", _PART_KEY, "rank_key, place")
_RANKING = "FROM derived_places WHERE board = ? AND source = ? AND period = ?"


class Reading(NamedTuple):
    """What a source now holds under one key."""

    parts: dict[str, Part]
    """By group, where "" is the whole board."""
    rank_key: bytes
    """Of the player's entry on the whole source, if they have one."""


def move(
    db: Transaction, board: int, readings: Mapping[PartKey, Reading], may_stop: bool = False
) -> dict[PartKey, int]:
    """Returns the places of those who were read, and of others whom they have moved.

    One score can move a thousand others. So it takes one ranking after another, and `may_stop` once about
    a step's worth of others have moved. The readings that it has not come to then get no place.
    """
    wanted = [(board, *part_key) for part_key in readings]
    rows = look_up(db, "derived_places", _PART_KEY, "source, player, period, rank_key, place", wanted)
    old_keys = {PartKey(*row[:3]): row[3] for row in rows}
    old_places = {PartKey(*row[:3]): row[4] for row in rows}
    rankings = defaultdict[tuple[int, str], dict[PartKey, bytes]](dict)
    for part_key, reading in readings.items():
        rankings[part_key.source, part_key.period][part_key] = reading.rank_key
    places, taken = dict[PartKey, int](), 0
    for (source, period), keys in rankings.items():
        if may_stop and len(places) - taken >= STEP // 2:
            break
        taken += len(keys)
        # A player can still have entries in groups when that on the whole source has gone.
        places |= {each: old_places.get(each, UNPLACED) if key else UNPLACED for each, key in keys.items()}
        if moved := {part_key: key for part_key, key in keys.items() if key != old_keys.get(part_key, b"")}:
            delete_rows(db, _KEYS, [(board, *part_key) for part_key, key in moved.items() if not key])
            db.put(_KEYS, [(board, *part_key, key) for part_key, key in moved.items() if key])
            best = min(min(key or LAST, old_keys.get(part_key, LAST)) for part_key, key in moved.items())
            places |= _place_again(db, board, source, period, best)
    return places


def _place_again(db: Transaction, board: int, source: int, period: str, start: bytes) -> dict[PartKey, int]:
    """Nothing that sorts before `start` has changed."""
    ranking = board, source, period
    sql = f"SELECT rank_key {_RANKING} ORDER BY rank_key LIMIT 1 OFFSET {LAST_PLACE - 1}"
    cut = db.value(sql, *ranking) or LAST
    if start > cut:
        return {}
    sql = f"SELECT player, rank_key, place {_RANKING} AND rank_key < ? ORDER BY rank_key"
    ahead = db.rows(sql, *ranking, cut)
    keys = [key for _, key, _ in ahead]
    rows = [(player, key, new) for player, key, old in ahead if (new := rank_among(keys, key)) != old]
    # Any number may be tied at the cut, so only those whose place changes are fetched.
    sql, last = f"SELECT player {_RANKING} AND rank_key = ? AND place <> ?", rank_among(keys, cut)
    rows += [(player, cut, last) for (player,) in db.rows(sql, *ranking, cut, last)]
    # With the cut in this query, SQLite would walk through all who are below it.
    sql = f"SELECT player, rank_key {_RANKING} AND place < {UNPLACED}"
    rows += [(player, key, UNPLACED) for player, key in db.rows(sql, *ranking) if key > cut]
    db.put(_PLACES, [(board, source, player, period, key, place) for player, key, place in rows])
    return {PartKey(source, player, period): place for player, _, place in rows}


def unplaced_stand_ins(db: Transaction, board: int, source: int, period: str) -> list[PartKey]:
    """Version 0.2 gave an erased player's stand-in no row here, though they keep a place on the source."""
    sql = f"""SELECT player FROM entries e WHERE board = ? AND period = ? AND player BETWEEN ? AND ?
        AND grp = '' AND NOT EXISTS (SELECT 1 {_RANKING} AND player = e.player)"""
    rows = db.rows(sql, source, period, ERASED, ERASED + "~", board, source, period)
    return [PartKey(source, player, period) for (player,) in rows]


def drop(db: Transaction, board: int, part_keys: list[PartKey]) -> None:
    """Leaves the places of the others as they are."""
    delete_rows(db, _KEYS, [(board, *part_key) for part_key in part_keys])
