"""Setting, listing, testing and deleting webhooks."""

import re
from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import asdict, replace

from live import wire
from live.auth.callers import ADMIN, Caller
from live.errors import Invalid, Refusal, quoted
from live.events import notices
from live.events.feed import reachable
from live.events.notices import EventType
from live.events.tables import webhook_rows
from live.events.tables.webhook_rows import Delivery, Format, StoredWebhook, Webhook
from live.events.webhooks import destinations, messages, sending
from live.ranking.times import moment
from live.record.sql.database import Transaction
from live.service.current.access import Call

_MOST = 2000
_MOST_FOR_A_HOST = 100


class WebhookRequest(wire.Request):
    url: Annotated[str, Meta(max_length=2000)]
    types: Annotated[list[EventType], Meta(max_length=100)] = []  # noqa: RUF012
    boards: Annotated[list[str], Meta(max_length=100)] = []  # noqa: RUF012
    format: Format = "json"


class PutQuery(Struct):
    check: bool = False
    """Write nothing, and answer with an empty secret."""


class WebhookInfo(Struct):
    name: str
    url: str
    types: list[EventType]
    boards: list[str]
    format: Format
    state: Literal["active", "failing", "gone", "revoked"]
    waiting: int
    retry_at: datetime | None


class WebhookWithSecret(WebhookInfo):
    secret: str


class WebhookSecret(Struct):
    secret: str


class WebhookList(Struct):
    webhooks: list[WebhookInfo]


class DeliveryList(Struct):
    deliveries: list[Delivery]


class WebhookDeleted(Struct):
    deleted: bool


async def put(call: Call, id: str, query: PutQuery, body: WebhookRequest) -> WebhookWithSecret:
    """Make or replace the webhook of this name. It keeps its secret, and starts again if it had stopped."""
    caller = call.caller
    if not re.fullmatch(wire.BOARD_NAME, id):
        raise Invalid(f"name is {quoted(id)}: expected up to 64 letters, digits and _ . : -")
    destinations.check(body.url, trusted=caller.level == ADMIN)
    made_by = () if caller.level == ADMIN else (caller.id, *caller.made_by)
    boards = reachable(caller, body.boards)
    webhook = Webhook(id, body.url, body.types, boards, body.format, sending.new_secret(), made_by)
    if query.check:
        await call.backend.record.read(_replaced, caller, id)
        return WebhookWithSecret(**asdict(_info(StoredWebhook(webhook, "", 0, 0), {})), secret="")
    return await call.backend.record.write(_put, caller, webhook)


def _replaced(db: Transaction, caller: Caller, name: str) -> StoredWebhook | None:
    """The webhook that has this name, if any. Raises unless the caller may set one by that name."""
    if old := webhook_rows.one(db, name):
        if not _manages(caller, old.webhook):
            raise Refusal("conflict", f"name is {quoted(name)}: someone else's webhook has it")
        return old
    every, most = webhook_rows.every(db), _MOST if caller.level == ADMIN else _MOST_FOR_A_HOST
    if len(every) >= _MOST or sum(_manages(caller, one.webhook) for one in every) >= most:
        raise Refusal("conflict", "There are too many webhooks: delete one first")
    return None


def _put(db: Transaction, caller: Caller, webhook: Webhook) -> WebhookWithSecret:
    webhook_rows.lock(db)
    old = _replaced(db, caller, webhook.name)
    if old and old.stopped != "revoked":  # Whoever held the revoked token knows the old secret.
        webhook = replace(webhook, secret=old.webhook.secret)
    webhook_rows.put(db, webhook)
    info = _info(StoredWebhook(webhook, "", 0, 0), webhook_rows.backlogs(db))
    return WebhookWithSecret(**asdict(info), secret=webhook.secret)


def _manages(caller: Caller, webhook: Webhook) -> bool:
    """Hosts never see the admin's, whose URLs may be private."""
    return caller.level == ADMIN or (bool(webhook.made_by) and all(map(caller.covers, webhook.boards)))


def _info(stored: StoredWebhook, backlogs: dict[str, int]) -> WebhookInfo:
    one, failing = stored.webhook, bool(stored.failures) and not stored.stopped
    return WebhookInfo(
        one.name,
        one.url,
        [*one.types],
        [*one.boards],
        one.format,
        stored.stopped or ("failing" if failing else "active"),
        backlogs.get(one.name, 0),
        moment(stored.due) if failing else None,
    )


def _managed(db: Transaction, caller: Caller, name: str) -> Webhook:
    stored = webhook_rows.one(db, name)
    if not (stored and _manages(caller, stored.webhook)):
        raise Refusal("not_found", f"name is {quoted(name)}: there is no such webhook")
    return stored.webhook


async def listed(call: Call) -> WebhookList:
    """The webhooks that the caller manages, without their secrets."""
    record = call.backend.record
    every, backlogs = await record.read(webhook_rows.every), await record.read(webhook_rows.backlogs)
    return WebhookList([_info(stored, backlogs) for stored in every if _manages(call.caller, stored.webhook)])


async def secret(call: Call, id: str) -> WebhookSecret:
    """The secret that signs a webhook's events."""
    return WebhookSecret((await call.backend.record.read(_managed, call.caller, id)).secret)


async def delete(call: Call, id: str) -> WebhookDeleted:
    """Delete a webhook, and what it had yet to be sent."""

    def run(db: Transaction) -> None:
        webhook_rows.lock(db)
        webhook_rows.delete(db, _managed(db, call.caller, id).name)

    await call.backend.record.write(run)
    return WebhookDeleted(True)


async def send_test(call: Call, id: str) -> Delivery:
    """Send a test event now, once, and say how it went."""
    record, now = call.backend.record, moment(call.backend.clock.now())
    webhook = await record.read(_managed, call.caller, id)
    event = wire.FeedEvent(notices.new_id(), messages.TEST, now, {"webhook": id})
    async with sending.Sender() as sender:
        attempt = await sender.send(webhook, event, None, now)
    await record.write(webhook_rows.add_deliveries, id, [attempt.delivery])
    return attempt.delivery


async def deliveries(call: Call, id: str) -> DeliveryList:
    """A webhook's last tries, newest first."""
    await call.backend.record.read(_managed, call.caller, id)
    return DeliveryList(await call.backend.record.read(webhook_rows.deliveries, id))
