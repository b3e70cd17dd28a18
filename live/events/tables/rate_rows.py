"""How many `leader.changed` and `player.overtaken` one player's scores may cause on a board."""

from collections import defaultdict
from collections.abc import Sequence
from hashlib import blake2b

from msgspec import msgpack

from live.clock import SECOND
from live.events.tables.leader_rows import Notice
from live.record.sql.database import Bulk, Transaction
from live.record.sql.rows import look_up

_MINUTE = 60 * SECOND
_MOST = {"leader.changed": 60, "player.overtaken": 50}
"""Of both kinds in any minute. A player who has passed many can thus still be told of as the leader."""
_RATES = Bulk("event_rates", "board, player", "latest, times")
_AT_ONCE = 2000


def allowed(db: Transaction, board: int, notices: Sequence[Notice]) -> list[Notice]:
    """Give them in the order in which they happened."""
    digests = {notice.scorer: _digest(notice.scorer) for notice in notices}
    found = look_up(db, "event_rates", _RATES.key, "player, times", ((board, d) for d in digests.values()))
    times = defaultdict(list[int], {digest: msgpack.decode(packed) for digest, packed in found})
    kept, counted = [], set()
    for notice in notices:
        digest, at = digests[notice.scorer], notice.move.at
        times[digest] = recent = [earlier for earlier in times[digest] if abs(at - earlier) <= _MINUTE]
        if not notice.scorer:
            kept.append(notice)
        elif len(recent) < _MOST[notice.type]:
            kept.append(notice)
            recent.append(at)
            counted.add(digest)
    db.put(_RATES, [(board, d, max(times[d], default=0), msgpack.encode(times[d])) for d in sorted(counted)])
    return kept


def _digest(player: bytes) -> int:
    return int.from_bytes(blake2b(player, digest_size=7).digest())


def expire(db: Transaction, now: int) -> bool:
    """Returns whether to go on."""
    some = f"SELECT board, player FROM event_rates WHERE latest NOT BETWEEN ? AND ? LIMIT {_AT_ONCE}"
    sql = f"DELETE FROM event_rates WHERE (board, player) IN ({some})"
    return db.run(sql, now - 2 * _MINUTE, now + 2 * _MINUTE) == _AT_ONCE
