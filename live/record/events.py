"""The table of events. One is written with the change that caused it, and published afterwards.

Publishing gives it a position under the lock of the table `feed`. So positions become visible in order,
however many recorders commit at once, and a cursor that has passed one can miss no lower one.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from live import codec
from live.ranking import notices
from live.ranking.addresses import stored_id
from live.ranking.board import Board, decode_board
from live.ranking.notices import Data, EventType
from live.ranking.times import moment
from live.record import players, webhooks
from live.record.database import Bulk, Transaction
from live.wire import FeedEvent

_EVENTS = Bulk("events", "", "id, board, board_name, type, at, data, frozen_since")
_MENTIONS = Bulk("mentions", "event, player", "")
_UNPUBLISHED = """FROM events e CROSS JOIN boards b
    WHERE e.position IS NULL AND e.frozen_since = 0 AND b.id = e.board AND b.home >= ? AND b.home < ?"""
_SCAN = 20_000
"""How many events one query looks through for those that a reader wants."""
_CHUNK = 2000


class Draft(NamedTuple):
    board: int
    type: EventType
    data: Data
    at: int = 0
    """If it is 0, the time of publishing."""
    frozen_since: int = 0


class Unpublished(NamedTuple):
    id: str
    board: int
    board_name: str
    type: EventType
    data: Data


class Podium(NamedTuple):
    """What a `period.final` gains before it is published."""

    version: int
    """Of the period, before its standings were read."""
    data: Data


class Page(NamedTuple):
    events: list[FeedEvent]
    reached: int
    head: int
    expired: int


class Work(NamedTuple):
    has_unpublished: bool
    webhooks: list[str]
    """Those that are due to send something."""


def board_of(db: Transaction, board: int) -> Board | None:
    document = db.value("SELECT document FROM boards WHERE id = ? AND deleted = 0", board)
    return decode_board(document) if document else None


def add(db: Transaction, drafts: Sequence[Draft]) -> None:
    named = [(notices.new_id(), draft) for draft in drafts]
    rows = [(id, d.board, "", d.type, d.at, _text(d.data), d.frozen_since) for id, d in named]
    db.put(_EVENTS, rows)
    _mention(db, ((id, draft.data) for id, draft in named))


def _text(data: Data) -> str:
    return codec.to_json(data).decode()


def _mention(db: Transaction, events: Iterable[tuple[str, Data]]) -> None:
    db.put(_MENTIONS, sorted({(id, one.player) for id, data in events for one in notices.mentions(data)}))


def _lock(db: Transaction) -> int:
    """Returns the head."""
    return int(db.value("UPDATE feed SET head = head RETURNING head"))


def erase(db: Transaction, player: str) -> None:
    _lock(db)
    sql = "SELECT e.id, e.data FROM mentions m CROSS JOIN events e WHERE m.player = ? AND e.id = m.event"
    rows = []
    for id, text in db.rows(sql, player):
        data = codec.from_json(text.encode())
        notices.anonymise(data, player)
        rows.append((_text(data), id))
    db.run_each("UPDATE events SET data = ? WHERE id = ?", rows)
    db.run("DELETE FROM mentions WHERE player = ?", player)


def work(db: Transaction, now: int, homes: range) -> Work:
    """One query, since an idle recorder asks at every look. No webhook has an empty name."""
    sql = f"SELECT '' WHERE EXISTS (SELECT 1 {_UNPUBLISHED}) UNION ALL {webhooks.DUE}"
    span = homes.start, homes.stop
    names = [row[0] for row in db.rows(sql, *span, *span, now, now + webhooks.LONGEST_PAUSE)]
    return Work("" in names, [*filter(None, names)])


def unpublished(db: Transaction, homes: range, but_for: Sequence[int], limit: int) -> list[Unpublished]:
    """Oldest first, without those that a freeze holds back and those of the boards `but_for`."""
    others = f"AND e.board NOT IN ({', '.join('?' * len(but_for))})" if but_for else ""
    sql = f"SELECT e.id, e.board, b.name, e.type, e.data {_UNPUBLISHED} {others} ORDER BY e.serial LIMIT ?"
    rows = db.rows(sql, homes.start, homes.stop, *but_for, limit)
    return [
        Unpublished(id, board, name, kind, codec.from_json(data.encode()))
        for id, board, name, kind, data in rows
    ]


def release(db: Transaction, thaw: Unpublished) -> None:
    """What the freeze held back can now be published, ahead of the thaw."""
    _lock(db)
    sql = "UPDATE events SET frozen_since = 0 WHERE position IS NULL AND frozen_since = ? AND board = ?"
    db.run(sql, thaw.data["frozen_since"], thaw.board)
    db.run("UPDATE events SET data = '{}' WHERE id = ? AND position IS NULL", thaw.id)


def version(db: Transaction, board: int, period: str) -> int:
    return int(db.value("SELECT version FROM periods WHERE board = ? AND period = ?", board, period) or 1)


def publish(db: Transaction, ids: Sequence[str], podiums: Mapping[str, Podium], now: int) -> None:
    """Gives events their names and their positions, and puts them in the outboxes of webhooks.

    Positions follow the clock, so they still rise after the record is restored from a backup.
    """
    position = max(_lock(db), now)

    @cache
    def board_now(board: int) -> Board | None:
        return board_of(db, board)

    @cache
    def name_of(stored: int, player: str) -> str:
        return players.facts(db, stored, player).name

    rows, published, waiting, dropped = [], [], set(), []
    sql = f"""SELECT id, board, type, at, data FROM events
        WHERE id IN ({", ".join("?" * len(ids))}) AND position IS NULL ORDER BY serial"""
    for id, board_id, kind, at, text in db.rows(sql, *ids):
        if not (board := board_now(board_id)):
            dropped.append(id)
            continue
        data = {"board": board.name, **codec.from_json(text.encode())}
        if kind == "period.final":
            podium = podiums.get(id)
            if podium and podium.version == version(db, board_id, data["period"]):
                data |= podium.data
            else:  # It may name a player who has been erased since it was read.
                waiting.add(board_id)
        if board_id in waiting:
            continue
        for mention in notices.mentions(data):
            if name := name_of(stored_id(board_id, bool(board.frozen_since)), mention.player):
                mention.part[mention.name_field] = name
        if kind == "period.final":
            _mention(db, [(id, data)])
        position += 1
        rows.append((position, board.name, at or now, _text(data), id))
        published.append(webhooks.Published(position, board.name, kind))
    _delete(db, dropped)
    if rows:
        db.run_each("UPDATE events SET position = ?, board_name = ?, at = ?, data = ? WHERE id = ?", rows)
        db.run("UPDATE feed SET head = ?", position)
        webhooks.enqueue(db, published)


def head(db: Transaction) -> int:
    return int(db.value("SELECT head FROM feed"))


def page(
    db: Transaction, after: int, patterns: Sequence[str], types: Sequence[str], limit: int, deleted: bool
) -> Page:
    """It may stop short of both the limit and the head. Expiry is read last, so it covers the rows.

    `deleted` is whether to include the events of boards that have been deleted.
    """
    newest = head(db)
    conditions, values = ["position > ? AND position <= ?"], list[object]()
    if "*" not in patterns:
        conditions.append(f"({' OR '.join(['board_name BETWEEN ? AND ?'] * len(patterns)) or '1 = 0'})")
        values += [end for p in patterns for end in ((p[:-1], p[:-1] + "~") if p.endswith("*") else (p, p))]
    if not deleted:
        conditions.append("EXISTS (SELECT 1 FROM boards b WHERE b.id = events.board AND b.deleted = 0)")
    if types:
        conditions.append(f"type IN ({', '.join('?' * len(types))})")
        values += types
    sql = f"SELECT position FROM events WHERE {conditions[0]} ORDER BY position LIMIT 1 OFFSET {_SCAN}"
    until = (conditions[1:] and db.value(sql, after, newest)) or newest
    sql = (
        f"SELECT position, id, type, at, data FROM events WHERE {' AND '.join(conditions)} ORDER BY position"
    )
    rows = db.rows(sql + " LIMIT ?", after, until, *values, limit)
    reached = rows[-1][0] if len(rows) == limit else max(after, until)
    return Page([_event(*row[1:]) for row in rows], reached, newest, db.value("SELECT expired FROM feed"))


def _event(id: str, kind: str, at: int, data: str) -> FeedEvent:
    return FeedEvent(id, kind, moment(at), codec.from_json(data.encode()))


class Outgoing(NamedTuple):
    position: int
    event: FeedEvent
    board: Board | None
    """None if it has been deleted."""


def next_for(db: Transaction, webhook: str) -> Outgoing | None:
    sql = """SELECT position, board, id, type, at, data FROM events
        WHERE position = (SELECT min(position) FROM outbox WHERE webhook = ?)"""
    for position, board, *event in db.rows(sql, webhook):
        return Outgoing(position, _event(*event), board_of(db, board))
    return None


def expire(db: Transaction, before: int) -> bool:
    """Drops some that were published before that time, or never can be. Returns whether to go on."""
    sql = f"SELECT position, id FROM events WHERE position < ? ORDER BY position LIMIT {_CHUNK}"
    if old := db.rows(sql, before):
        last = old[-1][0]
        db.run("UPDATE feed SET expired = ? WHERE expired < ?", last, last)
        db.run("DELETE FROM outbox WHERE webhook IN (SELECT name FROM webhooks) AND position <= ?", last)
    sql = f"""SELECT id FROM events e WHERE position IS NULL AND at < ?
        AND NOT EXISTS (SELECT 1 FROM boards b WHERE b.id = e.board) LIMIT {_CHUNK}"""
    ids = [row[-1] for row in (*old, *db.rows(sql, before))]
    _delete(db, ids)
    return len(ids) >= _CHUNK


def _delete(db: Transaction, ids: Sequence[str]) -> None:
    db.run_each("DELETE FROM events WHERE id = ?", [(id,) for id in ids])
    db.run_each("DELETE FROM mentions WHERE event = ?", [(id,) for id in ids])
