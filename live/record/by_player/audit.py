"""The audit log: what scorekeepers and hosts did."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import msgpack

from live import codec
from live.ranking.addresses import Address
from live.ranking.attempts import Transition
from live.ranking.effects import Noted, Origin
from live.ranking.patterns import span
from live.record.sql.database import Bulk, Transaction
from live.record.sql.rows import Rows, of_one

SCORES = ("score", "approve")
"""The actions that make a score count."""
REWORK = "rework"
"""The action of a line that only keeps a player's attempts through a change of rules. It is never listed."""
ECHO = "*"
"""The credential of a line that only repeats one in a family's log, where it is therefore left out."""
_ACTIONS = Bulk(
    "actions",
    "board, id",
    "player, action, credential, actor, detail, score, attempts, changes, "
    "held, frozen_since, recorded_at, spreads",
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
        return unpacked_changes(self.packed_changes)


def unpacked_changes(packed: bytes) -> list[Transition]:
    changes = msgpack.unpackb(packed)
    return [
        Transition(Address.parse(ladder.decode(), prefix), old, new) for ladder, prefix, old, new in changes
    ]


def packed_changes(transitions: Iterable[Transition]) -> bytes:
    packed: bytes = msgpack.packb([(a.ladder.encode(), a.prefix, old, new) for a, old, new in transitions])
    return packed


def add(rows: Rows, origin: Origin, noted: Noted, serial: int) -> None:
    line = noted.line
    changes = msgpack.packb([(t.ladder.encode(), t.prefix, t.old, t.new) for t in noted.traces])
    said = line.action, line.credential, line.actor, line.detail, line.score, line.attempts
    circumstances = int(noted.held), origin.frozen_since, serial, int(line.spreads)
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


def ever_banned(db: Transaction, board: int) -> list[str]:
    sql = "SELECT DISTINCT player FROM actions WHERE board = ? AND action = 'ban'"
    return sorted(row[0] for row in db.rows(sql, board))


class Wanted(NamedTuple):
    """Which lines to list."""

    before: str
    actions: Sequence[str]
    player: str | None
    with_echoes: bool

    def condition(self) -> tuple[str, list[str]]:
        among = f"AND action IN ({', '.join('?' * len(self.actions))})" if self.actions else ""
        theirs, whose = of_one(self.player, "a.player")
        echoes = "" if self.with_echoes else f"AND credential <> '{ECHO}'"
        condition = f"a.id < ? AND action <> '{REWORK}' {among} {theirs} {echoes}"
        return condition, [self.before, *self.actions, *whose]


def page(
    db: Transaction, board: int, names: int, wanted: Wanted, limit: int, hide: int, reader: str
) -> list[Logged]:
    """Newest first. Of the lines written under the freeze `hide`, only the reader's own are given."""
    condition, values = wanted.condition()
    sql = f"{_SELECT} {condition} AND (frozen_since <> ? OR credential = ?) ORDER BY a.id DESC LIMIT ?"
    return [Logged(*row) for row in db.rows(sql, names, board, *values, hide, reader, limit)]


def newest_on_each(db: Transaction, prefix: str, wanted: Wanted) -> dict[str, str]:
    """By the name of each of a family's boards and rosters that has any such line, the id of the newest."""
    condition, values = wanted.condition()
    latest = f"SELECT a.id FROM actions a WHERE a.board = b.id AND {condition} ORDER BY a.id DESC LIMIT 1"
    sql = f"SELECT name, ({latest}) FROM boards b WHERE deleted = 0 AND name BETWEEN ? AND ?"
    return {name: newest for name, newest in db.rows(sql, *values, *span(prefix)) if newest}


def spreading(db: Transaction, roster: int, limit: int) -> list[Logged]:
    """The oldest lines that a family's boards have yet to follow."""
    sql = f"{_SELECT} spreads = 1 ORDER BY recorded_at LIMIT ?"
    return [Logged(*row) for row in db.rows(sql, roster, roster, limit)]


def spreading_span(db: Transaction, roster: int) -> range:
    """Their serials."""
    sql = "SELECT min(recorded_at), max(recorded_at) FROM actions WHERE board = ? AND spreads = 1"
    ((first, last),) = db.rows(sql, roster)
    return range(first, last + 1) if first else range(0)


def removing(db: Transaction) -> list[str]:
    """The families with a removal that has yet to reach all their boards."""
    sql = """SELECT name FROM actions a CROSS JOIN boards b
        WHERE spreads = 1 AND action = 'remove' AND b.id = a.board AND b.deleted = 0"""
    return [row[0] for row in db.rows(sql)]


def note_spread(db: Transaction, roster: int, lines: Sequence[Logged]) -> None:
    db.run_each(
        "UPDATE actions SET spreads = 0 WHERE board = ? AND id = ?", [(roster, each.id) for each in lines]
    )
