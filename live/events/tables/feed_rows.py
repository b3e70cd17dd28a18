"""The table of events. One is written with the change that caused it, and published afterwards.

Publishing gives it a position under the lock of the table `feed`. So positions become visible in order,
however many recorders commit at once, and a cursor that has passed one can miss no lower one.
"""

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from live import codec
from live.clock import SECOND
from live.events import notices
from live.events.notices import Data, EventType
from live.events.tables import webhook_rows
from live.ranking.addresses import stored_id
from live.ranking.board import Board, decode_board
from live.record import boards
from live.record.sql.database import Bulk, Transaction
from live.record.sql.rows import look_up
from live.wire import Entry

_EVENTS = Bulk("events", "", "id, board, board_name, type, at, data, frozen_since")
_MENTIONS = Bulk("mentions", "event, player", "")
_WAITS = "(type IN ('period.final', 'period.revised', 'board.thawed'))"
"""Whether an event has to wait for its board's shards. An index holds this very expression."""
_UNPUBLISHED = f"FROM events WHERE position IS NULL AND frozen_since = 0 AND {_WAITS} = ?"
"""Queries of these stay simple, since PostgreSQL plans them for a queue that it has last seen empty."""
_LIST_PATIENCE = 5 * SECOND
"""An array of which nothing has come for so long has lost its sender."""
_CHUNK = 2000
PODIUM = 10
_FEW, _IN_A_QUERY = 50, 25


class Draft(NamedTuple):
    board: int
    type: EventType
    data: Data
    at: int = 0
    """If it is 0, the time of publishing."""
    frozen_since: int = 0


class Unpublished(NamedTuple):
    id: str
    board: Board
    type: EventType
    data: Data


class Podium(NamedTuple):
    """What an event about a final period gains before it is published."""

    generation: int
    """Of the board. It is another once the board's rows have been rewritten under new rules."""
    version: int
    """Of the period, before its standings were read."""
    data: Data


class Work(NamedTuple):
    has_plain: bool
    """Whether there are events to publish that wait for nothing."""
    has_waiting: bool
    """The same for those that wait for their boards' shards."""
    webhooks: list[str]
    """Those that are due to send something."""
    erased: list[str]
    """Players who are still named."""
    open_lists: list[int]
    """The boards with an array that has lost its sender."""


def add(db: Transaction, drafts: Sequence[Draft]) -> None:
    named = [(notices.new_id(), draft) for draft in drafts]
    rows = [(id, d.board, "", d.type, d.at, _text(d.data), d.frozen_since) for id, d in named]
    db.put(_EVENTS, rows)
    _mention(db, ((id, draft.data) for id, draft in named))


def _text(data: Data) -> str:
    return codec.to_json(data).decode()


def _mention(db: Transaction, events: Iterable[tuple[str, Data]]) -> None:
    db.put(_MENTIONS, sorted({(id, one.player) for id, data in events for one in notices.mentions(data)}))


def lock(db: Transaction) -> int:
    """Returns the head."""
    return int(db.value("UPDATE feed SET head = head RETURNING head"))


def work(db: Transaction, now: int, homes: range) -> Work:
    """One query, since an idle recorder asks at every look."""
    span, wall, found = (homes.start, homes.stop), time.time_ns() // 1000, defaultdict[str, list[str]](list)
    at_home = f"{_UNPUBLISHED} AND (SELECT home FROM boards WHERE id = board) BETWEEN ? AND ? - 1"
    sql = f"""SELECT 'plain', '' WHERE EXISTS (SELECT 1 {at_home})
        UNION ALL SELECT 'waiting', '' WHERE EXISTS (SELECT 1 {at_home})
        UNION ALL SELECT 'webhook', name FROM ({webhook_rows.DUE}) AS due
        UNION ALL SELECT 'erased', player FROM unnaming WHERE ? = 0
        UNION ALL SELECT 'list', CAST(board AS TEXT) FROM open_lists
            WHERE ? = 0 AND since NOT BETWEEN ? AND ?"""
    values = [False, *span, True, *span, *span, now, now + webhook_rows.LONGEST_PAUSE]
    values += homes.start, homes.start, wall - _LIST_PATIENCE, wall + _LIST_PATIENCE
    for kind, name in db.rows(sql, *values):
        found[kind].append(name)
    lists = [*map(int, found["list"])]
    return Work("plain" in found, "waiting" in found, found["webhook"], found["erased"], lists)


