"""Each source's places, for boards that give points.

They are worked out here and not asked of Redis, which may show scores that it goes on to lose.
"""

from collections.abc import Mapping

from live.ranking.derived import LAST_PLACE, UNPLACED
from live.ranking.members import LAST
from live.record.database import Bulk, Transaction
from live.record.derived_work import Spot, look_up
from live.record.rows import delete_rows

_SPOT = "board, source, player, period"
_KEYS = Bulk("derived_places", _SPOT, "rank_key")
_PLACES = Bulk("derived_places", _SPOT, "rank_key, place")
_RANKING = "FROM derived_places WHERE board = ? AND source = ? AND period = ?"


def move(db: Transaction, board: int, keys: Mapping[Spot, bytes]) -> dict[Spot, int]:
    """Takes each player's new rank key, or an empty one. Returns their places, and others that changed."""
    wanted = [(board, *spot) for spot in keys]
    rows = look_up(db, "derived_places", _SPOT, "source, player, period, rank_key, place", wanted)
    old_keys = {Spot(*row[:3]): row[3] for row in rows}
    places = dict.fromkeys(keys, UNPLACED) | {Spot(*row[:3]): row[4] for row in rows}
    moved = {spot: key for spot, key in keys.items() if key != old_keys.get(spot, b"")}
    delete_rows(db, _KEYS, [(board, *spot) for spot, key in moved.items() if not key])
    db.put(_KEYS, [(board, *spot, key) for spot, key in moved.items() if key])
    best_moved: dict[tuple[int, str], bytes] = {}
    for spot, key in moved.items():
        ranking = spot.source, spot.period
        best_moved[ranking] = min(best_moved.get(ranking, LAST), key or LAST, old_keys.get(spot, LAST))
    for (source, period), key in best_moved.items():
        places |= _place_again(db, board, source, period, key)
    return places


def _place_again(db: Transaction, board: int, source: int, period: str, start: bytes) -> dict[Spot, int]:
    """Nothing that sorts before `start` has changed."""
    ranking = board, source, period
    sql = f"SELECT rank_key {_RANKING} ORDER BY rank_key LIMIT 1 OFFSET {LAST_PLACE - 1}"
    cut = db.value(sql, *ranking) or LAST
    if start > cut:
        return {}
    sql = f"""SELECT player, rank_key, reached FROM (
            SELECT player, rank_key, place, rank() OVER (ORDER BY rank_key) AS reached
            {_RANKING} AND rank_key <= ?
        ) AS placed WHERE place <> reached"""
    rows = db.rows(sql, *ranking, cut)
    # With the cut in this query, SQLite would walk through all who are below it.
    sql = f"SELECT player, rank_key {_RANKING} AND place < {UNPLACED}"
    rows += [(player, key, UNPLACED) for player, key in db.rows(sql, *ranking) if key > cut]
    db.put(_PLACES, [(board, source, player, period, key, place) for player, key, place in rows])
    return {Spot(source, player, period): place for player, _, place in rows}


def drop(db: Transaction, board: int, spots: list[Spot]) -> None:
    """Leaves the places of the others as they are."""
    delete_rows(db, _KEYS, [(board, *spot) for spot in spots])
