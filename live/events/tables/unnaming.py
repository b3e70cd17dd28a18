"""Makes an erased player's events anonymous, a hundred at a time, since they may be named in millions."""

from functools import cache

from live import codec
from live.events import notices
from live.events.tables import feed_rows
from live.record import boards
from live.record.sql.database import Bulk, Transaction
from live.record.sql.rows import look_up

_UNNAMING = Bulk("unnaming", "player", "serial, reached")
_AT_ONCE = 100


def begin(db: Transaction, player: str) -> bool:
    """Takes the first step, and returns whether there are more. Later events may name the player again."""
    feed_rows.lock(db)
    db.put(_UNNAMING, [(player, db.value("SELECT max(serial) FROM events") or 0, "")])
    return go_on(db, player)


def go_on(db: Transaction, player: str) -> bool:
    """Returns whether there is more to do."""
    feed_rows.lock(db)

    @cache
    def ranks_groups(board_id: int) -> bool:
        board = boards.by_id(db, board_id)
        return bool(board and board.ranks_groups)

    for last_serial, reached in db.rows("SELECT serial, reached FROM unnaming WHERE player = ?", player):
        sql = f"SELECT event FROM mentions WHERE player = ? AND event > ? ORDER BY event LIMIT {_AT_ONCE}"
        ids, rows = db.rows(sql, player, reached), []
        for serial, id, board, text in look_up(db, "events", "id", "serial, id, board, data", ids):
            if serial <= last_serial:
                data = codec.from_json(text.encode())
                notices.anonymise(data, player, ranks_groups(board))
                rows.append((codec.to_json(data).decode(), id))
        db.run_each("UPDATE events SET data = ? WHERE id = ?", rows)
        db.run_each("DELETE FROM mentions WHERE event = ? AND player = ?", [(id, player) for _, id in rows])
        if len(ids) == _AT_ONCE:
            db.run("UPDATE unnaming SET reached = ? WHERE player = ?", ids[-1][0], player)
            return True
        db.run("DELETE FROM unnaming WHERE player = ?", player)
    return False


def is_under_way(db: Transaction, player: str) -> bool:
    return bool(db.value("SELECT 1 FROM unnaming WHERE player = ?", player))