class Round(NamedTuple):
    events: list[Unpublished]
    reached: int
    """The board to go on after, or 0 if there are no more."""


def unpublished(db: Transaction, homes: range, waiting: bool, after: int, limit: int) -> Round:
    """The oldest of one sort on the boards after the one given, as far as none of the other comes first."""
    sql = f"SELECT serial, id, board, type, data {_UNPUBLISHED} AND board > ? ORDER BY board, serial LIMIT ?"
    rows = db.rows(sql, waiting, after, limit)
    ids = {row[2] for row in rows}
    sql = f"""SELECT id, document, home, (SELECT min(serial) {_UNPUBLISHED} AND board = b.id)
        FROM boards b WHERE id IN ({", ".join("?" * len(ids))})"""
    found = db.rows(sql, not waiting, *ids) if ids else ()
    own = {board: decode_board(document) for board, document, home, _ in found if home in homes}
    first_other = {board: serial or math.inf for board, _, _, serial in found}
    events = [
        Unpublished(id, own[board], kind, codec.from_json(data.encode()) if waiting else {})
        for serial, id, board, kind, data in rows
        if board in own and serial < first_other[board]
    ]
    return Round(events, rows[-1][2] if len(rows) == limit else 0)


def release(db: Transaction, thaw: Unpublished) -> None:
    """Lets the oldest of what the freeze held back be published. The thaw follows once none is left."""
    lock(db)
    held = "FROM events WHERE position IS NULL AND frozen_since = ? AND board = ?"
    sql = f"SELECT serial {held} AND {_WAITS} = ? ORDER BY serial LIMIT {_CHUNK}"
    of_each_sort = (db.rows(sql, thaw.data["frozen_since"], thaw.board.id, waits) for waits in (False, True))
    serials = sorted(chain.from_iterable(of_each_sort))[:_CHUNK]
    db.run_each("UPDATE events SET frozen_since = 0 WHERE serial = ?", serials)
    if len(serials) < _CHUNK:
        db.run("UPDATE events SET data = '{}' WHERE id = ? AND position IS NULL", thaw.id)


def boards_with_jobs(db: Transaction) -> set[int]:
    return {row[0] for row in db.rows("SELECT board FROM jobs")}


def podium(board: Board, version: int, total: int, entries: Sequence[Entry]) -> Podium:
    return Podium(
        board.generation.id,
        version,
        {"total": total, "top": codec.from_json(codec.to_json(entries[:PODIUM]))},
    )


def of_few_entries(
    db: Transaction, events: Sequence[Unpublished]
) -> tuple[dict[str, Podium], dict[str, int]]:
    """By event, the podiums of the periods that have few entries, and the versions of the others.

    When a great many boards end a period at once, most are such, and one query serves them all.
    """
    keys = [(event.board.id, event.data["period"]) for event in events]
    stands, rows, podiums = versions(db, keys), defaultdict[int, list[tuple[str, bytes]]](list), {}
    one = f"SELECT %d, grp, member FROM entries WHERE board = ? AND period = ? LIMIT {_FEW + 1}"
    sql = " UNION ALL ".join(f"SELECT * FROM ({one % number}) AS few" for number in range(_IN_A_QUERY))
    for start in range(0, len(keys), _IN_A_QUERY):
        some = [*keys[start : start + _IN_A_QUERY], *[(0, "")] * _IN_A_QUERY][:_IN_A_QUERY]
        for number, group, rung in db.rows(sql, *chain.from_iterable(some)):
            rows[start + number].append((group, rung))
    for number, (event, key) in enumerate(zip(events, keys)):
        if len(rows[number]) <= _FEW:
            ranking = sorted((rung, b"") for group, rung in rows[number] if not group)
            board = event.board.during(event.data["period"])
            entries = board.layout.ranked(ranking[:PODIUM], 1, 1 if board.shared else None)
            podiums[event.id] = podium(event.board, stands[key], len(ranking), entries)
    return podiums, {event.id: stands[key] for event, key in zip(events, keys) if event.id not in podiums}


