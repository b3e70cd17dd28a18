"""Empties one webhook's outbox, in order. An event leaves it once it is taken, or refused for good."""

import logging
import time
from collections.abc import Callable
from typing import NamedTuple

from live import metrics
from live.clock import SECOND
from live.events.tables import feed_reads, webhook_rows
from live.events.tables.feed_reads import Outgoing
from live.events.tables.webhook_rows import LONGEST_PAUSE, StoredWebhook
from live.events.webhooks.answers import Advice
from live.events.webhooks.sending import Attempt, Sender
from live.ranking.times import moment
from live.record.sql.database import Transaction
from live.runner import Turn
from live.service.backend import Backend

logger = logging.getLogger(__name__)

_PAUSES = (1, 4, 15, 60, 300, 900, 1800, 3600)
"""Seconds. The last is repeated until the event expires."""
_MOST_READ = 200
FRESH_FOR = 0.1
"""Seconds for which what was read may be sent. An erasure waits so long before it is answered."""


class _Due(NamedTuple):
    stored: StoredWebhook
    outgoing: list[Outgoing]
    stale_at: float


def pause_after(failures: int, advice: Advice) -> int:
    """After a failure, in microseconds. `failures` is how many came before this one."""
    step = 0 if advice.is_rate_limit else min(failures, len(_PAUSES) - 1)
    return _microseconds(max(_PAUSES[step], advice.wait))


def _microseconds(pause: float) -> int:
    return int(min(pause * SECOND, LONGEST_PAUSE))


async def deliver(backend: Backend, name: str, share: Callable[[], range], turn: Turn) -> None:
    """Returns when there is nothing to send now, or the webhook has passed to another recorder."""
    record, clock, limit = backend.record, backend.clock, 10
    async with Sender() as sender:
        while webhook_rows.home_of(name) in share() and (
            due := await record.read(_due, name, clock.now(), limit)
        ):
            async with turn.aside():
                attempts = await _send(backend, sender, due)
            await record.write(_note, due, attempts, clock.now())
            limit = min(2 * len(attempts), _MOST_READ)


def _due(db: Transaction, name: str, now: int, limit: int) -> _Due | None:
    stale_at, stored = time.monotonic() + FRESH_FOR, webhook_rows.one(db, name)
    if not stored or stored.stopped or now < stored.due <= now + LONGEST_PAUSE:
        return None
    outgoing = feed_reads.next_for(db, name, limit)
    return _Due(stored, outgoing, stale_at) if outgoing else None


async def _send(backend: Backend, sender: Sender, due: _Due) -> list[Attempt]:
    """Stops at the first that fails, or after which the receiver wants a pause."""
    webhook, attempts = due.stored.webhook, []
    for _, event, board in due.outgoing:
        attempt = await sender.send(
            webhook, event, board.rules if board else None, moment(backend.clock.now())
        )
        attempts.append(attempt)
        metrics.DELIVERIES.labels("sent" if attempt.delivery.ok else "failed").inc()
        if not attempt.delivery.ok and (len(attempts) > 1 or not due.stored.failures):
            logger.warning(
                "a webhook failed", extra={"webhook": webhook.name, "reason": attempt.delivery.error}
            )
        if not attempt.delivery.ok or attempt.advice.wait or time.monotonic() > due.stale_at:
            break
    return attempts


def _note(db: Transaction, due: _Due, attempts: list[Attempt], now: int) -> None:
    name, last = due.stored.webhook.name, attempts[-1]
    current = webhook_rows.one(db, name)
    webhook_rows.add_deliveries(db, name, [attempt.delivery for attempt in attempts])
    if sent := [each.position for each, attempt in zip(due.outgoing, attempts) if attempt.is_last]:
        wait = _microseconds(last.advice.wait) if last.delivery.ok else 0
        webhook_rows.note_sent(db, name, sent, now + wait if wait else 0)
    # An old URL's failure says nothing of a new one, and a webhook that was revoked meanwhile stays so.
    if not last.delivery.ok and current and current.webhook == due.stored.webhook and not current.stopped:
        if last.advice.is_gone:
            webhook_rows.stop(db, name, "gone")
        else:
            webhook_rows.put_off(db, name, now + pause_after(0 if sent else due.stored.failures, last.advice))
