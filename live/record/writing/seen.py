"""The ids of submissions, kept only to fill Redis again. They are stored as they come, many to a row."""

import struct
from collections.abc import Iterator

from live.ranking.addresses import route
from live.ranking.effects import Seen
from live.record.sql.database import Bulk, Transaction
from live.record.sql.rows import Rows

_SEEN = Bulk("seen_ids", "board, expires, first", "ids")
_ID = struct.Struct(">I16s")
"""The route of the player, which picks the shard, and the digest."""


def add(rows: Rows, board: int, seen: Seen) -> None:
    ids = b"".join(map(_ID.pack, map(route, seen.players), seen.digests))
    rows.put(_SEEN, (board, seen.expires, seen.digests[0]), ids)


def unpacked(ids: bytes) -> Iterator[tuple[int, bytes]]:
    return _ID.iter_unpack(ids)


def expire(db: Transaction, now: int) -> set[int]:
    """Drop some that have run out. Returns their boards."""
    some = "SELECT board, expires, first FROM seen_ids WHERE expires < ? ORDER BY expires LIMIT 2000"
    sql = f"DELETE FROM seen_ids WHERE (board, expires, first) IN ({some}) RETURNING board"
    return {row[0] for row in db.rows(sql, now)}
