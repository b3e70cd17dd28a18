"""Each source's places, for boards that give points.

They are worked out here and not asked of Redis, which may show scores that it goes on to lose.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from live.batching import in_parts
from live.derived.arithmetic import LAST_PLACE, MOST_TIED, UNPLACED, Formula, Part, Placing, Round
from live.derived.tables.work_queue import STEP, PartKey
from live.ranking.leaders import rank_among
from live.ranking.rungs import LAST
from live.record.sql.database import Bulk, Transaction
from live.record.sql.rows import delete_rows, look_up
from live.wire import ERASED

_PART_KEY = "board, source, player, period"
_KEYS = Bulk("derived_places", f"{_PART_KEY}, grp", "rank_key")
_PLACES = Bulk("derived_places", f"{_PART_KEY}, grp", "rank_key, place")
_RANKING = "FROM derived_places WHERE board = ? AND source = ? AND period = ? AND grp = ?"
_AT_ONCE_WITH_GROUPS = 50
"""Players. Each may be in groups of their own, and move all who are there."""

Placings = dict[PartKey, dict[str, Placing]]
"""By group, where "" is the whole source."""


class Reading(NamedTuple):
    """What a source now holds under one key. Both are by group, where "" is the whole board."""

    parts: dict[str, Part]
    rank_keys: dict[str, bytes]


class _Ranking(NamedTuple):
    board: int
    source: int
    period: str
    group: str

    def key_of(self, player: str) -> tuple[int, int, str, str, str]:
        return self.board, self.source, player, self.period, self.group


class _Row(NamedTuple):
    rank_key: bytes = b""
    place: int = UNPLACED


def move(
    db: Transaction, board: int, formula: Formula, readings: Mapping[PartKey, Reading], may_stop: bool = False
) -> Placings:
    """Returns the places of those who were read, and of others whom they have moved.

    One score can move a thousand others. So it takes one ranking after another, and `may_stop` once about
    a step's worth of others have moved. The readings that it has not come to then get no place.
    """
    wanted, olds = [(board, *key) for key in readings], defaultdict[PartKey, dict[str, _Row]](dict)
    columns = "source, player, period, grp, rank_key, place"
    for *part_key, group, rank_key, place in look_up(db, "derived_places", _PART_KEY, columns, wanted):
        olds[PartKey(*part_key)][group] = _Row(rank_key, place)
    rows, taken = defaultdict[PartKey, dict[str, _Row]](dict), 0
    for round, part_keys in _in_turn(formula, readings):
        if may_stop and len(rows) - taken >= STEP // 2:
            break
        taken += len(part_keys)
        moved = defaultdict[str, dict[str, tuple[bytes, bytes]]](dict)
        for part_key in part_keys:
            # A player can still have entries in groups when that on the whole source has gone.
            for group in {"", *olds[part_key], *readings[part_key].rank_keys}:
                old, key = olds[part_key].get(group, _Row()), readings[part_key].rank_keys.get(group, b"")
                if key == old.rank_key:
                    rows[part_key].setdefault(group, old)
                else:
                    place = rows[part_key].get(group, old).place if key else UNPLACED
                    rows[part_key][group] = _Row(key, place)
                    moved[group][part_key.player] = old.rank_key, key
        for group, own in moved.items():
            for player, row in _move_in(db, _Ranking(board, *round, group), own, formula.rule.split).items():
                rows[PartKey(round.source, player, round.period)][group] = row

    @cache
    def tied(ranking: _Ranking, row: _Row) -> int:
        return len(_tied(db, ranking, row.rank_key, MOST_TIED)) if row.place < UNPLACED else 1

    return {
        key: {
            group: Placing(row.place, tied(_Ranking(board, key.source, key.period, group), row))
            if formula.rule.split
            else Placing(row.place)
            for group, row in own.items()
        }
        for key, own in rows.items()
    }


def _in_turn(formula: Formula, readings: Mapping[PartKey, Reading]) -> Iterator[tuple[Round, list[PartKey]]]:
    rounds = defaultdict[Round, list[PartKey]](list)
    for part_key in readings:
        rounds[Round(part_key.source, part_key.period)].append(part_key)
    has_groups = formula.rule.groups and not formula.by_group
    for round, own in rounds.items():
        for some in in_parts(own, _AT_ONCE_WITH_GROUPS if has_groups else len(own)):
            yield round, [*some]


def _move_in(
    db: Transaction, ranking: _Ranking, moved: Mapping[str, tuple[bytes, bytes]], split: bool
) -> dict[str, _Row]:
    """`moved` are players' rank keys, before and after. Returns all whose points may differ by that."""
    delete_rows(db, _KEYS, [ranking.key_of(player) for player, (_, key) in moved.items() if not key])
    db.put(_KEYS, [(*ranking.key_of(player), key) for player, (_, key) in moved.items() if key])
    touched = {key for keys in moved.values() for key in keys if key}
    sql = f"SELECT rank_key {_RANKING} ORDER BY rank_key LIMIT 1 OFFSET {LAST_PLACE - 1}"
    cut = db.value(sql, *ranking) or LAST
    if min(touched) > cut:
        return {}
    rows = _place_again(db, ranking, cut)
    for key in [key for key in touched if key <= cut] if split else ():
        # If yet more share the rank, then they were past MOST_TIED before, and still are.
        rows |= _tied(db, ranking, key, MOST_TIED + len(moved))
    return rows


