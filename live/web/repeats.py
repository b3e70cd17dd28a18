"""Carries a change out once, however often it comes with the same `idempotency_key`."""

import asyncio
from collections.abc import Callable
from hashlib import sha256
from typing import Any

from live.batching import resolve
from live.errors import Refusal, Unavailable
from live.service.current.access import Rest
from live.store.answers import LEASE, Claim, KeptAnswer
from live.web.exchange import Exchange
from live.web.headers import Header

PARAMETER = "idempotency_key"
_LARGEST_KEPT = 2**20


def digest(exchange: Exchange, route: str, body: bytes) -> str:
    """Only the same request from the same caller is a repeat. The key is part of the query."""
    request = exchange.credential, route, exchange.path, exchange.query_string, exchange.accepts_binary
    hashed = sha256(repr(request).encode())
    hashed.update(body)
    return hashed.hexdigest()


async def once(exchange: Exchange, request: str, start: Callable[[Exchange], Rest | None]) -> None:
    """Answers as the first time, if that was a success. `request` is the digest."""
    kept = KeptAnswer(exchange.call.backend.store, request)
    try:
        match await kept.claim():
            case bytes(earlier):
                return exchange.send(earlier)
            case Claim.UNDER_WAY:
                raise Unavailable("The first request with this key is still being carried out")
            case Claim.DONE:
                raise Refusal("already_done", "This request has been carried out, but its answer is not kept")
    except Refusal as refusal:
        return exchange.fail(refusal)
    # The answer is held back until it is kept, so whoever has heard it can count on hearing it again.
    answered: asyncio.Future[tuple[Any, int, tuple[Header, ...]]] = asyncio.Future()
    respond, exchange.respond = exchange.respond, lambda *answer: resolve(answered, answer)
    assert respond
    try:
        if rest := start(exchange):
            exchange.call.backend.tasks.spawn(rest)
    except Exception as error:
        exchange.fail(error)
    while not (await asyncio.wait([answered], timeout=LEASE / 3))[0]:
        await kept.renew()
    body, status, headers = answered.result()
    if status == 200 and isinstance(body, bytes):
        await kept.finish(body if len(body) <= _LARGEST_KEPT else b"")
    else:
        await kept.release()
    respond(body, status, headers)
