"""Webhooks, the events that each has yet to be sent, and their last deliveries."""

from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import Literal, NamedTuple
from zlib import crc32

from msgspec import Struct, json

from live.events.notices import EventType
from live.ranking import patterns
from live.ranking.times import DAY
from live.record.sql.database import Bulk, Transaction

Format = Literal["json", "discord", "slack"]
Stopped = Literal["", "gone", "revoked"]

LONGEST_PAUSE = DAY
DUE = """SELECT name FROM webhooks w WHERE home >= ? AND home < ? AND stopped = '' AND (due <= ? OR due > ?)
    AND EXISTS (SELECT 1 FROM outbox WHERE webhook = w.name)"""
"""One that is due later than the longest pause was put off by a wrong clock."""
_DELIVERIES_KEPT = 50
_WEBHOOKS = Bulk("webhooks", "name", "home, document, stopped, failures, due")
_DELIVERIES = Bulk("deliveries", "", "webhook, document")
_OUTBOX = Bulk("outbox", "webhook, position", "")


class Webhook(Struct, frozen=True):
    name: str
    url: str
    types: Sequence[EventType]
    """Empty for all."""
    boards: Sequence[str]
    format: Format
    secret: str
    made_by: Sequence[str]
    """The host's token and those that made it. Empty for the admin key, which may name any address."""

    def wants(self, board: str, kind: str) -> bool:
        return patterns.reach(self.boards, board) and (not self.types or kind in self.types)


class StoredWebhook(NamedTuple):
    webhook: Webhook
    stopped: Stopped
    failures: int
    """Since the last success."""
    due: int


class Published(NamedTuple):
    position: int
    board: str
    type: str
    is_concealed: bool
    """Whether the board is kept from spectators, and so from the channels that they read."""


class Delivery(Struct):
    """One try. It has a `status` if the receiver answered, and an `error` unless it succeeded."""

    event: str
    type: str
    at: datetime
    ok: bool
    status: int | None
    error: str | None


def home_of(name: str) -> int:
    """One of the places that boards hash to, and that recorders share out."""
    return crc32(name.encode()) % 256


def every(db: Transaction) -> list[StoredWebhook]:
    return _select(db, "ORDER BY name")


def one(db: Transaction, name: str) -> StoredWebhook | None:
    return next(iter(_select(db, "WHERE name = ?", name)), None)


def _select(db: Transaction, rest: str, *values: object) -> list[StoredWebhook]:
    rows = db.rows(f"SELECT document, stopped, failures, due FROM webhooks {rest}", *values)
    return [StoredWebhook(json.decode(document, type=Webhook), *state) for document, *state in rows]


def lock(db: Transaction) -> None:
    """Keeps out other changes to webhooks, and the publishing that fills their outboxes."""
    db.run("UPDATE feed SET head = head")


def put(db: Transaction, webhook: Webhook) -> None:
    """What waits in its outbox is tried again at once, unless the webhook no longer wants it."""
    db.put(_WEBHOOKS, [(webhook.name, home_of(webhook.name), json.encode(webhook).decode(), "", 0, 0)])
    sql = """SELECT e.position, e.board_name, e.type FROM outbox o CROSS JOIN events e
        WHERE o.webhook = ? AND e.position = o.position"""
    unwanted = [(webhook.name, at) for at, *event in db.rows(sql, webhook.name) if not webhook.wants(*event)]
    db.run_each("DELETE FROM outbox WHERE webhook = ? AND position = ?", unwanted)


def delete(db: Transaction, name: str) -> None:
    db.run("DELETE FROM webhooks WHERE name = ?", name)
    db.run("DELETE FROM outbox WHERE webhook = ?", name)
    db.run("DELETE FROM deliveries WHERE webhook = ?", name)


def delete_of_hosts(db: Transaction, board: str) -> None:
    """Those that hosts set for this board alone."""
    lock(db)
    for stored in every(db):
        if stored.webhook.made_by and set(stored.webhook.boards) == {board}:
            delete(db, stored.webhook.name)


def stop(db: Transaction, name: str, reason: Stopped) -> None:
    db.run("UPDATE webhooks SET stopped = ? WHERE name = ?", reason, name)


def stop_made_by(db: Transaction, token: str) -> None:
    """Stops a revoked token's webhooks, or whoever had stolen it would go on getting events."""
    for stored in every(db):
        if token in stored.webhook.made_by:
            stop(db, stored.webhook.name, "revoked")


def enqueue(db: Transaction, events: Sequence[Published]) -> None:
    running = [stored.webhook for stored in every(db) if not stored.stopped]

    @cache
    def wanting(board: str, kind: str, is_concealed: bool) -> list[str]:
        allowed = (webhook for webhook in running if webhook.format == "json" or not is_concealed)
        return [webhook.name for webhook in allowed if webhook.wants(board, kind)]

    rows = ((name, e.position) for e in events for name in wanting(e.board, e.type, e.is_concealed))
    db.put(_OUTBOX, sorted(rows))


def any_waiting(db: Transaction) -> bool:
    return bool(db.value("SELECT 1 FROM outbox LIMIT 1"))


def backlogs(db: Transaction) -> dict[str, int]:
    return dict(db.rows("SELECT webhook, count(*) FROM outbox GROUP BY webhook"))


def note_sent(db: Transaction, name: str, positions: Sequence[int], next_due: int) -> None:
    db.run("UPDATE webhooks SET failures = 0, due = ? WHERE name = ?", next_due, name)
    db.run(
        "DELETE FROM outbox WHERE webhook = ? AND position BETWEEN ? AND ?", name, positions[0], positions[-1]
    )


def put_off(db: Transaction, name: str, until: int) -> None:
    db.run("UPDATE webhooks SET failures = failures + 1, due = ? WHERE name = ?", until, name)


def add_deliveries(db: Transaction, name: str, tries: Sequence[Delivery]) -> None:
    if one(db, name):
        db.put(_DELIVERIES, [(name, json.encode(each).decode()) for each in tries[-_DELIVERIES_KEPT:]])
    sql = f"""DELETE FROM deliveries WHERE webhook = ? AND serial <= (SELECT serial FROM deliveries
        WHERE webhook = ? ORDER BY serial DESC LIMIT 1 OFFSET {_DELIVERIES_KEPT})"""
    db.run(sql, name, name)


def deliveries(db: Transaction, name: str) -> list[Delivery]:
    """Newest first."""
    rows = db.rows("SELECT document FROM deliveries WHERE webhook = ? ORDER BY serial DESC", name)
    return [json.decode(row[0], type=Delivery) for row in rows]
