"""All the rows that Redis is filled from. Each starts with the id under which its board is stored."""

from collections.abc import AsyncGenerator, Sequence
from typing import Any

from live.ranking.addresses import Address, stored_id
from live.ranking.board import Board
from live.ranking.damage import Put
from live.ranking.facts import COLUMNS, Fact
from live.record.sql.database import Record, Transaction
from live.record.sql.rows import look_up

Batches = AsyncGenerator[list[Any], None]


def _of_column(fact: Fact) -> str:
    value = f"CAST({fact.column} AS TEXT)" if fact.unset == 0 else fact.column
    is_set = "IS NOT NULL" if fact.unset is None else f"> {fact.unset!r}"
    return f"""SELECT board, player, player, {value} FROM {fact.table}
        WHERE board IN ({"{both}" if fact.is_copied else "{ids}"}) AND {fact.column} {is_set}"""


# After the board come the player, and the field and the value of the hash of that name.
HASHES = {
    **{fact.hash: _of_column(fact) for fact in COLUMNS},
    "seats": """SELECT board, player, player, seat FROM seats s WHERE board IN ({ids}) AND NOT EXISTS (
        SELECT 1 FROM seats later WHERE later.board = s.board AND later.player = s.player
            AND later.start > s.start)""",
    "seated": "SELECT board, route, counter, CAST(taken AS TEXT) FROM seated WHERE board IN ({ids})",
    "held": "SELECT board, player, id, '1' FROM held WHERE board IN ({ids})",
    "jobs": "SELECT board, player, player, lock FROM jobs WHERE board IN ({ids})",
}


def entries(record: Record, boards: Sequence[Board]) -> Batches:
    sql = """SELECT e.board, e.period, e.grp, e.player, e.member FROM periods p CROSS JOIN entries e
        WHERE p.board IN ({both}) AND p.archived = 0 AND e.board = p.board AND e.period = p.period"""
    return record.stream(_among(sql, boards))


def facts(record: Record, boards: Sequence[Board], fact: str) -> Batches:
    return record.stream(_among(HASHES[fact], boards))


def seen_ids(record: Record, boards: Sequence[Board], now: int) -> Batches:
    sql = """SELECT board, expires, ids FROM seen_ids WHERE board IN ({ids}) AND expires > ?
        ORDER BY board, expires"""
    return record.stream(_among(sql, boards), now, size=50)


def _among(sql: str, boards: Sequence[Board]) -> str:
    ids = [board.id for board in boards]
    copies = [stored_id(board.id, True) for board in boards if board.has_copy]
    return sql.format(ids=", ".join(map(str, ids)), both=", ".join(map(str, ids + copies)))


def some_entries(
    db: Transaction, board: int, ladder: str, wanted: Sequence[tuple[bytes, bytes]]
) -> list[Put]:
    """The rung for each prefix of a group and player, which is empty if they have none."""
    period, _, public = Address.parse(ladder)
    keys = [
        (stored_id(board, public), period, player.decode(), prefix[:-1].decode()) for prefix, player in wanted
    ]
    rows = look_up(db, "entries", "board, period, player, grp", "player, grp, member", keys)
    rungs = {(player, group): rung for player, group, rung in rows}
    return [Put(*each, rungs.get(key[2:], b"")) for each, key in zip(wanted, keys)]


def some_facts(db: Transaction, board: Board, fact: str, players: Sequence[str] = ()) -> list[Any]:
    """Those of some players, or of all."""
    among = f" AND player IN ({', '.join('?' * len(players))})" if players else ""
    return db.rows(_among(HASHES[fact], [board]) + among, *players)


def sizes(db: Transaction, boards: Sequence[int], most: int) -> dict[int, int]:
    """How many entries each has, counted no further than `most`."""
    sql = "SELECT count(*) FROM (SELECT 1 FROM entries WHERE board = ? LIMIT ?) AS counted"
    return {board: db.value(sql, board, most) for board in boards}
