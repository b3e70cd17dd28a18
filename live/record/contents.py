"""All the rows that Redis is filled from. Each starts with the id under which its board is stored."""

from collections.abc import AsyncGenerator, Sequence
from typing import Any

from live.ranking.addresses import stored_id
from live.ranking.board import Board
from live.record.database import Record

Batches = AsyncGenerator[list[Any], None]

# After the board come the player, and the field and the value of the hash of that name.
FACTS = {
    "names": "SELECT board, player, player, name FROM players WHERE board IN ({both}) AND name > ''",
    "pinned": "SELECT board, player, player, '1' FROM players WHERE board IN ({ids}) AND pinned = 1",
    "bans": "SELECT board, player, player, '1' FROM players WHERE board IN ({ids}) AND banned = 1",
    "attempts": """SELECT board, player, player, CAST(attempts AS TEXT) FROM players
        WHERE board IN ({ids}) AND attempts > 0""",
    "sequences": """SELECT board, player, player, sequences FROM players
        WHERE board IN ({ids}) AND sequences IS NOT NULL""",
    "members": """SELECT board, player, player, lasting FROM players
        WHERE board IN ({ids}) AND lasting IS NOT NULL""",
    "seats": """SELECT board, player, player, seat FROM seats s WHERE board IN ({ids}) AND NOT EXISTS (
        SELECT 1 FROM seats later WHERE later.board = s.board AND later.player = s.player
            AND later.start > s.start)""",
    "seated": "SELECT board, route, counter, CAST(taken AS TEXT) FROM seated WHERE board IN ({ids})",
    "held": "SELECT board, player, id, '1' FROM held WHERE board IN ({ids})",
    "jobs": "SELECT board, player, player, lock FROM jobs WHERE board IN ({ids})",
    "undoable": """SELECT DISTINCT board, player, player, '1' FROM actions
        WHERE board IN ({ids}) AND action IN ('score', 'approve') AND held = 0 AND overtaken = 0""",
}


def entries(record: Record, boards: Sequence[Board]) -> Batches:
    sql = """SELECT e.board, e.period, e.grp, e.player, e.member FROM periods p CROSS JOIN entries e
        WHERE p.board IN ({both}) AND p.archived = 0 AND e.board = p.board AND e.period = p.period"""
    return record.stream(_among(sql, boards))


def facts(record: Record, boards: Sequence[Board], fact: str) -> Batches:
    return record.stream(_among(FACTS[fact], boards))


def seen_ids(record: Record, boards: Sequence[Board], now: int) -> Batches:
    sql = """SELECT board, expires, ids FROM seen_ids WHERE board IN ({ids}) AND expires > ?
        ORDER BY board, expires"""
    return record.stream(_among(sql, boards), now, size=50)


def _among(sql: str, boards: Sequence[Board]) -> str:
    ids = [board.id for board in boards]
    copies = [stored_id(board.id, True) for board in boards if board.frozen_since or board.mirrors]
    return sql.format(ids=", ".join(map(str, ids)), both=", ".join(map(str, ids + copies)))
