"""Reads the events that have been published: for the feed, and for a webhook."""

from collections.abc import Sequence
from typing import NamedTuple

from live import codec
from live.ranking.board import Board
from live.ranking.times import moment
from live.record import boards
from live.record.sql.database import Transaction
from live.record.sql.rows import look_up, reached_by
from live.wire import FeedEvent

_SCAN = 20_000
"""How many events one query looks through for those that a reader wants."""


class FeedSlice(NamedTuple):
    events: list[FeedEvent]
    reached: int
    head: int
    expired: int


def head(db: Transaction) -> int:
    return int(db.value("SELECT head FROM feed"))


def page(
    db: Transaction, after: int, patterns: Sequence[str], types: Sequence[str], limit: int, deleted: bool
) -> FeedSlice:
    """It may stop short of both the limit and the head. Expiry is read last, so it covers the rows.

    `deleted` is whether to include the events of boards that have been deleted.
    """
    newest = head(db)
    conditions, values = ["position > ? AND position <= ?"], list[object]()
    if "*" not in patterns:
        on_boards, ends = reached_by("board_name", patterns)
        conditions.append(on_boards)
        values += ends
    if not deleted:
        conditions.append("EXISTS (SELECT 1 FROM boards b WHERE b.id = events.board AND b.deleted = 0)")
    if types:
        conditions.append(f"type IN ({', '.join('?' * len(types))})")
        values += types
    sql = f"SELECT position FROM events WHERE {conditions[0]} ORDER BY position LIMIT 1 OFFSET {_SCAN}"
    is_filtered = len(conditions) > 1
    until = (db.value(sql, after, newest) or newest) if is_filtered else newest
    sql = (
        f"SELECT position, id, type, at, data FROM events WHERE {' AND '.join(conditions)} ORDER BY position"
    )
    rows = db.rows(sql + " LIMIT ?", after, until, *values, limit)
    reached = rows[-1][0] if len(rows) == limit else max(after, until)
    events = [_event(*row[1:]) for row in rows]
    return FeedSlice(events, reached, newest, db.value("SELECT expired FROM feed"))


def _event(id: str, kind: str, at: int, data: str) -> FeedEvent:
    return FeedEvent(id, kind, moment(at), codec.from_json(data.encode()))


class Outgoing(NamedTuple):
    position: int
    event: FeedEvent
    board: Board | None
    """None if it has been deleted."""


def next_for(db: Transaction, webhook: str, limit: int) -> list[Outgoing]:
    positions = db.rows(
        "SELECT position FROM outbox WHERE webhook = ? ORDER BY position LIMIT ?", webhook, limit
    )
    rows = sorted(look_up(db, "events", "position", "position, board, id, type, at, data", positions))
    current = boards.by_ids(db, {row[1] for row in rows})
    return [Outgoing(position, _event(*event), current.get(board)) for position, board, *event in rows]
