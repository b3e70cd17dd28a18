"""Empties one webhook's outbox, in order. An event leaves it only once the receiver has taken it."""

import logging
from collections.abc import Callable

from live import metrics
from live.clock import SECOND
from live.events.sending import Attempt, Sender
from live.ranking.times import moment
from live.record import events, webhooks
from live.record.database import Transaction
from live.record.events import Outgoing
from live.record.webhooks import LONGEST_PAUSE, Stored
from live.service.backend import Backend

logger = logging.getLogger(__name__)

_PAUSES = (1, 4, 15, 60, 300, 900, 1800, 3600)
"""Seconds. The last is repeated until the event expires."""
_GONE = 410


def pause_after(failures: int, retry_after: float) -> int:
    """In microseconds. `failures` is how many came before this one."""
    return int(min(max(_PAUSES[min(failures, len(_PAUSES) - 1)], retry_after) * SECOND, LONGEST_PAUSE))


async def deliver(backend: Backend, name: str, share: Callable[[], range]) -> None:
    """Returns when there is nothing to send now, or the webhook has passed to another recorder.

    Each event is read just before it goes, so an erasure or a change to the webhook counts at once.
    """
    record, clock = backend.record, backend.clock
    async with Sender() as sender:
        while webhooks.home_of(name) in share() and (found := await record.read(_next, name, clock.now())):
            stored, (position, event, board) = found
            rules = board.rules if board else None
            attempt = await sender.send(stored.webhook, event, rules, moment(clock.now()))
            metrics.DELIVERIES.labels("sent" if attempt.delivery.ok else "failed").inc()
            if not (attempt.delivery.ok or stored.failures):
                logger.warning("a webhook failed", extra={"webhook": name, "reason": attempt.delivery.error})
            await record.write(_note, stored, position, attempt, clock.now())


def _next(db: Transaction, name: str, now: int) -> tuple[Stored, Outgoing] | None:
    stored = webhooks.one(db, name)
    if not stored or stored.stopped or now < stored.due <= now + LONGEST_PAUSE:
        return None
    outgoing = events.next_for(db, name)
    return (stored, outgoing) if outgoing else None


def _note(db: Transaction, tried: Stored, position: int, attempt: Attempt, now: int) -> None:
    name = tried.webhook.name
    current = webhooks.one(db, name)
    webhooks.add_delivery(db, name, attempt.delivery)
    if attempt.delivery.ok:
        webhooks.note_sent(db, name, position)
    # An old URL's failure says nothing of a new one, and a webhook that was revoked meanwhile stays so.
    elif current and current.webhook == tried.webhook and not current.stopped:
        if attempt.delivery.status == _GONE:
            webhooks.stop(db, name, "gone")
        else:
            webhooks.put_off(db, name, now + pause_after(tried.failures, attempt.retry_after))
