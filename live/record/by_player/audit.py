"""The audit log: what scorekeepers and hosts did."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgpack

from live import codec
from live.ranking.addresses import Address
from live.ranking.attempts import Transition
from live.ranking.effects import Noted, Origin
from live.record.sql.database import Bulk, Transaction
from live.record.sql.rows import Rows, of_one

SCORES = ("score", "approve")
"""The actions that make a score count."""
_ACTIONS = Bulk(
    "actions",
    "board, id",
    "player, action, credential, actor, detail, score, attempts, changes, held, frozen_since, recorded_at",
)
_SELECT = """SELECT a.id, a.player, action, credential, actor, detail, score, a.attempts, changes, a.held,
    frozen_since, recorded_at, undone, coalesce(h.reason, ''), coalesce(p.name, '') FROM actions a
    LEFT JOIN held h ON h.board = a.board AND h.id = a.id
    LEFT JOIN players p ON p.board = ? AND p.player = a.player WHERE a.board = ? AND """


class Logged(NamedTuple):
    id: str
    player: str
    action: str
    credential: str
    actor: str
    detail: str
    score: bytes
    attempts: bytes | None
    packed_changes: bytes
    held: bool
    frozen_since: int
    serial: int
    undone: bool
    held_for: str
    """The reason, while the score waits for a decision."""
    name: str
    """The player's name now."""

    @property
    def details(self) -> dict[str, Any]:
        found: dict[str, Any] = codec.from_json(self.detail.encode())
        return found

    @property
    def transitions(self) -> list[Transition]:
        changes = msgpack.unpackb(self.packed_changes)
        return [
            Transition(Address.parse(ladder.decode(), prefix), old, new)
            for ladder, prefix, old, new in changes
        ]


def add(rows: Rows, origin: Origin, noted: Noted, serial: int) -> None:
    line = noted.line
    changes = msgpack.packb([(t.ladder.encode(), t.prefix, t.old, t.new) for t in noted.traces])
    said = line.action, line.credential, line.actor, line.detail, line.score, line.attempts
    circumstances = int(noted.held), origin.frozen_since, serial
    rows.put(_ACTIONS, (origin.board, line.id), noted.player, *said, changes, *circumstances)
    sql = "UPDATE actions SET undone = ? WHERE board = ? AND id = ?"
    for undone, others in (1, line.undoes), (0, line.restores):
        for other in others:
            rows.write(_ACTIONS).run(sql, undone, origin.board, other)


def line(db: Transaction, board: int, line_id: str) -> Logged | None:
    return next((Logged(*row) for row in db.rows(_SELECT + "a.id = ?", board, board, line_id)), None)


def of_player(db: Transaction, board: int, player: str) -> list[Logged]:
    """In the order in which they took effect."""
    return [
        Logged(*row) for row in db.rows(_SELECT + "a.player = ? ORDER BY recorded_at", board, board, player)
    ]


def page(
    db: Transaction,
    board: int,
    names: int,
    after: str,
    limit: int,
    actions: Sequence[str],
    hide: int,
    reader: str,
    player: str | None,
) -> list[Logged]:
    """Newest first. Of the lines written under the freeze `hide`, only the reader's own are given."""
    among = f"AND action IN ({', '.join('?' * len(actions))})" if actions else ""
    theirs, whose = of_one(player, "a.player")
    sql = f"{_SELECT} a.id < ? AND (frozen_since <> ? OR credential = ?) {among} {theirs}"
    rows = db.rows(
        sql + " ORDER BY a.id DESC LIMIT ?", names, board, after, hide, reader, *actions, *whose, limit
    )
    return [Logged(*row) for row in rows]
