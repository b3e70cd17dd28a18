"""Carries a change out once, however often it comes with the same `idempotency_key`."""

import asyncio
from collections.abc import Callable
from hashlib import sha256
from typing import Any

from live.batching import resolve
from live.errors import Unavailable
from live.store.answers import LEASE, KeptAnswer
from live.web.exchange import Exchange
from live.web.headers import Header

PARAMETER = "idempotency_key"
_LARGEST_KEPT = 2**20


async def once(exchange: Exchange, route: str, carry_out: Callable[[Exchange], None]) -> None:
    """Answers as the first time, if that was a success. The key is part of the exchange's query."""
    request = exchange.credential, route, exchange.path, exchange.query_string, exchange.accepts_binary
    kept = KeptAnswer(exchange.call.backend.store, sha256(repr(request).encode()).hexdigest())
    if earlier := await kept.claim():
        return exchange.send(earlier)
    if earlier is not None:
        return exchange.fail(Unavailable("The first request with this key is still being carried out"))
    # The answer is held back until it is kept, so whoever has heard it can count on hearing it again.
    answered: asyncio.Future[tuple[Any, int, tuple[Header, ...]]] = asyncio.Future()
    respond, exchange.respond = exchange.respond, lambda *answer: resolve(answered, answer)
    assert respond
    try:
        carry_out(exchange)
    except Exception as error:
        exchange.fail(error)
    while not (await asyncio.wait([answered], timeout=LEASE / 3))[0]:
        await kept.renew()
    body, status, headers = answered.result()
    if status == 200 and isinstance(body, bytes) and len(body) <= _LARGEST_KEPT:
        await kept.keep(body)
    else:
        await kept.release()
    respond(body, status, headers)