def versions(db: Transaction, periods: Sequence[tuple[int, str]]) -> dict[tuple[int, str], int]:
    """By board and period."""
    rows = look_up(db, "periods", "board, period", "board, period, version", periods)
    return dict.fromkeys(periods, 1) | {(board, period): version for board, period, version in rows}


class _Ready(NamedTuple):
    id: str
    board: Board
    type: EventType
    at: int
    data: Data


def publish(db: Transaction, ids: Sequence[str], podiums: Mapping[str, Podium], now: int) -> None:
    """Gives events their names and their positions, and puts them in the outboxes of webhooks.

    Positions follow the clock, so they still rise after the record is restored from a backup.
    """
    first = max(lock(db), now) + 1
    if ready := _with_podiums(db, ids, podiums):
        _add_names(db, ready)
        _mention(db, [(event.id, event.data) for event in ready if event.type in notices.WITH_PODIUM])
        rows = [(at, e.board.name, e.at or now, _text(e.data), e.id) for at, e in enumerate(ready, first)]
        db.run_each("UPDATE events SET position = ?, board_name = ?, at = ?, data = ? WHERE id = ?", rows)
        db.run("UPDATE feed SET head = ?", first + len(ready) - 1)
        published = [
            webhook_rows.Published(at, e.board.name, e.type, e.board.rules.concealed)
            for at, e in enumerate(ready, first)
        ]
        webhook_rows.enqueue(db, published)


def _with_podiums(db: Transaction, ids: Sequence[str], podiums: Mapping[str, Podium]) -> list[_Ready]:
    """Those that are still to be published, in order. The events of deleted boards are dropped."""
    rows = look_up(db, "events", "id", "serial, position, id, board, type, at, data", zip(ids))
    rows = [row[2:] for row in sorted(rows) if row[1] is None]
    current = boards.by_ids(db, {board for _, board, *_ in rows})
    _delete(db, [id for id, board, *_ in rows if board not in current])
    events = [
        _Ready(id, current[board], kind, at, {"board": current[board].name, **codec.from_json(text.encode())})
        for id, board, kind, at, text in rows
        if board in current
    ]
    stands = versions(db, [(e.board.id, e.data["period"]) for e in events if e.type in notices.WITH_PODIUM])
    ready, waiting = [], set()
    for event in events:
        if event.type in notices.WITH_PODIUM:
            podium = podiums.get(event.id)
            is_in_one_layout = (
                podium and podium.generation == event.board.generation.id and not event.board.reworking
            )
            if podium and is_in_one_layout and podium.version == stands[event.board.id, event.data["period"]]:
                event.data.update(podium.data)
            else:  # It may name a player who has been erased since it was read.
                waiting.add(event.board.id)
        if event.board.id not in waiting:
            ready.append(event)
    return ready


def _add_names(db: Transaction, events: Sequence[_Ready]) -> None:
    """As the public sees them."""
    mentions = [
        ((stored_id(event.board.id, bool(event.board.frozen_since)), mention.player), mention)
        for event in events
        for mention in notices.mentions(event.data)
    ]
    rows = look_up(db, "players", "board, player", "board, player, name", (key for key, _ in mentions))
    names = {(board, player): name for board, player, name in rows}
    for key, mention in mentions:
        if name := names.get(key):
            mention.part[mention.name_field] = name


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