def _place_again(db: Transaction, ranking: _Ranking, cut: bytes) -> dict[str, _Row]:
    """`cut` is the key at the last place that is told apart."""
    sql = f"SELECT player, rank_key, place {_RANKING} AND rank_key < ? ORDER BY rank_key"
    ahead = db.rows(sql, *ranking, cut)
    keys = [key for _, key, _ in ahead]
    rows = {player: _Row(key, new) for player, key, old in ahead if (new := rank_among(keys, key)) != old}
    # Any number may be tied at the cut, so only those whose place changes are fetched.
    sql, last = f"SELECT player {_RANKING} AND rank_key = ? AND place <> ?", rank_among(keys, cut)
    rows |= {player: _Row(cut, last) for (player,) in db.rows(sql, *ranking, cut, last)}
    # With the cut in this query, SQLite would walk through all who are below it.
    sql = f"SELECT player, rank_key {_RANKING} AND place < {UNPLACED}"
    rows |= {player: _Row(key, UNPLACED) for player, key in db.rows(sql, *ranking) if key > cut}
    db.put(_PLACES, [(*ranking.key_of(player), *row) for player, row in rows.items()])
    return rows


def _tied(db: Transaction, ranking: _Ranking, rank_key: bytes, most: int) -> dict[str, _Row]:
    sql = f"SELECT player, place {_RANKING} AND rank_key = ? LIMIT ?"
    return {player: _Row(rank_key, place) for player, place in db.rows(sql, *ranking, rank_key, most)}


def unplaced(db: Transaction, board: int, round: Round) -> list[PartKey]:
    """Those who have a place in a source's final period, and no row here.

    That is everyone after `drop_round`. Otherwise it is the stand-ins to whom version 0.2 gave none.
    """
    ranking = _Ranking(board, *round, "")
    start = ERASED if db.value(f"SELECT 1 {_RANKING} LIMIT 1", *ranking) else ""
    sql = f"""SELECT DISTINCT player FROM entries e WHERE board = ? AND period = ? AND player BETWEEN ? AND ?
        AND NOT EXISTS (SELECT 1 {_RANKING} AND player = e.player)"""
    rows = db.rows(sql, *round, start, start + "\U0010ffff", *ranking)
    return [PartKey(round.source, player, round.period) for (player,) in rows]


def drop_round(db: Transaction, board: int, round: Round) -> None:
    db.run("DELETE FROM derived_places WHERE board = ? AND source = ? AND period = ?", board, *round)


def drop(db: Transaction, board: int, part_keys: list[PartKey]) -> None:
    """Leaves the places of the others as they are."""
    sql = "DELETE FROM derived_places WHERE board = ? AND source = ? AND player = ? AND period = ?"
    db.run_each(sql, [(board, *part_key) for part_key in part_keys])
